//! Faults made of the user's own commands. The undo is on disk, and with the guard, before the
//! command runs.

use std::time::Duration;

use drillbook_core::drill::{Argv, Fault, FaultKind, Section};
use drillbook_core::limits::FAULT_COMMAND_TIME;
use drillbook_core::run::{RunEvent, StopCause, StopSource};
use drillbook_guard::{Armed, Exit, Spawn, StopCommand, Tree, UserCommand};
use futures_util::future::join_all;
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::launcher::describe;
use crate::output;
use crate::rig::Rig;
use crate::{Error, Result};

/// Plays `trial` with the drill's command faults around it. Those that are on from the start are
/// in place before it begins, and all are undone when this returns.
pub(super) async fn around(
    rig: &Rig,
    pass: u32,
    trial: impl Future<Output = Result<()>>,
) -> Result<()> {
    let mut faults = Vec::new();
    for (index, fault) in (0..).zip(&rig.drill.faults) {
        if fault.inject == FaultKind::Command {
            faults.push(CommandFault {
                rig,
                pass,
                index,
                fault,
                placed: None,
            });
        }
    }
    let mut played = Ok(());
    for fault in faults
        .iter_mut()
        .filter(|scheduled| scheduled.fault.from.is_none())
    {
        if played.is_ok() && fault.is_switched_on() {
            played = fault.place().await;
        }
    }
    if played.is_ok() {
        let over = watch::Sender::new(false);
        let trial = async {
            let played = trial.await;
            over.send_replace(true);
            played
        };
        let following = join_all(
            faults
                .iter_mut()
                .map(|fault| fault.follow(over.subscribe())),
        );
        let (trial, followed) = tokio::join!(trial, following);
        played = followed.into_iter().fold(trial, Result::and);
    }
    for fault in faults.iter_mut().rev() {
        fault.lift().await;
    }
    played
}

struct CommandFault<'a> {
    rig: &'a Rig,
    pass: u32,
    index: u32,
    fault: &'a Fault,
    /// The undo, and whatever the command left running.
    placed: Option<(Armed, Option<Tree>)>,
}

impl CommandFault<'_> {
    fn is_switched_on(&self) -> bool {
        self.rig
            .control
            .switches
            .borrow()
            .get(&self.index)
            .copied()
            .unwrap_or(!self.fault.manual)
    }

    /// Obeys `from`, `for` and the switch until the trial is over. A command is never cut short.
    async fn follow(&mut self, mut over: watch::Receiver<bool>) -> Result<()> {
        let mut switches = self.rig.control.switches.subscribe();
        let from = self.fault.from.map_or(0.0, |from| from.millis() as f64);
        let mut until = f64::INFINITY;
        while !*over.borrow() {
            let now = self.rig.proxy.elapsed_ms();
            if self.is_switched_on() && (from..until).contains(&now) {
                self.place().await?;
                if let Some(lasts) = self.fault.lasts {
                    until = until.min(self.rig.proxy.elapsed_ms() + lasts.millis() as f64);
                }
            } else {
                self.lift().await;
            }
            let next = [from, until]
                .into_iter()
                .find(|moment| *moment > now)
                .unwrap_or(f64::INFINITY);
            let wait = (next - self.rig.proxy.elapsed_ms()).clamp(0.0, 60_000.0);
            tokio::select! {
                _ = over.changed() => {}
                _ = switches.changed() => {}
                () = sleep(Duration::from_secs_f64(wait / 1e3)) => {}
            }
        }
        Ok(())
    }

    fn undo(&self) -> UserCommand {
        let argv = self.fault.undo.as_deref().unwrap_or_default().to_vec();
        UserCommand {
            argv,
            cwd: self.rig.folder_of(Section::Faults),
            deadline: FAULT_COMMAND_TIME,
            ..Default::default()
        }
    }

    async fn place(&mut self) -> Result<()> {
        let (None, Some(command)) = (&self.placed, &self.fault.run) else {
            return Ok(());
        };
        let (target, guard) = (&self.fault.target, &self.rig.control.guard);
        let failed =
            |why: String| Error::setup(format!("The fault on {target} could not be made: {why}"));
        let otherwise = format!("the fault on {target} may still be in place");
        let undo = StopCommand {
            otherwise,
            steps: vec![self.undo()],
            undo: true,
        };
        let armed = guard
            .on_stop(undo)
            .map_err(|error| failed(format!("its undo was not saved: {error}")))?;
        // A command that fails may have done half its work, so it is undone too.
        let (_, tree) = self.placed.insert((armed, None));
        run(self.rig, command, tree).await.map_err(failed)?;
        let (pass, at_ms) = (self.pass, self.rig.proxy.elapsed_ms());
        self.rig
            .emit(RunEvent::FaultFired {
                pass,
                fault: self.index,
                call: None,
                at_ms,
            })
            .await;
        Ok(())
    }

    /// Once the stop has begun, the undo is the guard's to run.
    async fn lift(&mut self) {
        let Some((armed, tree)) = self.placed.take() else {
            return;
        };
        if let Some(tree) = tree {
            tree.kill_tree().await;
        }
        match self.rig.control.guard.run_and_release(self.undo()).await {
            Ok(()) => armed.disarm(),
            Err(_) if self.rig.control.guard.is_stopping() => {}
            Err(why) => {
                let why = output::abridged(&why, &self.rig.redactor());
                let detail = format!(
                    "The undo of the fault on {} failed: {why}",
                    self.fault.target
                );
                self.rig
                    .control
                    .pull(StopCause::new(StopSource::Safety, detail));
            }
        }
    }
}

/// What the command leaves running in the background lasts as long as the fault.
async fn run(rig: &Rig, command: &Argv, tree: &mut Option<Tree>) -> Result<(), String> {
    let spawn = Spawn::on_host(command, rig.folder_of(Section::Faults));
    let child = rig
        .control
        .guard
        .spawn(spawn)
        .await
        .map_err(|error| error.to_string())?;
    let tree = tree.insert(child.tree);
    drop(child.stdin);
    tokio::spawn(output::collect(child.stdout));
    let errors = tokio::spawn(output::collect(child.stderr));
    let why = match timeout(FAULT_COMMAND_TIME, tree.wait()).await {
        Ok(Exit::Code(0)) => return Ok(()),
        Ok(exit) => format!("its `run` ended with {}.", describe(exit)),
        Err(_) => format!("its `run` did not end within {FAULT_COMMAND_TIME:?}."),
    };
    let said = if tree.kill_tree().await {
        errors.await.unwrap_or_default().tail(&rig.redactor())
    } else {
        String::new()
    };
    Err(format!("{why}\n{said}").trim_end().into())
}
