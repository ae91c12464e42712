//! The threads that carry the agent's calls.
//!
//! Judging, signing and the window's questions each take milliseconds at a stretch. On the same
//! threads they would hold calls up, and each call would pay for waking another thread.

use std::future::pending;
use std::io;
use std::num::NonZero;
use std::sync::{Arc, LazyLock};
use std::thread;

use drillbook_proxy::{Lanes, Proxy, SetupError};
use tokio::runtime::{Builder, Handle};

use crate::{Error, Result};

/// More would carry more calls than the record can take.
const MOST_LANES: usize = 4;

struct Threads {
    first: Handle,
    lanes: Arc<Lanes>,
}

static THREADS: LazyLock<io::Result<Threads>> = LazyLock::new(|| {
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    let others = (1..cores.min(MOST_LANES)).map(|_| lane());
    let (first, others) = (lane()?, others.collect::<io::Result<Vec<_>>>()?);
    let lanes = Lanes::new(first.clone(), others).into();
    Ok(Threads { first, lanes })
});

/// A thread with a runtime of its own, for as long as the process lives.
fn lane() -> io::Result<Handle> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = thread::Builder::new().name("traffic".into());
    thread.spawn(move || runtime.block_on(pending::<()>()))?;
    Ok(handle)
}

/// The tasks and sockets of the proxy that `start` makes stay on those threads.
pub(crate) async fn begin(
    start: impl Future<Output = Result<Proxy, SetupError>> + Send + 'static,
) -> Result<Proxy> {
    let threads = THREADS
        .as_ref()
        .map_err(|cause| Error::setup(format!("The proxy's threads cannot be started: {cause}")))?;
    let started = threads.first.spawn(start).await.map_err(Error::setup)?;
    let proxy = started.map_err(Error::setup)?;
    proxy.spread_over(threads.lanes.clone());
    Ok(proxy)
}
