//! Everything that differs by system, and all of the crate's unsafe code.
//!
//! | | A tree is held by | Tested |
//! |---|---|---|
//! | Linux | a PID namespace, else a subreaper | yes |
//! | macOS | a walk of the process table | type-checked only |
//! | Windows | a job object | type-checked only |

#[cfg(unix)]
mod chute;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
mod traits;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::io;

use serde::{Deserialize, Serialize};

#[cfg(unix)]
pub use self::chute::Chute;
#[cfg(target_os = "linux")]
pub use self::linux::*;
#[cfg(target_os = "macos")]
pub use self::macos::*;
pub use self::traits::System;
#[cfg(unix)]
pub use self::unix::*;
#[cfg(windows)]
pub use self::windows::*;

/// Only Linux shows what a process is waiting for.
#[cfg(not(target_os = "linux"))]
pub fn members(_holder: Process) -> Option<Vec<crate::member::Member>> {
    None
}

/// A variable that every process of a run inherits: the last resort for finding them.
pub const MARK: &str = "DRILLBOOK_GUARDED";

/// One process, for ever: an id may be reused, but not with the same start time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub born: u64,
}

/// A row of the process table.
#[derive(Clone, Debug)]
pub struct Seen {
    pub process: Process,
    pub parent: u32,
    pub frozen: bool,
    /// Dead, and not yet reaped.
    pub ended: bool,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Freeze,
    Thaw,
    Kill,
}

impl Process {
    /// Only for this process, its parent, or a child that it has not reaped.
    pub fn of(pid: u32) -> io::Result<Self> {
        let seen = inspect(pid).ok_or_else(|| io::Error::other("the process table is unreadable"));
        Ok(seen?.process)
    }

    pub fn look(self) -> Option<Seen> {
        inspect(self.pid).filter(|seen| seen.process == self)
    }

    pub fn is_running(self) -> bool {
        self.look().is_some_and(|seen| !seen.ended)
    }

    pub fn is_frozen(self) -> bool {
        self.look().is_some_and(|seen| seen.frozen)
    }

    /// Does nothing if the id has passed to another process.
    pub fn signal(self, signal: Signal) {
        send_signal(self, signal);
    }
}
