//! Ctrl-C, and the other ways that a terminal or a CI job says "end", pull the stop.

use std::io;
use std::time::Duration;

use drillbook_core::run::{StopCause, StopSource};
use drillbook_engine::{Engine, Error, Result};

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
/// process by itself.
pub fn exit_on_signal() -> Result<()> {
    let signal = first_signal().map_err(Error::setup)?;
    tokio::spawn(async move {
        signal.await;
        std::process::exit(Exit::Aborted as i32);
    });
    Ok(())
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
