//! The threads that carry the agent's calls.
//!
//! Judging, signing and the window's questions each take milliseconds at a stretch. On the same
//! threads they would hold calls up, and each call would pay for waking another thread.

use std::num::NonZero;
use std::sync::LazyLock;

use tokio::runtime::{Builder, Runtime};

use crate::{Error, Result};

/// One carries more calls than the record can take. Others only help with large requests.
const MOST_THREADS: usize = 4;

static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    Builder::new_multi_thread()
        .worker_threads((cores / 4).clamp(1, MOST_THREADS))
        .thread_name("traffic")
        .enable_all()
        .build()
});

/// The tasks and sockets that `start` makes stay on those threads.
pub(crate) async fn begin<T: Send + 'static>(
    start: impl Future<Output = T> + Send + 'static,
) -> Result<T> {
    let runtime = RUNTIME
        .as_ref()
        .map_err(|cause| Error::setup(format!("The proxy's threads cannot be started: {cause}")))?;
    runtime.spawn(start).await.map_err(Error::setup)
}
