//! Starts a tree under an init of its own.
//!
//! The kernel kills every process of a PID namespace when its init dies, and kills the init when
//! its keeper dies. The fence is a network namespace with only loopback in it.

use std::fs;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::sync::atomic::AtomicBool;

use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, clone};
use nix::sys::{prctl, signal, wait};
use nix::unistd::{Pid, getegid, geteuid};

use super::fence;
use super::ssh_config::{self, RootsFile};
use super::tree::{launch, tend};
use crate::line;
use crate::message::{FromKeeper, Order};
use crate::system::{Handle, Process, Sender};

const STACK_BYTES: usize = 1024 * 1024;
const READY: u8 = 0;

/// Takes `stdio` only if it succeeds. The process must still have a single thread.
pub fn start(
    order: &Order,
    stdio: &mut Option<Vec<Handle>>,
    guard: &Sender,
) -> io::Result<Process> {
    // Root needs no user namespace, but could step out of a fence without one.
    let plain = geteuid().is_root() && order.fence.is_none();
    let mut init = attempt(order, !plain, stdio, guard);
    if init.is_err() && plain {
        init = attempt(order, true, stdio, guard);
    }
    if init.is_ok() {
        *stdio = None;
    }
    init
}

fn attempt(
    order: &Order,
    own_user: bool,
    stdio: &mut Option<Vec<Handle>>,
    guard: &Sender,
) -> io::Result<Process> {
    let mut flags = CloneFlags::CLONE_NEWPID | CloneFlags::CLONE_NEWNS;
    flags.set(CloneFlags::CLONE_NEWUSER, own_user);
    flags.set(CloneFlags::CLONE_NEWNET, order.fence.is_some());
    let ssh_files = match geteuid().is_root() {
        true => Vec::new(),
        false => ssh_config::roots_files(),
    };
    let (ours, theirs) = UnixStream::pair()?;
    let (mut ours, mut theirs) = (Some(ours), Some(theirs));
    let mut stack = vec![0; STACK_BYTES];
    let child = Box::new(|| -> isize {
        // Without its copy of the keeper's end, the init sees that close if the keeper dies.
        ours = None;
        let stdio = stdio.take().unwrap_or_default();
        let has_failed = (theirs.take())
            .is_none_or(|keeper| init(order, &ssh_files, stdio, keeper, guard).is_err());
        // SAFETY: it only ends the process. To return would end this thread and leave the inlet's.
        unsafe { libc::_exit(has_failed.into()) }
    });
    // SAFETY: the process has one thread, and the child gets a copy of its memory, as in a fork.
    let pid = unsafe { clone(child, &mut stack, flags, Some(libc::SIGCHLD)) }.map_err(|error| {
        io::Error::other(format!(
            "this system does not allow user namespaces ({error})"
        ))
    })?;
    drop(theirs);
    let started = ours
        .ok_or(io::ErrorKind::BrokenPipe.into())
        .and_then(|line| {
            if own_user {
                map_ids(pid)?;
            }
            release(pid, line, guard)
        });
    if started.is_err() {
        let _ = signal::kill(pid, signal::SIGKILL);
        let _ = wait::waitpid(pid, None);
    }
    started
}

/// The keeper's side of the handshake.
fn release(pid: Pid, mut init: UnixStream, guard: &Sender) -> io::Result<Process> {
    let process = Process::of(pid.as_raw() as u32)?;
    let mut said = vec![0];
    init.write_all(&[READY])?;
    init.read_exact(&mut said)?;
    if said != [READY] {
        init.read_to_end(&mut said)?;
        return Err(io::Error::other(String::from_utf8_lossy(&said)));
    }
    line::send(guard, &FromKeeper::Init(process), Vec::new())?;
    init.write_all(&[READY])?;
    Ok(process)
}

/// Inside, the user keeps their own ids. Root keeps every id, and so its access to files.
fn map_ids(pid: Pid) -> io::Result<()> {
    let write = |file: &str, text: &str| fs::write(format!("/proc/{pid}/{file}"), text);
    for (file, id) in [
        ("uid_map", geteuid().as_raw()),
        ("gid_map", getegid().as_raw()),
    ] {
        if !geteuid().is_root() || write(file, "0 0 4294967295").is_err() {
            let _ = write("setgroups", "deny");
            write(file, &format!("{id} {id} 1"))?;
        }
    }
    Ok(())
}

fn init(
    order: &Order,
    ssh_files: &[RootsFile],
    stdio: Vec<Handle>,
    mut keeper: UnixStream,
    guard: &Sender,
) -> io::Result<()> {
    keeper.read_exact(&mut [0])?;
    prctl::set_pdeathsig(signal::SIGKILL)?;
    let listeners = furnish(order, ssh_files).inspect_err(|error| {
        let _ = write!(keeper, "{error}");
    })?;
    // The keeper's answer shows that it was alive after the signal above was arranged.
    keeper.write_all(&[READY])?;
    keeper.read_exact(&mut [0])?;
    drop(keeper);
    match launch(order, stdio, listeners, guard) {
        Ok(first) => tend(first, guard, &AtomicBool::new(false)),
        Err(error) => line::send(guard, &FromKeeper::Failed(error), Vec::new())?,
    }
    Ok(())
}

fn furnish(order: &Order, ssh_files: &[RootsFile]) -> io::Result<Vec<Handle>> {
    let none = None::<&str>;
    let hardened = MsFlags::MS_NOSUID | MsFlags::MS_NODEV | MsFlags::MS_NOEXEC;
    // Ids in `/proc` must be the ones that the tree knows itself by.
    mount(none, "/", none, MsFlags::MS_REC | MsFlags::MS_SLAVE, none)
        // Most trees never use ssh, so this is no reason to refuse one.
        .map(|()| _ = ssh_config::replace(ssh_files))
        .and_then(|()| mount(Some("proc"), "/proc", Some("proc"), hardened, none))
        .map_err(|error| {
            io::Error::other(format!(
                "this system restricts user namespaces (mount: {error})"
            ))
        })?;
    let mut handles = match &order.fence {
        Some(addresses) => fence::build(addresses, &order.covers)?,
        None => Vec::new(),
    };
    if order.has_inlet {
        handles.push(fence::open_inlet()?);
    }
    Ok(handles)
}
