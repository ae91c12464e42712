//! Finds the drills in a folder. A broken file is listed with its problems, beside the others.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use drillbook_core::drill::{Drill, Tier};
use drillbook_core::limits::{FOLDER_DEPTH, FOLDER_ENTRIES};
use drillbook_core::yaml::Problem;
use walkdir::{DirEntry, WalkDir};

use super::file::lineage;
use super::{DrillFile, ListedDrill};
use crate::files::read_text;
use crate::secret_store::SecretStore;
use crate::{Error, Result};

/// With the environment's variables alone.
pub fn drills_in(folder: &Path) -> Result<Vec<ListedDrill>> {
    list_folder(&SecretStore::default(), folder)
}

pub(crate) fn list_folder(secrets: &SecretStore, folder: &Path) -> Result<Vec<ListedDrill>> {
    let mut paths = yaml_files(folder)?;
    paths.sort();
    paths.retain(|path| read_text(path).map_or(true, |text| Drill::is_meant(&text)));
    let bases = bases_of(&paths);
    paths.retain(|path| !is_only_a_base(path, &bases));
    let mut files_by_id = HashMap::new();
    let list = |path: PathBuf| {
        let name = path
            .strip_prefix(folder)
            .unwrap_or(&path)
            .display()
            .to_string();
        let (view, problems) = match DrillFile::glance_with(secrets, &path) {
            Ok(DrillFile { drill, .. }) => match files_by_id.insert(identity(&drill), name.clone())
            {
                None => (Some(drill.into()), vec![]),
                Some(other) => {
                    let message =
                        format!("`id: {}` is also in {other}; give each its own", drill.id);
                    (None, vec![Problem::with_file(&name, message)])
                }
            },
            Err(error) => (None, error.problems),
        };
        ListedDrill {
            path,
            folder: folder.into(),
            name,
            view,
            problems,
            last_run: None,
            archived: false,
        }
    };
    Ok(paths.into_iter().map(list).collect())
}

/// The real path of each file that one of `paths` extends.
fn bases_of(paths: &[PathBuf]) -> HashSet<PathBuf> {
    let bases = |path: &PathBuf| {
        // Most files extend nothing, and need not be parsed twice.
        let text = read_text(path).ok();
        let text = text.filter(|text| text.to_ascii_lowercase().contains("extends"))?;
        let real = |base: &String| path.with_file_name("").join(base).canonicalize().ok();
        Some(Vec::from_iter(
            lineage(path, &text)?.bases.iter().filter_map(real),
        ))
    };
    paths.iter().filter_map(bases).flatten().collect()
}

/// A file that others extend is no drill unless it has faults and an id of its own.
fn is_only_a_base(path: &Path, bases: &HashSet<PathBuf>) -> bool {
    let keys = || lineage(path, &read_text(path).ok()?);
    !bases.is_empty()
        && path.canonicalize().is_ok_and(|real| bases.contains(&real))
        && keys().is_some_and(|keys| !keys.has("faults") || !keys.has("id"))
}

/// A drill for production shares its id with the staging drill that earns it.
fn identity(drill: &Drill) -> (String, bool) {
    (drill.id.clone(), drill.environment.tier == Tier::Production)
}

pub(super) fn yaml_files(folder: &Path) -> Result<Vec<PathBuf>> {
    // A folder below that cannot be read is passed over, but this one must open.
    folder
        .read_dir()
        .map_err(|error| Error::io("open the folder", folder, error))?;
    let name = |entry: &DirEntry| entry.file_name().to_string_lossy().to_lowercase();
    let is_wanted = |entry: &DirEntry| {
        let name = name(entry);
        let is_of_tools =
            name.starts_with('.') || ["node_modules", "target", "venv"].contains(&&*name);
        // The practice drills in a data folder are not the team's.
        let is_data = entry.file_type().is_dir() && drillbook_store::is_data_folder(entry.path());
        !is_of_tools && !is_data
    };
    let walk = WalkDir::new(folder).min_depth(1).max_depth(FOLDER_DEPTH);
    let entries = walk.into_iter().filter_entry(is_wanted).flatten();
    let entries: Vec<_> = entries.take(FOLDER_ENTRIES + 1).collect();
    if entries.len() > FOLDER_ENTRIES {
        return Err(Error::bad_input(format!(
            "{} holds more than {FOLDER_ENTRIES} files. Open the folder that has only the drills.",
            folder.display()
        )));
    }
    let is_yaml = |entry: &DirEntry| {
        let name = name(entry);
        (name.ends_with(".yaml") || name.ends_with(".yml")) && entry.path().is_file()
    };
    let files = entries.into_iter().filter(is_yaml);
    Ok(files.map(DirEntry::into_path).collect())
}
