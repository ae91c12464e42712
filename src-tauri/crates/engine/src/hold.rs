//! The hold, which refuses every new run until someone releases it.

use std::path::Path;

use drillbook_core::clock::Timestamp;
use drillbook_core::limits::NOTE_BYTES;
use drillbook_core::run::{StopCause, StopSource};
use serde::{Deserialize, Serialize};

use crate::{Engine, Error, Result};

commands!(place_hold, release_hold);

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Hold {
    /// The account that placed it.
    pub by: Option<String>,
    pub reason: Option<String>,
    pub since: Option<Timestamp>,
}

impl From<drillbook_guard::Hold> for Hold {
    fn from(hold: drillbook_guard::Hold) -> Self {
        Self {
            by: hold.by,
            reason: hold.reason,
            since: hold.since.and_then(|since| since.parse().ok()),
        }
    }
}

pub fn current(home: &Path) -> Option<Hold> {
    drillbook_guard::hold(home).map(Hold::from)
}

/// Abort after this, not before, so that no run starts in between.
pub fn place(home: &Path, reason: Option<&str>, now: Timestamp) -> Result<()> {
    // A long reason is cut rather than refused: nothing may keep the hold from being placed.
    let reason = reason.map(str::trim).filter(|reason| !reason.is_empty());
    let hold = drillbook_guard::Hold {
        by: ["USER", "USERNAME"]
            .into_iter()
            .find_map(|name| std::env::var(name).ok()),
        reason: reason.map(|reason| reason[..reason.floor_char_boundary(NOTE_BYTES)].into()),
        since: Some(now.to_rfc3339()),
    };
    let home = crate::home::create(home)?;
    drillbook_guard::place_hold(&home, &hold)
        .map_err(|error| Error::io("freeze runs in", &home, error))
}

/// The hold that was released, if there was one.
pub fn release(home: &Path) -> Result<Option<Hold>> {
    let released = drillbook_guard::release_hold(home);
    Ok(released
        .map_err(|error| Error::io("lift the freeze in", home, error))?
        .map(Hold::from))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct PlaceHold {
    pub reason: Option<String>,
}

/// Stops every run, and refuses new ones.
pub async fn place_hold(engine: &Engine, input: PlaceHold) -> Result<()> {
    let cause = StopCause::new(StopSource::Button, "Someone froze all runs");
    // This process's own runs do not wait for the disk.
    engine.stop_now(cause.clone());
    let placed = place(engine.home(), input.reason.as_deref(), engine.now());
    engine.stop_all(cause).await.and(placed)
}

pub async fn release_hold(engine: &Engine, (): ()) -> Result<()> {
    release(engine.home()).map(drop)
}
