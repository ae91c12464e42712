//! Records each host that the agent or a fenced server was kept from, once in a pass.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use drillbook_core::limits::REFUSED_HOSTS;
use drillbook_core::run::RunEvent;

use super::Tenant;
use crate::control::{Pass, RunState};
use crate::lock;

pub struct Refusals {
    run: Arc<RunState>,
    /// The agent's. A server's refusals belong to whichever pass is going.
    pass: Option<Arc<Pass>>,
    /// With the pass that they are of.
    recorded: Mutex<(u32, BTreeSet<String>)>,
}

impl Refusals {
    pub(super) fn new(run: &Arc<RunState>, tenant: Tenant) -> Self {
        Self {
            run: run.clone(),
            pass: matches!(tenant, Tenant::Agent).then(|| run.pass()),
            recorded: Mutex::default(),
        }
    }

    pub fn record(&self, host: &str, port: u16) {
        let pass = self.pass.clone().unwrap_or_else(|| self.run.pass());
        let (number, recorded) = &mut *lock(&self.recorded);
        if std::mem::replace(number, pass.number) != pass.number {
            recorded.clear();
        }
        // After the stop, the proxy's own addresses refuse too.
        let is_on = pass.is_recorded() && !pass.over.is_cancelled();
        let host = format!("{host}:{port}");
        if is_on && recorded.len() < REFUSED_HOSTS && recorded.insert(host.clone()) {
            pass.record(RunEvent::HostRefused {
                pass: pass.number,
                host,
            });
        }
    }
}
