//! Reads the team's drill files for the program, on a thread beside the reading of the record.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use drillbook_core::clock::Timestamp;
use drillbook_core::program::DrillOnFile;
use drillbook_core::yaml::Problem;
use tokio::task::JoinHandle;

use crate::drills::{DrillFolder, list_folders};
use crate::{Engine, lock};

/// A listing that was begun longer ago than this may no longer be true.
const FRESH_FOR: Duration = Duration::from_secs(10);

/// The drills, and the first problem of each file or folder that cannot be read.
type Listing = JoinHandle<(Vec<DrillOnFile>, Vec<Problem>)>;

/// A listing begun before anyone asked for it. It serves once.
#[derive(Default)]
pub(crate) struct EarlyListing(Mutex<Option<(Vec<PathBuf>, Instant, Listing)>>);

impl Engine {
    /// Reads what the manager's screen needs. The app calls this while its window is being built.
    pub async fn read_ahead(self) {
        // The screen will meet any error again, and show it.
        let _ = self.folded().await;
        // One after the other, to leave a processor for the window.
        let folders = self.drill_folders();
        let listing = list(&self, folders.clone());
        *lock(&self.0.session.early_listing.0) = Some((folders, Instant::now(), listing));
    }
}

pub(super) fn list(engine: &Engine, folders: Vec<PathBuf>) -> Listing {
    match lock(&engine.0.session.early_listing.0).take() {
        Some((same, begun, listing)) if same == folders && begun.elapsed() < FRESH_FOR => listing,
        _ => {
            let engine = engine.clone();
            tokio::task::spawn_blocking(move || drills_on_file(&engine, folders))
        }
    }
}

/// The record alone still makes a program when a folder has gone.
fn drills_on_file(engine: &Engine, folders: Vec<PathBuf>) -> (Vec<DrillOnFile>, Vec<Problem>) {
    let (folders, drills) = list_folders(engine, folders);
    let unread = |folder: DrillFolder| {
        let name = folder.path.to_string_lossy();
        Some(Problem::with_file(&name, folder.problem?))
    };
    let mut problems: Vec<_> = folders.into_iter().filter_map(unread).collect();
    let mut files = vec![];
    for listed in drills {
        problems.extend(listed.problems.into_iter().take(1));
        let Some(view) = listed.view.filter(|_| !engine.is_practice(&listed.path)) else {
            continue;
        };
        let written = listed
            .path
            .metadata()
            .and_then(|metadata| metadata.modified())
            .map(Timestamp::from);
        let written = written
            .map_or(engine.now(), |at| at.min(engine.now()))
            .date_naive();
        files.push(DrillOnFile {
            drill: view.drill,
            path: listed.path.display().to_string(),
            written,
        });
    }
    (files, problems)
}
