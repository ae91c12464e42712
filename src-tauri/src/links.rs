//! Opens a finding's ticket or fix in the user's browser, since the page itself may go nowhere.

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
