//! Desktop notifications. Being due never starts a run; it only says so.

use std::time::Duration;

use drillbook_engine::Engine;
use drillbook_engine::notify::take_reminders;
use tauri::{AppHandle, Manager};
use tauri_plugin_notification::NotificationExt;

/// Long enough for the window to have drawn its first screen.
const FIRST_AFTER: Duration = Duration::from_secs(5);
const EVERY: Duration = Duration::from_secs(60);

pub fn start(app: &AppHandle) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        tokio::time::sleep(FIRST_AFTER).await;
        loop {
            match take_reminders(&app.state::<Engine>(), ()).await {
                Ok(due) => due
                    .iter()
                    .for_each(|reminder| notify(&app, &reminder.title, &reminder.body)),
                Err(error) => tracing::warn!("reminders could not be read: {error}"),
            }
            tokio::time::sleep(EVERY).await;
        }
    });
}

pub fn notify(app: &AppHandle, title: &str, body: &str) {
    // Linux desktops read the body as markup.
    let body = match cfg!(target_os = "linux") {
        true => body
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;"),
        false => body.into(),
    };
    if let Err(error) = app.notification().builder().title(title).body(body).show() {
        tracing::warn!("a notification was not shown: {error}");
    }
}
