//! Where a game day stands, folded from its entries.

use std::collections::BTreeMap;

use chrono::TimeDelta;
use serde::Serialize;

use super::{
    AgendaItem, DebriefPrompt, GameDayEvent, GameDayPlan, Presence, RoomCall, SeriesReach,
};
use crate::clock::Timestamp;
use crate::entry::{Entry, Event};

/// A day that resumes next morning must not count yesterday's room.
const ROOM_CHECK_IN_LASTS: TimeDelta = TimeDelta::hours(8);
const WITHHELD_NAME: &str = "[name withheld]";

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GameDay {
    pub id: String,
    /// The id of the first day of its series; its own, if it is the first.
    pub series: String,
    pub plan: GameDayPlan,
    /// How many times the plan has been replaced.
    pub revisions: u32,
    /// The plans that were replaced, oldest first.
    #[serde(skip)]
    pub earlier_plans: Vec<GameDayPlan>,
    /// The plan that later days follow, if this day alone was changed.
    #[serde(skip)]
    pub series_plan: Option<GameDayPlan>,
    /// The later days were moved with it, so their dates count from its own.
    #[serde(skip)]
    pub restarts_series: bool,
    /// The later days were cancelled with it.
    pub ends_series: bool,
    pub trusted: bool,
    pub began: Option<Timestamp>,
    pub briefed: bool,
    pub ended: Option<Timestamp>,
    /// Why, if it was called off.
    pub cancelled: Option<String>,
    /// Each observer's latest check-in, until they leave.
    pub check_ins: BTreeMap<String, CheckIn>,
    /// One for each item of the agenda.
    pub items: Vec<ItemProgress>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CheckIn {
    pub via: Presence,
    pub at: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ItemProgress {
    pub calls: Vec<RoomCall>,
    pub run: Option<String>,
    /// The reason for a no-go.
    pub skipped: Option<String>,
    pub all_clear: bool,
    pub answers: Vec<PromptAnswer>,
    pub closed: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PromptAnswer {
    pub prompt: DebriefPrompt,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum DayStage {
    Planned,
    Brief,
    /// The current item's checklist, then go or no-go.
    Checklist,
    /// From the go until the all-clear.
    Run,
    Debrief,
    /// The agenda is done.
    WrapUp,
    Ended,
    Cancelled,
}

impl ItemProgress {
    pub fn is_done(&self) -> bool {
        self.closed || self.skipped.is_some()
    }

    /// The room has decided on it, so it can no longer leave the agenda.
    pub fn is_decided(&self) -> bool {
        self.run.is_some() || self.skipped.is_some()
    }
}

impl GameDay {
    /// Every game day in these entries, earliest first. Other topics are skipped.
    pub fn fold<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Vec<Self> {
        let mut days = BTreeMap::<&str, Self>::new();
        for entry in entries {
            let Event::GameDay(event) = &entry.event else {
                continue;
            };
            match (days.get_mut(entry.subject.as_str()), event) {
                // Two writers can race, and a stranger's entry must not steer our day.
                (Some(day), _) if entry.trusted >= day.trusted && day.in_order(event).is_ok() => {
                    day.apply(entry.at, event);
                }
                (None, GameDayEvent::DayPlanned { plan, series, .. }) => {
                    let day = Self {
                        id: entry.subject.clone(),
                        series: series.as_ref().unwrap_or(&entry.subject).clone(),
                        items: vec![ItemProgress::default(); plan.agenda.len()],
                        plan: (**plan).clone(),
                        trusted: entry.trusted,
                        ..Self::default()
                    };
                    days.insert(&entry.subject, day);
                }
                _ => {}
            }
        }
        let mut days: Vec<Self> = days.into_values().collect();
        days.sort_by_key(|day| day.plan.starts_at());
        days
    }

    /// The first item of the agenda that is not done.
    pub fn current(&self) -> Option<(u32, &AgendaItem, &ItemProgress)> {
        let index = self.items.iter().position(|item| !item.is_done())?;
        Some((index as u32, &self.plan.agenda[index], &self.items[index]))
    }

    pub fn stage(&self) -> DayStage {
        match self.current() {
            _ if self.cancelled.is_some() => DayStage::Cancelled,
            _ if self.ended.is_some() => DayStage::Ended,
            _ if self.began.is_none() => DayStage::Planned,
            _ if !self.briefed => DayStage::Brief,
            None => DayStage::WrapUp,
            Some((_, _, item)) if item.run.is_none() => DayStage::Checklist,
            Some((_, _, item)) if !item.all_clear => DayStage::Run,
            Some(_) => DayStage::Debrief,
        }
    }

    pub fn is_over(&self) -> bool {
        matches!(self.stage(), DayStage::Ended | DayStage::Cancelled)
    }

    pub fn runs(&self) -> impl Iterator<Item = &str> {
        self.items.iter().filter_map(|item| item.run.as_deref())
    }

    pub fn is_in_room(&self, name: &str, now: Timestamp) -> bool {
        let check_in = self.check_ins.get(name);
        check_in.is_some_and(|check_in| {
            check_in.via == Presence::Room && now - check_in.at < ROOM_CHECK_IN_LASTS
        })
    }

    fn apply(&mut self, at: Timestamp, event: &GameDayEvent) {
        match event {
            GameDayEvent::DayPlanned { plan, reach, .. } => {
                self.change_series(plan, *reach);
                let same = self
                    .plan
                    .agenda
                    .iter()
                    .zip(&plan.agenda)
                    .take_while(|(a, b)| a == b);
                self.items.truncate(same.count());
                self.items
                    .resize(plan.agenda.len(), ItemProgress::default());
                self.check_ins
                    .retain(|name, _| plan.watcher(name).is_some());
                self.earlier_plans
                    .push(std::mem::replace(&mut self.plan, (**plan).clone()));
                self.revisions += 1;
            }
            GameDayEvent::DayCancelled { reason, reach } => {
                self.cancelled = Some(reason.clone());
                self.ends_series = *reach == Some(SeriesReach::ThisAndLaterDays);
            }
            GameDayEvent::DayBegan => self.began = Some(at),
            GameDayEvent::RoomBriefed => self.briefed = true,
            GameDayEvent::ObserverCheckedIn { name, via } => {
                self.check_ins
                    .insert(name.clone(), CheckIn { via: *via, at });
            }
            GameDayEvent::ObserverLeft { name } => {
                self.check_ins.remove(name);
            }
            GameDayEvent::RoomCalled { item, call } => {
                let calls = &mut self.items[*item as usize].calls;
                // In a published record every name reads the same, and each call is kept.
                calls.retain(|earlier| earlier.by != call.by || call.by == WITHHELD_NAME);
                calls.push(call.clone());
            }
            GameDayEvent::ItemRan { item, run, digest } => {
                let item = &mut self.items[*item as usize];
                item.run = Some(run.clone());
                item.calls.retain(|call| call.digest == *digest);
            }
            GameDayEvent::ItemSkipped { item, reason } => {
                self.items[*item as usize].skipped = Some(reason.clone());
            }
            GameDayEvent::AllClearGiven { item } => self.items[*item as usize].all_clear = true,
            GameDayEvent::PromptAnswered { item, prompt, text } => {
                let answers = &mut self.items[*item as usize].answers;
                answers.retain(|earlier| earlier.prompt != *prompt);
                answers.push(PromptAnswer {
                    prompt: *prompt,
                    text: text.clone(),
                });
                answers.sort_by_key(|answer| answer.prompt);
            }
            GameDayEvent::ItemClosed { item } => self.items[*item as usize].closed = true,
            GameDayEvent::DayEnded => self.ended = Some(at),
        }
    }
}
