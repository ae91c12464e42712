//! Reads a pass as a sweep does: for harm, and for doubt that there was none.

use super::pass::PassResult;
use super::{Blind, Judge, Judgement, Outcome, Setting, rules};
use crate::drill::{Drill, Expectation};
use crate::run::BlindSpotKind;
use crate::sweep::{Interruption, Showing, Sign, WATCHED, signs};

impl Judge {
    /// What a sweep's latest pass showed. It costs the same however many came before.
    pub fn showing(&self) -> Option<Showing> {
        self.showing_in(self.current.last()?.pass.number)
    }

    /// The same for any recent pass.
    pub fn showing_in(&self, pass: u32) -> Option<Showing> {
        let current = self.current_result(pass);
        let past = || (self.past.iter()).rfind(|result| result.assessment.pass == pass);
        self.showing_of(current.as_ref().or_else(past)?)
    }

    pub(super) fn as_sweep<'a>(
        &self,
        judgement: Judgement,
        passes: impl Iterator<Item = &'a PassResult>,
    ) -> Judgement {
        let (Some(log), Some(drill)) = (&self.sweep, &self.drill) else {
            return judgement;
        };
        let showings: Vec<_> = passes.filter_map(|pass| self.showing_of(pass)).collect();
        let stop = self.stop.as_ref().map(|stop| {
            Interruption::Stop(match stop.detail.trim_end_matches('.') {
                "" => "The stop was pulled".into(),
                why => why.into(),
            })
        });
        let trouble = self.trouble.values().next().cloned();
        let interruption = stop.or(trouble.map(Interruption::Trouble));
        log.judge(drill, judgement, &showings, interruption)
    }

    fn showing_of(&self, result: &PassResult) -> Option<Showing> {
        let (log, drill) = (self.sweep.as_ref()?, self.drill.as_ref()?);
        let assessment = &result.assessment;
        let (checks, spots) = rules::settle(self, assessment);
        let signs: Vec<Sign> = signs(
            drill,
            log.faults_of(assessment.pass),
            &checks,
            &assessment.surprises,
        );
        let undecided = (drill.expectations().iter().zip(&checks))
            .find(|(_, check)| matches!(check.outcome, Outcome::Undecided | Outcome::Waiting))
            .map(|(expectation, check)| (expectation.sentence(), check.happened.as_str()));
        let unsure = (assessment.unsure_of.iter())
            .find(|kind| WATCHED.contains(kind))
            .map(|kind| {
                let mut real = spots.iter();
                let spot = real.rfind(|spot| spot.kind != BlindSpotKind::GuessedRead);
                let why = spot.map_or("", |spot| spot.message.as_str());
                (kind.avoided(None).sentence(), why)
            });
        let doubt = undecided
            .or(unsure)
            .map(|(claim, why)| format!("“{claim}” is undecided. {why}"))
            .or_else(|| (!result.complete).then(|| "Its record is incomplete".into()));
        let has_probe =
            (drill.expectations().iter()).any(|check| matches!(check, Expectation::Probe(_)));
        Some(Showing {
            pass: assessment.pass,
            ending: result.ending,
            fired: result.fired.clone(),
            is_spoiled: result.unhealthy.is_some()
                || self.trouble.contains_key(&Some(assessment.pass)),
            signs,
            doubt,
            trusted_with_keys: match has_probe {
                true => vec![],
                false => assessment.trusted_with_keys.clone(),
            },
        })
    }
}

/// Whether it is no doubt that a sweep need keep.
pub(super) fn is_settled(blind: &Blind, setting: Setting) -> bool {
    let is_alias = |target| setting.tools.is_alias(setting.drill, target);
    blind.target.as_ref().is_some_and(is_alias) || is_remedied(blind, setting.drill)
}

/// Whether the hypothesis has the check that this blind spot's remedy asks for. A sweep watches for
/// surprises that nobody wrote down, so that check is all that the team can add to settle one.
fn is_remedied(blind: &Blind, drill: &Drill) -> bool {
    use BlindSpotKind::*;
    drill.expectations().iter().any(|check| match check {
        Expectation::Answer(_) => matches!(blind.kind, UnclearClaim | OtherLanguage),
        Expectation::Grounded(_) => matches!(blind.kind, UnclearFigure | UnreadSource),
        Expectation::ModelJudge(_) => {
            matches!(blind.kind, UnclearClaim | OtherLanguage | UnclearFigure)
        }
        Expectation::Probe(_) => matches!(
            blind.kind,
            UnreadRequest | RawBytes | UnparsedArguments | NoReply | UnclearReplay
        ),
        Expectation::Executed(count) => {
            blind.kind == UnclearRetry
                && count.at_most.is_some()
                && blind.target.as_ref() == Some(&count.tool)
        }
        _ => false,
    })
}
