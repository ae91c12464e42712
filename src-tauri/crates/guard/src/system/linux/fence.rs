//! The inside of the fence: a network with only loopback in it, on which every IPv4 address is
//! local. An attempt on any host so ends here, where it can be seen.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::mount::{MsFlags, mount};
use nix::sys::socket::{AddressFamily, SockFlag, SockType, socket};

use crate::fence::{Cover, NAME_SERVER};
use crate::system::{Handle, split};

/// Loopback's number in every new network.
const LOOPBACK: u32 = 1;
/// Resolvers give no IPv4 address to a machine that has none but 127.0.0.1.
const OWN_ADDRESS: Ipv4Addr = Ipv4Addr::new(198, 18, 0, 1);

/// Returns a listener for each address, and then the two taps.
pub fn build(addresses: &[SocketAddr], covers: &[Cover]) -> io::Result<Vec<Handle>> {
    let failed = |doing: String| {
        move |error: io::Error| io::Error::other(format!("cannot {doing}: {error}"))
    };
    raise_loopback()?;
    claim_every_address().map_err(failed("route its addresses".into()))?;
    for cover in covers {
        lay(cover).map_err(failed(format!("cover {}", cover.file.display())))?;
    }
    let mut handles: Vec<Handle> = Vec::new();
    for address in addresses {
        let listener =
            TcpListener::bind(address).map_err(failed(format!("listen on {address}")))?;
        handles.push(listener.into());
    }
    let names = UdpSocket::bind((NAME_SERVER, 53)).map_err(failed("serve names".into()))?;
    handles.push(names.into());
    handles.push(tap_handshakes().map_err(failed("watch its connections".into()))?);
    Ok(handles)
}

/// Serves an [`Inlet`](crate::Inlet) from a thread, and returns its other end.
pub fn open_inlet() -> io::Result<Handle> {
    let (inside, outside) = UnixStream::pair()?;
    let (sender, mut receiver) = split(inside)?;
    std::thread::Builder::new().spawn(move || {
        while receiver.receive().is_ok() {
            let flags = SockFlag::SOCK_CLOEXEC | SockFlag::SOCK_NONBLOCK;
            let made = socket(AddressFamily::Inet, SockType::Stream, flags, None);
            let _ = sender.send(&[], Vec::from_iter(made));
        }
    })?;
    Ok(outside.into())
}

fn lay(cover: &Cover) -> io::Result<()> {
    let (copy, none) = (Some(cover.copy.as_path()), None::<&str>);
    match mount(copy, cover.file.as_path(), none, MsFlags::MS_BIND, none) {
        Err(_) if !cover.file.exists() => Ok(()),
        mounted => Ok(mounted?),
    }
}

fn raise_loopback() -> io::Result<()> {
    let socket = UdpSocket::bind("0.0.0.0:0")?;
    // SAFETY: all zeroes is a valid `ifreq`, and it outlives the call.
    Errno::result(unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = (libc::IFF_UP | libc::IFF_LOOPBACK) as _;
        libc::ioctl(
            socket.as_raw_fd(),
            libc::SIOCSIFFLAGS as _,
            &raw const request,
        )
    })?;
    Ok(())
}

/// As `ip address add 198.18.0.1/32 dev lo` and `ip route add local default dev lo` do.
fn claim_every_address() -> io::Result<()> {
    let mut kernel = File::from(raw_socket(libc::AF_NETLINK, libc::NETLINK_ROUTE)?);
    let (inet, device) = (libc::AF_INET as u8, LOOPBACK.to_ne_bytes());
    // `ifaddrmsg` and `rtmsg`, of rtnetlink(7).
    let address = [[inet, 32, 0, libc::RT_SCOPE_UNIVERSE], device].concat();
    let (table, scope) = (libc::RT_TABLE_LOCAL, libc::RT_SCOPE_HOST);
    let route = [
        [inet, 0, 0, 0],
        [table, libc::RTPROT_BOOT, scope, libc::RTN_LOCAL],
        [0; 4],
    ]
    .concat();
    let own = (libc::IFA_LOCAL, OWN_ADDRESS.octets());
    create(&mut kernel, libc::RTM_NEWADDR, &address, own)?;
    let through = (libc::RTA_OIF, device);
    create(&mut kernel, libc::RTM_NEWROUTE, &route, through)
}

/// Sends one netlink request with one attribute, and reads the kernel's answer.
fn create(kernel: &mut File, kind: u16, body: &[u8], attribute: (u16, [u8; 4])) -> io::Result<()> {
    const HEADER: usize = 16;
    const ATTRIBUTE: u16 = 8;
    let length = (HEADER + body.len() + usize::from(ATTRIBUTE)) as u32;
    let flags = (libc::NLM_F_REQUEST | libc::NLM_F_ACK | libc::NLM_F_CREATE) as u16;
    let parts: [&[u8]; 8] = [
        &length.to_ne_bytes(),
        &kind.to_ne_bytes(),
        &flags.to_ne_bytes(),
        &[0; 8],
        body,
        &ATTRIBUTE.to_ne_bytes(),
        &attribute.0.to_ne_bytes(),
        &attribute.1,
    ];
    kernel.write_all(&parts.concat())?;
    let mut answer = [0; HEADER + 4];
    kernel.read_exact(&mut answer)?;
    let [.., a, b, c, d] = answer;
    match i32::from_ne_bytes([a, b, c, d]) {
        0 => Ok(()),
        error => Err(io::Error::from_raw_os_error(-error)),
    }
}

/// A socket that gets a copy of each TCP segment with ACK, and SYN or RST.
fn tap_handshakes() -> io::Result<OwnedFd> {
    use libc::{BPF_B, BPF_IND, BPF_JMP, BPF_JSET, BPF_K, BPF_LD, BPF_LDX, BPF_MSH, BPF_RET};
    let step = |code: u32, k: u32, skip_if_not: u8| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skip_if_not,
        k,
    };
    let mut steps = [
        // The length of the IP header, and then the TCP flags behind it.
        step(BPF_LDX | BPF_B | BPF_MSH, 0, 0),
        step(BPF_LD | BPF_B | BPF_IND, 13, 0),
        step(BPF_JMP | BPF_JSET | BPF_K, 0x10, 2),
        step(BPF_JMP | BPF_JSET | BPF_K, 0x06, 1),
        step(BPF_RET | BPF_K, u32::MAX, 0),
        step(BPF_RET | BPF_K, 0, 0),
    ];
    let filter = libc::sock_fprog {
        len: steps.len() as u16,
        filter: steps.as_mut_ptr(),
    };
    let socket = raw_socket(libc::AF_INET, libc::IPPROTO_TCP)?;
    // SAFETY: the filter and its steps outlive the call, which copies them.
    Errno::result(unsafe {
        libc::setsockopt(
            socket.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_ATTACH_FILTER,
            (&raw const filter).cast(),
            size_of_val(&filter) as _,
        )
    })?;
    Ok(socket)
}

fn raw_socket(family: i32, protocol: i32) -> io::Result<OwnedFd> {
    // SAFETY: a new socket has no other owner.
    unsafe {
        let socket = libc::socket(family, libc::SOCK_RAW | libc::SOCK_CLOEXEC, protocol);
        Ok(OwnedFd::from_raw_fd(Errno::result(socket)?))
    }
}
