//! Secrets that were imported or typed while connecting an agent.
//!
//! The drill file gets only `${env.NAME}`. So that it runs without a restart, the value stays in the
//! memory of the engine that was given it, for the drills of that folder alone. Only that engine can
//! change it, and it ends with that engine.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

use drillbook_core::connect::Secrets;
use drillbook_core::drill::Drill;
use drillbook_core::redact::{Redactor, inherited_variables};

use crate::lock;

/// For reading only. `DrillFile::load` takes no engine, and must find the values all the same.
static OPEN_STORES: Mutex<Vec<Weak<SecretStore>>> = Mutex::new(Vec::new());

pub(crate) struct SecretStore(Mutex<BTreeMap<PathBuf, Secrets>>);

impl SecretStore {
    pub fn open() -> Arc<Self> {
        let store = Arc::new(Self(Mutex::default()));
        let mut stores = lock(&OPEN_STORES);
        stores.retain(|other| other.strong_count() > 0);
        stores.push(Arc::downgrade(&store));
        store
    }

    pub fn get(&self, folder: &Path) -> Secrets {
        let folder = key(folder);
        lock(&self.0).get(&folder).cloned().unwrap_or_default()
    }

    pub fn set(&self, folder: &Path, secrets: Secrets) {
        let folder = key(folder);
        lock(&self.0).insert(folder, secrets);
    }
}

fn key(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}

fn open_stores() -> Vec<Arc<SecretStore>> {
    lock(&OPEN_STORES)
        .iter()
        .filter_map(Weak::upgrade)
        .collect()
}

/// The values that a drill in `folder` is loaded with, beside the environment's.
pub(crate) fn for_folder(folder: &Path) -> Secrets {
    Secrets(
        open_stores()
            .iter()
            .flat_map(|store| store.get(folder).0)
            .collect(),
    )
}

/// What `${env.NAME}` is for a drill in `folder`.
pub(crate) fn variable(folder: &Path, name: &str) -> Option<String> {
    for_folder(folder)
        .0
        .remove(name)
        .or_else(|| std::env::var(name).ok())
}

/// Knows the drill's secrets, the environment's, and every value that is held here.
pub(crate) fn redactor(drill: &Drill) -> Redactor {
    let mut held = Vec::new();
    for store in open_stores() {
        let folders = lock(&store.0);
        let values = folders.values().flat_map(|secrets| &secrets.0);
        // The redactor tells a secret by its variable's name.
        held.extend(values.map(|(name, value)| (format!("{name}_SECRET"), value.clone())));
    }
    Redactor::new(drill, inherited_variables().chain(held))
}
