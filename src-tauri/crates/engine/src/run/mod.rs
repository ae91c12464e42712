//! A run: the baseline, the trials, and the verdict on them.

pub(crate) mod agent;
mod command_faults;
pub mod control;
mod fence;
mod health;
mod launcher;
pub(crate) mod live;
pub(crate) mod output;
mod pass;
mod port;
mod recorder;
pub(crate) mod rig;
pub(crate) mod service;
pub mod view;

use std::sync::Arc;

use drillbook_core::checklist::Unlock;
use drillbook_core::digest::keyed_digest;
use drillbook_core::drill::Drill;
use drillbook_core::redact::{Redactor, inherited_variables};
use drillbook_core::run::{BASELINE, Opened, RunEvent, Sealed};
use drillbook_proxy::Mode;
use tokio::task::JoinHandle;

use self::live::Live;
use self::recorder::Recorder;
use self::rig::Rig;
use crate::drills::DrillFile;
use crate::{Engine, Error, ErrorCode, Result};

pub(crate) struct Plan {
    pub file: DrillFile,
    pub opened: Opened,
    /// Without one, the run is only a baseline.
    pub unlock: Option<Unlock>,
    /// How long the practice agents pause between steps, so that a room can follow.
    pub pace_ms: Option<u32>,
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

pub(crate) fn redactor(drill: &Drill) -> Redactor {
    Redactor::new(
        drill,
        inherited_variables().chain(crate::connect::lent::secrets()),
    )
}

/// Takes secrets out of an error that quotes a command or its output.
pub(crate) fn redacted(drill: &Drill, error: Error) -> Error {
    Error {
        message: redactor(drill).text(&error.message),
        ..error
    }
}

/// A set-up that does not work is an error here, and leaves no run in the record.
pub(crate) async fn start(engine: &Engine, live: Arc<Live>, plan: Plan) -> Result<Started> {
    let drill = plan.unlock.as_ref().map_or(&plan.file.drill, Unlock::drill);
    let built = Rig::build(live.clone(), drill, plan.file.folder()).await;
    let (mut rig, events) = built.map_err(|error| redacted(drill, error))?;
    if let Some(pace) = plan.pace_ms {
        rig.drill
            .agent
            .env
            .insert("DRILLBOOK_PACE_MS".into(), pace.to_string());
    }
    let redactor = redactor(drill);
    let sealed = Sealed {
        drill: drill.clone(),
        digest: keyed_digest(&engine.store().digest_key(), drill),
        checklist: plan.unlock.as_ref().map(|unlock| unlock.report().clone()),
    };
    let writer = match engine.store().start_run(&live.id).await {
        Ok(writer) => writer,
        Err(error) => {
            live.finish().await;
            rig.proxy.shutdown().await;
            return Err(error.into());
        }
    };
    let opening = [
        RunEvent::Opened(plan.opened.clone()),
        RunEvent::Sealed(Box::new(sealed)),
    ];
    let recorder = Recorder::open(Arc::downgrade(&live), redactor, writer, opening, events).await;
    let _ = live.record.set(rig.events().downgrade());
    tracing::info!(run = live.id, "run opened");
    crate::notify::started(engine, &live.id, &plan.opened);
    let task = tokio::spawn(conduct(engine.clone(), rig, recorder, plan));
    Ok(Started {
        run: live.id.clone(),
        task,
    })
}

async fn conduct(engine: Engine, rig: Rig, recorder: Recorder, plan: Plan) -> Result<()> {
    let unlock = plan.unlock.map(Arc::new);
    let first = if plan.opened.baseline { BASELINE } else { 1 };
    let health = health::watch(&rig).await;
    for pass in first..=plan.opened.trials {
        let mode = match &unlock {
            Some(unlock) if pass != BASELINE => Mode::Inject {
                unlock: unlock.clone(),
                seed: plan.opened.seed,
            },
            _ => Mode::Clear,
        };
        let made = pass::make(&rig, pass, mode).await;
        if rig.live.cause().is_some() {
            break;
        }
        if let Err(error) = made {
            rig.emit(RunEvent::Trouble {
                pass: Some(pass),
                message: error.message,
            })
            .await;
            break;
        }
        if pass != BASELINE
            && rig
                .drill
                .expectations()
                .iter()
                .any(|it| it.source().is_some())
        {
            crate::evidence::gather(&rig, pass, &recorder.transcript().await).await;
        }
        // Faults would show nothing about an agent that fails without them.
        if pass == BASELINE && !recorder.baseline_is_healthy().await {
            break;
        }
    }
    drop(health);
    let stopped = rig.live.finish().await;
    rig.proxy.shutdown().await;
    if let Some(stopped) = &stopped {
        tracing::warn!(run = rig.live.id, source = ?stopped.cause.source, stopped.confirmed, "run stopped");
        engine.note_stop(stopped);
        rig.emit(RunEvent::Stopped(stopped.clone())).await;
    }
    let stored = recorder.close().await;
    tracing::info!(run = rig.live.id, stored = stored.is_ok(), "run ended");
    crate::notify::ended(&engine, &rig.live.id, &plan.opened, stopped.as_ref()).await;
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
