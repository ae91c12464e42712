//! Where the practice drills are kept.

use std::path::PathBuf;

use drillbook_practice::DRILLS;

use crate::{Engine, Result, files};

impl Engine {
    /// The folder of practice drills, with any that were missing put back.
    pub(crate) fn practice_folder(&self) -> Result<PathBuf> {
        let folder = crate::home::create(&self.home().join("practice"))?;
        for (name, text) in DRILLS
            .iter()
            .filter(|(name, _)| !folder.join(name).exists())
        {
            files::replace(&folder.join(name), text)?;
        }
        Ok(folder)
    }
}
