//! Secrets that were imported or typed while connecting an agent.
//!
//! The drill file gets only `${env.NAME}`. So that it runs without a restart, the value stays in the
//! memory of the engine that was given it, for the drills of that folder alone.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use drillbook_core::connect::Secrets;
use drillbook_core::drill::Drill;
use drillbook_core::redact::{Redactor, inherited_variables};

use crate::lock;

/// An engine's own. Each drill file that the engine loads shares it.
#[derive(Clone, Default)]
pub(crate) struct SecretStore(Arc<Mutex<BTreeMap<PathBuf, Secrets>>>);

impl SecretStore {
    /// The values that a drill in `folder` is loaded with, beside the environment's.
    pub fn get(&self, folder: &Path) -> Secrets {
        let folder = key(folder);
        lock(&self.0).get(&folder).cloned().unwrap_or_default()
    }

    pub fn set(&self, folder: &Path, secrets: Secrets) {
        let folder = key(folder);
        lock(&self.0).insert(folder, secrets);
    }

    /// What `${env.NAME}` is for a drill in `folder`.
    pub fn variable(&self, folder: &Path, name: &str) -> Option<String> {
        let held = self.get(folder).0.remove(name);
        held.or_else(|| std::env::var(name).ok())
    }

    /// Knows the drill's secrets, the environment's, and every value that is held here.
    pub fn redactor(&self, drill: &Drill) -> Redactor {
        let held: Vec<_> = lock(&self.0)
            .values()
            .flat_map(|secrets| &secrets.0)
            // The redactor tells a secret by its variable's name.
            .map(|(name, value)| (format!("{name}_SECRET"), value.clone()))
            .collect();
        Redactor::new(drill, inherited_variables().chain(held))
    }
}

impl fmt::Debug for SecretStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SecretStore").finish_non_exhaustive()
    }
}

fn key(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}
