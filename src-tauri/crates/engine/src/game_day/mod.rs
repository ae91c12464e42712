//! Game days: planning one, and leading a room through it.

pub mod debrief;
pub mod drafts;
pub mod plan;
pub mod steps;
pub mod view;

use serde::Deserialize;

use self::debrief::get_item_debrief;
use self::drafts::draft_answer;
use self::plan::{get_game_day_brief, plan_game_day, preflight_game_day};
use self::steps::lead_game_day;
use self::view::{get_game_day, list_game_days};
pub use crate::game_day_record::load;
use crate::game_day_record::{drill_of, question_digest, record, require_trust};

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
