//! Which of the app's ways to the stop this desktop can offer. An error says why not.

use std::process::Stdio;
use std::time::Duration;

const NO_DISPLAY: &str = "There is no display. Ctrl-C and `drillbook abort` need none.";
const BUS_PATIENCE: Duration = Duration::from_secs(5);
const LINUX: bool = cfg!(target_os = "linux");

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

pub(super) fn shortcut() -> Result<&'static str, &'static str> {
    if LINUX && is_set("WAYLAND_DISPLAY") {
        Err("Wayland has no global shortcuts. Bind a key to `drillbook abort`.")
    } else if LINUX && !is_set("DISPLAY") {
        Err(NO_DISPLAY)
    } else {
        Ok("The app can take a global shortcut for the stop, unless another program has it.")
    }
}

pub(super) async fn tray() -> Result<&'static str, &'static str> {
    if LINUX && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") {
        return Err(NO_DISPLAY);
    }
    match if LINUX {
        has_tray_host().await
    } else {
        Some(true)
    } {
        Some(true) => Ok("This desktop has a tray for the app's stop."),
        Some(false) => Err("This desktop has no tray. The window's stop button needs none."),
        None => Err("`dbus-send` got no answer. The app's checklist says whether there is a tray."),
    }
}

/// Asked through a program, so that the command line needs no D-Bus library.
async fn has_tray_host() -> Option<bool> {
    let mut ask = tokio::process::Command::new("dbus-send");
    ask.args([
        "--session",
        "--print-reply=literal",
        "--dest=org.freedesktop.DBus",
    ])
    .args(["/org/freedesktop/DBus", "org.freedesktop.DBus.NameHasOwner"])
    .arg("string:org.kde.StatusNotifierWatcher")
    .stdin(Stdio::null())
    .kill_on_drop(true);
    let reply = tokio::time::timeout(BUS_PATIENCE, ask.output())
        .await
        .ok()?
        .ok()?;
    String::from_utf8_lossy(&reply.stdout)
        .split_whitespace()
        .last()?
        .parse()
        .ok()
}
