//! A socket that is still listened to once hyper has let go of it.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf};

use crate::link::{Link, Socket};

pub struct Lingering {
    socket: Socket,
    then: Option<Box<dyn FnOnce(Socket) + Send>>,
    has_ended: bool,
}

impl Lingering {
    /// `then` is given the socket when this is dropped, unless its peer has closed it.
    pub fn new(socket: Socket, then: impl FnOnce(Socket) + Send + 'static) -> Self {
        Self {
            socket,
            then: Some(Box::new(then)),
            has_ended: false,
        }
    }

    /// For the agent's connection, which an outage may cut just as a request is on its way.
    pub fn from_agent(socket: Socket, link: Arc<Link>) -> Self {
        let cut = link.cut_witness();
        Self::new(socket, move |mut socket| {
            if !cut.is_cancelled() {
                return;
            }
            let (run, pass) = (link.run.clone(), link.run.pass());
            run.spawn(async move {
                let _ = socket.shutdown().await;
                let heard = pass.over.run_until_cancelled(socket.read_u8()).await;
                // An HTTP/2 frame, which may be a mere farewell, begins with a zero.
                if matches!(heard, Some(Ok(1..))) {
                    link.lose_attempts(&pass);
                }
            });
        })
    }
}

impl Drop for Lingering {
    fn drop(&mut self) {
        if let Some(then) = self.then.take().filter(|_| !self.has_ended) {
            then(std::mem::replace(
                &mut self.socket,
                Box::new(tokio::io::empty()),
            ));
        }
    }
}

impl AsyncRead for Lingering {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let room = buffer.remaining();
        let read = ready!(Pin::new(&mut self.socket).poll_read(context, buffer));
        self.has_ended |= room > 0 && buffer.remaining() == room;
        Poll::Ready(read)
    }
}

impl AsyncWrite for Lingering {
    fn poll_write(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(context, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        slices: &[io::IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(context, slices)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(context)
    }
}
