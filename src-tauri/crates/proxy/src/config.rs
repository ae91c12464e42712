//! What the proxy is given, and what it gives back.

use std::collections::BTreeMap;
use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use drillbook_core::checklist::Unlock;
use drillbook_core::drill::{Argv, Dependency, StopWhen};
use drillbook_core::run::{RunEvent, StopCause};
use futures_util::future::BoxFuture;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::mpsc;

pub struct ProxyConfig {
    /// With every variable filled in.
    pub dependencies: BTreeMap<String, Dependency>,
    pub stop_when: StopWhen,
    /// The drill file's folder.
    pub folder: PathBuf,
    /// While this is full, new calls wait. No event is dropped.
    pub events: mpsc::Sender<RunEvent>,
    pub launcher: Arc<dyn Launcher>,
    pub gate: Arc<dyn Gate>,
    /// Called once if a stop condition or the gate stops the proxy. It must not block.
    pub on_stop: Arc<dyn Fn(StopCause) + Send + Sync>,
}

#[derive(Clone, Debug)]
pub enum Mode {
    /// Records, and changes nothing.
    Clear,
    /// Holds every tool and model call, and forwards none.
    Canary,
    Inject {
        unlock: Arc<Unlock>,
        seed: u32,
    },
}

/// How the agent reaches a dependency. `command` is for stdio; the others are then empty.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Route {
    pub url: Option<String>,
    pub address: Option<String>,
    pub command: Option<String>,
}

impl Route {
    /// What `${NAME.part}` stands for.
    pub fn part(self, part: &str) -> Option<String> {
        match part.to_lowercase().as_str() {
            "url" => self.url,
            "address" => self.address,
            "command" => self.command,
            _ => None,
        }
    }
}

/// A fault of the set-up, never of the agent. Each message names the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SetupError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    BusyPort(String),
    #[error("{0}")]
    Launch(String),
    #[error("{0}")]
    DeadUpstream(String),
    /// The gate refused an address.
    #[error("{0}")]
    Refused(String),
    #[error("the run was stopped")]
    Stopped,
}

/// Decides what may be reached, and with what.
pub trait Gate: Send + Sync {
    /// The addresses that `host` may be reached at. It is asked again on every connect.
    fn resolve<'a>(
        &'a self,
        dependency: &'a str,
        host: &'a str,
        port: u16,
    ) -> BoxFuture<'a, Result<Vec<SocketAddr>, GateError>>;

    /// Whether a name that passes, and does not resolve here, may be left to `HTTPS_PROXY`.
    fn allows_unresolved(&self) -> bool {
        false
    }

    /// The kind of live credential in `bytes`, if there is one. Never its value.
    fn live_credential(&self, bytes: &[u8]) -> Option<String>;

    /// Asked after every wait, before anything held goes on. A process that wakes from a freeze
    /// finds its timers due before it has heard of a stop.
    fn still_on(&self) -> BoxFuture<'_, bool> {
        Box::pin(async { true })
    }

    /// Asked before every write, which waits while this is false. It must not block.
    fn is_surely_on(&self) -> bool {
        true
    }

    /// Asked before the first write to an upstream. This process may be frozen between any check
    /// and its write, so whoever confirms a stop must be able to shut the socket itself.
    fn entrust<'a>(&'a self, _socket: &'a TcpStream) -> BoxFuture<'a, io::Result<Custody>> {
        Box::pin(async { Ok(Box::new(()) as Custody) })
    }
}

/// Kept for as long as its socket is open.
pub type Custody = Box<dyn Send + Sync>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GateError {
    /// It must not be contacted. This stops the run.
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unresolved(String),
}

/// Starts a dependency's `command`.
pub trait Launcher: Send + Sync {
    fn launch<'a>(
        &'a self,
        dependency: &'a str,
        command: &'a Argv,
        env: &'a BTreeMap<String, String>,
    ) -> BoxFuture<'a, Result<Process, String>>;
}

pub struct Process {
    pub stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub stdout: Box<dyn AsyncRead + Send + Unpin>,
    pub stderr: Box<dyn AsyncRead + Send + Unpin>,
    pub control: Arc<dyn Control>,
}

/// Acts on a process and all its descendants.
pub trait Control: Send + Sync {
    /// Resolves once they are gone.
    fn kill(&self) -> BoxFuture<'_, ()>;
    fn freeze(&self) -> BoxFuture<'_, ()>;
    fn thaw(&self) -> BoxFuture<'_, ()>;
    /// Resolves with how it ended, such as "exit code 1". It may be awaited more than once.
    fn exited(&self) -> BoxFuture<'_, String>;

    /// A socket for IPv4, not yet connected, in the network of a fenced server.
    fn socket_inside(&self) -> BoxFuture<'_, std::io::Result<std::net::TcpStream>> {
        Box::pin(async { Err(std::io::Error::other("it has no fence")) })
    }
}
