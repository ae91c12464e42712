//! Reads which connections the kernel refused inside the fence.

use std::collections::BTreeMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddrV4, UdpSocket};
use std::sync::{Arc, Mutex};

use tokio::io::Interest;

use super::Tenant;
use super::names::Names;
use super::refusals::Refusals;
use crate::lock;

const SYN: u8 = 0x02;
const RST: u8 = 0x04;
/// The most packets in one go, so that an agent which never stops trying holds no thread.
const BATCH: usize = 4096;

pub struct Handshakes {
    packets: UdpSocket,
    names: Arc<Names>,
    refusals: Refusals,
    tenant: Tenant,
    /// Whether each loopback port that was tried ever accepted. One that did is a server of the
    /// agent's own, which was not yet up or no longer.
    local_ports: Mutex<BTreeMap<u16, bool>>,
}

impl Handshakes {
    pub(super) fn new(
        packets: UdpSocket,
        names: Arc<Names>,
        refusals: Refusals,
        tenant: Tenant,
    ) -> io::Result<Arc<Self>> {
        packets.set_nonblocking(true)?;
        Ok(Arc::new(Self {
            packets,
            names,
            refusals,
            tenant,
            local_ports: Mutex::default(),
        }))
    }

    pub fn watch(self: Arc<Self>) -> io::Result<impl Future<Output = ()>> {
        let socket = tokio::net::UdpSocket::from_std(self.packets.try_clone()?)?;
        Ok(async move {
            let read = || self.read_batch();
            while socket.async_io(Interest::READABLE, read).await.is_ok() {}
        })
    }

    /// Records what is left, once the agent has ended.
    pub fn finish(&self) {
        self.read_batch().ok();
        if matches!(self.tenant, Tenant::Server { .. }) {
            return;
        }
        for (port, has_accepted) in &*lock(&self.local_ports) {
            if !has_accepted {
                self.refusals.record("127.0.0.1", *port);
            }
        }
    }

    fn read_batch(&self) -> io::Result<()> {
        // Held throughout, so that `finish` waits for a packet that another thread has taken.
        let mut local_ports = lock(&self.local_ports);
        let mut packet = [0; 128];
        for _ in 0..BATCH {
            let length = self.packets.recv(&mut packet)?;
            match answer_in(&packet[..length]) {
                Some((server, accepts)) if *server.ip() == Ipv4Addr::LOCALHOST => {
                    let has_accepted = local_ports.entry(server.port()).or_default();
                    *has_accepted |= accepts;
                    // A server may outlive the pass, so its end is too late to tell.
                    if let Tenant::Server { port } = self.tenant
                        && !*has_accepted
                        && port != Some(server.port())
                    {
                        self.refusals.record("127.0.0.1", server.port());
                    }
                }
                Some((server, false)) => {
                    let host = self.names.host_at(*server.ip());
                    self.refusals.record(&host, server.port());
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The address that was called and whether it accepts, if this packet answers a call.
fn answer_in(packet: &[u8]) -> Option<(SocketAddrV4, bool)> {
    let source: [u8; 4] = packet.get(12..16)?.try_into().ok()?;
    let tcp = packet.get(usize::from(packet[0] & 0x0f) * 4..)?.get(..14)?;
    let server = SocketAddrV4::new(source.into(), u16::from_be_bytes([tcp[0], tcp[1]]));
    let accepts = tcp[13] & SYN != 0;
    // A reset with no sequence number is from a closed port; any other ends a connection.
    let refuses = tcp[13] & RST != 0 && tcp[4..8] == [0; 4];
    (accepts || refuses).then_some((server, accepts))
}
