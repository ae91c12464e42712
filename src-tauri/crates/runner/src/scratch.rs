//! A run's temporary folder, which may hold secrets and so must not outlast it.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::TempDir;

const PREFIX: &str = "drillbook-";
/// Locked while the run lives. The system lets go of it however the process ends.
const LOCK: &str = ".drillbook-run.lock";

pub(crate) struct Scratch {
    _lock: File,
    folder: TempDir,
}

impl Scratch {
    /// Also removes the folders of runs that were killed.
    pub fn new() -> io::Result<Self> {
        remove_abandoned_folders();
        let folder = tempfile::Builder::new().prefix(PREFIX).tempdir()?;
        // It gets its name only once it is locked, so that no other run takes it for abandoned.
        let lock = tempfile::NamedTempFile::new_in(folder.path())?;
        let lock = match lock.as_file().lock() {
            Ok(()) => lock.persist(folder.path().join(LOCK))?,
            Err(_) => lock.into_file(),
        };
        Ok(Self {
            _lock: lock,
            folder,
        })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes the temporary folders of runs that were killed.
pub fn remove_abandoned_folders() {
    for entry in std::fs::read_dir(std::env::temp_dir())
        .into_iter()
        .flatten()
        .flatten()
    {
        let lock = entry.path().join(LOCK);
        let is_abandoned = entry.file_name().to_string_lossy().starts_with(PREFIX)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && lock.symlink_metadata().is_ok_and(|lock| lock.is_file())
            && File::open(lock).is_ok_and(|lock| lock.try_lock().is_ok());
        if is_abandoned {
            let _ = std::fs::remove_dir_all(entry.path());
        }
    }
}
