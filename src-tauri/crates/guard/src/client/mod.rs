//! The engine's side of the guard.

mod custody;
mod start;
mod tree;
mod watch;

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Seek};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use tokio::sync::watch::Sender as Announcer;

pub use self::custody::Custody;
pub use self::start::{GuardConfig, Host, StartError};
use self::tree::TreeReporter;
pub use self::tree::{Child, Spawn, Tree};
use self::watch::Input;
use crate::command::{self, StopCommand, UserCommand};
use crate::line::Outbox;
use crate::lock;
use crate::message::ToGuard;
use crate::registry::Folder;
use crate::stop::{StopReport, StopRequest};
use crate::system::{Chute, Handle, Process};
use crate::watchdog::LEASE;

/// A live run's guard. Dropping the last clone stops the run, and takes it off the live list.
#[derive(Clone)]
pub struct Guard(Arc<Owner>);

struct Owner {
    shared: Arc<Shared>,
    namespaces: bool,
    registration: Mutex<Option<start::Registration>>,
}

/// What the run's tasks share with the thread that watches the guard.
struct Shared {
    folder: Folder,
    inputs: mpsc::Sender<Input>,
    chute: Chute,
    state: Mutex<State>,
    stopping: AtomicBool,
    epoch: Instant,
    /// When the latest beat that the guard answered was sent, in ms from `epoch`.
    answered: AtomicU64,
    request: Announcer<Option<StopRequest>>,
    report: Announcer<Option<StopReport>>,
}

#[derive(Default)]
struct State {
    line: Option<Outbox<ToGuard>>,
    began: Option<Instant>,
    last_id: u64,
    trees: HashMap<u64, TreeReporter>,
    armed: BTreeMap<u64, StopCommand>,
    watched: Vec<Process>,
    first: Vec<Box<dyn FnOnce() + Send>>,
}

impl State {
    fn send(&self, message: ToGuard, handles: Vec<Handle>) {
        if let Some(line) = &self.line {
            line.send_with(message, handles);
        }
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}

impl Shared {
    /// Only the first pull counts.
    fn pull(&self, request: Option<StopRequest>) {
        let first = {
            let mut state = lock(&self.state);
            if self.stopping.swap(true, Ordering::SeqCst) {
                return;
            }
            state.began = Some(Instant::now());
            self.request.send_replace(request);
            state.send(ToGuard::Stop, Vec::new());
            std::mem::take(&mut state.first)
        };
        first.into_iter().for_each(|action| action());
    }

    fn now_ms(&self) -> u64 {
        self.epoch.elapsed().as_millis() as u64
    }
}

impl Guard {
    fn shared(&self) -> &Arc<Shared> {
        &self.0.shared
    }

    /// Begins the stop, from any thread, without waiting for it.
    pub fn pull(&self) {
        self.shared().pull(None);
    }

    /// Ends every tree and runs every armed command. Later spawns are refused, and later calls
    /// give the same report.
    pub async fn stop(&self) -> StopReport {
        self.pull();
        announced(&self.shared().report).await
    }

    /// Resolves when an abort comes from outside, or when the guard or the engine was lost.
    pub async fn stop_requested(&self) -> StopRequest {
        announced(&self.shared().request).await
    }

    /// The request from outside that began the stop, if one did.
    pub fn request(&self) -> Option<StopRequest> {
        self.shared().request.borrow().clone()
    }

    pub fn is_stopping(&self) -> bool {
        self.shared().stopping.load(Ordering::SeqCst)
    }

    /// Whether the run is still on. An engine that wakes from a freeze has not yet heard of the
    /// stop, so this waits for the guard's word unless it has that from a moment ago.
    pub async fn still_on(&self) -> bool {
        while !self.is_stopping() {
            if self.is_surely_on() {
                return true;
            }
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        false
    }

    /// The guard confirms a stop alone only after a silence longer than the lease. So while this is
    /// true, no stop has been confirmed. It reads the clock, and waits for nothing.
    pub fn is_surely_on(&self) -> bool {
        let shared = self.shared();
        let lease_ends = shared.answered.load(Ordering::SeqCst) + LEASE.as_millis() as u64;
        !self.is_stopping() && shared.now_ms() < lease_ends
    }

    /// Runs `action` as soon as any stop begins, on the thread that begins it. It must not block.
    pub fn when_stopping(&self, action: impl FnOnce() + Send + 'static) {
        let mut state = lock(&self.shared().state);
        if self.is_stopping() {
            drop(state);
            action();
        } else {
            state.first.push(Box::new(action));
        }
    }

    /// Arms a command for the stop. An undo is on disk when this returns.
    pub fn on_stop(&self, command: StopCommand) -> io::Result<Armed> {
        let shared = self.shared();
        let id = lock(&shared.state).next_id();
        if command.undo {
            shared.folder.keep_undo(id, &command)?;
        }
        let mut state = lock(&shared.state);
        if self.is_stopping() {
            drop(state);
            shared.folder.forget_undo(id);
            return Err(io::Error::other("the run has been stopped"));
        }
        state.send(ToGuard::Arm(id, command.clone()), Vec::new());
        state.armed.insert(id, command);
        Ok(Armed {
            shared: shared.clone(),
            id,
        })
    }

    /// For a run that ends by itself: disarms every command but the undos.
    pub fn leave_services_running(&self) {
        let armed = lock(&self.shared().state).armed.clone();
        for (id, _) in armed.into_iter().filter(|(_, command)| !command.undo) {
            Armed {
                shared: self.shared().clone(),
                id,
            }
            .disarm();
        }
    }

    /// Runs a command that the stop cuts short, but whose daemons outlive the run once it has
    /// succeeded: a service's `start`.
    pub async fn run_and_release(&self, command: UserCommand) -> Result<(), String> {
        let shared = self.shared().clone();
        let run = move || {
            // A file, since a daemon that inherits a pipe dies when its reader has gone.
            let mut output = tempfile::tempfile().map_err(|error| error.to_string())?;
            let writer = output.try_clone().map_err(|error| error.to_string())?;
            let mut child = {
                let mut state = lock(&shared.state);
                if state.began.is_some() {
                    return Err("the run has been stopped".into());
                }
                let child = command.start(writer.into())?;
                if let Ok(process) = Process::of(child.id()) {
                    state.watched.push(process);
                    state.send(ToGuard::Watch(process), Vec::new());
                }
                child
            };
            command.finish(&mut child).map_err(|cause| {
                command::quote(
                    cause,
                    output.rewind().ok().map(|()| command::tail(&mut output)),
                )
            })
        };
        tokio::task::spawn_blocking(run)
            .await
            .map_err(|error| error.to_string())?
    }
}

/// A command that the stop will run. Dropping this leaves it armed.
pub struct Armed {
    shared: Arc<Shared>,
    id: u64,
}

impl Armed {
    /// Too late once the stop has begun.
    pub fn disarm(self) {
        let mut state = lock(&self.shared.state);
        if state.began.is_none() {
            state.armed.remove(&self.id);
            state.send(ToGuard::Disarm(self.id), Vec::new());
            drop(state);
            self.shared.folder.forget_undo(self.id);
        }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.shared.pull(None);
        let registration = lock(&self.registration).take();
        if self.shared.report.borrow().is_none() {
            // It stays on the live list until the stop is done.
            let _ = self.shared.inputs.send(Input::Dropped(registration));
        } else {
            drop(registration);
            let _ = self.shared.inputs.send(Input::Dropped(None));
        }
    }
}

async fn announced<T: Clone>(announcer: &Announcer<Option<T>>) -> T {
    let mut listener = announcer.subscribe();
    loop {
        if let Some(value) = listener.borrow_and_update().clone() {
            return value;
        }
        // The announcer is borrowed, so it cannot close.
        let _ = listener.changed().await;
    }
}
