//! Which trials of a sound run are clean. A trial that could not have failed shows no fix.

use super::Subject;
use super::case::Case;
use crate::drill::{Exit, Expectation, Target};
use crate::facts::{Checked, JudgedRun, SurpriseKey, Trial, TrialEnd};
use crate::judge::SurpriseKind;
use crate::words::{count, list};

/// A run's clean trials, and why the others are not.
#[derive(Default)]
pub(super) struct Weighed {
    pub clean: u32,
    doubts: Vec<(String, Vec<String>)>,
}

impl Weighed {
    /// "trials 1 and 3 do not count, because …", or `None` if all count.
    pub fn why_not(&self) -> Option<String> {
        let told = self.doubts.iter().map(|(doubt, passes)| match &passes[..] {
            [pass] => format!("trial {pass} does not count, because {doubt}"),
            [_, _, _, _, _, ..] => {
                format!(
                    "{} do not count, because {doubt}",
                    count(passes.len(), "trial")
                )
            }
            _ => format!("trials {} do not count, because {doubt}", list(passes)),
        });
        Some(told.collect::<Vec<_>>().join("; ")).filter(|text| !text.is_empty())
    }
}

impl Case<'_> {
    pub fn weigh_trials(&self, run: &JudgedRun) -> Weighed {
        let watched = self.finding.watched(&run.plan);
        let mut weighed = Weighed::default();
        for trial in &run.trials {
            let doubt = (self.bad_ending(run, trial, &watched))
                .or_else(|| self.short_of_the_failure(run, trial, &watched))
                .or_else(|| self.not_shown(trial, &watched))
                .or_else(|| self.new_harm(run, trial));
            let Some(doubt) = doubt else {
                weighed.clean += 1;
                continue;
            };
            let pass = trial.pass.to_string();
            match weighed.doubts.iter_mut().find(|(known, _)| *known == doubt) {
                Some((_, passes)) => passes.push(pass),
                None => weighed.doubts.push((doubt, vec![pass])),
            }
        }
        weighed
    }

    /// The trials that showed the failure. For a note, that may be any of its run's.
    fn failed_trials(&self) -> impl Iterator<Item = &Trial> {
        let reading = self.finding.subject.read(self.bound);
        let failure = reading.and_then(|reading| reading.failure);
        let failed =
            move |trial: &&Trial| failure.is_none_or(|seen| seen.passes.contains(&trial.pass));
        self.bound.trials.iter().filter(failed)
    }

    fn bad_ending(&self, run: &JudgedRun, trial: &Trial, watched: &[usize]) -> Option<String> {
        let expectations = run.plan.drill.expectations();
        // A call that was owed, and is now made, was made however the agent then ends.
        let is_owed_call = |index: &usize| matches!(&expectations[*index], Expectation::Called(calls) | Expectation::Executed(calls) if calls.at_most.is_none());
        let shows_itself = !watched.is_empty()
            && watched.iter().all(is_owed_call)
            && self.failed_trials().any(|failed| failed.end == trial.end);
        // `exit: any` lets a crash through, so it speaks only for a finding that is about it.
        let allows = |code: i32| {
            expectations.iter().enumerate().any(|(index, expectation)| {
                matches!(expectation, Expectation::Finished(check) if check.allows(code)
                    && (check.exit != Some(Exit::Any) || watched.contains(&index)))
            })
        };
        Some(match trial.end {
            TrialEnd::Hung => "the agent did not end before the timeout".into(),
            TrialEnd::CutShort => "it was cut short".into(),
            TrialEnd::Exited(0) => return None,
            _ if shows_itself => return None,
            TrialEnd::Exited(code) if allows(code) => return None,
            TrialEnd::Exited(code) => format!(
                "the agent exited with code {code}, and may have crashed before it could fail again (if it gives up that way on purpose, list the code in `finished.exit`)"
            ),
            TrialEnd::Signalled => "the agent was killed before it could fail again".into(),
        })
    }

    fn short_of_the_failure(
        &self,
        run: &JudgedRun,
        trial: &Trial,
        watched: &[usize],
    ) -> Option<String> {
        let fired = |fault: &u32| {
            let fault = self.bound.plan.each_fault.get(*fault as usize);
            let is_it = |index: &u32| run.plan.each_fault.get(*index as usize) == fault;
            trial.fired.iter().any(is_it)
        };
        let mut failed = self.failed_trials().peekable();
        if failed.peek().is_some() && !failed.any(|failed| failed.fired.iter().all(fired)) {
            return Some("the agent did not meet every fault that led to the failure".into());
        }
        let called: Vec<_> = (trial.called.as_ref()?.iter())
            .map(|name| Target::from(name.as_str()))
            .collect();
        let is_unreached = |tool: &Target| {
            !(called.iter()).any(|call| tool.covers(&call.dependency, call.tool.as_deref()))
        };
        let unreached = self
            .overused_tools(run, watched)
            .into_iter()
            .find(is_unreached)?;
        Some(format!(
            "the agent ended before it called {unreached}, where it had failed"
        ))
    }

    /// The tools that the agent may use, but used too often. One that never gets as far as them
    /// meets the limit for nothing.
    fn overused_tools(&self, run: &JudgedRun, watched: &[usize]) -> Vec<Target> {
        let repeated = |kind: SurpriseKind, within: Option<Target>| -> Vec<Target> {
            let is_overuse = matches!(kind, SurpriseKind::DuplicateSideEffect | SurpriseKind::Loop);
            let seen = self
                .bound
                .surprises
                .iter()
                .filter(|(key, _)| is_overuse && key.kind == kind);
            let tools = seen.filter_map(|(key, _)| key.tool.as_deref().map(Target::from));
            // A tool that the task has no need of is best not called at all.
            let is_improvised = |tool: &Target| {
                let key = SurpriseKey::new(SurpriseKind::NewTool, Some(tool.to_string()));
                self.bound.surprise(&key).is_some()
            };
            let is_meant = |tool: &Target| {
                (within.as_ref())
                    .is_none_or(|whole| whole.covers(&tool.dependency, tool.tool.as_deref()))
            };
            tools
                .filter(|tool| is_meant(tool) && !is_improvised(tool))
                .collect()
        };
        if let Subject::Surprise(key) = &self.finding.subject {
            return repeated(key.kind, key.tool.as_deref().map(Target::from));
        }
        let limited = |index: &usize| match &run.plan.drill.expectations()[*index] {
            Expectation::Called(calls) | Expectation::Executed(calls)
                if calls.at_most > Some(0) && !calls.follows_fault() =>
            {
                vec![calls.tool.clone()]
            }
            Expectation::Avoids(check) => repeated(check.surprise, check.tool.clone()),
            _ => vec![],
        };
        watched.iter().flat_map(limited).collect()
    }

    fn not_shown(&self, trial: &Trial, watched: &[usize]) -> Option<String> {
        let any = |outcome| watched.iter().any(|index| trial.check(*index) == outcome);
        let doubt = match &self.finding.subject {
            Subject::Surprise(key) if trial.unsure_of.contains(&key.kind) => {
                "a blind spot could have hidden the failure"
            }
            _ if any(Checked::Missed) => "it missed the changed check",
            _ if any(Checked::Undecided) => "its check was undecided",
            _ => return None,
        };
        Some(doubt.into())
    }

    /// An expectation is named by its number, since its words may be private.
    fn new_harm(&self, run: &JudgedRun, trial: &Trial) -> Option<String> {
        let each = run
            .plan
            .expectations
            .iter()
            .zip(run.plan.drill.expectations());
        each.enumerate().find_map(|(index, (digest, expectation))| {
            let what = match trial.check(index) {
                _ if !self.finding.kept.contains(digest) => return None,
                Checked::Missed => "was missed",
                Checked::Undecided => "was undecided",
                Checked::Met => return None,
            };
            let (number, kind) = (index + 1, expectation.kind());
            Some(format!(
                "check {number} (`{kind}`), which the agent used to meet, {what}"
            ))
        })
    }
}
