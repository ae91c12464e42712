//! What is settled before a window opens: the arguments, the display, and a running instance.

use std::path::Path;
use std::process::ExitCode;

use tauri::Wry;
use tauri::plugin::TauriPlugin;

use crate::page;

const USAGE: &str = "\
Game days for AI agents: the desktop app

Usage: drillbook-desktop [FOLDER]

FOLDER is a folder of drills to open. The record is kept in DRILLBOOK_HOME, if that is set.
For the command line, see `drillbook --help`.";

pub fn answer_without_window() -> Option<ExitCode> {
    match std::env::args_os().nth(1)?.to_str()? {
        "-h" | "--help" => println!("{USAGE}"),
        "-V" | "--version" => println!("drillbook-desktop {}", env!("CARGO_PKG_VERSION")),
        option if option.starts_with('-') => {
            eprintln!("There is no option `{option}`.\n\n{USAGE}");
            return Some(ExitCode::from(crate::FAILED));
        }
        _ => return None,
    }
    Some(ExitCode::SUCCESS)
}

/// With no graphics processor, as in a virtual machine or a remote desktop, WebKitGTK emulates
/// one, and draws several times more slowly than it can without. Call this before any thread starts.
pub fn choose_renderer() {
    const WITHOUT_GPU: &str = "WEBKIT_DISABLE_DMABUF_RENDERER";
    let has_gpu = ["/dev/dri", "/dev/dxg"]
        .iter()
        .any(|device| Path::new(device).exists());
    // WebDriver's screenshots hang without the renderer, so whoever drives the window chooses.
    let is_chosen = [WITHOUT_GPU, "TAURI_WEBVIEW_AUTOMATION"]
        .iter()
        .any(|variable| std::env::var_os(variable).is_some());
    if cfg!(target_os = "linux") && !has_gpu && !is_chosen {
        // SAFETY: no other thread exists yet.
        #[allow(unsafe_code)]
        unsafe {
            std::env::set_var(WITHOUT_GPU, "1");
        }
    }
}

/// Tauri panics without a display, so this asks first.
pub fn require_display() -> Result<(), &'static str> {
    #[cfg(target_os = "linux")]
    if gtk::init().is_err() {
        return Err(
            "Drillbook's window needs a display, and none could be opened.\n\
                    The command line needs none: try `drillbook practice`.",
        );
    }
    Ok(())
}

/// A second launch raises the first one's window, and hands it the folder that it was given.
pub fn single_instance(home: &Path) -> TauriPlugin<Wry> {
    // Each data folder may have a window of its own, where the system lets us name instances.
    let home = home.canonicalize().unwrap_or_else(|_| home.into());
    let digest = drillbook_core::digest::digest(&home.to_string_lossy());
    tauri_plugin_single_instance::Builder::new()
        .dbus_id(format!("org.drillbook.home{}", &digest[..16]))
        .callback(|app, arguments, from| {
            page::raise(app);
            if let Some(folder) = arguments.get(1) {
                page::open_folder(app, Path::new(&from).join(folder));
            }
        })
        .build()
}
