//! A game day as the record holds it, which its checklists read and add to as well.

use std::path::Path;

use drillbook_core::digest::digest;
use drillbook_core::drill::Drill;
use drillbook_core::entry::Event;
use drillbook_core::game_day::{AgendaItem, GameDay, GameDayEvent};

use crate::{Engine, Error, ErrorCode, Result};

pub async fn load(engine: &Engine, id: &str) -> Result<GameDay> {
    let day = GameDay::fold(&engine.store().about(id).await?).pop();
    day.ok_or_else(|| {
        Error::not_found(format!(
            "There is no game day {id}. `drillbook gameday list` shows them."
        ))
    })
}

pub(crate) async fn record(engine: &Engine, day: &GameDay, event: GameDayEvent) -> Result<()> {
    day.admit(&event).map_err(Error::bad_input)?;
    engine
        .store()
        .append(&day.id, Event::GameDay(event))
        .await?;
    Ok(())
}

/// A stranger's agenda names files on this machine that nobody here chose.
pub(crate) fn require_trust(day: &GameDay) -> Result<()> {
    if day.trusted {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::Refused,
        "This game day came from a key that is not trusted here.",
    ))
}

/// The item's drill as it now stands, if it can be read.
pub(crate) fn drill_of(engine: &Engine, day: &GameDay, item: &AgendaItem) -> Option<Drill> {
    require_trust(day).ok()?;
    engine
        .glance_at_drill(Path::new(&item.path))
        .ok()
        .map(|file| file.drill)
}

/// Identifies what the room is asked to call.
pub(crate) fn question_digest(drill: &Drill) -> String {
    digest(&(&drill.faults, &drill.hypothesis))
}
