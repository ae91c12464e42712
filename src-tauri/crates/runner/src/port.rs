//! Chooses `${port}` for a server that the drill starts.

use std::io;
use std::net::{Ipv4Addr, TcpListener, UdpSocket};
use std::ops::Range;

/// Below the ports that systems hand out by themselves, one of which any program could be given
/// before the server listens, or while a fault has it killed.
const PORTS: Range<u32> = 20_000..30_000;

/// Keeps other runs off a TCP port, by holding the UDP port of the same number.
pub(crate) struct Port {
    pub number: u16,
    _claim: UdpSocket,
}

impl Port {
    pub fn claim() -> io::Result<Self> {
        let count = PORTS.len() as u32;
        let start = getrandom::u32().unwrap_or_default() % count;
        let claim = |step: u32| {
            let number = (PORTS.start + (start + step) % count) as u16;
            let _claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?;
            let is_taken = TcpListener::bind((Ipv4Addr::LOCALHOST, number)).is_err();
            (!is_taken).then_some(Self { number, _claim })
        };
        (0..count)
            .find_map(claim)
            .ok_or_else(|| io::Error::other("no loopback port is free"))
    }
}
