//! Opens a drill's checklist, and keeps it up to date with its file and the record.

mod game_day;
mod open;
mod steps;
mod unattended;
mod unlock;

use std::path::PathBuf;

use drillbook_core::checklist::Checklist;
use drillbook_core::drill::Tier;
use drillbook_core::limits::TRIALS;
use serde::Deserialize;

pub use self::open::{AbortPhase, ChecklistView};
use self::open::{Occasion, Shown};
pub(crate) use self::open::{OpenChecklist, OpenChecklists};
pub use self::steps::*;
pub use self::unattended::walk_through;
pub use self::unlock::*;
use crate::drills::DrillFile;
use crate::production::TrackRecord;
use crate::run::insist;
use crate::sweep::SweepOptions;
use crate::{Engine, Error, Result, lock, random_id};

commands!(
    begin_checklist,
    resume_checklist,
    get_checklist,
    check_staging,
    set_hypothesis,
    set_observers,
    set_facilitator,
    set_jobs,
    test_abort,
    unlock
);

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct BeginChecklist {
    /// The drill file. For a re-drill, the default is the file that found the finding.
    pub path: Option<PathBuf>,
    /// Makes it a re-drill, of as many trials as this finding still needs.
    pub finding: Option<String>,
    pub game_day: Option<String>,
    pub facilitator: Option<String>,
    /// In place of the drill's own number.
    pub trials: Option<u32>,
    /// How many trials run side by side. The default is 1.
    pub jobs: Option<u32>,
    /// Repeats an earlier run's chances.
    pub seed: Option<u32>,
    /// Makes it the checklist of a sweep.
    pub sweep: Option<SweepOptions>,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChecklistInput {
    pub checklist: String,
}

/// Opens a drill's checklist, and runs its staging check.
pub async fn begin_checklist(engine: &Engine, input: BeginChecklist) -> Result<ChecklistView> {
    let checklist = create(engine, input).await?;
    check_staging(engine, ChecklistInput { checklist }).await
}

/// As [`begin_checklist`], but takes up one that was left before its run, with its observers and
/// its stop test.
pub async fn resume_checklist(engine: &Engine, input: BeginChecklist) -> Result<ChecklistView> {
    let fresh = create(engine, input).await?;
    let checklist = engine.0.session.checklists.resume(fresh, engine.now())?;
    check_staging(engine, ChecklistInput { checklist }).await
}

async fn create(engine: &Engine, mut input: BeginChecklist) -> Result<String> {
    if input
        .trials
        .is_some_and(|trials| !(1..=TRIALS).contains(&trials))
    {
        return Err(Error::bad_input(format!(
            "A run has from 1 to {TRIALS} trials."
        )));
    }
    let mut warning = None;
    if let Some(finding) = &input.finding {
        let plan = crate::findings::redrill_plan(engine, finding, input.path).await?;
        (input.finding, input.path, warning) = (Some(plan.finding), Some(plan.path), plan.warning);
        input.trials.get_or_insert(plan.trials);
    }
    let path = input
        .path
        .ok_or_else(|| Error::bad_input("Name a drill file or a finding."))?;
    let file = engine.load_drill(&path)?;
    let BeginChecklist {
        finding,
        game_day,
        facilitator,
        trials,
        jobs,
        seed,
        sweep,
        ..
    } = input;
    insist_on_jobs(&file, jobs)?;
    let key = engine.store().digest_key();
    let checklist = match &sweep {
        Some(_) if finding.is_some() || game_day.is_some() => {
            return Err(Error::bad_input(
                "A sweep is neither a re-drill nor part of a game day. Begin it on its own.",
            ));
        }
        Some(options) => options.checklist(&file, &key)?,
        None => Checklist::new(file.drill.clone(), &key),
    };
    let id = random_id(8);
    engine.0.session.checklists.add(OpenChecklist {
        id: id.clone(),
        checklist,
        shown: Shown::of(&file)?,
        file,
        occasion: Occasion {
            finding,
            game_day,
            facilitator,
            trials,
            jobs,
            seed,
            warning,
            sweep,
        },
        known_tools: Default::default(),
        abort_phase: None,
        run: None,
        last_seen: engine.now(),
    });
    Ok(id)
}

fn insist_on_jobs(file: &DrillFile, jobs: Option<u32>) -> Result<()> {
    let refusal = jobs.and_then(|jobs| file.drill.jobs_refusal(jobs));
    refusal.map_or(Ok(()), |why| Err(Error::bad_input(why)))
}

/// Brings the checklist up to date with its file and the record, then calls `act` on it.
async fn with_checklist<T>(
    engine: &Engine,
    id: &str,
    act: impl FnOnce(&mut OpenChecklist) -> Result<T>,
) -> Result<T> {
    let open = engine.0.session.checklists.get(id)?;
    let tier = lock(&open).file.drill.environment.tier;
    let record = match tier {
        Tier::Staging => None,
        Tier::Production => Some(TrackRecord::read(engine).await?),
    };
    let day = lock(&open).occasion.game_day.clone();
    let day = match day {
        Some(day) => Some(crate::game_day_record::load(engine, &day).await?),
        None => None,
    };
    let mut open = lock(&open);
    open.last_seen = engine.now();
    open.refresh()?;
    day.iter()
        .for_each(|day| game_day::inform(engine, day, &mut open));
    open.weigh_production(record.as_ref());
    act(&mut open)
}

pub async fn get_checklist(engine: &Engine, input: ChecklistInput) -> Result<ChecklistView> {
    view_of(engine, &input.checklist).await
}

async fn view_of(engine: &Engine, checklist: &str) -> Result<ChecklistView> {
    with_checklist(engine, checklist, |open| Ok(open.view(engine))).await
}
