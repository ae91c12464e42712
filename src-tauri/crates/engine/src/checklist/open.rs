//! A checklist in progress. It lives in memory only, so a restart locks injection again.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use chrono::TimeDelta;
use drillbook_core::checklist::{Checklist, ChecklistReport, Refusal};
use drillbook_core::clock::Timestamp;
use drillbook_core::drill::{Hypothesis, KnownTools};
use drillbook_core::run::{Opened, Purpose};
use drillbook_core::sweep::SweepScope;
use serde::Serialize;

use crate::drills::{DrillFile, DrillView};
use crate::production::TrackRecord;
use crate::sweep::SweepOptions;
use crate::{Engine, Error, Result, lock};

/// After this long unseen, nobody can be taken to be watching still.
const KEPT_FOR: TimeDelta = TimeDelta::hours(1);

#[derive(Default)]
pub(crate) struct OpenChecklists(Mutex<HashMap<String, Arc<Mutex<OpenChecklist>>>>);

impl OpenChecklists {
    pub fn add(&self, open: OpenChecklist) {
        lock(&self.0).insert(open.id.clone(), Arc::new(Mutex::new(open)));
    }

    /// The checklist that was left for the same occasion as `fresh`, which it replaces; or `fresh`.
    pub fn resume(&self, fresh: String, now: Timestamp) -> Result<String> {
        let (path, occasion) = {
            let open = self.get(&fresh)?;
            let open = lock(&open);
            (open.file.path.clone(), open.occasion.clone())
        };
        let is_left = |open: &OpenChecklist| {
            (open.id != fresh && open.run.is_none() && now - open.last_seen < KEPT_FOR)
                && open.file.path == path
                && open.occasion.finding == occasion.finding
                && open.occasion.game_day == occasion.game_day
                && open.occasion.sweep == occasion.sweep
        };
        let mut all: Vec<_> = lock(&self.0).values().cloned().collect();
        all.retain(|open| is_left(&lock(open)));
        let Some(left) = all.into_iter().max_by_key(|open| lock(open).last_seen) else {
            return Ok(fresh);
        };
        lock(&self.0).remove(&fresh);
        let mut left = lock(&left);
        left.occasion = Occasion {
            facilitator: occasion.facilitator.or(left.occasion.facilitator.take()),
            ..occasion
        };
        Ok(left.id.clone())
    }

    pub fn get(&self, id: &str) -> Result<Arc<Mutex<OpenChecklist>>> {
        let gone = || Error::not_found("This checklist has ended. Open the drill to begin again.");
        lock(&self.0).get(id).cloned().ok_or_else(gone)
    }
}

pub(crate) struct OpenChecklist {
    pub id: String,
    pub file: DrillFile,
    pub shown: Shown,
    pub checklist: Checklist,
    pub occasion: Occasion,
    /// The tools that each dependency has been seen to list.
    pub known_tools: KnownTools,
    pub abort_phase: Option<AbortPhase>,
    pub run: Option<String>,
    pub last_seen: Timestamp,
}

/// The file as a screen shows it. That takes more parsing, so it is kept until the file changes.
pub(crate) struct Shown {
    view: DrillView,
    hypothesis: Hypothesis,
}

impl Shown {
    pub fn of(file: &DrillFile) -> Result<Self> {
        Ok(Self {
            view: file.shown()?.into(),
            hypothesis: file.written_hypothesis(),
        })
    }
}

/// Why, and by whom, the drill is run this time.
#[derive(Clone, Default)]
pub(crate) struct Occasion {
    pub finding: Option<String>,
    pub game_day: Option<String>,
    pub facilitator: Option<String>,
    pub trials: Option<u32>,
    pub jobs: Option<u32>,
    pub seed: Option<u32>,
    pub warning: Option<String>,
    pub sweep: Option<SweepOptions>,
}

/// How far a stop test that is going has come.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "phase", rename_all = "snake_case")]
pub enum AbortPhase {
    /// The agent has not called yet.
    Starting,
    /// The canary holds `call`, and the agent is alive: pull the stop.
    Holding { call: String },
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChecklistView {
    pub id: String,
    pub path: PathBuf,
    pub view: DrillView,
    /// The hypothesis to edit.
    pub hypothesis: Hypothesis,
    /// The drill as shown. `unlock` and `set_hypothesis` take it back, and refuse if it is stale.
    pub digest: String,
    pub report: ChecklistReport,
    /// Empty once injection can be unlocked.
    pub refusals: Vec<Refusal>,
    pub abort_phase: Option<AbortPhase>,
    pub known_tools: KnownTools,
    pub trials: u32,
    /// How many of them are to run side by side.
    pub jobs: u32,
    /// Why they cannot. Empty if they can.
    pub shared_between_trials: Vec<String>,
    pub practice: bool,
    pub finding: Option<String>,
    pub game_day: Option<String>,
    /// Why this re-drill will verify nothing, though it can be made.
    pub warning: Option<String>,
    pub facilitator: Option<String>,
    /// What it unlocks, if that is a sweep.
    pub sweep: Option<SweepScope>,
    /// The run that it last unlocked.
    pub run: Option<String>,
}

impl OpenChecklist {
    /// Reads the file again, since it may have been edited in any editor.
    pub fn refresh(&mut self) -> Result<()> {
        let file = self.file.reload()?;
        if file != self.file {
            self.shown = Shown::of(&file)?;
            self.checklist.revise(file.drill.clone());
            self.file = file;
        }
        self.checklist.weigh_hypothesis(&self.known_tools);
        Ok(())
    }

    /// With no record to weigh it by, a drill for production stays locked.
    pub fn weigh_production(&mut self, record: Option<&TrackRecord>) {
        let (facilitator, observers) = (
            self.occasion.facilitator.as_deref(),
            &self.checklist.report().observers,
        );
        let review = record.map(|record| record.review(&self.file, facilitator, observers));
        self.checklist.record_production(review);
    }

    pub fn opening(&self, engine: &Engine) -> Opened {
        let (opened, occasion) = (
            crate::run::opening(engine, &self.file),
            self.occasion.clone(),
        );
        let trials = occasion.trials.unwrap_or(opened.trials);
        // A sweep does not know yet how many trials it will make.
        let most_jobs = occasion
            .sweep
            .as_ref()
            .map_or(Some(trials), |sweep| sweep.max_trials);
        let jobs = occasion
            .jobs
            .map(|jobs| jobs.min(most_jobs.unwrap_or(jobs)));
        Opened {
            jobs: jobs.filter(|jobs| *jobs > 1),
            purpose: if occasion.finding.is_some() {
                Purpose::Redrill
            } else if occasion.sweep.is_some() {
                Purpose::Sweep
            } else {
                Purpose::Drill
            },
            finding: occasion.finding,
            game_day: occasion.game_day,
            facilitator: occasion.facilitator,
            trials,
            seed: occasion.seed.unwrap_or(opened.seed),
            ..opened
        }
    }

    pub fn view(&self, engine: &Engine) -> ChecklistView {
        ChecklistView {
            id: self.id.clone(),
            path: self.file.path.clone(),
            view: self.shown.view.clone(),
            hypothesis: self.shown.hypothesis.clone(),
            digest: self.checklist.digest(),
            report: self.checklist.report().clone(),
            refusals: self.checklist.refusals(engine.now()),
            abort_phase: self.abort_phase.clone(),
            known_tools: self.known_tools.clone(),
            trials: self.occasion.trials.unwrap_or(self.file.drill.trials),
            jobs: self.occasion.jobs.unwrap_or(1),
            shared_between_trials: self.file.drill.shared_between_trials(),
            practice: engine.is_practice(&self.file.path),
            finding: self.occasion.finding.clone(),
            game_day: self.occasion.game_day.clone(),
            warning: self.occasion.warning.clone(),
            facilitator: self.occasion.facilitator.clone(),
            sweep: self.checklist.sweep().cloned(),
            run: self.run.clone(),
        }
    }
}
