//! A run: the baseline, the trials, and the verdict on them.

mod commit;
pub mod control;
mod preconditions;
mod sink;
mod sweep;
pub mod view;

use std::sync::Arc;

use drillbook_core::checklist::Unlock;
use drillbook_core::digest::keyed_digest;
use drillbook_core::drill::Drill;
use drillbook_core::run::{Opened, RunEvent, Sealed};
use drillbook_core::stand_in::Tape;
use drillbook_runner::{Passes, Recorder, Rig, RigSetup, RunControl, run_passes};
use tokio::task::JoinHandle;

pub(crate) use self::preconditions::{insist, staging_evidence};
use self::sink::StoreSink;
pub(crate) use self::sweep::Sweep;
use crate::drills::DrillFile;
use crate::{Engine, Error, ErrorCode, Result};

pub(crate) struct NewRun {
    pub file: DrillFile,
    pub opened: Opened,
    /// With neither of these, the run is only a baseline.
    pub unlock: Option<Unlock>,
    pub sweep: Option<Sweep>,
    /// How long the practice agents pause between steps, so that a room can follow.
    pub pace_ms: Option<u32>,
    /// Takes what the real dependencies answer in this run alone.
    pub tape: Option<Tape>,
}

/// A run whose record is open. It goes on whether or not anyone waits for it.
pub struct Started {
    pub run: String,
    task: JoinHandle<Result<()>>,
}

impl Started {
    /// Waits until the verdict is stored.
    pub async fn finished(self) -> Result<()> {
        self.task
            .await
            .map_err(|panic| Error::setup(format!("The run failed: {panic}")))?
    }
}

impl Engine {
    /// Sorts by date, and is short enough to type.
    pub(crate) fn new_run_id(&self) -> String {
        format!("{}-{}", self.now().format("%Y%m%d"), crate::random_id(5))
    }
}

/// What the record says of any run of this drill.
pub(crate) fn opening(engine: &Engine, file: &DrillFile) -> Opened {
    let drill = &file.drill;
    Opened {
        drill: drill.id.clone(),
        title: drill.title().into(),
        agent: drill.agent.name().into(),
        owner: drill.owner.clone(),
        tier: drill.environment.tier,
        path: file.path.display().to_string(),
        practice: engine.is_practice(&file.path),
        baseline: drill.baseline,
        trials: drill.trials,
        seed: getrandom::u32().unwrap_or_default(),
        ..Opened::default()
    }
}

pub(crate) fn setup(drill: &Drill, file: &DrillFile) -> RigSetup {
    RigSetup {
        drill: drill.clone(),
        folder: file.folder().into(),
        secrets: file.secrets.get(file.folder()),
    }
}

/// A set-up that does not work is an error here, and leaves no run in the record.
pub(crate) async fn start(
    engine: &Engine,
    control: Arc<RunControl>,
    mut plan: NewRun,
) -> Result<Started> {
    let (drill, checklist) = match (&plan.unlock, &plan.sweep) {
        (Some(unlock), _) => (unlock.drill(), Some(unlock.report())),
        (_, Some(Sweep { unlock, .. })) => (unlock.drill(), Some(unlock.report())),
        (None, None) => (&plan.file.drill, None),
    };
    let mut setup = setup(drill, &plan.file);
    let redactor = setup.redactor();
    if let Some(pace) = plan.pace_ms {
        let variables = &mut setup.drill.agent.env;
        variables.insert("DRILLBOOK_PACE_MS".into(), pace.to_string());
    }
    let run = control.id.clone();
    let looking = async { Ok::<_, Error>(commit::checked_out(&setup.folder).await) };
    let checked_out = control.unless_stopped(looking).await?;
    if let Some((commit, has_changes)) = checked_out.filter(|_| !plan.opened.practice) {
        (plan.opened.commit, plan.opened.uncommitted_changes) = (Some(commit), has_changes);
    }
    let (mut rig, events) = Rig::build(control, &setup).await?;
    rig.widen(plan.opened.jobs.unwrap_or(1), &setup).await?;
    if let Some(baselines) = engine.0.session.baselines.get() {
        plan.opened.baseline_from = rig.share_baseline(baselines, &setup);
    }
    if let Some(tape) = plan.tape.as_ref().or(engine.0.session.tape.get()) {
        rig.record_onto(tape.clone());
    }
    let sealed = Sealed {
        drill: drill.clone(),
        digest: keyed_digest(&engine.store().digest_key(), drill),
        checklist: checklist.cloned(),
    };
    let sink = match engine.store().start_run(&run).await {
        Ok(writer) => StoreSink {
            writer,
            traces: plan.sweep.as_ref().map(|sweep| sweep.traces.clone()),
        },
        Err(error) => {
            drop(events);
            rig.close().await;
            return Err(error.into());
        }
    };
    let mut opening = vec![
        RunEvent::Opened(plan.opened.clone()),
        RunEvent::Sealed(Box::new(sealed)),
    ];
    let scope = plan.sweep.as_ref().map(|sweep| sweep.unlock.scope());
    opening.extend(scope.cloned().map(RunEvent::SweepOpened));
    let recorder = Recorder::open(&rig, redactor, sink, opening, events).await;
    tracing::info!(run, "run opened");
    crate::announce::started(engine, &run, &plan.opened);
    let task = tokio::spawn(conduct(engine.clone(), rig, recorder, plan));
    Ok(Started { run, task })
}

async fn conduct(
    engine: Engine,
    rig: Rig,
    recorder: Recorder<StoreSink>,
    plan: NewRun,
) -> Result<()> {
    let run = &rig.control.id;
    let passes = Passes {
        baseline: plan.opened.baseline,
        trials: plan.opened.trials,
        seed: plan.opened.seed,
        unlock: plan.unlock.map(Arc::new),
    };
    match &plan.sweep {
        Some(sweep) => sweep.run(&rig, &recorder, passes.seed).await,
        None => run_passes(&rig, &passes, &recorder).await,
    }
    let stopped = rig.close().await;
    if let Some(stopped) = &stopped {
        tracing::warn!(run, source = ?stopped.cause.source, stopped.confirmed, "run stopped");
        engine.active_runs().note_stop(stopped);
        rig.emit(RunEvent::Stopped(stopped.clone())).await;
    }
    if let Some(sweep) = &plan.sweep {
        sweep.save_drills(&rig, &recorder).await;
    }
    let stored = recorder.close().await;
    tracing::info!(run, stored = stored.is_ok(), "run ended");
    crate::announce::ended(&engine, run, &plan.opened, stopped.as_ref()).await;
    match (stored, stopped) {
        (Err(_), Some(stopped)) if !stopped.confirmed => {
            Err(crate::abort::unconfirmed(&stopped.left))
        }
        (Err(error), Some(_)) => Err(Error::new(
            ErrorCode::Aborted,
            format!("The run was stopped, and its record is not complete. {error}"),
        )),
        (stored, _) => stored,
    }
}
