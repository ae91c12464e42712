//! What Linux and macOS share: sessions, and a socket that carries open files.

use std::ffi::CStr;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::net::{Shutdown, TcpListener};
use std::os::fd::{AsFd, AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use nix::errno::Errno;
use nix::sys::resource::{Resource::RLIMIT_NOFILE, getrlimit, setrlimit};
use nix::sys::signal::{self, SigHandler};
use nix::sys::socket::{ControlMessage, ControlMessageOwned, MsgFlags, recvmsg, sendmsg};
use nix::unistd::{Pid, getppid, setsid};

use super::{Process, Signal};

pub type Handle = OwnedFd;

/// The kernel's limit for one message.
const MOST_HANDLES: usize = 253;

pub struct Sender(Mutex<UnixStream>);
pub struct Receiver(UnixStream);

impl Sender {
    pub fn send(&self, bytes: &[u8], handles: Vec<Handle>) -> io::Result<()> {
        let frame = [&(bytes.len() as u32).to_le_bytes(), bytes].concat();
        let raw: Vec<RawFd> = handles.iter().map(AsRawFd::as_raw_fd).collect();
        let mut stream = crate::lock(&self.0);
        let sent = send_with_handles(&stream, &frame, &raw)?;
        stream.write_all(&frame[sent..])
    }

    pub fn close(&self) {
        let _ = crate::lock(&self.0).shutdown(Shutdown::Write);
    }
}

impl Receiver {
    pub fn receive(&mut self) -> io::Result<(Vec<u8>, Vec<Handle>)> {
        let mut length = [0; 4];
        let (read, handles) = receive_with_handles(&self.0, &mut length)?;
        let handles = handles?;
        self.0.read_exact(&mut length[read..])?;
        let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
        self.0.read_exact(&mut bytes)?;
        Ok((bytes, handles))
    }
}

/// Returns how many of the bytes went. The handles go with the first.
pub(super) fn send_with_handles(
    stream: &UnixStream,
    bytes: &[u8],
    handles: &[RawFd],
) -> io::Result<usize> {
    let rights = [ControlMessage::ScmRights(handles)];
    let rights = if handles.is_empty() { &[][..] } else { &rights };
    let (stream, bytes) = (stream.as_raw_fd(), [IoSlice::new(bytes)]);
    Ok(retry(|| {
        sendmsg::<()>(stream, &bytes, rights, MsgFlags::empty(), None)
    })?)
}

/// Returns how many bytes came, and their handles, which can be lost although the bytes are not.
pub(super) fn receive_with_handles(
    stream: &UnixStream,
    bytes: &mut [u8],
) -> io::Result<(usize, io::Result<Vec<Handle>>)> {
    #[cfg(target_os = "linux")]
    let flags = MsgFlags::MSG_CMSG_CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags = MsgFlags::empty();

    let own = |control| match control {
        // SAFETY: the kernel has just opened these for this process alone.
        ControlMessageOwned::ScmRights(raw) => (raw.into_iter())
            .map(|fd| unsafe { OwnedFd::from_raw_fd(fd) })
            .collect(),
        _ => Vec::new(),
    };
    let mut space = nix::cmsg_space!([RawFd; MOST_HANDLES]);
    let (read, handles) = retry(|| {
        let mut buffers = [IoSliceMut::new(bytes)];
        let message = recvmsg::<()>(stream.as_raw_fd(), &mut buffers, Some(&mut space), flags)?;
        let handles = message.cmsgs().map(|all| Vec::from_iter(all.flat_map(own)));
        Ok((message.bytes, handles.map_err(io::Error::from)))
    })?;
    // A clone is closed on exec, which macOS cannot arrange on receipt.
    #[cfg(not(target_os = "linux"))]
    let handles = handles.and_then(|all| all.iter().map(OwnedFd::try_clone).collect());
    Ok((read, handles))
}

/// As many as the proxy allows itself, since the guard holds a copy of half of them.
pub fn allow_many_files() {
    const OPEN_FILES: libc::rlim_t = 10_240;
    if let Ok((soft, hard)) = getrlimit(RLIMIT_NOFILE) {
        let _ = setrlimit(RLIMIT_NOFILE, soft.max(OPEN_FILES).min(hard), hard);
    }
}

pub(super) fn retry<T>(mut call: impl FnMut() -> nix::Result<T>) -> nix::Result<T> {
    loop {
        match call() {
            Err(Errno::EINTR) => {}
            result => return result,
        }
    }
}

pub fn split(stream: UnixStream) -> io::Result<(Sender, Receiver)> {
    Ok((Sender(Mutex::new(stream.try_clone()?)), Receiver(stream)))
}

/// Starts a guard or a keeper, with a line to it on its standard input.
pub fn start_peer(mut command: Command) -> io::Result<(Child, Sender, Receiver)> {
    let (ours, theirs) = UnixStream::pair()?;
    let (sender, receiver) = split(ours)?;
    command
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Ok((command.spawn()?, sender, receiver))
}

pub fn line_to_parent(name: &CStr) -> io::Result<(Sender, Receiver, Process)> {
    // Out of reach of the terminal's Ctrl-C, Ctrl-Z and hang-up.
    let _ = setsid();
    for inherited in [
        signal::SIGHUP,
        signal::SIGINT,
        signal::SIGTERM,
        signal::SIGCHLD,
    ] {
        // SAFETY: the default action runs no handler.
        unsafe { signal::signal(inherited, SigHandler::SigDfl) }?;
    }
    super::name_this_process(name)?;
    // One that is frozen when its parent dies has nobody else to wake it, or to end it.
    #[cfg(target_os = "linux")]
    nix::sys::prctl::set_pdeathsig(signal::SIGCONT)?;
    let (sender, receiver) = split(io::stdin().as_fd().try_clone_to_owned()?.into())?;
    Ok((sender, receiver, Process::of(getppid().as_raw() as u32)?))
}

/// Gives the command a session of its own, so that its signals to its group reach nobody else.
pub fn detach(command: &mut Command) {
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
}

/// Only Windows opens a window for a program that was started from one.
pub fn hide_console(_command: &mut Command) {}

/// The child has not been reaped, so its group's id is still its own.
pub fn kill_detached(child: &mut Child) {
    let _ = signal::killpg(Pid::from_raw(child.id() as i32), signal::SIGKILL);
}

pub fn listeners(handles: Vec<Handle>) -> Vec<TcpListener> {
    handles.into_iter().map(TcpListener::from).collect()
}

pub fn create_private_folder(path: &Path) -> io::Result<()> {
    std::fs::DirBuilder::new().mode(0o700).create(path)
}

pub(super) fn signal_number(signal: Signal) -> signal::Signal {
    match signal {
        Signal::Freeze => signal::SIGSTOP,
        Signal::Thaw => signal::SIGCONT,
        Signal::Kill => signal::SIGKILL,
    }
}
