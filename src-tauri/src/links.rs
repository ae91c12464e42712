//! Opens a finding's ticket or fix, or a drill's folder, since the page itself may go nowhere.

use std::path::PathBuf;

use tauri::Url;

/// A link may come from a teammate's record, so it must not name a file or another program.
#[tauri::command]
pub fn open_link(address: &str) -> Result<(), String> {
    let url = Url::parse(address)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https"));
    let url = url.ok_or("Only an http or https address can be opened.")?;
    open::that_detached(url.as_str()).map_err(|error| format!("No browser was opened: {error}"))
}

/// Only the folder of a drill file is opened: opening any other path could start a program.
#[tauri::command]
pub fn show_in_folder(path: PathBuf) -> Result<(), String> {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_drill =
        path.is_absolute() && path.is_file() && (extension == "yaml" || extension == "yml");
    let folder = path.parent().filter(|_| is_drill);
    let folder = folder.ok_or_else(|| format!("{} is not a drill file.", path.display()))?;
    open::that_detached(folder).map_err(|error| format!("No file manager was opened: {error}"))
}
