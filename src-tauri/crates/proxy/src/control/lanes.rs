//! Spreads connections over threads. Each stays on its own, with the upstream's connection and all
//! else that it starts, so no call waits for another thread to wake.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};

use tokio::net::TcpStream;
use tokio::runtime::Handle;

/// Runtimes of one thread each.
pub struct Lanes {
    runtimes: Vec<Handle>,
    turn: AtomicUsize,
}

impl Lanes {
    pub fn new(first: Handle, others: impl IntoIterator<Item = Handle>) -> Self {
        Self {
            runtimes: [first].into_iter().chain(others).collect(),
            turn: AtomicUsize::new(0),
        }
    }

    /// The lane that this code runs in, if it runs in one.
    pub(super) fn current(&self) -> Option<&Handle> {
        let current = Handle::try_current().ok()?.id();
        self.runtimes.iter().find(|lane| lane.id() == current)
    }

    /// Moves `socket` to the next lane, which is the current one while `serve` is called.
    pub(super) fn take(&self, socket: TcpStream, serve: impl FnOnce(TcpStream)) -> io::Result<()> {
        let turn = self.turn.fetch_add(1, Ordering::Relaxed);
        let _entered = self.runtimes[turn % self.runtimes.len()].enter();
        TcpStream::from_std(socket.into_std()?).map(serve)
    }
}
