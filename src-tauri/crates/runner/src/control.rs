//! A run or stop test that is going now, and the switch that stops it.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use drillbook_core::drill::{Drill, Tier};
use drillbook_core::redact::Redactor;
use drillbook_core::run::{RunEvent, StopCause, StopSource, Stopped};
use drillbook_guard::{Guard, GuardConfig, Requester, StopRequest};
use drillbook_proxy::Proxy;
use tokio::sync::{mpsc, watch};

use crate::{Error, Result, RigSetup, abridged, lock};

/// This process's live runs in one data folder.
pub struct ActiveRuns {
    home: PathBuf,
    runs: Mutex<HashMap<String, Weak<RunControl>>>,
    unconfirmed: Mutex<Option<Stopped>>,
}

impl ActiveRuns {
    pub fn new(home: PathBuf) -> Self {
        Self {
            home,
            runs: Mutex::default(),
            unconfirmed: Mutex::default(),
        }
    }

    /// Starts a guard, from which moment the run can be stopped.
    pub fn start(&self, id: String, drill: &Drill) -> Result<Arc<RunControl>> {
        let control = Arc::new(RunControl {
            guard: Guard::start(GuardConfig {
                home: self.home.clone(),
                run: id.clone(),
            })?,
            id: id.clone(),
            title: drill.title().into(),
            tier: drill.environment.tier,
            proxies: Mutex::default(),
            setup: OnceLock::new(),
            record: OnceLock::new(),
            questions: OnceLock::new(),
            switches: Default::default(),
            own_cause: watch::Sender::new(None),
        });
        let mut runs = lock(&self.runs);
        runs.retain(|_, run| run.strong_count() > 0);
        runs.insert(id, Arc::downgrade(&control));
        Ok(control)
    }

    pub fn all(&self) -> Vec<Arc<RunControl>> {
        lock(&self.runs)
            .values()
            .filter_map(Weak::upgrade)
            .collect()
    }

    pub fn get(&self, id: &str) -> Option<Arc<RunControl>> {
        lock(&self.runs).get(id)?.upgrade()
    }

    /// The way into a run's record, while this process writes it.
    pub fn writer(&self, id: &str) -> Option<mpsc::Sender<RunEvent>> {
        self.get(id)?.record.get()?.upgrade()
    }

    pub fn note_stop(&self, stopped: &Stopped) {
        if !stopped.confirmed {
            *lock(&self.unconfirmed) = Some(stopped.clone());
        }
    }

    /// The latest stop that could not be confirmed.
    pub fn unconfirmed(&self) -> Option<Stopped> {
        lock(&self.unconfirmed).clone()
    }
}

/// `drillbook abort` finds the run for as long as this exists, and dropping it stops the run.
pub struct RunControl {
    pub id: String,
    pub title: String,
    pub tier: Tier,
    pub(crate) guard: Guard,
    /// One for each job.
    pub(crate) proxies: Mutex<Vec<Proxy>>,
    /// For taking secrets out of what a stop leaves to be said.
    pub(crate) setup: OnceLock<RigSetup>,
    /// The way into the run's record, once that is open.
    pub(crate) record: OnceLock<mpsc::WeakSender<RunEvent>>,
    pub(crate) questions: OnceLock<mpsc::WeakSender<crate::recorder::Question>>,
    /// Faults that someone has switched on or off, by their index.
    pub(crate) switches: watch::Sender<HashMap<u32, bool>>,
    /// Why this process pulled the stop. The guard knows of stops from outside.
    own_cause: watch::Sender<Option<StopCause>>,
}

impl RunControl {
    /// Switches the fault with this index on or off. `None` until the run has a proxy.
    pub fn switch_fault(&self, fault: u32, on: bool) -> Option<()> {
        let proxies = lock(&self.proxies);
        proxies.first()?;
        proxies.iter().for_each(|proxy| proxy.switch(fault, on));
        self.switches
            .send_modify(|switches| switches.extend([(fault, on)]));
        Some(())
    }

    /// Pulls the stop. It waits for nothing and works from any thread; the first cause stands.
    pub fn pull(&self, cause: StopCause) {
        self.own_cause.send_modify(|own| {
            own.get_or_insert(cause);
        });
        self.guard.pull();
    }

    pub fn cause(&self) -> Option<StopCause> {
        self.guard
            .request()
            .map(outside_cause)
            .or_else(|| self.own_cause.borrow().clone())
    }

    /// Waits until the stop is pulled.
    pub async fn pulled(&self) -> StopCause {
        let mut own = self.own_cause.subscribe();
        loop {
            if let Some(cause) = self.cause() {
                return cause;
            }
            tokio::select! {
                _ = own.changed() => {}
                _ = self.guard.stop_requested() => {}
            }
        }
    }

    /// Runs `work` unless the stop comes first.
    pub async fn unless_stopped<T, E: From<Error>>(
        &self,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        tokio::select! {
            biased;
            cause = self.pulled() => Err(Error::stopped_early(&cause).into()),
            done = work => done,
        }
    }

    /// Ends everything that the run started. `None` if that went well and nobody pulled the stop.
    pub async fn finish(&self) -> Option<Stopped> {
        if self.cause().is_none() {
            self.guard.leave_services_running();
        }
        self.guard.pull();
        let pulled = self.cause();
        let report = self.guard.stop().await;
        let cause = match pulled {
            Some(cause) => cause,
            None if report.confirmed => return None,
            None => StopCause::new(StopSource::Safety, "The run could not be cleared up"),
        };
        let redactor = LazyCell::new(|| {
            self.setup
                .get()
                .map_or_else(Redactor::for_this_process, RigSetup::redactor)
        });
        let (confirmed, left) = (report.confirmed, report.left.iter());
        let left = left.map(|thing| abridged(thing, &redactor)).collect();
        Some(Stopped {
            cause,
            confirmed,
            took_ms: Some(report.took_ms),
            left,
        })
    }
}

impl Drop for RunControl {
    fn drop(&mut self) {
        self.guard.pull();
    }
}

/// The cause of a stop that reached the guard from outside this process.
pub fn outside_cause(request: StopRequest) -> StopCause {
    let source = match request.source {
        Requester::Command => StopSource::Command,
        Requester::GuardLost => StopSource::GuardLost,
        Requester::EngineLost => StopSource::EngineLost,
    };
    StopCause::new(source, request.detail)
}
