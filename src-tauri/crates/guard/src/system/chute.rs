//! A line that carries numbered sockets one way. Neither end ever blocks.

use std::io::{self, Read};
use std::net::{Shutdown, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use super::unix::{Handle, receive_with_handles, send_with_handles};

pub struct Chute(UnixStream);

impl From<Handle> for Chute {
    fn from(end: Handle) -> Self {
        Self(end.into())
    }
}

impl Chute {
    /// The end that puts, and the end that takes.
    pub fn open() -> io::Result<(Self, Option<Handle>)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        theirs.set_nonblocking(true)?;
        Ok((Self(ours), Some(OwnedFd::from(theirs))))
    }

    /// So short a message is sent whole or not at all.
    pub fn put(&self, id: u64, socket: &tokio::net::TcpStream) -> io::Result<()> {
        send_with_handles(&self.0, &id.to_le_bytes(), &[socket.as_raw_fd()]).map(drop)
    }

    /// The next that waits. Its socket is missing if this process could open no more files.
    pub fn take(&self) -> Option<(u64, Option<TcpStream>)> {
        let mut id = [0; 8];
        let (read, handles) = receive_with_handles(&self.0, &mut id).ok()?;
        let socket = handles.ok().and_then(|mut handles| handles.pop());
        (read > 0).then(|| (u64::from_le_bytes(id), socket.map(TcpStream::from)))
    }

    /// Tells the other end. What it has put can still be taken.
    pub fn close(&self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }

    pub fn is_closed(&self) -> bool {
        !(&self.0)
            .read(&mut [0])
            .is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock)
    }
}
