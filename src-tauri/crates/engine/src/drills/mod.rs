//! The team's folders of drills, and the practice drills beside them.

mod file;
mod folder;
mod last_run;
mod practice_folder;
mod runnable;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use drillbook_core::drill::{Drill, Expectation, Fault, edit};
use drillbook_core::run::Remedy;
use drillbook_core::yaml::Problem;
use serde::{Deserialize, Serialize};

pub use file::DrillFile;
pub(crate) use file::edited_elsewhere;
pub use folder::drills_in;
pub(crate) use folder::list_folder;
pub use last_run::LastRun;
pub use runnable::{Runnable, runnable_in};

use crate::{Engine, Error, Result, files};

commands!(
    list_drills,
    open_folder,
    close_folder,
    check_drill,
    file_trouble,
    apply_remedy
);

/// A drill as a screen shows it, with its variables unread.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillView {
    pub drill: Drill,
    pub title: String,
    /// Each fault as a sentence.
    pub faults: Vec<String>,
    /// Each expectation as a sentence.
    pub predictions: Vec<String>,
}

impl From<Drill> for DrillView {
    fn from(drill: Drill) -> Self {
        Self {
            title: drill.title().into(),
            faults: drill.faults.iter().map(Fault::sentence).collect(),
            predictions: drill
                .expectations()
                .iter()
                .map(Expectation::sentence)
                .collect(),
            drill,
        }
    }
}

/// A file in a folder of drills: either `view` or its `problems`.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ListedDrill {
    pub path: PathBuf,
    pub folder: PathBuf,
    /// The path inside the folder.
    pub name: String,
    pub view: Option<DrillView>,
    pub problems: Vec<Problem>,
    /// This and `archived` come from the record, so only [`list_drills`] knows them.
    pub last_run: Option<LastRun>,
    pub archived: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillFolder {
    pub path: PathBuf,
    /// Why it cannot be read now.
    pub problem: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillList {
    /// The folder last opened.
    pub folder: Option<PathBuf>,
    /// Why that folder cannot be read now.
    pub folder_problem: Option<String>,
    /// Every open folder, the last opened first.
    pub folders: Vec<DrillFolder>,
    /// Those of every open folder.
    pub drills: Vec<ListedDrill>,
    /// The library on the practice fleet; the guided practice drill comes first.
    pub practice: Vec<ListedDrill>,
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PathInput {
    pub path: PathBuf,
}

impl Engine {
    /// The folder of drills that was last opened.
    pub fn drill_folder(&self) -> Option<PathBuf> {
        self.drill_folders().into_iter().next()
    }

    /// Every open folder of drills, the last opened first.
    pub fn drill_folders(&self) -> Vec<PathBuf> {
        let note = std::fs::read_to_string(self.folder_note()).unwrap_or_default();
        note.lines().map(PathBuf::from).collect()
    }

    /// One folder to a line.
    fn folder_note(&self) -> PathBuf {
        self.home().join("drill-folder")
    }

    fn note_folders(&self, folders: &[PathBuf]) -> Result<()> {
        let lines: Vec<_> = folders.iter().map(|path| path.to_string_lossy()).collect();
        files::replace(&self.folder_note(), lines.join("\n"))
    }

    /// The drills of every open folder that can be read.
    pub(crate) fn team_drills(&self) -> Vec<ListedDrill> {
        list_folders(self, self.drill_folders()).1
    }

    /// Whether the drill at `path` is one of the practice drills.
    pub fn is_practice(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|path| path.starts_with(self.home().join("practice")))
    }
}

/// A file in a folder inside another open one is listed once.
pub(crate) fn list_folders(
    engine: &Engine,
    paths: Vec<PathBuf>,
) -> (Vec<DrillFolder>, Vec<ListedDrill>) {
    let (mut folders, mut drills, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for path in paths {
        let listed = list_folder(engine.secrets(), &path);
        let problem = listed.as_ref().err().map(|error| error.message.clone());
        let listed = listed.into_iter().flatten();
        drills.extend(listed.filter(|drill| seen.insert(drill.path.clone())));
        folders.push(DrillFolder { path, problem });
    }
    (folders, drills)
}

pub async fn list_drills(engine: &Engine, (): ()) -> Result<DrillList> {
    let (folders, mut drills) = list_folders(engine, engine.drill_folders());
    let mut practice = list_folder(engine.secrets(), &engine.practice_folder()?)?;
    practice.sort_by_key(|drill| drill.name != drillbook_practice::PRACTICE_DRILL);
    // Drills can be listed and mended whatever state the record is in.
    if let Ok(folded) = engine.folded().await {
        last_run::fill_in(&mut drills, &folded);
        last_run::fill_in(&mut practice, &folded);
    }
    Ok(DrillList {
        folder: folders.first().map(|last| last.path.clone()),
        folder_problem: folders.first().and_then(|last| last.problem.clone()),
        folders,
        drills,
        practice,
    })
}

/// Adds `path` to the team's folders of drills.
pub async fn open_folder(engine: &Engine, PathInput { path }: PathInput) -> Result<DrillList> {
    let folder = path
        .canonicalize()
        .map_err(|error| Error::io("open", &path, error))?;
    list_folder(engine.secrets(), &folder)?;
    let mut folders = engine.drill_folders();
    folders.retain(|open| *open != folder);
    folders.insert(0, folder);
    engine.note_folders(&folders)?;
    list_drills(engine, ()).await
}

/// Stops listing a folder. Its files and their record stay.
pub async fn close_folder(engine: &Engine, PathInput { path }: PathInput) -> Result<()> {
    let mut folders = engine.drill_folders();
    folders.retain(|open| *open != path);
    engine.note_folders(&folders)
}

/// Why the drill cannot be loaded to run now, if it cannot.
pub async fn file_trouble(engine: &Engine, PathInput { path }: PathInput) -> Result<Option<Error>> {
    Ok(engine.load_drill(&path).err())
}

/// Validates a drill; starts nothing.
pub async fn check_drill(engine: &Engine, PathInput { path }: PathInput) -> Result<DrillView> {
    Ok(engine.load_drill(&path)?.shown()?.into())
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RemedyInput {
    pub path: PathBuf,
    pub remedy: Remedy,
}

/// Writes into the drill what would settle a blind spot.
pub async fn apply_remedy(engine: &Engine, input: RemedyInput) -> Result<DrillView> {
    let file = engine.glance_at_drill(&input.path)?;
    if let Some(path) = file.stand_in_file(&input.remedy) {
        let mend =
            || drillbook_core::stand_in::with_remedy(&files::read_text(&path)?, &input.remedy);
        let unsaved = |why: String| {
            Error::bad_input(format!("Nothing was added to {}: {why}.", path.display()))
        };
        files::replace_text(&path, &mend().map_err(unsaved)?)?;
        return Ok(engine.glance_at_drill(&input.path)?.drill.into());
    }
    let edited = edit::with_remedy(&file.text, &input.remedy);
    Ok(file.save_checked(edited)?.into())
}
