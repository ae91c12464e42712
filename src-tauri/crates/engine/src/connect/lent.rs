//! Secrets that were imported or typed while connecting an agent.
//!
//! The drill file gets only `${env.NAME}`. So that its first drill runs without a restart, the
//! value stays in this process's memory, for the drills of that folder alone.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use drillbook_core::connect::Secrets;

use crate::lock;

static LENT: Mutex<BTreeMap<PathBuf, BTreeMap<String, String>>> = Mutex::new(BTreeMap::new());

fn key(folder: &Path) -> PathBuf {
    folder.canonicalize().unwrap_or_else(|_| folder.into())
}

/// Puts back what [`held`] gave, as it now is.
pub(super) fn keep(folder: &Path, secrets: Secrets) {
    lock(&LENT).insert(key(folder), secrets.0);
}

pub(crate) fn held(folder: &Path) -> Secrets {
    Secrets(lock(&LENT).get(&key(folder)).cloned().unwrap_or_default())
}

/// What `${env.NAME}` is for a drill in `folder`.
pub(crate) fn variable(folder: &Path, name: &str) -> Option<String> {
    held(folder)
        .0
        .remove(name)
        .or_else(|| std::env::var(name).ok())
}

/// Every value, under a name by which the redactor knows it for a secret.
pub(crate) fn secrets() -> Vec<(String, String)> {
    let lent = lock(&LENT);
    lent.values()
        .flatten()
        .map(|(name, value)| (format!("{name}_SECRET"), value.clone()))
        .collect()
}
