//! What goes into a fence besides its listeners, and what can be seen of it from outside.

use std::io;
use std::net::{Ipv4Addr, TcpStream, UdpSocket};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::system::Handle;

/// Where [`Taps::names`] listens, on port 53.
pub const NAME_SERVER: Ipv4Addr = Ipv4Addr::LOCALHOST;

/// A file that the fenced tree, and nothing else, sees in another's place.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cover {
    pub file: PathBuf,
    pub copy: PathBuf,
}

/// Sockets inside a fence.
pub struct Taps {
    /// Gets the tree's DNS queries.
    pub names: UdpSocket,
    /// Gets the IPv4 packet that accepts or refuses each TCP connection, and some other resets.
    pub handshakes: UdpSocket,
}

impl Taps {
    /// They come after a fence's listeners.
    #[cfg(unix)]
    pub(crate) fn take(handles: &mut Vec<Handle>) -> Option<Self> {
        let (handshakes, names) = (handles.pop()?.into(), handles.pop()?.into());
        Some(Self { names, handshakes })
    }

    #[cfg(not(unix))]
    pub(crate) fn take(_: &mut Vec<Handle>) -> Option<Self> {
        None
    }
}

/// The way to a server that listens inside a fence. A socket stays in the network that it was made
/// in, so the fence's init makes them on request.
#[cfg(unix)]
pub struct Inlet(std::sync::Mutex<(crate::system::Sender, crate::system::Receiver)>);

#[cfg(unix)]
impl Inlet {
    /// It comes after the taps.
    pub(crate) fn take(handles: &mut Vec<Handle>) -> Option<Self> {
        let line = crate::system::split(handles.pop()?.into()).ok()?;
        Some(Self(line.into()))
    }

    /// A TCP socket for IPv4 that is not yet connected. It blocks until the init has answered.
    pub fn socket(&self) -> io::Result<TcpStream> {
        let (sender, receiver) = &mut *crate::lock(&self.0);
        sender.send(&[], Vec::new())?;
        let socket = receiver.receive()?.1.pop();
        let socket = socket.ok_or_else(|| io::Error::other("its fence has no socket to spare"));
        socket.map(TcpStream::from)
    }
}

#[cfg(not(unix))]
pub enum Inlet {}

#[cfg(not(unix))]
impl Inlet {
    pub(crate) fn take(_: &mut Vec<Handle>) -> Option<Self> {
        None
    }

    pub fn socket(&self) -> io::Result<TcpStream> {
        match *self {}
    }
}
