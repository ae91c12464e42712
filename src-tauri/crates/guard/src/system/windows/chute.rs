//! No socket is handed over on Windows, so there only the lease holds back a suspended engine.

use std::io;
use std::net::TcpStream;

use super::Handle;

pub struct Chute;

impl From<Handle> for Chute {
    fn from(_: Handle) -> Self {
        Self
    }
}

impl Chute {
    pub fn open() -> io::Result<(Self, Option<Handle>)> {
        Ok((Self, None))
    }

    pub fn put(&self, _id: u64, _socket: &tokio::net::TcpStream) -> io::Result<()> {
        Ok(())
    }

    pub fn take(&self) -> Option<(u64, Option<TcpStream>)> {
        None
    }

    pub fn close(&self) {}

    pub fn is_closed(&self) -> bool {
        false
    }
}
