//! Builds `ui/` when it is out of date, so that `cargo run` and `cargo install` need no other step.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitCode};
use std::time::SystemTime;

const LOCK: &str = "package-lock.json";
const INSTALLED: &str = "node_modules/.package-lock.json";
const SOURCES: [&str; 6] = [
    LOCK,
    "ui/src",
    "ui/public",
    "ui/index.html",
    "ui/vite.config.ts",
    "docs/glossary.md",
];
const BUILT: &str = "ui/dist/index.html";

fn main() -> ExitCode {
    match build_ui().and_then(|()| build_shell()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(problem) => {
            eprintln!("{problem}");
            ExitCode::FAILURE
        }
    }
}

fn build_shell() -> Result<(), String> {
    println!("cargo:rerun-if-changed=src-tauri/capabilities");
    let attributes =
        tauri_build::Attributes::new().capabilities_path_pattern("src-tauri/capabilities/*.json");
    tauri_build::try_build(attributes).map_err(|error| format!("{error:#}"))
}

fn build_ui() -> Result<(), String> {
    for path in SOURCES.iter().chain([&BUILT]) {
        println!("cargo:rerun-if-changed={path}");
    }
    let edited = SOURCES
        .iter()
        .filter_map(last_change)
        .max()
        .ok_or("ui/ is missing")?;
    if last_change(BUILT) >= Some(edited) {
        return Ok(());
    }
    if last_change(INSTALLED) < last_change(LOCK) {
        npm(&["ci", "--include=dev"])?;
    }
    npm(&["run", "build", "--workspace", "ui"])?;
    // Dated as its sources are, or Cargo would take it for a change and build once more.
    let built = File::options().write(true).open(BUILT);
    built
        .and_then(|file| file.set_modified(edited))
        .map_err(|error| format!("{BUILT}: {error}"))
}

fn last_change(path: impl AsRef<Path>) -> Option<SystemTime> {
    let own = fs::metadata(&path).and_then(|file| file.modified()).ok();
    let inside = fs::read_dir(&path).into_iter().flatten().flatten();
    inside
        .filter_map(|entry| last_change(entry.path()))
        .chain(own)
        .max()
}

fn npm(arguments: &[&str]) -> Result<(), String> {
    let program = if cfg!(windows) { "npm.cmd" } else { "npm" };
    // Cargo reads this script's standard output as instructions.
    let status = Command::new(program)
        .args(arguments)
        .stdout(std::io::stderr())
        .status();
    match status {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => Err(format!("`npm {}` failed ({status})", arguments.join(" "))),
        Err(error) => Err(format!(
            "The window is built with npm, which could not be started ({error}). Install Node.js \
             20.19 or later, or build only the command line: cargo build -p drillbook"
        )),
    }
}
