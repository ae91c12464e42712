//! The fence's name server. It asks nobody: each name gets an address of its own, so that a
//! connection shows which name it was meant for.

use std::io;
use std::net::{IpAddr, Ipv4Addr, UdpSocket};
use std::sync::{Arc, Mutex};

use drillbook_core::staging::Endpoint;
use simple_dns::rdata::RData;
use simple_dns::{CLASS, Packet, PacketFlag, QTYPE, ResourceRecord, TYPE};

use crate::lock;

/// In the range that RFC 2544 keeps for tests, and so nobody's.
const FIRST: u32 = Ipv4Addr::new(198, 18, 1, 1).to_bits();
/// Any more share the next address, and are known by that.
const MOST_NAMES: usize = 4096;

/// In the order of their addresses.
#[derive(Default)]
pub struct Names(Mutex<Vec<String>>);

impl Names {
    pub fn address_of(&self, endpoint: &Endpoint) -> Ipv4Addr {
        if let Some([IpAddr::V4(fixed), ..]) = endpoint.fixed_addresses().as_deref() {
            return *fixed;
        }
        let mut names = lock(&self.0);
        let known = names.iter().position(|name| *name == endpoint.host);
        let place = known.unwrap_or(names.len());
        if known.is_none() && place < MOST_NAMES {
            names.push(endpoint.host.clone());
        }
        Ipv4Addr::from_bits(FIRST + place as u32)
    }

    /// The name that was given this address, or else the address.
    pub fn host_at(&self, address: Ipv4Addr) -> String {
        let place = address.to_bits().wrapping_sub(FIRST) as usize;
        let name = lock(&self.0).get(place).cloned();
        name.unwrap_or_else(|| address.to_string())
    }

    pub fn serve(self: Arc<Self>, socket: UdpSocket) -> io::Result<impl Future<Output = ()>> {
        socket.set_nonblocking(true)?;
        let socket = tokio::net::UdpSocket::from_std(socket)?;
        Ok(async move {
            let mut query = [0; 1500];
            while let Ok((length, asker)) = socket.recv_from(&mut query).await {
                if let Some(reply) = self.answer(&query[..length]) {
                    socket.send_to(&reply, asker).await.ok();
                }
            }
        })
    }

    /// A name has an IPv4 address, and no other record.
    fn answer(&self, query: &[u8]) -> Option<Vec<u8>> {
        let query = Packet::parse(query).ok()?;
        let question = query.questions.first()?;
        let mut reply = Packet::new_reply(query.id());
        reply.set_flags(
            PacketFlag::AUTHORITATIVE_ANSWER
                | PacketFlag::RECURSION_DESIRED
                | PacketFlag::RECURSION_AVAILABLE,
        );
        reply.questions.push(question.clone());
        if question.qtype == QTYPE::TYPE(TYPE::A)
            && let Some(endpoint) = Endpoint::new(&question.qname.to_string(), 0)
        {
            let address = RData::A(self.address_of(&endpoint).into());
            let record = ResourceRecord::new(question.qname.clone(), CLASS::IN, 0, address);
            reply.answers.push(record);
        }
        reply.build_bytes_vec_compressed().ok()
    }
}
