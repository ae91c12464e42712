//! Ctrl-C, and the other ways that a terminal or a CI job says "end", pull the stop.

use std::io;
use std::time::Duration;

use drillbook_core::run::{StopCause, StopSource};
use drillbook_engine::{Engine, Error, Result};

use crate::console::Console;
use crate::exit::Exit;

pub fn stop_on_signal(engine: &Engine) -> Result<()> {
    let (signal, engine) = (first_signal().map_err(Error::setup)?, engine.clone());
    tokio::spawn(async move {
        let cause = StopCause::new(StopSource::Signal, signal.await);
        loop {
            // Again and again, since the command may be between two runs.
            engine.stop_now(cause.clone());
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    });
    Ok(())
}

/// For a question that is asked after a run. A signal that has once been caught no longer ends the
/// process by itself. Abort what this returns before another run begins.
pub fn exit_on_signal() -> Result<tokio::task::AbortHandle> {
    let signal = first_signal().map_err(Error::setup)?;
    let exiting = tokio::spawn(async move {
        signal.await;
        std::process::exit(Exit::Aborted as i32);
    });
    Ok(exiting.abort_handle())
}

/// Under `ulimit -f`, a write past the limit would kill the process without a word. With the signal
/// caught, that write fails like any other. It is not ignored, since agents would inherit that.
#[cfg(unix)]
pub async fn outlive_size_limit<T>(console: &Console, command: impl Future<Output = T>) -> T {
    use nix::sys::resource::{RLIM_INFINITY, Resource, getrlimit};
    use nix::sys::signal::Signal::SIGXFSZ;
    use tokio::signal::unix::{SignalKind, signal};
    let limit = getrlimit(Resource::RLIMIT_FSIZE).map_or(RLIM_INFINITY, |(soft, _)| soft);
    let caught = (limit != RLIM_INFINITY).then(|| signal(SignalKind::from_raw(SIGXFSZ as i32)));
    let outcome = command.await;
    // The signal is handed over by another thread.
    if let Some(Ok(mut caught)) = caught
        && (tokio::time::timeout(Duration::from_millis(100), caught.recv()).await).is_ok()
    {
        console.warn(&format!(
            "A file could not grow past this shell's limit of {limit} bytes. Raise `ulimit -f`."
        ));
    }
    outcome
}

#[cfg(windows)]
pub async fn outlive_size_limit<T>(_: &Console, command: impl Future<Output = T>) -> T {
    command.await
}

#[cfg(unix)]
fn first_signal() -> io::Result<impl Future<Output = &'static str>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hangup = signal(SignalKind::hangup())?;
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => "Ctrl-C was pressed",
            _ = terminate.recv() => "Drillbook was told to end (SIGTERM)",
            _ = hangup.recv() => "The terminal was closed (SIGHUP)",
        }
    })
}

#[cfg(windows)]
fn first_signal() -> io::Result<impl Future<Output = &'static str>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        "Ctrl-C was pressed"
    })
}
