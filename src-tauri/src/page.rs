//! The page in the window: its one way into the engine, and the shell's few ways to steer it.

use std::path::PathBuf;

use drillbook_engine::Engine;
use drillbook_engine::drills::{self, PathInput};
use serde_json::Value;
use tauri::{AppHandle, Manager, State, WebviewWindow};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};

#[tauri::command]
pub async fn call(
    engine: State<'_, Engine>,
    name: String,
    input: Value,
) -> drillbook_engine::Result<Value> {
    engine.call(&name, input).await
}

pub fn window(app: &AppHandle) -> Option<WebviewWindow> {
    app.get_webview_window("main")
}

pub fn raise(app: &AppHandle) {
    if let Some(window) = window(app) {
        let _ = window.unminimize();
        let _ = window.set_focus();
    }
}

/// Shows the screen at `path`, and has the page read the engine again.
pub fn go(app: &AppHandle, path: &'static str) {
    if let Some(window) = window(app) {
        let _ = window.eval(format!(
            "location.hash = '{path}'; dispatchEvent(new Event('engine-changed'))"
        ));
    }
}

pub fn open_folder(app: &AppHandle, path: PathBuf) {
    let app = app.clone();
    tauri::async_runtime::spawn(async move {
        match drills::open_folder(&app.state::<Engine>(), PathInput { path }).await {
            Ok(_) => go(&app, "/drills"),
            Err(error) => {
                let dialog = app
                    .dialog()
                    .message(error.message)
                    .title("The folder was not opened");
                dialog.kind(MessageDialogKind::Error).show(|_| {});
            }
        }
    });
}
