//! Stopping runs from inside an engine.

use drillbook_core::run::StopCause;

use crate::abort::unconfirmed;
use crate::{Engine, Result};

impl Engine {
    /// Pulls the stop of everything that this process has going. It returns at once, and needs no
    /// runtime, window or disk.
    pub fn stop_now(&self, cause: StopCause) {
        self.active_runs()
            .all()
            .iter()
            .for_each(|control| control.pull(cause.clone()));
    }

    /// Whether a run of this process is going, or has yet to store its verdict.
    pub fn has_own_runs(&self) -> bool {
        !self.active_runs().all().is_empty()
    }

    /// Stops this process's runs, and returns once that is confirmed.
    pub async fn stop_own(&self, cause: StopCause) -> Result<()> {
        let runs = self.active_runs().all();
        self.stop_now(cause);
        for control in runs {
            if let Some(stopped) = control.finish().await.filter(|stopped| !stopped.confirmed) {
                self.active_runs().note_stop(&stopped);
                return Err(unconfirmed(&stopped.left));
            }
        }
        Ok(())
    }

    /// Stops every live run of the data folder, and returns once that is confirmed.
    pub async fn stop_all(&self, cause: StopCause) -> Result<()> {
        self.stop_now(cause.clone());
        let (own, others) = tokio::join!(self.stop_own(cause.clone()), self.stop_others(cause));
        own.and(others)
    }
}
