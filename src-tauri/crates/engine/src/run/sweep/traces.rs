//! A trace for each of a sweep's passes, from its start until the search has read it.

use std::collections::BTreeMap;

use drillbook_core::drill::Drill;
use drillbook_core::run::RunEvent;
use drillbook_core::sweep::Trace;

pub(crate) struct Traces {
    /// A new pass starts from this one, which knows the tools that have been listed.
    latest: Trace,
    unread: BTreeMap<u32, Trace>,
}

impl Traces {
    pub fn new(drill: &Drill) -> Self {
        Self {
            latest: Trace::new(drill),
            unread: BTreeMap::new(),
        }
    }

    pub fn observe(&mut self, event: &RunEvent) {
        if let RunEvent::PassStarted { pass } = event {
            self.unread.insert(*pass, self.latest.clone());
        }
        if let Some(trace) = event.pass().and_then(|pass| self.unread.get_mut(&pass)) {
            trace.observe(event);
        }
    }

    /// `None` if the pass never began.
    pub fn read(&mut self, pass: u32) -> Option<&Trace> {
        self.latest = self.unread.remove(&pass)?;
        Some(&self.latest)
    }
}
