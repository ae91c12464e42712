//! A keeper's tree: in a PID namespace where that is allowed, else under a subreaper.

use std::os::unix::process::CommandExt;
use std::sync::atomic::{AtomicBool, Ordering};

use nix::errno::Errno;
use nix::sys::{prctl, signal};
use nix::unistd::{Pid, getpgid, getpgrp};

use super::namespace;
use crate::message::{Exit, FromKeeper, Order, SpawnError};
use crate::system::unix::{detach, retry};
use crate::system::{Handle, Process, Seen, Sender, Signal};
use crate::{keeper, line, sweep};

pub struct Tree {
    holder: Holder,
    ending: AtomicBool,
}

enum Holder {
    Namespace { init: Process },
    Subreaper { first: u32 },
}

impl Tree {
    /// The process must still have a single thread.
    pub fn start(order: &Order, stdio: Vec<Handle>, guard: &Sender) -> Result<Self, SpawnError> {
        super::adopt_orphans(true);
        // Drillbook's allocator turns huge pages off, and the agent would inherit that.
        let _ = prctl::set_thp_disable(false);
        let mut stdio = Some(stdio);
        let init = order
            .namespace
            .then(|| namespace::start(order, &mut stdio, guard));
        let holder = match init {
            Some(Ok(init)) => Holder::Namespace { init },
            Some(Err(error)) if order.fence.is_some() => {
                let cause = match crate::apparmor::restricts_namespaces() {
                    true => {
                        "; AppArmor restricts user namespaces here, and `drillbook doctor` prints the remedy"
                    }
                    false => "",
                };
                return Err(SpawnError::Fence(format!("{error}{cause}")));
            }
            _ => Holder::Subreaper {
                first: launch(order, stdio.unwrap_or_default(), Vec::new(), guard)?,
            },
        };
        Ok(Self {
            holder,
            ending: false.into(),
        })
    }

    pub fn members(&self) -> Vec<Seen> {
        match self.holder {
            Holder::Namespace { init } => sweep::descendants(&[init]),
            Holder::Subreaper { .. } => {
                sweep::descendants(&Vec::from_iter(Process::of(std::process::id())))
            }
        }
    }

    /// Keeps at it until the keeper exits.
    pub fn end(&self) {
        self.ending.store(true, Ordering::SeqCst);
        match self.holder {
            Holder::Namespace { init } => init.signal(Signal::Kill),
            Holder::Subreaper { .. } => loop {
                sweep::kill(&self.members());
                std::thread::sleep(sweep::PAUSE);
            },
        }
    }

    /// Returns when no process is left, and says whether the tree came to that by itself.
    pub fn wait(&self, guard: &Sender) -> bool {
        let mut by_itself = true;
        match self.holder {
            Holder::Namespace { init } => {
                while let Ok(Some((pid, exit))) = next_death(0, &self.ending) {
                    by_itself &= pid != init.pid || exit == Exit::Code(0);
                }
            }
            Holder::Subreaper { first } => tend(first, guard, &self.ending),
        }
        by_itself && !self.ending.load(Ordering::SeqCst)
    }
}

pub(super) fn launch(
    order: &Order,
    stdio: Vec<Handle>,
    listeners: Vec<Handle>,
    guard: &Sender,
) -> Result<u32, SpawnError> {
    let child = keeper::launch(order, stdio, |command| {
        detach(command);
        // SAFETY: `prctl` is async-signal-safe.
        unsafe { command.pre_exec(|| Ok(prctl::set_pdeathsig(signal::SIGKILL)?)) };
    })?;
    let _ = line::send(guard, &FromKeeper::Started, listeners);
    Ok(child.id())
}

/// Reaps until no child is left, and reports how the first process ended.
pub(super) fn tend(first: u32, guard: &Sender, ending: &AtomicBool) {
    let mut first = Some(first);
    while let Ok(Some((pid, exit))) = next_death(0, ending) {
        if first.take_if(|first| *first == pid).is_some() && !ending.load(Ordering::SeqCst) {
            let _ = line::send(guard, &FromKeeper::Exited(exit), Vec::new());
        }
    }
}

/// Reaps the children that have died, and says whether any other is left.
pub fn reap() -> bool {
    // Bounded, since a process that keeps forking supplies deaths without end.
    for _ in 0..1000 {
        match next_death(libc::WNOHANG, &AtomicBool::new(false)) {
            Ok(Some(_)) => {}
            Ok(None) => return true,
            Err(_) => return false,
        }
    }
    true
}

/// `Err` when there is no child.
fn next_death(flags: i32, ending: &AtomicBool) -> nix::Result<Option<(u32, Exit)>> {
    // Raw, since nix refuses a death by a real-time signal.
    // SAFETY: all zeroes is a valid `siginfo_t`, which `waitid` fills with a child's id and status.
    let (pid, status, code) = unsafe {
        let mut info: libc::siginfo_t = std::mem::zeroed();
        let flags = libc::WEXITED | libc::WNOWAIT | libc::__WALL | flags;
        retry(|| Errno::result(libc::waitid(libc::P_ALL, 0, &raw mut info, flags)))?;
        (info.si_pid(), info.si_status(), info.si_code)
    };
    if pid == 0 {
        return Ok(None);
    }
    // A process that forks and exits, over and over, outruns a walk of the table, but its newest
    // copy is in the group of the one that just died. The zombie keeps that group's id from reuse.
    if ending.load(Ordering::SeqCst)
        && let Ok(group) = getpgid(Some(Pid::from_raw(pid)))
        && group != getpgrp()
        && group.as_raw() > 1
    {
        let _ = signal::killpg(group, signal::SIGKILL);
    }
    // SAFETY: a null status is allowed.
    unsafe { libc::waitpid(pid, std::ptr::null_mut(), libc::WNOHANG | libc::__WALL) };
    let exit = if code == libc::CLD_EXITED {
        Exit::Code(status)
    } else {
        Exit::Signal(status)
    };
    Ok(Some((pid as u32, exit)))
}
