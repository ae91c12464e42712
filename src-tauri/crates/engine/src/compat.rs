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
