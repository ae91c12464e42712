//! Reads the team's drill files for the program, on a thread beside the reading of the record.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use drillbook_core::clock::Timestamp;
use drillbook_core::program::DrillOnFile;
use drillbook_core::yaml::Problem;
use tokio::task::JoinHandle;

use crate::drills::drills_in;
use crate::{Engine, Error, Result, lock};

/// A listing that was begun longer ago than this may no longer be true.
const FRESH_FOR: Duration = Duration::from_secs(10);

/// The drills, and the first problem of each file that cannot be read.
type Listing = JoinHandle<Result<(Vec<DrillOnFile>, Vec<Problem>)>>;

/// A listing begun before anyone asked for it. It serves once.
#[derive(Default)]
pub(crate) struct EarlyListing(Mutex<Option<(PathBuf, Instant, Listing)>>);

impl Engine {
    /// Reads what the manager's screen needs. The app calls this while its window is being built.
    pub async fn read_ahead(self) {
        // The screen will meet any error again, and show it.
        let _ = self.folded().await;
        // One after the other, to leave a processor for the window.
        if let Some(folder) = self.drill_folder() {
            let listing = list(&self, &folder);
            *lock(&self.0.session.early_listing.0) = Some((folder, Instant::now(), listing));
        }
    }
}

pub(super) fn list(engine: &Engine, folder: &Path) -> Listing {
    match lock(&engine.0.session.early_listing.0).take() {
        Some((same, begun, listing)) if same == folder && begun.elapsed() < FRESH_FOR => listing,
        _ => {
            let (engine, folder) = (engine.clone(), folder.to_owned());
            tokio::task::spawn_blocking(move || drills_on_file(&engine, &folder))
        }
    }
}

fn drills_on_file(engine: &Engine, folder: &Path) -> Result<(Vec<DrillOnFile>, Vec<Problem>)> {
    let folder = folder
        .canonicalize()
        .map_err(|error| Error::io("open", folder, error))?;
    let (mut files, mut problems) = (vec![], vec![]);
    for listed in drills_in(&folder)? {
        problems.extend(listed.problems.into_iter().take(1));
        let Some(view) = listed.view.filter(|_| !engine.is_practice(&listed.path)) else {
            continue;
        };
        let written = listed
            .path
            .metadata()
            .and_then(|it| it.modified())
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
    Ok((files, problems))
}
