//! Hands the engine's sockets to the guard, which [cuts them](crate::sockets) at the stop.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use tokio::net::TcpStream;

use super::{Guard, Shared};
use crate::message::ToGuard;
use crate::{lock, sweep};

/// The guard's copy of a socket, which keeps its connection open until this is dropped.
pub struct Custody {
    shared: Arc<Shared>,
    id: u64,
}

impl Drop for Custody {
    fn drop(&mut self) {
        lock(&self.shared.state).send(ToGuard::Release(self.id), Vec::new());
    }
}

impl Guard {
    /// Once the stop is confirmed, every write to `socket` fails. `None` if it is too late, and
    /// the socket must not be used. This does not wait for an answer from the guard.
    pub async fn entrust(&self, socket: &TcpStream) -> io::Result<Option<Custody>> {
        let (shared, began) = (self.shared(), Instant::now());
        loop {
            let id = lock(&shared.state).next_id();
            let custody = Custody {
                shared: shared.clone(),
                id,
            };
            let put = shared.chute.put(id, socket);
            if shared.chute.is_closed() || self.is_stopping() {
                return Ok(None);
            }
            match put {
                Ok(()) => return Ok(Some(custody)),
                Err(error) if began.elapsed() > sweep::PATIENCE => return Err(error),
                // The chute is full, and any release has the guard empty it.
                Err(_) => drop(custody),
            }
            tokio::time::sleep(sweep::PAUSE).await;
        }
    }
}
