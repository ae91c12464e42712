//! The team's folder of drills, and the practice drills beside it.

mod file;
mod folder;

use std::path::{Path, PathBuf};

use drillbook_core::drill::{Drill, Expectation, Fault, edit};
use drillbook_core::run::Remedy;
use drillbook_core::yaml::Problem;
use serde::{Deserialize, Serialize};

pub use file::DrillFile;
pub(crate) use file::edited_elsewhere;
pub use folder::drills_in;

use crate::{Engine, Error, Result, files};

commands!(list_drills, open_folder, check_drill, apply_remedy);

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
    /// The path inside the folder.
    pub name: String,
    pub view: Option<DrillView>,
    pub problems: Vec<Problem>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillList {
    /// The folder last opened.
    pub folder: Option<PathBuf>,
    /// Why that folder cannot be read now.
    pub folder_problem: Option<String>,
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
    /// The team's folder of drills, once one has been opened.
    pub fn drill_folder(&self) -> Option<PathBuf> {
        std::fs::read_to_string(self.folder_note())
            .ok()
            .map(PathBuf::from)
    }

    fn folder_note(&self) -> PathBuf {
        self.home().join("drill-folder")
    }

    /// Whether the drill at `path` is one of the practice drills.
    pub fn is_practice(&self, path: &Path) -> bool {
        path.canonicalize()
            .is_ok_and(|path| path.starts_with(self.home().join("practice")))
    }
}

pub async fn list_drills(engine: &Engine, (): ()) -> Result<DrillList> {
    let folder = engine.drill_folder();
    let (drills, folder_problem) = match folder.as_deref().map(drills_in) {
        Some(Ok(drills)) => (drills, None),
        Some(Err(error)) => (vec![], Some(error.message)),
        None => (vec![], None),
    };
    let mut practice = drills_in(&engine.practice_folder()?)?;
    practice.sort_by_key(|it| it.name != drillbook_practice::PRACTICE_DRILL);
    Ok(DrillList {
        folder,
        folder_problem,
        drills,
        practice,
    })
}

/// Makes `path` the team's folder of drills.
pub async fn open_folder(engine: &Engine, PathInput { path }: PathInput) -> Result<DrillList> {
    let folder = path
        .canonicalize()
        .map_err(|error| Error::io("open", &path, error))?;
    drills_in(&folder)?;
    files::replace(&engine.folder_note(), folder.to_string_lossy().as_bytes())?;
    list_drills(engine, ()).await
}

/// Validates a drill; starts nothing.
pub async fn check_drill(_: &Engine, PathInput { path }: PathInput) -> Result<DrillView> {
    Ok(DrillFile::load(&path)?.shown()?.into())
}

#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RemedyInput {
    pub path: PathBuf,
    pub remedy: Remedy,
}

/// Writes into the drill what would settle a blind spot.
pub async fn apply_remedy(_: &Engine, input: RemedyInput) -> Result<DrillView> {
    let file = DrillFile::glance(&input.path)?;
    let text = edit::with_remedy(&file.text, &input.remedy).map_err(Error::bad_input)?;
    let drill = file.shown_as(&text)?;
    file.save(&text)?;
    Ok(drill.into())
}
