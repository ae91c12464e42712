//! Which files of a folder are drills to run.

use std::path::{Path, PathBuf};

use drillbook_core::drill::Drill;

use super::file::lineage;
use super::folder::{drills_in, yaml_files};
use crate::files::read_text;
use crate::{Error, Result};

/// The YAML files of a folder, in the order of their paths.
#[derive(Default)]
pub struct Runnable {
    /// Each drill with faults, or why the file cannot be read as one.
    pub drills: Vec<(PathBuf, Result<Drill>)>,
    /// The files with no faults.
    pub skipped: Vec<PathBuf>,
}

pub fn runnable_in(folder: &Path) -> Result<Runnable> {
    let mut drills = Vec::new();
    for listed in drills_in(folder)? {
        match listed.view {
            Some(view) if view.drill.faults.is_empty() => {}
            Some(view) => drills.push((listed.path, Ok(view.drill))),
            None if is_only_a_part(&listed.path) => {}
            None => drills.push((listed.path, Err(Error::from(listed.problems)))),
        }
    }
    let mut skipped = yaml_files(folder)?;
    skipped.retain(|path| !drills.iter().any(|(drill, _)| drill == path));
    skipped.sort();
    Ok(Runnable { drills, skipped })
}

/// Keys for other files to extend. A drill whose `faults` is misspelled is no such thing.
fn is_only_a_part(path: &Path) -> bool {
    let keys = read_text(path).ok().and_then(|text| lineage(path, &text));
    keys.is_some_and(|keys| {
        !["id", "faults", "hypothesis"]
            .iter()
            .any(|key| keys.has(key))
    })
}
