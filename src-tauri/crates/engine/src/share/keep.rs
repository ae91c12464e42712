//! Verifies, backs up, restores and prunes.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use chrono::TimeDelta;
use drillbook_core::clock::SystemClock;
pub use drillbook_store::verify as verify_path;
use drillbook_store::{Pruned, Restored, Store, Verification};
use serde::Deserialize;

use crate::{Engine, Error, ErrorCode, Result, home};

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PruneRequest {
    /// Runs that ended more than this many days ago lose their bodies.
    pub days: u32,
    pub dry_run: bool,
}

/// With no path, this data folder's own record.
pub async fn verify_record(engine: &Engine, path: Option<PathBuf>) -> Result<Verification> {
    Ok(match path {
        Some(path) => verify_path(&path, &[]).await?,
        None => engine.store().verify().await?,
    })
}

pub async fn backup_record(engine: &Engine, out: PathBuf) -> Result<()> {
    Ok(engine.store().backup(&out).await?)
}

pub async fn restore_record(engine: &Engine, from: PathBuf) -> Result<Restored> {
    restore_into(engine.home(), &from).await
}

/// Needs no engine, since the record may be too damaged to open.
pub async fn restore_into(home: &Path, from: &Path) -> Result<Restored> {
    let home = home::create(home)?;
    if !drillbook_guard::live_runs(&home).is_empty() {
        let message =
            "A run is live. Wait for it, or stop it with `drillbook abort`, then restore.";
        return Err(Error::new(ErrorCode::Conflict, message));
    }
    Ok(Store::restore(&home, from, Arc::new(SystemClock)).await?)
}

pub async fn prune_record(engine: &Engine, request: PruneRequest) -> Result<Pruned> {
    let before = engine
        .now()
        .checked_sub_signed(TimeDelta::days(request.days.into()));
    Ok(engine
        .store()
        .prune(before.unwrap_or_default(), request.dry_run)
        .await?)
}
