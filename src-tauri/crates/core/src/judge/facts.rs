//! What is known of a pass apart from its calls.

use super::surprises::Surprises;
use super::{Answer, Seen, Spots};
use crate::drill::Span;
use crate::run::Ending;

#[derive(Clone, Copy)]
pub(crate) struct Facts<'a> {
    pub progress: Progress,
    pub ending: Option<Ending>,
    pub elapsed_ms: f64,
    pub firing: Option<Firing>,
    pub timeout: Span,
    /// A baseline's checks are never counted. They show early what would blind a trial's.
    pub is_baseline: bool,
    pub surprises: &'a Surprises,
    pub(super) any_failure: bool,
    pub(super) answer: Option<&'a Answer>,
    pub(super) spots: &'a Spots,
}

impl<'a> Facts<'a> {
    /// `None` until the agent has run to its end.
    pub fn answer(&self) -> Option<&'a Answer> {
        self.answer.filter(|_| self.progress == Progress::Over)
    }
}

/// How far a pass has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    Going,
    /// Stopped, so only what has already happened is proven.
    CutShort,
    Over,
}

/// A trial's first fault.
#[derive(Clone, Copy)]
pub(crate) struct Firing {
    pub at_ms: f64,
    pub(super) call: Option<u64>,
}

impl Firing {
    /// Stands in for a baseline's, so that checks on what follows a fault see every call.
    pub(super) const AT_THE_START: Self = Self {
        at_ms: 0.0,
        call: None,
    };

    /// How long after it the call began. `None` if the call did not begin after it.
    pub fn ms_before(self, call: &Seen) -> Option<f64> {
        let later_id = self.call.is_none_or(|id| call.id > id);
        let is_after = call.began_ms > self.at_ms || (call.began_ms == self.at_ms && later_id);
        (self.call != Some(call.id) && is_after).then_some(call.began_ms - self.at_ms)
    }
}
