//! One pass: the reset, then the agent's task with the proxy in one mode.

use drillbook_core::drill::Argv;
use drillbook_core::run::{Ending, PassEnded, RunEvent, StopCause, StopSource};
use drillbook_guard::{Exit, Spawn};
use drillbook_proxy::Mode;
use tokio::time::sleep;

use crate::agent::Task;
use crate::launcher::describe;
use crate::rig::Rig;
use crate::{Error, Result};
use crate::{command_faults, output, service};

/// An error means that the set-up failed, so the pass says nothing about the agent.
pub(super) async fn make(rig: &Rig, pass: u32, mode: Mode) -> Result<()> {
    if let Some(command) = &rig.drill.reset {
        rig.control.unless_stopped(reset(rig, command)).await?;
    }
    rig.control.unless_stopped(service::bring_up(rig)).await?;
    rig.emit(RunEvent::PassStarted { pass }).await;
    let mut ended = PassEnded {
        pass,
        ending: Ending::Stopped,
        at_ms: 0.0,
        answer: "".into(),
        answer_cut: false,
    };
    let played = play(rig, mode, &mut ended).await;
    rig.proxy.end_pass().await;
    let hung = ended.ending == Ending::Hung;
    rig.emit(RunEvent::PassEnded(ended)).await;
    if hung {
        service::restart(rig).await?;
    }
    played
}

async fn play(rig: &Rig, mode: Mode, ended: &mut PassEnded) -> Result<()> {
    let (pass, injecting) = (ended.pass, matches!(mode, Mode::Inject { .. }));
    rig.proxy
        .begin_pass(pass, mode)
        .await
        .map_err(Error::setup)?;
    let task = perform(rig, ended);
    if injecting {
        command_faults::around(rig, pass, task).await
    } else {
        task.await
    }
}

async fn perform(rig: &Rig, ended: &mut PassEnded) -> Result<()> {
    let task = Task::start(rig, ended.pass).await?;
    let limit = rig.drill.stop_when.time();
    ended.ending = tokio::select! {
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
    };
    ended.at_ms = rig.proxy.elapsed_ms();
    let answer = task.finish().await.answer;
    (ended.answer, ended.answer_cut) = (answer.text, answer.cut);
    Ok(())
}

async fn reset(rig: &Rig, command: &Argv) -> Result<()> {
    let failed = |why: String| Error::setup(format!("The drill's `reset` {why}"));
    let spawn = Spawn {
        argv: command.to_vec(),
        cwd: rig.folder.clone(),
        shares_host: true,
        ..Spawn::default()
    };
    let child = rig
        .control
        .guard
        .spawn(spawn)
        .await
        .map_err(|it| failed(format!("cannot start: {it}")))?;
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
