//! The app never ends with one of its runs still going.

use std::time::Duration;

use drillbook_core::run::{StopCause, StopSource};
use drillbook_engine::Engine;
use tauri::{AppHandle, Manager, RunEvent, WindowEvent};

/// How long a stopped run has to store its verdict. If it cannot, the next start closes it.
const LAST_WRITES: Duration = Duration::from_secs(10);

fn closed() -> StopCause {
    StopCause::new(StopSource::WindowClosed, "The window was closed")
}

pub fn on_event(app: &AppHandle, event: RunEvent) {
    match event {
        RunEvent::WindowEvent {
            event: WindowEvent::CloseRequested { .. },
            ..
        }
        | RunEvent::ExitRequested { .. } => {
            app.state::<Engine>().stop_now(closed());
        }
        RunEvent::Exit => tauri::async_runtime::block_on(finish(app)),
        _ => {}
    }
}

async fn finish(app: &AppHandle) {
    let engine = app.state::<Engine>();
    if let Err(unconfirmed) = engine.stop_own(closed()).await {
        crate::stop::sound_alarm(app, &unconfirmed);
    }
    let recorded = async {
        while engine.has_own_runs() {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    let _ = tokio::time::timeout(LAST_WRITES, recorded).await;
}

/// Ctrl-C in the terminal that started the app stops its runs, and then the app.
pub fn watch_signals(app: &AppHandle) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        if interrupted().await.is_ok() {
            let cause = StopCause::new(StopSource::Signal, "Drillbook was told to end");
            app.state::<Engine>().stop_now(cause);
            app.exit(0);
        }
    });
}

#[cfg(unix)]
async fn interrupted() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        interrupt = tokio::signal::ctrl_c() => interrupt,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn interrupted() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
