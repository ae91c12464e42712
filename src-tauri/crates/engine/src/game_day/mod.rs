//! Game days: planning one, and leading a room through it.

pub(crate) mod checklist;
pub mod debrief;
pub mod drafts;
pub mod plan;
pub mod steps;
pub mod view;

use std::path::Path;

use drillbook_core::digest::digest;
use drillbook_core::drill::Drill;
use drillbook_core::entry::Event;
use drillbook_core::game_day::{AgendaItem, GameDay, GameDayEvent};
use serde::Deserialize;

use self::debrief::get_item_debrief;
use self::drafts::draft_answer;
use self::plan::{get_game_day_brief, plan_game_day, preflight_game_day};
use self::steps::lead_game_day;
use self::view::{get_game_day, list_game_days};
use crate::drills::DrillFile;
use crate::{Engine, Error, ErrorCode, Result};

commands!(
    list_game_days,
    get_game_day,
    plan_game_day,
    get_game_day_brief,
    preflight_game_day,
    lead_game_day,
    get_item_debrief,
    draft_answer,
);

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct DayInput {
    pub day: String,
}

pub async fn load(engine: &Engine, id: &str) -> Result<GameDay> {
    let day = GameDay::fold(&engine.store().about(id).await?).pop();
    day.ok_or_else(|| {
        Error::not_found(format!(
            "There is no game day {id}. `drillbook gameday list` shows them."
        ))
    })
}

async fn record(engine: &Engine, day: &GameDay, event: GameDayEvent) -> Result<()> {
    day.admit(&event).map_err(Error::bad_input)?;
    engine
        .store()
        .append(&day.id, Event::GameDay(event))
        .await?;
    Ok(())
}

/// A stranger's agenda names files on this machine that nobody here chose.
fn require_trust(day: &GameDay) -> Result<()> {
    if day.trusted {
        return Ok(());
    }
    Err(Error::new(
        ErrorCode::Refused,
        "This game day came from a key that is not trusted here.",
    ))
}

/// The item's drill as it now stands, if it can be read.
pub(crate) fn drill_of(day: &GameDay, item: &AgendaItem) -> Option<Drill> {
    require_trust(day).ok()?;
    DrillFile::glance(Path::new(&item.path))
        .ok()
        .map(|file| file.drill)
}

/// Identifies what the room is asked to call.
pub(crate) fn question_digest(drill: &Drill) -> String {
    digest(&(&drill.faults, &drill.hypothesis))
}
