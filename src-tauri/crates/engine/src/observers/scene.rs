//! What observers are shown: the current drill and its run, and nothing else of the record.

use drillbook_core::drill::{Drill, Expectation, Fault, Tier};
use drillbook_core::game_day::{DayStage, GameDay, RoomCall};
use drillbook_core::judge::{Judgement, Outcome};
use drillbook_core::run::ResultRow;
use serde::{Deserialize, Serialize};

use super::observed_run::ObservedRun;
use crate::game_day;
use crate::game_day_record::{drill_of, question_digest};
use crate::run::view::{RunInput, RunView, get_run};
use crate::{Engine, Error, Result};

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObserverView {
    pub name: String,
    pub watches: String,
    pub checked_in: bool,
    /// Their own call only, so that nobody follows the crowd.
    pub call: Option<RoomCall>,
    pub day: ObservedDay,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObservedDay {
    pub title: String,
    pub stage: DayStage,
    pub sentence: String,
    pub item: Option<u32>,
    pub drill: Option<ObservedDrill>,
    pub run: Option<ObservedRun>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObservedDrill {
    pub title: String,
    pub production: bool,
    pub faults: Vec<String>,
    pub statement: String,
    pub predictions: Vec<ObservedPrediction>,
    pub digest: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ObservedPrediction {
    pub text: String,
    /// Its worst result in any trial so far.
    pub outcome: Option<Outcome>,
    pub happened: String,
}

pub(super) struct Scene {
    day: GameDay,
    shown: ObservedDay,
}

impl Scene {
    pub async fn read(engine: &Engine, day: GameDay) -> Result<Self> {
        let stage = day.stage();
        let mut shown = ObservedDay {
            title: day.plan.title.clone(),
            stage,
            sentence: stage.sentence().into(),
            item: None,
            drill: None,
            run: None,
        };
        if let Some((index, item, progress)) = day.current() {
            shown.item = Some(index);
            if let Some(run) = progress.run.clone() {
                let run = get_run(engine, RunInput { run }).await?;
                shown.drill = run
                    .summary
                    .drill
                    .as_ref()
                    .map(|drill| observed(drill, Some(&run.judgement)));
                shown.run = Some(ObservedRun::read(engine, &run).await?);
                shown.sentence = progress_of(&run);
            } else {
                // The sealed drill has had its secrets taken out; one read from its file has not.
                let drill = drill_of(engine, &day, item);
                shown.drill = drill.map(|drill| ObservedDrill {
                    digest: question_digest(&drill),
                    ..observed(&engine.secrets().redactor(&drill).drill(&drill), None)
                });
            }
        }
        Ok(Self { day, shown })
    }

    pub fn seen_by(&self, name: &str) -> ObserverView {
        let digest = self.shown.drill.as_ref().map(|drill| &drill.digest);
        let mut calls = self
            .day
            .current()
            .into_iter()
            .flat_map(|(_, _, item)| &item.calls);
        ObserverView {
            name: name.into(),
            watches: self
                .day
                .plan
                .watcher(name)
                .map(|watcher| watcher.watches.clone())
                .unwrap_or_default(),
            checked_in: self.day.check_ins.contains_key(name),
            call: calls
                .find(|call| call.by == name && Some(&call.digest) == digest)
                .cloned(),
            day: self.shown.clone(),
        }
    }
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct GetObserverView {
    pub day: String,
    pub name: String,
}

/// What that observer's page would show now.
pub async fn get_observer_view(engine: &Engine, input: GetObserverView) -> Result<ObserverView> {
    let day = game_day::load(engine, &input.day).await?;
    day.check_observer(&input.name).map_err(Error::bad_input)?;
    Ok(Scene::read(engine, day).await?.seen_by(&input.name))
}

fn progress_of(run: &RunView) -> String {
    match run.judgement.trials.last() {
        _ if !run.live => run.judgement.reason.clone(),
        Some(trial) => {
            format!(
                "Trial {} of {}: faults are live.",
                trial.pass, run.summary.opened.trials
            )
        }
        None => "The run has begun. No fault is live yet.".into(),
    }
}

impl From<ResultRow> for ObservedPrediction {
    fn from(row: ResultRow) -> Self {
        Self {
            text: row.predicted,
            outcome: row.outcome,
            happened: row.happened,
        }
    }
}

fn observed(drill: &Drill, judgement: Option<&Judgement>) -> ObservedDrill {
    let results = judgement.map(|judgement| ResultRow::all(drill, judgement));
    let judged = results.map(|rows| rows.into_iter().map(ObservedPrediction::from).collect());
    let unjudged = |expectation: &Expectation| ObservedPrediction {
        text: expectation.sentence(),
        outcome: None,
        happened: String::new(),
    };
    ObservedDrill {
        title: drill.title().into(),
        production: drill.environment.tier == Tier::Production,
        faults: drill.faults.iter().map(Fault::sentence).collect(),
        statement: drill
            .hypothesis
            .iter()
            .map(|hypothesis| hypothesis.statement.trim())
            .collect(),
        predictions: judged.unwrap_or_else(|| drill.expectations().iter().map(unjudged).collect()),
        digest: question_digest(drill),
    }
}
