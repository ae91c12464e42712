//! The values that a drill reads from outside its file: asking for them, and keeping them in the
//! system's keyring.
//!
//! The program chooses the keyring, with `keyring_core::set_default_store`. A note in the data
//! folder lists the names that were kept, so that nobody else is asked to unlock it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use drillbook_core::drill::Drill;
use drillbook_core::drill::placeholder::fill_all;
use keyring_core::Entry;
use serde::{Deserialize, Serialize};

use super::as_written;
use crate::drills::PathInput;
use crate::{Engine, Error, Result, files};

commands!(list_secrets, give_secrets, forget_secrets);

const SERVICE: &str = "Drillbook";

/// The names in the keyring, by the folder whose drills read them.
type Kept = BTreeMap<PathBuf, BTreeSet<String>>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum SecretSource {
    Missing,
    Environment,
    /// Until this process ends.
    Memory,
    Keyring,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillSecret {
    pub name: String,
    pub source: SecretSource,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DrillSecrets {
    pub variables: Vec<DrillSecret>,
    /// This program has a keyring to keep them in.
    pub keyring: bool,
}

/// The variables that a drill reads and has no default for.
pub(super) fn needed_by(drill: &Drill) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let _ = fill_all(drill, &mut |placeholder| {
        names.extend(placeholder.needed_variable().map(String::from));
        None
    });
    names
}

fn folder_and_names(engine: &Engine, path: &Path) -> Result<(PathBuf, BTreeSet<String>)> {
    let file = as_written(engine, path)?;
    let folder = file.folder().canonicalize();
    let folder = folder.map_err(|error| Error::io("find", file.folder(), error))?;
    Ok((folder, needed_by(&file.drill)))
}

/// Where each value comes from. No value is shown.
pub async fn list_secrets(engine: &Engine, PathInput { path }: PathInput) -> Result<DrillSecrets> {
    let (folder, names) = folder_and_names(engine, &path)?;
    let held = engine.secrets().get(&folder).0;
    let kept = engine.kept_secrets().remove(&folder).unwrap_or_default();
    let describe = |name: String| DrillSecret {
        source: match held.contains_key(&name) {
            true if kept.contains(&name) => SecretSource::Keyring,
            true => SecretSource::Memory,
            false if std::env::var(&name).is_ok() => SecretSource::Environment,
            false => SecretSource::Missing,
        },
        name,
    };
    Ok(DrillSecrets {
        variables: names.into_iter().map(describe).collect(),
        keyring: keyring_core::get_default_store().is_some(),
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GiveSecrets {
    pub path: PathBuf,
    /// One that is empty or left out stays as it is.
    pub values: BTreeMap<String, String>,
    /// Whether the drill's values are to be in the keyring from now on.
    pub keep: bool,
}

pub async fn give_secrets(engine: &Engine, mut input: GiveSecrets) -> Result<()> {
    let (folder, names) = folder_and_names(engine, &input.path)?;
    (input.values).retain(|name, value| names.contains(name) && !value.is_empty());
    let mut held = engine.secrets().get(&folder);
    held.0.extend(input.values);
    let to_keep = |name: String| {
        let value = held.0.get(&name).filter(|_| input.keep).cloned();
        (name, value)
    };
    let values = names.into_iter().map(to_keep).collect();
    engine.secrets().set(&folder, held);
    engine.write_keyring(folder, values).await
}

/// Takes the drill's values out of memory and out of the keyring.
pub async fn forget_secrets(engine: &Engine, PathInput { path }: PathInput) -> Result<()> {
    let (folder, names) = folder_and_names(engine, &path)?;
    let mut held = engine.secrets().get(&folder);
    held.0.retain(|name, _| !names.contains(name));
    engine.secrets().set(&folder, held);
    let values = names.into_iter().map(|name| (name, None)).collect();
    engine.write_keyring(folder, values).await
}

fn entry(folder: &Path, name: &str) -> keyring_core::Result<Entry> {
    Entry::new(SERVICE, &format!("{name} for {}", folder.display()))
}

impl Engine {
    fn keyring_note(&self) -> PathBuf {
        self.home().join("keyring.json")
    }

    fn kept_secrets(&self) -> Kept {
        let note = std::fs::read(self.keyring_note()).unwrap_or_default();
        serde_json::from_slice(&note).unwrap_or_default()
    }

    /// Reads what was kept into memory. It blocks, since the keyring may ask to be unlocked.
    pub fn restore_secrets(&self) {
        for (folder, names) in self.kept_secrets() {
            for name in names {
                match entry(&folder, &name).and_then(|entry| entry.get_password()) {
                    Ok(value) => {
                        let mut held = self.secrets().get(&folder);
                        held.0.entry(name).or_insert(value);
                        self.secrets().set(&folder, held);
                    }
                    // The window asks for what is missing.
                    Err(error) => tracing::warn!("the keyring did not give {name}: {error}"),
                }
            }
        }
    }

    /// Keeps each value, or with `None` removes it if it was kept.
    async fn write_keyring(
        &self,
        folder: PathBuf,
        values: Vec<(String, Option<String>)>,
    ) -> Result<()> {
        let engine = self.clone();
        let write = move || {
            let mut kept = engine.kept_secrets();
            for (name, value) in values {
                let names = kept.entry(folder.clone()).or_default();
                let written = match value {
                    Some(value) => {
                        names.insert(name.clone());
                        entry(&folder, &name).and_then(|entry| entry.set_password(&value))
                    }
                    None if names.remove(&name) => {
                        entry(&folder, &name).and_then(|entry| entry.delete_credential())
                    }
                    None => continue,
                };
                match written {
                    Ok(()) | Err(keyring_core::Error::NoEntry) => {}
                    Err(error) => {
                        return Err(Error::setup(format!(
                            "The system's keyring did not take the change to {name} ({error}). Unlock it, and try again."
                        )));
                    }
                }
                let note = serde_json::to_vec(&kept).map_err(Error::setup)?;
                files::replace(&engine.keyring_note(), note)?;
            }
            Ok(())
        };
        let written = tokio::task::spawn_blocking(write).await;
        written.map_err(Error::setup)?
    }
}
