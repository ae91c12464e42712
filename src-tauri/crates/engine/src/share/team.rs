//! Exchanges entries with teammates, and decides whose count.

use std::path::PathBuf;
use std::sync::Mutex;

use chrono::TimeDelta;
use drillbook_core::limits::NOTE_BYTES;
use drillbook_store::{Imported, KnownKey, ServerAddress, Synced};
use serde::Deserialize;

use super::settings::{self, SyncAttempt};
use crate::{Engine, Error, Result, lock};

const SYNC_EVERY: TimeDelta = TimeDelta::minutes(5);

/// The team's server, if it was set with a password. What is stored is its address without one.
#[derive(Default)]
pub(crate) struct ServerWithPassword(Mutex<Option<ServerAddress>>);

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ImportRequest {
    /// An export or a published folder.
    pub path: PathBuf,
    /// If there are any, no other key may have signed it.
    pub keys: Vec<String>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TrustRequest {
    pub key: String,
    /// Whose it is.
    pub label: String,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct SyncSetting {
    /// With none, syncing is turned off.
    pub server: Option<String>,
    /// Kept until this process ends.
    pub password: Option<String>,
    pub automatic: bool,
}

#[derive(Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct SyncRequest {
    /// With none, the one that was set or last used.
    pub server: Option<String>,
    /// Compare everything, as on a first sync.
    pub again: Option<bool>,
}

pub async fn import_record(engine: &Engine, request: ImportRequest) -> Result<Imported> {
    Ok(engine.store().import(&request.path, &request.keys).await?)
}

pub async fn list_keys(engine: &Engine, (): ()) -> Result<Vec<KnownKey>> {
    Ok(engine.store().keys().await?)
}

pub async fn trust_key(engine: &Engine, request: TrustRequest) -> Result<()> {
    if request.label.len() > NOTE_BYTES {
        return Err(Error::bad_input(format!(
            "Shorten the label to {NOTE_BYTES} bytes."
        )));
    }
    Ok(engine
        .store()
        .set_trust(&request.key, Some(request.label.trim()))
        .await?)
}

pub async fn distrust_key(engine: &Engine, key: String) -> Result<()> {
    Ok(engine.store().set_trust(&key, None).await?)
}

pub async fn set_sync(engine: &Engine, setting: SyncSetting) -> Result<()> {
    let password = setting.password.filter(|password| !password.is_empty());
    let (mut server, held) = (None, &engine.0.session.team_server.0);
    if let Some(typed) = setting.server {
        let address = ServerAddress::parse(&typed, password.as_deref())?;
        let stored = server.insert(address.to_string());
        if password.is_some() || *stored != typed.trim() {
            *lock(held) = Some(address);
        }
    }
    lock(held).take_if(|address| server != Some(address.to_string()));
    settings::change(engine, |settings| {
        settings.last_sync.take_if(|_| settings.server != server);
        (settings.server, settings.automatic) = (server, setting.automatic);
    })
}

pub async fn sync_record(engine: &Engine, request: SyncRequest) -> Result<Synced> {
    let typed = match request.server {
        Some(typed) => typed,
        None => settings::read(engine)?.server.ok_or_else(|| {
            Error::bad_input("Name the team's server, as in `drillbook sync postgres://HOST/DB`.")
        })?,
    };
    let held = lock(&engine.0.session.team_server.0).clone();
    let known = held.filter(|address| address.to_string() == typed);
    let address = known.map_or_else(|| ServerAddress::parse(&typed, None), Ok)?;
    let synced = engine
        .store()
        .sync(&address, request.again == Some(true))
        .await;
    let problem = match &synced {
        Ok(synced) => synced
            .received
            .problems
            .first()
            .map(|problem| format!("Rejected: {problem}")),
        Err(error) => Some(error.to_string()),
    };
    settings::change(engine, |settings| {
        if synced.is_ok() && settings.server.is_none() {
            settings.server = Some(address.to_string());
        }
        if settings.server == Some(address.to_string()) {
            settings.last_sync = Some(SyncAttempt {
                at: engine.now(),
                problem,
            });
        }
    })?;
    Ok(synced?)
}

/// The window calls this every minute. It waits while a run is live, so as not to slow one.
pub async fn sync_if_due(engine: &Engine, (): ()) -> Result<Option<Synced>> {
    let sharing = settings::read(engine)?;
    let is_due = sharing
        .last_sync
        .is_none_or(|last| (engine.now() - last.at).abs() >= SYNC_EVERY);
    if sharing.automatic && sharing.server.is_some() && is_due && engine.live_runs().is_empty() {
        return sync_record(engine, SyncRequest::default()).await.map(Some);
    }
    Ok(None)
}
