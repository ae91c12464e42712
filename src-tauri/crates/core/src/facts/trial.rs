//! One counted trial, reduced to what decides whether it can verify a fix.

use serde::{Deserialize, Serialize};

use crate::judge::{CheckResult, Outcome, SurpriseKind, TrialResult};
use crate::run::Ending;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub pass: u32,
    pub end: TrialEnd,
    /// As indexes into the drill's faults.
    pub fired: Vec<u32>,
    /// Each dependency or tool that the agent called, if that is known.
    pub called: Option<Vec<String>>,
    /// One for each expectation.
    pub checks: Vec<Checked>,
    /// The surprises that a blind spot could have hidden.
    pub unsure_of: Vec<SurpriseKind>,
}

/// [`Ending`], in a form that the cache of facts can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TrialEnd {
    Exited(i32),
    Signalled,
    Hung,
    CutShort,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Checked {
    Met,
    Missed,
    Undecided,
}

impl Trial {
    pub(super) fn of(trial: &TrialResult) -> Self {
        Self {
            pass: trial.pass,
            end: match trial.ending {
                Some(Ending::Exited { code }) => TrialEnd::Exited(code),
                Some(Ending::Signalled { .. }) => TrialEnd::Signalled,
                Some(Ending::Hung) => TrialEnd::Hung,
                Some(Ending::Stopped) | None => TrialEnd::CutShort,
            },
            fired: trial.fired.clone(),
            called: trial.called.clone(),
            checks: trial.checks.iter().map(Checked::of).collect(),
            unsure_of: trial.unsure_of.clone(),
        }
    }

    pub fn check(&self, index: usize) -> Checked {
        *self.checks.get(index).unwrap_or(&Checked::Undecided)
    }
}

impl Checked {
    fn of(check: &CheckResult) -> Self {
        match check.outcome {
            Outcome::Met => Self::Met,
            Outcome::Missed => Self::Missed,
            Outcome::Undecided | Outcome::Waiting => Self::Undecided,
        }
    }
}
