//! What the engine, the guard and the keepers say to each other.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::command::StopCommand;
use crate::fence::Cover;
use crate::stop::{StopReport, StopRequest};
use crate::system::Process;

/// How the first process of a tree ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    /// By a signal that Drillbook did not send.
    Signal(i32),
    /// By the stop, or by `kill_tree`.
    Stopped,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum SpawnError {
    #[error("the command `{0}` was not found; install it, or give its path")]
    NotFound(String),
    #[error("the command `{program}` could not be started: {cause}")]
    Failed { program: String, cause: String },
    #[error("the fence could not be built: {0}")]
    Fence(String),
    #[error("the run has been stopped")]
    Stopped,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Order {
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    pub env: BTreeMap<String, String>,
    pub fence: Option<Vec<SocketAddr>>,
    pub covers: Vec<Cover>,
    pub has_inlet: bool,
    pub namespace: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToGuard {
    /// With the end of the chute that sockets come out of.
    Begin {
        folder: PathBuf,
        token: String,
    },
    Beat(u64),
    /// With the tree's standard input, output and error.
    Spawn(u64, Order),
    Tell(u64, ToKeeper),
    Arm(u64, StopCommand),
    Disarm(u64),
    /// A process of the engine's own, to be ended at the stop if it still runs.
    Watch(Process),
    /// The engine has closed the socket that it handed over with this number.
    Release(u64),
    Stop,
    /// The engine has the report, so the line is about to close for no worse reason.
    Farewell,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromGuard {
    Ready {
        port: u16,
    },
    /// The engine's beat, sent back.
    Beat(u64),
    Keeper(u64, Process),
    Tree(u64, FromKeeper),
    /// The keeper has exited, so nothing of its tree is left.
    Gone(u64),
    Stopping(StopRequest),
    Stopped(StopReport),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum ToKeeper {
    /// With the tree's standard input, output and error.
    Start(Order),
    Freeze(bool),
    End,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum FromKeeper {
    /// The init of the tree's PID namespace.
    Init(Process),
    /// With the listeners and the taps inside the fence.
    Started,
    Failed(SpawnError),
    Frozen(bool),
    Exited(Exit),
    /// The tree ended by itself. A keeper that exits unasked without saying this was killed.
    Empty,
}
