//! The menu bar, and what it and the tray's menu do.

use std::sync::atomic::{AtomicUsize, Ordering};

use drillbook_core::run::StopSource;
use tauri::menu::{AboutMetadata, Menu, MenuEvent, MenuItem, SubmenuBuilder};
use tauri::{AppHandle, Wry};
use tauri_plugin_dialog::DialogExt;

use crate::{page, stop, tray};

/// The label, the shortcut and the page's address.
const SCREENS: [(&str, &str, &str); 6] = [
    ("Program", "CmdOrCtrl+1", "/program"),
    ("Game Days", "CmdOrCtrl+2", "/game-days"),
    ("Drills", "CmdOrCtrl+3", "/drills"),
    ("Findings", "CmdOrCtrl+4", "/findings"),
    ("Runs", "CmdOrCtrl+5", "/runs"),
    ("Learn", "F1", "/learn"),
];

const ZOOMS: [f64; 7] = [0.8, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0];
const ACTUAL_SIZE: usize = 2;

pub fn build(app: &AppHandle) -> tauri::Result<Menu<Wry>> {
    let item = |id, label, keys| MenuItem::with_id(app, id, label, true, Some(keys));
    let about = AboutMetadata {
        name: Some("Drillbook".into()),
        version: Some(env!("CARGO_PKG_VERSION").into()),
        comments: Some("Game days for AI agents".into()),
        icon: app.default_window_icon().cloned(),
        ..Default::default()
    };
    let file = SubmenuBuilder::new(app, "&File")
        .item(&item("open", "Open a Folder of Drills…", "CmdOrCtrl+O")?)
        .separator()
        .item(&item("quit", "Quit", "CmdOrCtrl+Q")?);
    let edit = SubmenuBuilder::new(app, "&Edit")
        .undo()
        .redo()
        .cut()
        .copy()
        .paste()
        .select_all();
    let view = SubmenuBuilder::new(app, "&View")
        .item(&item("zoom-in", "Zoom In", "CmdOrCtrl+=")?)
        .item(&item("zoom-out", "Zoom Out", "CmdOrCtrl+-")?)
        .item(&item("zoom-reset", "Actual Size", "CmdOrCtrl+0")?)
        .separator()
        .item(&item("full-screen", "Full Screen", "F11")?);
    let mut go = SubmenuBuilder::new(app, "&Go");
    for (label, keys, path) in SCREENS {
        go = go.item(&item(path, label, keys)?);
    }
    let run =
        SubmenuBuilder::new(app, "&Run").item(&item("stop", "Stop Everything", "CmdOrCtrl+.")?);
    let help = SubmenuBuilder::new(app, "&Help").about(Some(about));
    let menu = Menu::new(app)?;
    for submenu in [file, edit, view, go, run, help] {
        menu.append(&submenu.build()?)?;
    }
    Ok(menu)
}

pub fn chosen(app: &AppHandle, event: MenuEvent) {
    match event.id().as_ref() {
        "stop" => stop::pull(app, StopSource::Button, "The stop was pulled from the menu"),
        tray::STOP => stop::pull(app, StopSource::Tray, "The stop was pulled from the tray"),
        tray::SHOW => page::raise(app),
        "open" => pick_folder(app.clone()),
        "quit" => app.exit(0),
        "zoom-in" => zoom(app, |step| (step + 1).min(ZOOMS.len() - 1)),
        "zoom-out" => zoom(app, |step| step.saturating_sub(1)),
        "zoom-reset" => zoom(app, |_| ACTUAL_SIZE),
        "full-screen" => {
            if let Some(window) = page::window(app) {
                let _ = window
                    .is_fullscreen()
                    .and_then(|full| window.set_fullscreen(!full));
            }
        }
        other => {
            if let Some((.., path)) = SCREENS.into_iter().find(|(.., path)| *path == other) {
                page::go(app, path);
            }
        }
    }
}

fn pick_folder(app: AppHandle) {
    app.dialog()
        .file()
        .set_title("Open a folder of drills")
        .pick_folder(move |picked| {
            if let Some(folder) = picked.and_then(|picked| picked.into_path().ok()) {
                page::open_folder(&app, folder);
            }
        });
}

fn zoom(app: &AppHandle, change: impl Fn(usize) -> usize) {
    static STEP: AtomicUsize = AtomicUsize::new(ACTUAL_SIZE);
    let step = change(STEP.load(Ordering::Relaxed));
    STEP.store(step, Ordering::Relaxed);
    if let Some(window) = page::window(app) {
        let _ = window.set_zoom(ZOOMS[step]);
    }
}
