//! Game days as screens show them.

use drillbook_core::clock::Timestamp;
use drillbook_core::game_day::{DayStage, GameDay, Presence};
use drillbook_core::judge::Verdict;
use serde::Serialize;

use super::steps::not_clear;
use super::{DayInput, drill_of, load, question_digest};
use crate::audience::{self, ObserverLink, ObserverServer};
use crate::{Engine, Result};

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ListedDay {
    #[serde(flatten)]
    pub day: GameDay,
    pub stage: DayStage,
    /// Where things stand.
    pub sentence: String,
    /// The start, in words and in the day's own zone.
    pub when: String,
    pub starts_at: Timestamp,
    /// Its time has passed, and nobody began it or called it off.
    pub missed: bool,
    /// For a missed day that repeats: the next date, which is planned once this one is closed.
    pub follows: Option<FollowingDay>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FollowingDay {
    pub when: String,
    pub starts_at: Timestamp,
}

impl ListedDay {
    /// `days` are all game days, earliest first.
    fn at(day: &GameDay, days: &[GameDay], now: Timestamp) -> Self {
        let listed = Self::from(day.clone());
        if !day.is_missed(now) {
            return listed;
        }
        let follows = day.next_plan(days, now).map(|plan| FollowingDay {
            when: plan.when(),
            starts_at: plan.starts_at(),
        });
        Self {
            sentence: "The game day was missed.".into(),
            missed: true,
            follows,
            ..listed
        }
    }
}

impl From<GameDay> for ListedDay {
    fn from(day: GameDay) -> Self {
        let (stage, when, starts_at) = (day.stage(), day.plan.when(), day.plan.starts_at());
        Self {
            stage,
            sentence: stage.sentence().into(),
            when,
            starts_at,
            missed: false,
            follows: None,
            day,
        }
    }
}

/// Earliest first.
pub async fn list_game_days(engine: &Engine, (): ()) -> Result<Vec<ListedDay>> {
    let days = GameDay::fold(&engine.store().entries("game_day").await?);
    Ok(days
        .iter()
        .map(|day| ListedDay::at(day, &days, engine.now()))
        .collect())
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GameDayView {
    #[serde(flatten)]
    pub listed: ListedDay,
    /// The first item of the agenda that is not done.
    pub current: Option<u32>,
    /// Identifies that item's faults and hypothesis, for a call on them.
    pub digest: Option<String>,
    /// Why the all-clear cannot be given yet.
    pub not_clear: Option<String>,
    /// One for each item of the agenda, once its run has ended.
    pub verdicts: Vec<Option<Verdict>>,
    pub people: Vec<String>,
    pub observers: Vec<ObserverStatus>,
    pub server: Option<ObserverServer>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObserverStatus {
    pub name: String,
    pub watches: String,
    /// How they are watching right now.
    pub present: Option<Presence>,
    /// They checked in by link, and their page has gone quiet.
    pub lost: bool,
    pub link: Option<ObserverLink>,
}

pub async fn get_game_day(engine: &Engine, input: DayInput) -> Result<GameDayView> {
    let day = load(engine, &input.day).await?;
    let mut verdicts = vec![];
    for item in &day.items {
        verdicts.push(match &item.run {
            Some(run) => engine.store().run(run).await?.and_then(|run| run.verdict()),
            None => None,
        });
    }
    let current = day.current();
    let not_clear = match current.and_then(|(_, _, progress)| progress.run.as_ref()) {
        Some(run) if day.stage() == DayStage::Run => not_clear(engine, run).await?,
        _ => None,
    };
    let days = match day.is_missed(engine.now()) {
        true => GameDay::fold(&engine.store().entries("game_day").await?),
        false => vec![],
    };
    let served = audience::serving(engine, &day.id);
    let observers = day.plan.observers.iter().map(|observer| {
        let present = audience::presence(engine, &day, &observer.name);
        let by_link = day
            .check_ins
            .get(&observer.name)
            .is_some_and(|check_in| check_in.via == Presence::Link);
        ObserverStatus {
            name: observer.name.clone(),
            watches: observer.watches.clone(),
            present,
            lost: by_link && present.is_none(),
            link: served
                .as_ref()
                .and_then(|served| served.link_of(&observer.name)),
        }
    });
    Ok(GameDayView {
        current: current.map(|(index, ..)| index),
        digest: current
            .and_then(|(_, item, _)| drill_of(engine, &day, item))
            .map(|drill| question_digest(&drill)),
        not_clear,
        verdicts,
        people: day.plan.people().into_iter().map(String::from).collect(),
        observers: observers.collect(),
        server: served.map(|served| served.server.clone()),
        listed: ListedDay::at(&day, &days, engine.now()),
    })
}
