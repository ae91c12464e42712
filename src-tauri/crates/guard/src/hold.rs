//! The hold: while a file of this name exists, no run of the data folder starts.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

const FILE: &str = "hold.json";

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hold {
    pub by: Option<String>,
    pub reason: Option<String>,
    /// RFC 3339.
    pub since: Option<String>,
}

impl std::fmt::Display for Hold {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Runs are frozen")?;
        if let Some(by) = &self.by {
            write!(f, ", by {by}")?;
        }
        if let Some(reason) = &self.reason {
            write!(f, " ({reason})")?;
        }
        f.write_str(". Lift the freeze in the window, or with `drillbook release`.")
    }
}

/// A file that is empty or cannot be read still holds.
pub fn hold(home: &Path) -> Option<Hold> {
    let path = home.join(FILE);
    path.symlink_metadata().ok()?;
    Some(serde_json::from_slice(&fs::read(path).unwrap_or_default()).unwrap_or_default())
}

pub fn place_hold(home: &Path, details: &Hold) -> io::Result<()> {
    fs::create_dir_all(home)?;
    // On a full disk the file can usually be made, though not filled.
    let written = fs::write(home.join(FILE), serde_json::to_vec(details)?);
    if hold(home).is_some() {
        Ok(())
    } else {
        written
    }
}

/// The hold that was released, if there was one.
pub fn release_hold(home: &Path) -> io::Result<Option<Hold>> {
    let held = hold(home);
    match fs::remove_file(home.join(FILE)) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
        _ => Ok(held),
    }
}
