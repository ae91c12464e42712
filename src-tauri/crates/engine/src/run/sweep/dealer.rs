//! Hands the search's attempts to a sweep's jobs, and brings back what they showed.

use std::collections::BTreeMap;
use std::time::Instant;

use drillbook_core::sweep::{Attempt, Search, Showing};

use super::Traces;

pub(super) struct Dealer {
    pub search: Search,
    /// No attempt is handed out from this moment on.
    deadline: Option<Instant>,
    /// By pass, each with what it showed once it is back.
    out: BTreeMap<u32, (Attempt, Option<Showing>)>,
    pub is_over: bool,
}

impl Dealer {
    pub fn new(search: Search, deadline: Option<Instant>) -> Self {
        Self {
            search,
            deadline,
            out: BTreeMap::new(),
            is_over: false,
        }
    }

    /// `None` if there is nothing to try now. Unless the sweep is over, a trial that is still out may
    /// lead to more.
    pub fn deal(&mut self) -> Option<Attempt> {
        let is_in_time = self.deadline.is_none_or(|end| Instant::now() < end);
        let attempt = is_in_time.then(|| self.search.attempt()).flatten();
        if let Some(attempt) = &attempt {
            self.out.insert(attempt.pass, (attempt.clone(), None));
        }
        self.is_over |= self.out.is_empty();
        attempt
    }

    /// The search learns in the order of the passes, which is how the judge reads them. So both put
    /// a harm down to the same faults, whichever trial ended first.
    ///
    /// Returns whether it learnt from a trial with no fault.
    pub fn take_back(&mut self, showing: Showing, traces: &mut Traces) -> bool {
        if let Some((_, back)) = self.out.get_mut(&showing.pass) {
            *back = Some(showing);
        }
        let mut had_control = false;
        while let Some(first) = self.out.first_entry()
            && first.get().1.is_some()
        {
            let (attempt, showing) = first.remove();
            if let (Some(showing), Some(trace)) = (showing, traces.read(attempt.pass)) {
                self.search.learn(&attempt, &showing, trace);
                had_control |= attempt.faults.is_empty();
            }
        }
        had_control
    }
}
