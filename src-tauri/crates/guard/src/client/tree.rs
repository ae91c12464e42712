//! Starting a process tree under the guard, and holding on to it.

use std::collections::BTreeMap;
use std::io;
use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::sync::{oneshot, watch};

use super::{Guard, Shared};
use crate::fence::{Cover, Inlet, Taps};
use crate::member::Member;
use crate::message::{Exit, FromKeeper, Order, SpawnError, ToGuard, ToKeeper};
use crate::system::{self, Handle, Process};
use crate::{lock, sweep};

#[derive(Clone, Debug, Default)]
pub struct Spawn {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// Added to the inherited environment.
    pub env: BTreeMap<String, String>,
    /// Gives the tree a network of its own, with nothing in it but listeners on these
    /// addresses.
    pub fence: Option<Vec<SocketAddr>>,
    /// Only with a fence.
    pub covers: Vec<Cover>,
    /// Only with a fence: a server will listen inside it.
    pub has_inlet: bool,
    /// Gives it no namespace, so that it can see the machine's other processes and use `sudo`.
    pub shares_host: bool,
}

impl Spawn {
    /// One of the user's own commands, which acts on the machine as it would from their shell.
    pub fn on_host(argv: &[String], cwd: PathBuf) -> Self {
        Self {
            argv: argv.to_vec(),
            cwd,
            shares_host: true,
            ..Self::default()
        }
    }
}

pub struct Child {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
    /// One for each address of the fence, in order.
    pub listeners: Vec<TcpListener>,
    /// `None` with no fence.
    pub taps: Option<Taps>,
    pub inlet: Option<Inlet>,
    /// The tree has a PID namespace, which the kernel ends even if all of Drillbook is killed.
    pub contained: bool,
    pub tree: Tree,
}

impl Child {
    pub async fn wait(&self) -> Exit {
        self.tree.wait().await
    }
}

#[derive(Clone, Copy, Default)]
struct Status {
    contained: bool,
    /// The keeper, or the init of its namespace.
    holder: Option<Process>,
    frozen: bool,
    exit: Option<Exit>,
    gone: bool,
}

/// The watching thread's end of a [`Tree`]. Dropping it tells the tree's holders that it stopped.
pub struct TreeReporter {
    started: Option<oneshot::Sender<Result<Vec<Handle>, SpawnError>>>,
    status: watch::Sender<Status>,
}

impl TreeReporter {
    pub fn hear(&mut self, message: FromKeeper, handles: Vec<Handle>) {
        match message {
            FromKeeper::Started => self.answer(Ok(handles)),
            FromKeeper::Failed(error) => self.answer(Err(error)),
            FromKeeper::Init(init) => self
                .status
                .send_modify(|status| (status.contained, status.holder) = (true, Some(init))),
            FromKeeper::Frozen(on) => self.status.send_modify(|status| status.frozen = on),
            FromKeeper::Exited(exit) => self.status.send_modify(|status| status.exit = Some(exit)),
            FromKeeper::Empty => {}
        }
    }

    pub fn held_by(&self, keeper: Process) {
        self.status
            .send_modify(|status| status.holder = Some(keeper));
    }

    fn answer(&mut self, answer: Result<Vec<Handle>, SpawnError>) {
        if let Some(started) = self.started.take() {
            let _ = started.send(answer);
        }
    }

    pub fn gone(self) {
        self.status.send_modify(|status| status.gone = true);
    }
}

/// A process and everything that it starts. Dropping this does not end them; the stop does.
#[derive(Clone)]
pub struct Tree {
    shared: Arc<Shared>,
    id: u64,
    status: watch::Receiver<Status>,
}

impl Tree {
    /// Waits for the first process. Others may outlive it, and hold its output open.
    pub async fn wait(&self) -> Exit {
        self.until(|status| status.exit.is_some())
            .await
            .exit
            .unwrap_or(Exit::Stopped)
    }

    /// Whether the first process still runs.
    pub fn is_alive(&self) -> bool {
        self.status.has_changed().is_ok() && self.status.borrow().exit.is_none()
    }

    /// Waits until no process of the tree is left, or the stop has ended it.
    pub async fn emptied(&self) {
        self.until(|status| status.gone).await;
    }

    pub fn is_empty(&self) -> bool {
        self.status.borrow().gone
    }

    /// Its living processes, parents first, where the system shows them. It reads the process
    /// table, and so blocks for a moment.
    pub fn members(&self) -> Option<Vec<Member>> {
        let holder = self.status.borrow().holder;
        system::members(holder?)
    }

    /// Ends the whole tree, and says whether that was confirmed.
    pub async fn kill_tree(&self) -> bool {
        self.tell(ToKeeper::End);
        let gone = tokio::time::timeout(2 * sweep::PATIENCE, self.until(|status| status.gone));
        gone.await.is_ok_and(|status| status.gone)
    }

    pub async fn freeze(&self) {
        self.tell(ToKeeper::Freeze(true));
        self.until(|status| status.frozen).await;
    }

    pub async fn thaw(&self) {
        self.tell(ToKeeper::Freeze(false));
        self.until(|status| !status.frozen).await;
    }

    fn tell(&self, message: ToKeeper) {
        lock(&self.shared.state).send(ToGuard::Tell(self.id, message), Vec::new());
    }

    /// Also returns when there will be no more news.
    async fn until(&self, reached: impl Fn(&Status) -> bool) -> Status {
        let mut status = self.status.clone();
        let _ = status.wait_for(reached).await;
        *status.borrow()
    }
}

impl Guard {
    pub async fn spawn(&self, spawn: Spawn) -> Result<Child, SpawnError> {
        let program = spawn.argv.first().cloned().unwrap_or_default();
        let failed = |error: io::Error| SpawnError::Failed {
            program: program.clone(),
            cause: error.to_string(),
        };
        let has_inlet = spawn.has_inlet && spawn.fence.is_some();
        let order = Order {
            argv: spawn.argv,
            cwd: std::path::absolute(PathBuf::from(".").join(spawn.cwd)).map_err(failed)?,
            env: spawn.env,
            namespace: self.0.namespaces && !spawn.shares_host,
            fence: spawn.fence,
            covers: spawn.covers,
            has_inlet,
        };
        if order.fence.is_some() && !order.namespace {
            let why = "it needs namespaces, which DRILLBOOK_NAMESPACES=off forbids";
            return Err(SpawnError::Fence(why.into()));
        }
        // A folder whose name is not Unicode cannot be sent.
        serde_json::to_vec(&order).map_err(|error| failed(error.into()))?;
        let (their_stdin, stdin) = io::pipe().map_err(failed)?;
        let (stdout, their_stdout) = io::pipe().map_err(failed)?;
        let (stderr, their_stderr) = io::pipe().map_err(failed)?;
        let stdin = ChildStdin::from_std(Handle::from(stdin).into()).map_err(failed)?;
        let stdout = ChildStdout::from_std(Handle::from(stdout).into()).map_err(failed)?;
        let stderr = ChildStderr::from_std(Handle::from(stderr).into()).map_err(failed)?;

        let (started, start) = oneshot::channel();
        let (announcer, status) = watch::channel(Status::default());
        let id = {
            let mut state = lock(&self.shared().state);
            if self.is_stopping() {
                return Err(SpawnError::Stopped);
            }
            let id = state.next_id();
            state.trees.insert(
                id,
                TreeReporter {
                    started: Some(started),
                    status: announcer,
                },
            );
            let stdio = vec![their_stdin.into(), their_stdout.into(), their_stderr.into()];
            state.send(ToGuard::Spawn(id, order), stdio);
            id
        };
        let mut listeners = start.await.unwrap_or(Err(SpawnError::Stopped))?;
        let contained = status.borrow().contained;
        Ok(Child {
            stdin: Some(stdin),
            stdout: Some(stdout),
            stderr: Some(stderr),
            inlet: has_inlet.then(|| Inlet::take(&mut listeners)).flatten(),
            taps: Taps::take(&mut listeners),
            listeners: system::listeners(listeners),
            contained,
            tree: Tree {
                shared: self.shared().clone(),
                id,
                status,
            },
        })
    }
}
