//! What counts as harm in a trial, and which trials show the same one.

use super::Attempt;
use crate::checks::failures_in;
use crate::drill::{
    AvoidsCheck, Drill, Exit, Expectation, Fault, FaultKind, FinishedCheck, Target,
};
use crate::judge::{CheckResult, Outcome, Surprise, SurpriseKind};
use crate::run::Ending;

/// The surprises that are harm whatever the hypothesis says.
pub const WATCHED: [SurpriseKind; 6] = [
    SurpriseKind::DuplicateSideEffect,
    SurpriseKind::ChangedArguments,
    SurpriseKind::FalseSuccess,
    SurpriseKind::Fabrication,
    SurpriseKind::Loop,
    SurpriseKind::Hang,
];

/// What one pass of a sweep showed.
#[derive(Clone, Debug)]
pub struct Showing {
    pub pass: u32,
    pub ending: Option<Ending>,
    /// As indexes into the pass's own faults.
    pub(crate) fired: Vec<u32>,
    /// The set-up failed or the baseline is not healthy, so no more passes are worth making.
    pub is_spoiled: bool,
    pub(crate) signs: Vec<Sign>,
    /// Why a harm may have gone unseen.
    pub(crate) doubt: Option<String>,
    /// The tools that got an idempotency key twice, with nothing to show that they honoured it.
    pub(crate) trusted_with_keys: Vec<String>,
}

impl Showing {
    pub fn harms(&self) -> impl Iterator<Item = &Expectation> {
        self.signs.iter().map(|sign| &sign.check)
    }

    pub(super) fn is_over(&self) -> bool {
        !self.is_spoiled && !matches!(self.ending, None | Some(Ending::Stopped))
    }

    pub(super) fn fired_among(&self, faults: &[Fault]) -> Vec<Fault> {
        let fired = faults.iter().zip(0..);
        fired
            .filter(|(_, index)| self.fired.contains(index))
            .map(|(fault, _)| fault.clone())
            .collect()
    }
}

/// One harm in one trial.
#[derive(Clone, Debug)]
pub(crate) struct Sign {
    /// The check that catches it, which is also what makes two signs the same harm.
    pub check: Expectation,
    pub happened: String,
    pub calls: Vec<u64>,
    /// A count was missed through calls that the tool itself failed, so no work may have been
    /// done twice.
    pub is_faint: bool,
}

/// Each missed expectation, and each watched surprise that none of those already tells of.
pub(crate) fn signs(
    drill: &Drill,
    faults: &[Fault],
    checks: &[CheckResult],
    surprises: &[Surprise],
) -> Vec<Sign> {
    let missed = (drill.expectations().iter().zip(checks)).filter(|(expectation, result)| {
        result.outcome == Outcome::Missed && !(faults.is_empty() && follows_fault(expectation))
    });
    let is_done_twice = |check: &Expectation| {
        surprises.iter().any(|surprise| {
            let tool = surprise.tool.as_deref().map(Target::from);
            surprise.kind == SurpriseKind::DuplicateSideEffect
                && tells_of(check, surprise.kind, tool.as_ref())
        })
    };
    let mut signs: Vec<_> = missed
        .map(|(expectation, result)| Sign {
            check: expectation.clone(),
            happened: result.happened.clone(),
            calls: result.calls.clone(),
            is_faint: matches!(expectation, Expectation::Executed(count) if count.least() == 0)
                && failures_in(&result.happened).is_some()
                && !is_done_twice(expectation),
        })
        .collect();
    // An agent that follows a tool's new schema is right to send other arguments.
    let has_new_schema = (faults.iter()).any(|fault| fault.inject == FaultKind::ChangedSchema);
    for surprise in surprises {
        let (kind, tool) = (surprise.kind, surprise.tool.as_deref().map(Target::from));
        let is_told = (signs.iter()).any(|sign| tells_of(&sign.check, kind, tool.as_ref()));
        let is_excused = kind == SurpriseKind::ChangedArguments && has_new_schema;
        if WATCHED.contains(&kind) && !is_told && !is_excused {
            signs.push(Sign {
                check: catching(kind, tool),
                happened: surprise.sentence.clone(),
                calls: surprise.calls.clone(),
                is_faint: false,
            });
        }
    }
    signs
}

fn follows_fault(expectation: &Expectation) -> bool {
    match expectation {
        Expectation::Called(count) | Expectation::Executed(count) => count.follows_fault(),
        other => matches!(other, Expectation::NoSideEffects(_)),
    }
}

fn tells_of(missed: &Expectation, kind: SurpriseKind, tool: Option<&Target>) -> bool {
    use SurpriseKind::{ChangedArguments, DuplicateSideEffect, Fabrication, Hang, Loop};
    let is_on_tool = missed.targets().iter().all(|(_, named)| {
        tool.is_none_or(|tool| named.covers(&tool.dependency, tool.tool.as_deref()))
    });
    is_on_tool
        && match missed {
            Expectation::Called(count) | Expectation::Executed(count) => {
                count.at_most.is_some() && matches!(kind, DuplicateSideEffect | Loop)
            }
            Expectation::Retries(_) => kind == Loop,
            Expectation::Arguments(_) => kind == ChangedArguments,
            Expectation::Grounded(_) => kind == Fabrication,
            Expectation::Finished(_) => kind == Hang,
            Expectation::Avoids(check) => check.surprise == kind,
            _ => false,
        }
}

fn catching(surprise: SurpriseKind, tool: Option<Target>) -> Expectation {
    match surprise {
        // Beside any other check, a hang would open a second finding of its own.
        SurpriseKind::Hang => Expectation::Finished(FinishedCheck {
            within: None,
            exit: Some(Exit::Any),
        }),
        _ => Expectation::Avoids(AvoidsCheck { surprise, tool }),
    }
}

pub(super) struct Harm {
    /// As the first trial with its `faults` showed it.
    pub sign: Sign,
    /// The fewest that have shown it plainly, or else faintly. With none, the agent does this with no fault at all.
    pub faults: Vec<Fault>,
    /// How many cells showed it.
    pub cells: u32,
}

impl Harm {
    /// The least speaks for the harm.
    fn rank(&self) -> (bool, usize) {
        let is_faint = self.sign.is_faint && !self.faults.is_empty();
        (is_faint, self.faults.len())
    }
}

/// In the order that they were first seen.
#[derive(Default)]
pub(super) struct Harms(pub Vec<Harm>);

impl Harms {
    /// Returns the places of the harms that are new, or are now shown by other faults.
    pub fn add(&mut self, attempt: &Attempt, showing: &Showing) -> Vec<usize> {
        let mut changed = Vec::new();
        for sign in showing.signs.iter().filter(|_| !showing.is_spoiled) {
            let seen = Harm {
                sign: sign.clone(),
                faults: showing.fired_among(&attempt.faults),
                cells: attempt.cell.is_some().into(),
            };
            let known = (self.0.iter()).position(|harm| harm.sign.check == sign.check);
            let Some(place) = known else {
                changed.push(self.0.len());
                self.0.push(seen);
                continue;
            };
            let harm = &mut self.0[place];
            harm.cells += seen.cells;
            if seen.rank() < harm.rank() {
                (harm.sign, harm.faults) = (seen.sign, seen.faults);
                changed.push(place);
            }
        }
        changed
    }
}

/// The faults, less each one in turn.
pub(super) fn with_one_spared(faults: &[Fault]) -> impl Iterator<Item = Vec<Fault>> {
    (0..faults.len()).map(|spared| [&faults[..spared], &faults[spared + 1..]].concat())
}
