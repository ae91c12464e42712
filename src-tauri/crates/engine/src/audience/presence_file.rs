//! Who is watching, for a run in another process than the server's.
//!
//! The server keeps rewriting the file, so one that has gone stale means that nobody is.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use drillbook_core::digest::digest;

use crate::Engine;

const STALE_AFTER: Duration = Duration::from_secs(3);

fn path(engine: &Engine, day: &str) -> PathBuf {
    engine
        .home()
        .join(format!("watching-{}", &digest(&day)[..16]))
}

/// A file that cannot be written reads as empty, which is the safe side.
pub(crate) fn write(engine: &Engine, day: &str, watching: &[String]) {
    let path = path(engine, day);
    if watching.is_empty() {
        let _ = fs::remove_file(path);
    } else if let Ok(names) = serde_json::to_vec(watching) {
        let draft = path.with_extension("new");
        let _ = fs::write(&draft, names).and_then(|()| fs::rename(draft, path));
    }
}

pub(super) fn read(engine: &Engine, day: &str) -> Option<Vec<String>> {
    let path = path(engine, day);
    let age = fs::metadata(&path)
        .ok()?
        .modified()
        .ok()?
        .elapsed()
        .unwrap_or_default();
    serde_json::from_slice(&fs::read(path).ok().filter(|_| age < STALE_AFTER)?).ok()
}
