//! macOS: no kernel object holds a tree, so the keeper walks the process table and remembers.
//!
//! A process that starts a session and loses its parent between two walks is missed.

use std::collections::HashSet;
use std::ffi::CStr;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use nix::unistd::{Pid, getsid};

use super::unix::{detach, signal_number};
use super::{Handle, Process, Seen, Sender, Signal};
use crate::message::{Exit, FromKeeper, Order, SpawnError};
use crate::{keeper, line, lock, sweep};

const WALK_EVERY: Duration = Duration::from_millis(25);

pub(super) fn inspect(pid: u32) -> Option<Seen> {
    let size = size_of::<libc::proc_bsdinfo>() as i32;
    // SAFETY: all zeroes is a valid `proc_bsdinfo`, and the call writes at most `size` bytes.
    let info = unsafe {
        let mut info: libc::proc_bsdinfo = std::mem::zeroed();
        let buffer = (&raw mut info).cast();
        (libc::proc_pidinfo(pid as i32, libc::PROC_PIDTBSDINFO, 0, buffer, size) == size)
            .then_some(info)?
    };
    let name: Vec<u8> = info
        .pbi_comm
        .iter()
        .map(|letter| *letter as u8)
        .take_while(|byte| *byte != 0)
        .collect();
    Some(Seen {
        process: Process {
            pid,
            born: info.pbi_start_tvsec * 1_000_000 + info.pbi_start_tvusec,
        },
        parent: info.pbi_ppid,
        frozen: info.pbi_status == libc::SSTOP,
        ended: info.pbi_status == libc::SZOMB,
        name: String::from_utf8_lossy(&name).escape_debug().collect(),
    })
}

pub fn processes() -> Vec<Seen> {
    // Ids on macOS stay below 100,000.
    let mut pids = vec![0i32; 100_000];
    let bytes = size_of_val(pids.as_slice()) as i32;
    // SAFETY: the call writes at most `bytes` bytes.
    let count = unsafe { libc::proc_listallpids(pids.as_mut_ptr().cast(), bytes) };
    pids.iter()
        .take(count.max(0) as usize)
        .filter_map(|pid| inspect(*pid as u32))
        .collect()
}

pub fn marked(_mark: &str) -> Vec<Seen> {
    Vec::new()
}

pub(super) fn send_signal(process: Process, signal: Signal) {
    if process.look().is_some() {
        let _ = nix::sys::signal::kill(Pid::from_raw(process.pid as i32), signal_number(signal));
    }
}

pub fn adopt_orphans(_adopt: bool) {}

/// The guard's only children are its keepers, which their own threads reap.
pub fn reap() -> bool {
    false
}

pub fn this_executable() -> io::Result<Command> {
    Ok(Command::new(std::env::current_exe()?))
}

pub(super) fn name_this_process(_name: &CStr) -> io::Result<()> {
    Ok(())
}

pub struct Tree {
    first: Mutex<Child>,
    session: Pid,
    known: Mutex<HashSet<Process>>,
    ending: AtomicBool,
}

impl Tree {
    pub fn start(order: &Order, stdio: Vec<Handle>, guard: &Sender) -> Result<Self, SpawnError> {
        if order.fence.is_some() {
            return Err(SpawnError::Fence("only Linux can build one".into()));
        }
        let first = keeper::launch(order, stdio, detach)?;
        let _ = line::send(guard, &FromKeeper::Started, Vec::new());
        Ok(Self {
            session: Pid::from_raw(first.id() as i32),
            known: Mutex::new(Process::of(first.id()).into_iter().collect()),
            first: first.into(),
            ending: false.into(),
        })
    }

    /// Those seen before, those in the first process's session, and their descendants.
    pub fn members(&self) -> Vec<Seen> {
        let mut known = lock(&self.known);
        let in_session = |pid: u32| getsid(Some(Pid::from_raw(pid as i32))) == Ok(self.session);
        let mut members = processes();
        members.retain(|seen| known.contains(&seen.process) || in_session(seen.process.pid));
        *known = members.iter().map(|seen| seen.process).collect();
        let found = sweep::descendants(&Vec::from_iter(known.iter().copied()));
        members.extend(found.into_iter().filter(|seen| known.insert(seen.process)));
        members
    }

    pub fn end(&self) {
        self.ending.store(true, Ordering::SeqCst);
        sweep::signal_all(|| self.members(), Signal::Freeze);
        sweep::end(|| self.members());
    }

    pub fn wait(&self, guard: &Sender) -> bool {
        let mut reported = false;
        loop {
            let empty = self.members().iter().all(|seen| seen.ended);
            let ending = self.ending.load(Ordering::SeqCst);
            if let (false, Ok(Some(status))) = (reported, lock(&self.first).try_wait()) {
                reported = true;
                let signal = || Exit::Signal(status.signal().unwrap_or_default());
                let exit = status.code().map_or_else(signal, Exit::Code);
                if !ending {
                    let _ = line::send(guard, &FromKeeper::Exited(exit), Vec::new());
                }
            }
            if empty && reported {
                return !ending;
            }
            std::thread::sleep(if ending { sweep::PAUSE } else { WALK_EVERY });
        }
    }
}
