//! The tray icon, whose menu holds the stop.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tauri::menu::MenuBuilder;
use tauri::tray::TrayIconBuilder;
use tauri::{AppHandle, Manager};

use crate::stop::Controls;

pub const STOP: &str = "tray-stop";
pub const SHOW: &str = "tray-show";

pub fn show(app: &AppHandle) {
    let app = app.clone();
    // Off the main thread, so that a slow session bus does not hold up the first paint.
    std::thread::spawn(move || {
        if !has_host() {
            return tracing::info!("this desktop has no tray");
        }
        let _ = app.clone().run_on_main_thread(move || {
            // The tray's library panics where libappindicator is not installed.
            let shown = catch_unwind(AssertUnwindSafe(|| build(&app)));
            let _ = app
                .state::<Controls>()
                .tray
                .set(matches!(shown, Ok(Ok(()))));
        });
    });
}

fn build(app: &AppHandle) -> tauri::Result<()> {
    let menu = MenuBuilder::new(app)
        .text(STOP, "Stop Everything")
        .text(SHOW, "Show Drillbook");
    let mut tray = TrayIconBuilder::new()
        .tooltip("Drillbook")
        .menu(&menu.build()?);
    if let Some(icon) = app.default_window_icon() {
        tray = tray.icon(icon.clone());
    }
    tray.build(app).map(drop)
}

/// Making an icon succeeds even where nothing will show it, so this asks the desktop.
#[cfg(target_os = "linux")]
fn has_host() -> bool {
    let ask = || -> zbus::Result<bool> {
        let bus = zbus::blocking::fdo::DBusProxy::new(&zbus::blocking::Connection::session()?)?;
        Ok(bus.name_has_owner("org.kde.StatusNotifierWatcher".try_into()?)?)
    };
    ask().unwrap_or(false)
}

#[cfg(not(target_os = "linux"))]
fn has_host() -> bool {
    true
}
