//! Starts the guard process, and puts the run on the live list.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use tokio::sync::watch::Sender as Announcer;

use super::watch::{Input, Watcher};
use super::{Guard, Owner, Shared, State};
use crate::abort::AbortListener;
use crate::hold::{Hold, hold};
use crate::line::{self, Outbox};
use crate::message::{FromGuard, ToGuard};
use crate::registry::{Contact, ENGINE_LOCK, Folder};
use crate::system::{self, Chute, Process};

const READY_WITHIN: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub struct GuardConfig {
    /// The data folder.
    pub home: PathBuf,
    pub run: String,
}

/// How the guard runs on this machine.
#[derive(Clone, Debug)]
pub struct Host {
    /// An executable that calls [`hidden_main`](crate::hidden_main). `None` is this one.
    pub executable: Option<PathBuf>,
    /// Give each tree a PID namespace, where the system allows it.
    pub namespaces: bool,
}

impl Default for Host {
    fn default() -> Self {
        let off = std::env::var("DRILLBOOK_NAMESPACES").is_ok_and(|value| value == "off");
        Self {
            executable: None,
            namespaces: !off,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("{0}")]
    Held(Hold),
    #[error("the guard could not be started, so nothing was run: {0}")]
    Failed(#[from] io::Error),
}

/// The run's place on the live list.
pub struct Registration {
    folder: Folder,
    _lock: File,
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.folder.retire();
    }
}

impl Guard {
    pub fn start(config: GuardConfig) -> Result<Self, StartError> {
        Self::start_on(Host::default(), config)
    }

    pub fn start_on(host: Host, config: GuardConfig) -> Result<Self, StartError> {
        let home = config.home.clone();
        let guard = Self::start_despite_hold(host, config)?;
        // Read after joining the live list, as an abort reads that list after placing the hold,
        // so that no run slips between the two.
        hold(&home).map_or(Ok(guard), |hold| Err(StartError::Held(hold)))
    }

    /// For examining the machine, never for a run.
    pub fn start_despite_hold(host: Host, config: GuardConfig) -> io::Result<Self> {
        let folder = Folder::create(&config.home)?;
        let registration = Registration {
            _lock: folder.lock(ENGINE_LOCK)?,
            folder: folder.clone(),
        };
        let token = crate::random_name()?;

        let mut command = match host.executable {
            Some(executable) => Command::new(executable),
            None => system::this_executable()?,
        };
        command.arg(crate::GUARD);
        let (mut child, sender, mut receiver) = system::start_peer(command)?;
        let process = Process::of(child.id())?;
        let line = Outbox::new(sender)?;
        let (chute, their_end) = Chute::open()?;
        let begin = ToGuard::Begin {
            folder: folder.0.clone(),
            token: token.clone(),
        };
        line.send_with(begin, Vec::from_iter(their_end));

        let (inputs, queue) = mpsc::channel();
        thread::Builder::new().spawn({
            let inputs = inputs.clone();
            move || {
                while let Some((message, handles)) = line::receive(&mut receiver) {
                    let _ = inputs.send(Input::Guard(message, handles));
                }
                let _ = inputs.send(Input::GuardClosed);
                let _ = child.wait();
            }
        })?;
        let Ok(Input::Guard(FromGuard::Ready { port }, _)) = queue.recv_timeout(READY_WITHIN)
        else {
            process.signal(system::Signal::Kill);
            return Err(io::Error::other("it ended or hung as it started"));
        };

        let abort_listener = AbortListener::open(&token, {
            let inputs = inputs.clone();
            move |caller| drop(inputs.send(Input::Abort(caller)))
        })?;
        let ports = [abort_listener.port, port];
        let shared = Arc::new(Shared {
            folder: folder.clone(),
            inputs,
            chute,
            state: Mutex::new(State {
                line: Some(line),
                ..State::default()
            }),
            stopping: false.into(),
            epoch: Instant::now(),
            answered: 0.into(),
            request: Announcer::new(None),
            report: Announcer::new(None),
        });
        let watcher = Watcher::new(shared.clone(), process, abort_listener);
        thread::Builder::new()
            .name("guard-watch".into())
            .spawn(move || watcher.watch(queue))?;
        let registration = Mutex::new(Some(registration));
        let guard = Self(Arc::new(Owner {
            shared,
            namespaces: host.namespaces,
            registration,
        }));
        folder.publish(&Contact {
            run: config.run,
            token,
            ports,
            guard: process,
        })?;
        Ok(guard)
    }
}
