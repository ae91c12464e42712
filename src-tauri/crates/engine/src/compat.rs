//! Public paths of earlier releases, for what has since moved or been renamed.

use drillbook_core::run::RunSummary;
use drillbook_store::RunFilter;

use crate::{Engine, Result};

commands!(list_runs);

/// [`search_runs`](crate::program::search_runs) has taken its place.
pub async fn list_runs(engine: &Engine, filter: RunFilter) -> Result<Vec<RunSummary>> {
    Ok(engine.store().runs(&filter).await?)
}

pub mod staging {
    pub use drillbook_runner::staging::{Reach, Resolver, Unreached, check};
}

pub mod abort {
    use std::path::Path;
    use std::time::{Duration, Instant};

    use crate::abort::Aborted;

    /// Waits for the stopped runs to store their verdicts. A frozen engine or a locked record cannot.
    pub async fn await_records(home: &Path, runs: &[Aborted], patience: Duration) {
        let began = Instant::now();
        let is_stopped =
            |live: &drillbook_guard::LiveRun| runs.iter().any(|stopped| stopped.run == live.run);
        while drillbook_guard::live_runs(home).iter().any(is_stopped) && began.elapsed() < patience
        {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    }
}
