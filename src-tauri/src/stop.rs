//! Pulls the stop from outside the page, which may be frozen.

use std::sync::OnceLock;

use drillbook_core::run::{StopCause, StopSource};
use drillbook_engine::{Engine, Error};
use serde_json::{Value, json};
use tauri::{AppHandle, Manager, State};
use tauri_plugin_global_shortcut::{GlobalShortcutExt, ShortcutState};

use crate::{page, reminders};

const SHORTCUT: &str = "Ctrl+Alt+X";

/// Which of the ways to stop this desktop has granted. The checklist shows them.
#[derive(Default)]
pub struct Controls {
    shortcut: OnceLock<&'static str>,
    pub tray: OnceLock<bool>,
}

#[tauri::command]
pub fn stop_controls(controls: State<'_, Controls>) -> Value {
    json!({ "shortcut": controls.shortcut.get(), "tray": controls.tray.get() == Some(&true) })
}

/// Stops this app's runs before it returns, and then those of other processes.
pub fn pull(app: &AppHandle, source: StopSource, detail: &str) {
    let engine = app.state::<Engine>().inner().clone();
    let cause = StopCause::new(source, detail);
    engine.stop_now(cause.clone());
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        if let Err(unconfirmed) = engine.stop_all(cause).await {
            sound_alarm(&app, &unconfirmed);
            page::raise(&app);
        }
    });
}

/// Tells the desktop, since whoever pulled the stop may not be looking at the page.
pub fn sound_alarm(app: &AppHandle, unconfirmed: &Error) {
    eprintln!("{unconfirmed}");
    reminders::notify(app, "The stop is NOT confirmed", &unconfirmed.message);
}

pub fn register_shortcut(app: &AppHandle) {
    match grab(app) {
        Ok(()) => _ = app.state::<Controls>().shortcut.set(SHORTCUT),
        Err(error) => tracing::warn!("{SHORTCUT} is not available: {error}"),
    }
}

fn grab(app: &AppHandle) -> Result<(), Box<dyn std::error::Error>> {
    // The grab would succeed under Wayland, and then fire only while an X11 window has focus.
    if cfg!(target_os = "linux") && std::env::var_os("WAYLAND_DISPLAY").is_some() {
        return Err("Wayland has no global shortcuts".into());
    }
    app.plugin(tauri_plugin_global_shortcut::Builder::new().build())?;
    app.global_shortcut()
        .on_shortcut(SHORTCUT, |app, _, event| {
            if event.state == ShortcutState::Pressed {
                pull(
                    app,
                    StopSource::Shortcut,
                    &format!("The stop was pulled with {SHORTCUT}"),
                );
            }
        })?;
    Ok(())
}
