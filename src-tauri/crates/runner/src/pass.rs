//! One pass: the reset, then the agent's task and the work that it leaves, with the proxy in one
//! mode.

use drillbook_core::drill::{Argv, Section};
use drillbook_core::run::RunEvent;
use drillbook_guard::{Exit, Spawn};
use drillbook_proxy::Mode;

use crate::launcher::describe;
use crate::performance::{Outcome, Performance};
use crate::rig::Rig;
use crate::{Error, Result};
use crate::{command_faults, output, service, settle};

pub(crate) async fn make(rig: &Rig, pass: u32, mode: Mode) -> Result<()> {
    rig.control
        .unless_stopped(settle::await_earlier_calls(rig))
        .await?;
    *crate::lock(&rig.pass_id) = new_id();
    if let Some(command) = &rig.in_this_pass(&rig.drill.reset) {
        rig.control.unless_stopped(reset(rig, command)).await?;
    }
    rig.control.unless_stopped(service::bring_up(rig)).await?;
    rig.emit(RunEvent::PassStarted { pass }).await;
    if rig.drill.uses_pass_id() {
        let id = crate::lock(&rig.pass_id).clone();
        rig.emit(RunEvent::PassNamed { pass, id }).await;
    }
    if !rig.counterparts.is_empty() {
        let counterparts = rig.counterparts.clone();
        rig.emit(RunEvent::PassPlaced { pass, counterparts }).await;
    }
    let mut outcome = Outcome::of(pass);
    let played = play(rig, mode, &mut outcome).await;
    rig.proxy.end_pass().await;
    for (spot, detail) in outcome.unseen {
        rig.emit(RunEvent::Unseen {
            pass,
            spot,
            dependency: None,
            detail,
        })
        .await;
    }
    rig.emit(RunEvent::PassEnded(outcome.ended)).await;
    if outcome.is_service_busy && rig.control.cause().is_none() {
        service::restart(rig).await?;
    }
    played
}

async fn play(rig: &Rig, mode: Mode, outcome: &mut Outcome) -> Result<()> {
    let (pass, injecting) = (outcome.ended.pass, matches!(mode, Mode::Inject { .. }));
    rig.proxy
        .begin_pass(pass, mode)
        .await
        .map_err(Error::setup)?;
    let task = Box::pin(Performance::new(rig, outcome).give());
    if injecting {
        command_faults::around(rig, pass, task).await
    } else {
        task.await
    }
}

/// A UUID, which is what many agents want for a session.
pub(crate) fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}

async fn reset(rig: &Rig, command: &Argv) -> Result<()> {
    let failed = |why: String| Error::setup(format!("The drill's `reset` {why}"));
    let spawn = Spawn::on_host(command, rig.folder_of(Section::Reset));
    let child = rig
        .control
        .guard
        .spawn(spawn)
        .await
        .map_err(|why| failed(format!("cannot start: {why}")))?;
    let limit = rig.drill.stop_when.time();
    let ran = output::run_out(child, limit.duration()).await;
    match ran.exit {
        Some(Exit::Code(0)) => Ok(()),
        Some(exit) => Err(failed(format!(
            "ended with {}.\n{}",
            describe(exit),
            ran.stderr.tail(&rig.redactor())
        ))),
        None => Err(failed(format!("did not end within {limit}."))),
    }
}
