//! Writes each harm as a drill that extends the swept file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use drillbook_core::drill::Drill;
use drillbook_core::sweep::{SavedDrill, SweptHarm};

use crate::drills::DrillFile;
use crate::secret_store::SecretStore;
use crate::{Error, Result, files};

pub(super) struct DrillFiles {
    folder: PathBuf,
    /// The swept file, from `folder`.
    extends: String,
    sealed: Drill,
    shown: Drill,
    secrets: SecretStore,
    /// What this sweep has written, by the drill's id.
    written: HashMap<String, (String, SavedDrill)>,
}

impl DrillFiles {
    pub fn new(swept: &DrillFile, out: Option<&Path>) -> Result<Self> {
        let folder = out.unwrap_or(swept.folder());
        let unwritable = |error| Error::io("write drills in", folder, error);
        std::fs::create_dir_all(folder).map_err(unwritable)?;
        tempfile::tempfile_in(folder).map_err(unwritable)?;
        // Through a link, `..` would lead somewhere else.
        let real = |path: &Path| path.canonicalize().map_err(unwritable);
        let file = real(swept.folder())?.join(swept.path.file_name().unwrap_or_default());
        let extends = pathdiff::diff_paths(&file, real(folder)?).unwrap_or(file);
        Ok(Self {
            folder: std::path::absolute(folder).map_err(unwritable)?,
            extends: (extends.display().to_string()).replace(std::path::MAIN_SEPARATOR, "/"),
            sealed: swept.redacted(),
            shown: swept.shown()?,
            secrets: swept.secrets.clone(),
            written: HashMap::new(),
        })
    }

    pub fn save(&mut self, harm: &SweptHarm) -> Result<SavedDrill> {
        let text = harm.as_text(&self.sealed, &self.shown, &self.extends);
        let text = text.map_err(Error::setup)?;
        let path = self.folder.join(format!("{}.yaml", harm.drill));
        match self.written.get(&harm.drill) {
            Some((written, saved)) if *written == text => return Ok(saved.clone()),
            Some(_) => {}
            None => set_aside_unless_same(&path, &text)?,
        }
        files::write_shared(&path, &text)?;
        let saved = SavedDrill {
            drill: harm.drill.clone(),
            path: path.display().to_string(),
            folders: DrillFile::glance_with(&self.secrets, &path)
                .map_or(None, |file| file.drill.folders),
        };
        self.written
            .insert(harm.drill.clone(), (text, saved.clone()));
        Ok(saved)
    }
}

/// Somebody may have edited what an earlier sweep wrote.
fn set_aside_unless_same(path: &Path, text: &str) -> Result<()> {
    if std::fs::read(path).is_ok_and(|earlier| earlier != text.as_bytes()) {
        let aside = path.with_extension("yaml.old");
        std::fs::rename(path, &aside).map_err(|error| Error::io("write", &aside, error))?;
    }
    Ok(())
}
