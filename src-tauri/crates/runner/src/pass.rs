//! One pass: the reset, then the agent's task and the work that it leaves, with the proxy in one
//! mode.

use drillbook_core::drill::{Argv, Section};
use drillbook_core::run::{BlindSpotKind, Ending, PassEnded, RunEvent, StopCause, StopSource};
use drillbook_guard::{Exit, Spawn};
use drillbook_proxy::Mode;
use tokio::time::sleep;

use crate::agent::Task;
use crate::launcher::describe;
use crate::rig::Rig;
use crate::{Error, Result};
use crate::{command_faults, output, service, settle};

/// What a pass has come to so far.
struct Outcome {
    ended: PassEnded,
    unseen: Vec<(BlindSpotKind, String)>,
    /// A service may still be at its task, and would make calls in the next pass.
    is_service_busy: bool,
}

pub(crate) async fn make(rig: &Rig, pass: u32, mode: Mode) -> Result<()> {
    rig.control
        .unless_stopped(settle::await_earlier_calls(rig))
        .await?;
    if let Some(command) = &rig.drill.reset {
        rig.control.unless_stopped(reset(rig, command)).await?;
    }
    rig.control.unless_stopped(service::bring_up(rig)).await?;
    rig.emit(RunEvent::PassStarted { pass }).await;
    let mut outcome = Outcome {
        ended: PassEnded {
            pass,
            ending: Ending::Stopped,
            at_ms: 0.0,
            answer: "".into(),
            answer_cut: false,
        },
        unseen: Vec::new(),
        is_service_busy: false,
    };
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
    let task = perform(rig, outcome);
    if injecting {
        command_faults::around(rig, pass, task).await
    } else {
        task.await
    }
}

async fn perform(rig: &Rig, outcome: &mut Outcome) -> Result<()> {
    let task = Task::start(rig, outcome.ended.pass).await?;
    let ending = await_ending(rig, &task).await;
    (outcome.ended.ending, outcome.ended.at_ms) = (ending, rig.proxy.elapsed_ms());
    if ending == Ending::Hung {
        // Its processes have had their time. What they asked of the tools may still be going.
        task.tree.kill_tree().await;
        outcome.is_service_busy = rig.drill.agent.service.is_some();
    }
    if ending != Ending::Stopped
        && !outcome.is_service_busy
        && let Some(unfinished) = settle::await_work(rig, &task.tree).await
    {
        outcome
            .unseen
            .push((BlindSpotKind::WorkCutShort, unfinished.sentence(rig)));
        outcome.is_service_busy = rig.drill.agent.service.is_some();
    }
    let (answer, is_cut) = task.finish().await.answer(&rig.drill.agent, ending);
    (outcome.ended.answer, outcome.ended.answer_cut) = (answer.text, is_cut);
    if ending != Ending::Stopped {
        outcome.unseen.extend(answer.unseen);
    }
    Ok(())
}

async fn await_ending(rig: &Rig, task: &Task) -> Ending {
    let limit = rig.drill.stop_when.time();
    tokio::select! {
        biased;
        _ = rig.control.pulled() => Ending::Stopped,
        ending = task.ended() => ending,
        () = sleep(rig.drill.agent.timeout().duration()) => {
            // Time that passed while the engine was frozen is not the agent's.
            if rig.control.guard.still_on().await { Ending::Hung } else { Ending::Stopped }
        }
        () = sleep(limit.duration()) => {
            let detail = format!("The pass ran longer than {limit} (`stop_when.time`)");
            rig.control.pull(StopCause::new(StopSource::Condition, detail));
            Ending::Stopped
        }
    }
}

async fn reset(rig: &Rig, command: &Argv) -> Result<()> {
    let failed = |why: String| Error::setup(format!("The drill's `reset` {why}"));
    let spawn = Spawn {
        argv: command.to_vec(),
        cwd: rig.folder_of(Section::Reset),
        shares_host: true,
        ..Spawn::default()
    };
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
