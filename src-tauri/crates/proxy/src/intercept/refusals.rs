//! Records each host that the agent was kept from, once.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use drillbook_core::limits::REFUSED_HOSTS;
use drillbook_core::run::RunEvent;

use crate::control::{Pass, RunState};
use crate::lock;

pub struct Refusals {
    pass: Arc<Pass>,
    recorded: Mutex<BTreeSet<String>>,
}

impl Refusals {
    pub fn new(run: &RunState) -> Self {
        Self {
            pass: run.pass(),
            recorded: Mutex::default(),
        }
    }

    pub fn record(&self, host: &str, port: u16) {
        let (host, mut recorded) = (format!("{host}:{port}"), lock(&self.recorded));
        // After the stop, the proxy's own addresses refuse too.
        let is_on = !self.pass.over.is_cancelled();
        if is_on && recorded.len() < REFUSED_HOSTS && recorded.insert(host.clone()) {
            let pass = self.pass.number;
            self.pass.record(RunEvent::HostRefused { pass, host });
        }
    }
}
