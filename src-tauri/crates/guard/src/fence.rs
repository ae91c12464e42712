//! What goes into a fence besides its listeners, and what can be seen of it from outside.

use std::net::{Ipv4Addr, UdpSocket};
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
