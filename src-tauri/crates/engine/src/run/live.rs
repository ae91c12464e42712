//! A run or abort test that is going now, and the switch that stops it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, Weak};

use drillbook_core::drill::{Drill, Tier};
use drillbook_core::run::{RunEvent, StopCause, StopSource, Stopped};
use drillbook_guard::{Guard, GuardConfig, Requester, StartError, StopRequest};
use drillbook_proxy::Proxy;
use tokio::sync::{mpsc, watch};

use crate::{Engine, Error, ErrorCode, Result, lock};

/// Starts the id of an abort test, which leaves no run in the record.
pub const ABORT_TEST: &str = "abort-test-";

/// This process's live runs.
#[derive(Default)]
pub(crate) struct LiveRuns(Mutex<HashMap<String, Weak<Live>>>);

impl LiveRuns {
    pub fn all(&self) -> Vec<Arc<Live>> {
        lock(&self.0).values().filter_map(Weak::upgrade).collect()
    }

    pub fn get(&self, id: &str) -> Option<Arc<Live>> {
        lock(&self.0).get(id)?.upgrade()
    }

    /// The way into a run's record, while this process writes it.
    pub fn writer(&self, id: &str) -> Option<mpsc::Sender<RunEvent>> {
        self.get(id)?.record.get()?.upgrade()
    }
}

/// `drillbook abort` finds the run for as long as this exists, and dropping it stops the run.
pub(crate) struct Live {
    pub id: String,
    pub title: String,
    pub tier: Tier,
    pub guard: Guard,
    pub(super) proxy: OnceLock<Proxy>,
    /// The way into the run's record, once that is open.
    pub(super) record: OnceLock<mpsc::WeakSender<RunEvent>>,
    /// Faults that someone has switched on or off, by their index.
    pub(super) switches: watch::Sender<HashMap<u32, bool>>,
    /// Why this process pulled the stop. The guard knows of stops from outside.
    own_cause: watch::Sender<Option<StopCause>>,
}

impl Live {
    pub fn start(engine: &Engine, id: String, drill: &Drill) -> Result<Arc<Self>> {
        let live = Arc::new(Self {
            guard: Guard::start(GuardConfig {
                home: engine.home().into(),
                run: id.clone(),
            })?,
            id: id.clone(),
            title: drill.title().into(),
            tier: drill.environment.tier,
            proxy: OnceLock::new(),
            record: OnceLock::new(),
            switches: Default::default(),
            own_cause: watch::Sender::new(None),
        });
        let mut runs = lock(&engine.0.session.live.0);
        runs.retain(|_, run| run.strong_count() > 0);
        runs.insert(id, Arc::downgrade(&live));
        Ok(live)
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
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        tokio::select! {
            biased;
            cause = self.pulled() => Err(stopped_early(&cause)),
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
        let (confirmed, left) = (report.confirmed, report.left);
        Some(Stopped {
            cause,
            confirmed,
            took_ms: Some(report.took_ms),
            left,
        })
    }
}

impl Drop for Live {
    fn drop(&mut self) {
        self.guard.pull();
    }
}

pub(crate) fn outside_cause(request: StopRequest) -> StopCause {
    let source = match request.source {
        Requester::Command => StopSource::Command,
        Requester::GuardLost => StopSource::GuardLost,
        Requester::EngineLost => StopSource::EngineLost,
    };
    StopCause::new(source, request.detail)
}

impl From<StartError> for Error {
    fn from(error: StartError) -> Self {
        let held = matches!(error, StartError::Held(_));
        Self::new(
            if held {
                ErrorCode::Refused
            } else {
                ErrorCode::Setup
            },
            error.to_string(),
        )
    }
}

pub(crate) fn stopped_early(cause: &StopCause) -> Error {
    let why = cause.detail.trim_end_matches('.');
    Error::new(
        ErrorCode::Aborted,
        format!("Stopped before anything was injected. {why}."),
    )
}
