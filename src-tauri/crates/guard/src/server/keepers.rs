//! The guard's keepers, one for each tree.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use super::Input;
use crate::line;
use crate::message::{FromKeeper, Order, SpawnError, ToKeeper};
use crate::sweep;
use crate::system::{self, Handle, MARK, Process, Sender, System};
use crate::watchdog::{FROZEN_TICKS, TICK};

/// How long the keepers get to end their own trees before the guard joins in.
const HEAD_START: Duration = Duration::from_millis(50);

struct Keeper {
    line: Sender,
    /// The keeper, and the init of its namespace.
    processes: Vec<Process>,
    frozen_ticks: u32,
    may_exit: bool,
}

pub struct Keepers {
    all: HashMap<u64, Keeper>,
    inputs: mpsc::Sender<Input>,
    mark: String,
    pub unsettled: Unsettled,
}

/// Counts the keepers that have not been seen to exit of their own accord.
#[derive(Clone, Default)]
pub struct Unsettled(Arc<AtomicUsize>);

impl Unsettled {
    /// What may be left of their trees, once no keeper runs.
    pub fn left(&self) -> Option<String> {
        let (left, began) = (System::HERE.left_by_a_lost_keeper()?, Instant::now());
        // Each exit is collected by a thread of its own.
        while self.0.load(Ordering::SeqCst) > 0 {
            if began.elapsed() > 10 * TICK {
                return Some(left);
            }
            thread::sleep(sweep::PAUSE);
        }
        None
    }
}

impl Keepers {
    pub(super) fn new(inputs: mpsc::Sender<Input>, mark: String) -> Self {
        Self {
            all: HashMap::new(),
            inputs,
            mark,
            unsettled: Unsettled::default(),
        }
    }

    pub fn start(
        &mut self,
        id: u64,
        mut order: Order,
        stdio: Vec<Handle>,
    ) -> Result<Process, SpawnError> {
        let program = order.argv.first().cloned().unwrap_or_default();
        order.env.insert(MARK.into(), self.mark.clone());
        self.start_keeper(id, order, stdio)
            .map_err(|error| SpawnError::Failed {
                program,
                cause: error.to_string(),
            })
    }

    fn start_keeper(&mut self, id: u64, order: Order, stdio: Vec<Handle>) -> io::Result<Process> {
        let mut command = system::this_executable()?;
        command.arg(crate::KEEPER).env(MARK, &self.mark);
        let (mut child, sender, mut receiver) = system::start_peer(command)?;
        let process = Process::of(child.id())?;
        let inputs = self.inputs.clone();
        line::send(&sender, &ToKeeper::Start(order), stdio)?;
        let unsettled = self.unsettled.0.clone();
        unsettled.fetch_add(1, Ordering::SeqCst);
        thread::Builder::new().spawn(move || {
            while let Some((message, handles)) = line::receive(&mut receiver) {
                let _ = inputs.send(Input::Keeper(id, message, handles));
            }
            if child.wait().is_ok_and(|status| status.success()) {
                unsettled.fetch_sub(1, Ordering::SeqCst);
            }
            let _ = inputs.send(Input::KeeperGone(id));
        })?;
        let processes = vec![process];
        self.all.insert(
            id,
            Keeper {
                line: sender,
                processes,
                frozen_ticks: 0,
                may_exit: false,
            },
        );
        Ok(process)
    }

    pub fn note(&mut self, id: u64, message: &FromKeeper) {
        match (self.all.get_mut(&id), message) {
            (Some(keeper), FromKeeper::Init(init)) => keeper.processes.push(*init),
            (Some(keeper), FromKeeper::Empty) => keeper.may_exit = true,
            _ => {}
        }
    }

    pub fn tell(&mut self, id: u64, message: ToKeeper) {
        if let Some(keeper) = self.all.get_mut(&id) {
            keeper.may_exit |= matches!(message, ToKeeper::End);
            let _ = line::send(&keeper.line, &message, Vec::new());
        }
    }

    /// Whether the keeper was expected to exit.
    pub fn remove(&mut self, id: u64) -> bool {
        self.all.remove(&id).is_none_or(|keeper| keeper.may_exit)
    }

    /// Call once a tick.
    pub fn any_stays_frozen(&mut self) -> bool {
        for keeper in self.all.values_mut() {
            let frozen = keeper.processes.iter().any(|process| process.is_frozen());
            keeper.frozen_ticks = if frozen { keeper.frozen_ticks + 1 } else { 0 };
        }
        self.all
            .values()
            .any(|keeper| keeper.frozen_ticks >= FROZEN_TICKS)
    }

    /// Closes each line rather than write to it, which could block.
    pub fn end_all(&mut self) -> Vec<Process> {
        let end = |keeper: &mut Keeper| {
            keeper.line.close();
            keeper.may_exit = true;
            keeper.processes[0]
        };
        self.all.values_mut().map(end).collect()
    }
}

/// Waits until the guard has no descendant, and names those that would not die.
///
/// On Linux every orphan is handed to the guard, so to have no child is proof of no descendant.
pub fn await_none_left(keepers: &[Process]) -> Vec<String> {
    let began = Instant::now();
    let guard = Vec::from_iter(Process::of(std::process::id()));
    while system::reap() || keepers.iter().any(|keeper| keeper.is_running()) {
        if began.elapsed() < HEAD_START {
            thread::sleep(sweep::PAUSE / 4);
            continue;
        }
        // A keeper that works is left to it: it hears of each death in its tree at once.
        let mut found = sweep::descendants(&guard);
        found.retain(|seen| seen.frozen || !keepers.contains(&seen.process));
        if began.elapsed() > sweep::PATIENCE {
            let names = sweep::name(&found);
            let unnamed = || vec!["a process that keeps forking could not be caught".into()];
            return if names.is_empty() { unnamed() } else { names };
        }
        sweep::kill(&found);
        thread::sleep(sweep::PAUSE);
    }
    Vec::new()
}
