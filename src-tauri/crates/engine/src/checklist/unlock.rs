//! From a complete checklist to a run.

use std::sync::Arc;

use serde::Deserialize;

use super::{ChecklistInput, get_checklist, insist, with_checklist};
use crate::run::{self, NewRun, Started, Sweep};
use crate::{Engine, Result, lock};
use drillbook_runner::RunControl;

/// Slow enough for a room to follow.
const PRACTICE_PACE_MS: u32 = 600;

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UnlockInput {
    pub checklist: String,
    /// The digest of the drill that the facilitator read.
    pub digest: String,
}

/// Seals the hypothesis and starts the run. Returns the run's id.
pub async fn unlock(engine: &Engine, input: UnlockInput) -> Result<String> {
    let view = get_checklist(
        engine,
        ChecklistInput {
            checklist: input.checklist.clone(),
        },
    )
    .await?;
    insist(view.refusals, |_| true)?;
    let control = engine
        .active_runs()
        .start(engine.new_run_id(), &view.view.drill)?;
    Ok(seal_and_start(
        engine,
        control,
        input,
        view.practice.then_some(PRACTICE_PACE_MS),
    )
    .await?
    .run)
}

pub(super) async fn seal_and_start(
    engine: &Engine,
    control: Arc<RunControl>,
    input: UnlockInput,
    pace_ms: Option<u32>,
) -> Result<Started> {
    let plan = with_checklist(engine, &input.checklist, |open| {
        // The file may have changed since they were chosen.
        super::insist_on_jobs(&open.file, open.occasion.jobs)?;
        let (seen, now) = (&input.digest, engine.now());
        let mut plan = NewRun {
            file: open.file.clone(),
            opened: open.opening(engine),
            unlock: None,
            sweep: None,
            pace_ms,
            tape: None,
        };
        if let Some(options) = &open.occasion.sweep {
            let unlock = open.checklist.unlock_sweep(seen, now)?;
            plan.sweep = Some(Sweep::new(unlock, &open.file, options.out.as_deref())?);
            (plan.opened.baseline, plan.opened.trials, plan.pace_ms) = (true, 0, None);
        } else {
            plan.unlock = Some(open.checklist.unlock(seen, now)?);
        }
        Ok(plan)
    });
    let plan = plan.await?;
    let (day, live_observer) = (plan.opened.game_day.clone(), plan.file.drill.live_observer);
    let started = run::start(engine, control, plan).await?;
    if let Some(day) = day {
        super::game_day::went(engine, &day, &started.run, live_observer).await;
    }
    lock(&*engine.0.session.checklists.get(&input.checklist)?).run = Some(started.run.clone());
    Ok(started)
}
