//! The stop, at the level of sockets. Every write by the proxy goes through one valve.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, PoisonError, RwLock};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

use crate::{Custody, Gate};

const ASK_AGAIN: Duration = Duration::from_millis(5);

/// A writer holds the lock for one write that cannot block, so closing waits for no peer, and no
/// write can straddle it.
#[derive(Clone, Default)]
pub struct Valve {
    is_closed: Arc<RwLock<bool>>,
    gate: Option<Arc<dyn Gate>>,
}

impl Valve {
    /// A process that wakes from a freeze has calls to forward before it has heard of the stop, so
    /// each write asks `gate` first.
    pub fn asking(gate: Arc<dyn Gate>) -> Self {
        Self {
            gate: Some(gate),
            ..Self::default()
        }
    }

    /// Returns whether it was open.
    pub fn close(&self) -> bool {
        let mut is_closed = self
            .is_closed
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        !std::mem::replace(&mut is_closed, true)
    }

    pub fn fit<T>(&self, io: T) -> Valved<T> {
        Valved {
            io,
            valve: self.clone(),
            _custody: None,
        }
    }

    /// For every socket that leads to an upstream. A stop shuts it even while this process is frozen.
    pub async fn fit_upstream(&self, socket: TcpStream) -> io::Result<Valved<TcpStream>> {
        let custody = match &self.gate {
            Some(gate) => Some(gate.entrust(&socket).await?),
            None => None,
        };
        Ok(Valved {
            _custody: custody,
            ..self.fit(socket)
        })
    }

    fn let_through<R>(
        &self,
        cx: &mut Context<'_>,
        write: impl FnOnce(&mut Context<'_>) -> Poll<io::Result<R>>,
    ) -> Poll<io::Result<R>> {
        let is_surely_on = self.gate.as_ref().is_none_or(|gate| gate.is_surely_on());
        let is_closed = self
            .is_closed
            .read()
            .unwrap_or_else(PoisonError::into_inner);
        if *is_closed {
            Poll::Ready(Err(io::Error::other("the run was stopped")))
        } else if is_surely_on {
            write(cx)
        } else {
            wake_soon(cx.waker().clone());
            Poll::Pending
        }
    }
}

fn wake_soon(waker: Waker) {
    tokio::spawn(async move {
        tokio::time::sleep(ASK_AGAIN).await;
        waker.wake();
    });
}

pub struct Valved<T> {
    io: T,
    valve: Valve,
    _custody: Option<Custody>,
}

impl<T: AsyncRead + Unpin> AsyncRead for Valved<T> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_read(cx, buffer)
    }
}

impl<T: AsyncWrite + Unpin> AsyncWrite for Valved<T> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        let Self { io, valve, .. } = self.get_mut();
        valve.let_through(cx, |cx| Pin::new(io).poll_write(cx, bytes))
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let Self { io, valve, .. } = self.get_mut();
        valve.let_through(cx, |cx| Pin::new(io).poll_write_vectored(cx, slices))
    }

    fn is_write_vectored(&self) -> bool {
        self.io.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.io).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tokio::io::AsyncWriteExt;

    #[tokio::test]
    async fn nothing_is_written_once_it_is_closed() {
        let valve = Valve::default();
        let mut socket = valve.fit(Vec::new());
        socket.write_all(b"before").await.unwrap();
        assert!(valve.close());
        assert!(!valve.close());
        socket.write_all(b"after").await.unwrap_err();
        socket
            .write_vectored(&[IoSlice::new(b"after")])
            .await
            .unwrap_err();
        assert_eq!(socket.io, b"before");
    }
}
