//! A keeper: the process that holds one tree, and ends it when told to or when the guard is lost.

use std::io;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::thread;

use crate::line;
use crate::message::{FromKeeper, Order, SpawnError, ToKeeper};
use crate::system::{self, Handle, Process, Signal, Tree};
use crate::watchdog::{FROZEN_TICKS, TICK};
use crate::{command, sweep};

pub fn main() -> io::Result<()> {
    let (sender, mut receiver, guard) = system::line_to_parent(c"drillbook-keep")?;
    let Some((ToKeeper::Start(order), stdio)) = line::receive(&mut receiver) else {
        return Ok(());
    };
    let sender = Arc::new(sender);
    let tree = match Tree::start(&order, stdio, &sender) {
        Ok(tree) => Arc::new(tree),
        Err(error) => {
            line::send(&sender, &FromKeeper::Failed(error), Vec::new())?;
            return line::send(&sender, &FromKeeper::Empty, Vec::new());
        }
    };
    let obey = {
        let (tree, sender) = (tree.clone(), sender.clone());
        move || {
            while let Some((ToKeeper::Freeze(on), _)) = line::receive(&mut receiver) {
                let signal = if on { Signal::Freeze } else { Signal::Thaw };
                sweep::signal_all(|| tree.members(), signal);
                let _ = line::send(&sender, &FromKeeper::Frozen(on), Vec::new());
            }
            tree.end();
        }
    };
    let watch = {
        let tree = tree.clone();
        move || {
            await_frozen(guard);
            tree.end();
        }
    };
    thread::Builder::new().spawn(obey)?;
    thread::Builder::new().spawn(watch)?;
    if tree.wait(&sender) {
        line::send(&sender, &FromKeeper::Empty, Vec::new())?;
    }
    Ok(())
}

/// The engine deals with a frozen guard sooner. This is for when both are frozen.
fn await_frozen(guard: Process) {
    let mut frozen = 0;
    while frozen < FROZEN_TICKS + 3 {
        thread::sleep(TICK);
        frozen = if guard.is_frozen() { frozen + 1 } else { 0 };
    }
}

/// Starts the tree's first process. `prepare` adds what the system needs.
pub fn launch(
    order: &Order,
    stdio: Vec<Handle>,
    prepare: impl FnOnce(&mut Command),
) -> Result<std::process::Child, SpawnError> {
    let mut command = command::build(&order.argv, &order.cwd, &order.env)?;
    let mut stdio = stdio.into_iter().map(Stdio::from);
    let mut next = || stdio.next().unwrap_or_else(Stdio::null);
    command.stdin(next()).stdout(next()).stderr(next());
    prepare(&mut command);
    command
        .spawn()
        .map_err(|error| command::explain(&order.argv, &order.cwd, &error))
}
