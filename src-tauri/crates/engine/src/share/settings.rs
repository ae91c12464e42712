//! Where this installation shares to. It holds no password and no token, and is never synced.

use std::path::PathBuf;

use drillbook_core::clock::Timestamp;
use serde::{Deserialize, Serialize};

use super::PostTarget;
use crate::{Engine, Error, Result, files};

const FILE: &str = "sharing.json";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Sharing {
    /// The team's PostgreSQL address, without its password.
    pub server: Option<String>,
    /// The window syncs by itself every few minutes.
    pub automatic: bool,
    pub last_sync: Option<SyncAttempt>,
    /// The folder that was last published to.
    pub site: Option<PathBuf>,
    pub post: Option<PostTarget>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SyncAttempt {
    pub at: Timestamp,
    pub problem: Option<String>,
}

pub async fn get_sharing(engine: &Engine, (): ()) -> Result<Sharing> {
    read(engine)
}

pub(super) fn read(engine: &Engine) -> Result<Sharing> {
    let path = engine.home().join(FILE);
    if !path.exists() {
        return Ok(Sharing::default());
    }
    let text = files::read_text(&path);
    text.and_then(|text| {
        serde_json::from_str(&text).map_err(|error| format!("is damaged ({error})"))
    })
    .map_err(|cause| Error::bad_input(format!("{} {cause}. Mend or remove it.", path.display())))
}

pub(super) fn change(engine: &Engine, change: impl FnOnce(&mut Sharing)) -> Result<()> {
    let before = read(engine)?;
    let mut after = before.clone();
    change(&mut after);
    match serde_json::to_string_pretty(&after) {
        Ok(text) if after != before => files::replace(&engine.home().join(FILE), text + "\n"),
        _ => Ok(()),
    }
}
