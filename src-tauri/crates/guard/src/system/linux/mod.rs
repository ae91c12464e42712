//! Linux: the process table in `/proc`, and signals that cannot reach a reused id.

mod activity;
mod fence;
mod namespace;
mod ssh_config;
mod tree;

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use nix::errno::Errno;
use nix::sys::{prctl, signal};
use nix::unistd::Pid;

pub use self::tree::{Tree, reap};
use super::unix::signal_number;
use super::{MARK, Process, Seen, Signal};
use crate::member::Member;

/// The living descendants of the process that holds a tree, parents first.
pub fn members(holder: Process) -> Option<Vec<Member>> {
    let found = crate::sweep::descendants(&[holder]);
    Some(
        found
            .iter()
            .filter(|seen| !seen.ended)
            .map(activity::describe)
            .collect(),
    )
}

pub(super) fn inspect(pid: u32) -> Option<Seen> {
    let mut stat = [0; 1024];
    let read = File::open(format!("/proc/{pid}/stat"))
        .ok()?
        .read(&mut stat)
        .ok()?;
    parse(pid, &String::from_utf8_lossy(&stat[..read]))
}

fn parse(pid: u32, stat: &str) -> Option<Seen> {
    // A process chooses its own name, brackets and all.
    let (name, rest) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<_> = rest.split_whitespace().collect();
    let (state, threads) = (*fields.first()?, *fields.get(17)?);
    Some(Seen {
        process: Process {
            pid,
            born: fields.get(19)?.parse().ok()?,
        },
        parent: fields.get(1)?.parse().ok()?,
        frozen: matches!(state, "T" | "t"),
        // A process whose first thread has exited reads as a zombie while the others run.
        ended: matches!(state, "Z" | "X") && matches!(threads, "0" | "1"),
        name: name.escape_debug().collect(),
    })
}

fn pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

pub fn processes() -> Vec<Seen> {
    pids().filter_map(inspect).collect()
}

/// The processes that inherited this run's mark.
pub fn marked(mark: &str) -> Vec<Seen> {
    let entry = format!("{MARK}={mark}");
    let has_mark = |seen: &Seen| {
        let environment = fs::read(format!("/proc/{}/environ", seen.process.pid));
        environment.is_ok_and(|environment| {
            environment
                .split(|byte| *byte == 0)
                .any(|variable| variable == entry.as_bytes())
        })
    };
    processes().into_iter().filter(has_mark).collect()
}

pub(super) fn send_signal(process: Process, signal: Signal) {
    // The open folder stands for one process, so the check below cannot go stale.
    let Ok(folder) = File::open(format!("/proc/{}", process.pid)) else {
        return;
    };
    if process.look().is_none() {
        return;
    }
    let (number, no_info) = (signal_number(signal), std::ptr::null::<libc::siginfo_t>());
    // SAFETY: the descriptor is open, and the call takes a null `info`.
    let sent = Errno::result(unsafe {
        libc::syscall(
            libc::SYS_pidfd_send_signal,
            folder.as_raw_fd(),
            number as i32,
            no_info,
            0,
        )
    });
    // Before Linux 5.1, and under some seccomp filters.
    if matches!(sent, Err(Errno::ENOSYS | Errno::EPERM)) && process.look().is_some() {
        let _ = signal::kill(Pid::from_raw(process.pid as i32), number);
    }
}

pub fn adopt_orphans(adopt: bool) {
    let _ = prctl::set_child_subreaper(adopt);
}

/// Works even if an upgrade has replaced the file.
pub fn this_executable() -> io::Result<Command> {
    let mut command = Command::new("/proc/self/exe");
    command.arg0(std::env::args_os().next().unwrap_or_default());
    Ok(command)
}

pub(super) fn name_this_process(name: &CStr) -> io::Result<()> {
    // In another namespace's table, every id would be a stranger's.
    if fs::read_link("/proc/self")?.to_str() != Some(&std::process::id().to_string()) {
        return Err(io::Error::other("/proc belongs to another PID namespace"));
    }
    Ok(prctl::set_name(name)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pose_as_other_fields() {
        let stat = "7 (a) Z 1 (b) S 42 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 1 0 9000 0 0";
        let seen = parse(7, stat).unwrap();
        assert_eq!(
            (seen.parent, seen.process.born, seen.ended),
            (42, 9000, false)
        );
    }

    #[test]
    fn a_zombie_with_live_threads_has_not_ended() {
        let stat = |threads| format!("7 (a) Z 42 7 7 0 -1 0 0 0 0 0 0 0 0 0 20 0 {threads} 0 9 0");
        assert!(parse(7, &stat(1)).unwrap().ended);
        assert!(!parse(7, &stat(2)).unwrap().ended);
    }
}
