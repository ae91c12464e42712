//! Turns a run's events into its verdict.

mod judgement;

pub use judgement::*;

use crate::run::RunEvent;

/// Folds a run's events, in order and in bounded memory, into a [`Judgement`].
#[derive(Default)]
pub struct Judge {
    stopped: bool,
}

impl Judge {
    pub fn observe(&mut self, event: &RunEvent) {
        self.stopped |= matches!(event, RunEvent::Stopped(_));
    }

    /// The verdict if the run ended now. In a trial that is still going, a check that later
    /// events could turn reads `waiting`.
    pub fn judgement(&self) -> Judgement {
        let verdict = if self.stopped { Verdict::Aborted } else { Verdict::Inconclusive };
        Judgement {
            rules: RULES,
            verdict,
            reason: String::new(),
            baseline: None,
            trials: vec![],
            surprises: vec![],
        }
    }
}
