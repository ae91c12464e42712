//! What the facilitator does on the day. The go is the checklist's own `unlock`.

use drillbook_core::game_day::{
    DebriefPrompt, GameDay, GameDayEvent, Presence, RoomCall, SeriesReach,
};
use drillbook_core::words::same_name;
use serde::Deserialize;

use super::debrief::unowned_findings;
use super::plan::plan_next;
use super::{drafts, drill_of, load, question_digest, record};
use crate::run::view::summary;
use crate::{Engine, Error, ErrorCode, Result};

/// `item` is the place on the agenda that the facilitator was looking at.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum DayStep {
    Begin,
    Briefed,
    /// For an observer in the room.
    CheckIn {
        name: String,
    },
    CheckOut {
        name: String,
    },
    Call {
        item: u32,
        call: RoomCall,
    },
    NoGo {
        item: u32,
        reason: String,
    },
    AllClear {
        item: u32,
    },
    Answer {
        item: u32,
        prompt: DebriefPrompt,
        text: String,
    },
    Close {
        item: u32,
    },
    /// Closes the item, and puts its drill next on the agenda once more.
    RunAgain {
        item: u32,
    },
    End,
    Cancel {
        reason: String,
        /// With the later days, it ends the series.
        #[cfg_attr(feature = "typescript", ts(optional))]
        reach: Option<SeriesReach>,
    },
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LeadGameDay {
    pub day: String,
    pub step: DayStep,
}

pub async fn lead_game_day(engine: &Engine, input: LeadGameDay) -> Result<()> {
    let day = load(engine, &input.day).await?;
    let as_planned = |typed: String| {
        let people = day.plan.people();
        let alike = people.iter().find(|name| same_name(name, &typed));
        alike
            .filter(|_| !people.contains(&typed.as_str()))
            .map_or(typed, |name| name.to_string())
    };
    let event = match input.step.clone() {
        DayStep::Begin => GameDayEvent::DayBegan,
        DayStep::Briefed => GameDayEvent::RoomBriefed,
        DayStep::CheckIn { name } => GameDayEvent::ObserverCheckedIn {
            name: as_planned(name),
            via: Presence::Room,
        },
        DayStep::CheckOut { name } => GameDayEvent::ObserverLeft {
            name: as_planned(name),
        },
        DayStep::Call { item, call } => GameDayEvent::RoomCalled {
            item,
            call: RoomCall {
                by: as_planned(call.by),
                ..call
            },
        },
        DayStep::NoGo { item, reason } => GameDayEvent::ItemSkipped { item, reason },
        DayStep::AllClear { item } => GameDayEvent::AllClearGiven { item },
        DayStep::Answer { item, prompt, text } => {
            GameDayEvent::PromptAnswered { item, prompt, text }
        }
        DayStep::Close { item } | DayStep::RunAgain { item } => GameDayEvent::ItemClosed { item },
        DayStep::End => GameDayEvent::DayEnded,
        DayStep::Cancel { reason, reach } => GameDayEvent::DayCancelled { reason, reach },
    };
    day.admit(&event).map_err(Error::bad_input)?;
    check_evidence(engine, &day, &event).await?;
    if let DayStep::RunAgain { item } = input.step {
        let mut plan = Box::new(day.plan.clone());
        plan.agenda
            .insert(item as usize + 1, day.plan.agenda[item as usize].clone());
        record(
            engine,
            &day,
            GameDayEvent::DayPlanned {
                plan,
                series: None,
                reach: None,
            },
        )
        .await?;
    }
    record(engine, &day, event).await?;
    if let DayStep::Answer { item, prompt, .. } = input.step {
        drafts::discard(engine, &day.id, item, prompt)?;
    }
    if matches!(input.step, DayStep::End | DayStep::Cancel { .. }) {
        crate::audience::end_links(engine, &day.id);
        plan_next(engine, &load(engine, &day.id).await?).await?;
    }
    Ok(())
}

pub(crate) async fn check_in_by_link(engine: &Engine, day: &str, name: String) -> Result<()> {
    let checked_in = GameDayEvent::ObserverCheckedIn {
        name,
        via: Presence::Link,
    };
    record(engine, &load(engine, day).await?, checked_in).await
}

/// The rules that need more than the day's own entries.
async fn check_evidence(engine: &Engine, day: &GameDay, event: &GameDayEvent) -> Result<()> {
    let Some((_, item, progress)) = day.current() else {
        return Ok(());
    };
    let objection = match (event, &progress.run) {
        (GameDayEvent::RoomCalled { call, .. }, _) => {
            let asked = drill_of(engine, day, item).map(|drill| question_digest(&drill));
            (asked.as_ref() != Some(&call.digest))
                .then(|| "The drill has changed. Read it again, then vote.".to_owned())
        }
        (GameDayEvent::AllClearGiven { .. }, Some(run)) => not_clear(engine, run).await?,
        (GameDayEvent::ItemClosed { .. }, Some(run)) => {
            let unowned = unowned_findings(engine, run).await?;
            (!unowned.is_empty()).then(|| {
                format!(
                    "Each finding leaves with an owner. Give one to {}.",
                    unowned.join(", ")
                )
            })
        }
        _ => None,
    };
    objection.map_or(Ok(()), |why| Err(Error::new(ErrorCode::Conflict, why)))
}

/// Why the all-clear cannot be given after this run.
pub(super) async fn not_clear(engine: &Engine, run: &str) -> Result<Option<String>> {
    if summary(engine, run).await?.judgement.is_none() {
        return Ok(Some(
            "The run is still going. Let it end, or stop it.".into(),
        ));
    }
    let held = drillbook_guard::hold(engine.home()).is_some();
    Ok(held.then(|| "Runs are frozen. Clear up, then lift the freeze.".into()))
}
