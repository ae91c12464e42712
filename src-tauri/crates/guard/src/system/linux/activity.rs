//! Reads from `/proc` what each thread of a process is waiting for.

use std::fs;

use crate::member::{Activity, Member};
use crate::system::Seen;

const ESTABLISHED: &str = "01";
const LISTENING: &str = "0A";

pub fn describe(seen: &Seen) -> Member {
    let pid = seen.process.pid;
    let read = |file: &str| {
        let bytes = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    };
    let entries = |folder: &str| {
        fs::read_dir(format!("/proc/{pid}/{folder}"))
            .into_iter()
            .flatten()
            .flatten()
    };
    let (mut activity, mut switches) = (None, 0);
    for thread in entries("task") {
        let thread = thread.file_name();
        let read = |file: &str| read(&format!("task/{}/{file}", thread.display()));
        activity = activity.max(Some(
            in_system_call(&read("syscall")).unwrap_or(Activity::Working),
        ));
        let status = read("status");
        let counts = status
            .lines()
            .filter_map(|line| line.split_once("ctxt_switches:"));
        switches += counts
            .filter_map(|(_, count)| count.trim().parse::<u64>().ok())
            .sum::<u64>();
    }
    let files: Vec<String> = entries("fd")
        .filter_map(|entry| Some(fs::read_link(entry.path()).ok()?.display().to_string()))
        .collect();
    let has_timer =
        files.iter().any(|file| file == "anon_inode:[timerfd]") || catches_alarm(&read("status"));
    let mut member = Member {
        pid,
        parent: seen.parent,
        name: seen.name.clone(),
        argv: read("cmdline")
            .split_terminator('\0')
            .map(Into::into)
            .collect(),
        activity: match activity {
            Some(Activity::Blocked) if has_timer => Activity::Polling,
            activity => activity.unwrap_or(Activity::Working),
        },
        switches,
        is_server: false,
        connected_ports: Vec::new(),
    };
    if files.iter().any(|file| file.starts_with("socket:")) {
        for row in (read("net/tcp") + &read("net/tcp6")).lines() {
            match tcp_socket(row).filter(|(file, ..)| files.contains(file)) {
                Some((_, LISTENING, _)) => member.is_server = true,
                Some((_, ESTABLISHED, port)) => member.connected_ports.push(port),
                _ => {}
            }
        }
    }
    member
}

/// Its name among a process's files, its state, and its far port.
fn tcp_socket(row: &str) -> Option<(String, &str, u16)> {
    let fields: Vec<_> = row.split_whitespace().collect();
    let port = u16::from_str_radix(fields.get(2)?.split_once(':')?.1, 16).ok()?;
    Some((format!("socket:[{}]", fields.get(9)?), fields.get(3)?, port))
}

fn catches_alarm(status: &str) -> bool {
    let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:"));
    let caught = caught.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    caught.is_none_or(|mask| mask & (1 << (libc::SIGALRM - 1)) != 0)
}

/// `line` is the number of the call that a thread is in, then its arguments.
fn in_system_call(line: &str) -> Option<Activity> {
    let mut words = line.split_whitespace();
    let number: libc::c_long = words.next()?.parse().ok()?;
    let arguments: Vec<&str> = words.collect();
    let argument =
        |index: usize| u64::from_str_radix(arguments.get(index)?.strip_prefix("0x")?, 16).ok();
    let points_to_limit = |index| argument(index).map(|pointer| pointer != 0);
    let is_limit = |index| argument(index).map(|millis| millis as i32 >= 0);
    let has_limit = match number {
        libc::SYS_read | libc::SYS_readv | libc::SYS_recvfrom | libc::SYS_recvmsg => false,
        libc::SYS_accept | libc::SYS_accept4 | libc::SYS_wait4 | libc::SYS_waitid => false,
        libc::SYS_rt_sigsuspend => false,
        libc::SYS_futex | libc::SYS_epoll_pwait2 => points_to_limit(3)?,
        libc::SYS_ppoll | libc::SYS_rt_sigtimedwait => points_to_limit(2)?,
        libc::SYS_epoll_pwait => is_limit(3)?,
        // With no file to watch, it is a way to sleep.
        libc::SYS_pselect6 if argument(0)? > 0 => points_to_limit(4)?,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_select if argument(0)? > 0 => points_to_limit(4)?,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_poll => is_limit(2)?,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_epoll_wait => is_limit(3)?,
        #[cfg(target_arch = "x86_64")]
        libc::SYS_pause => false,
        _ => return None,
    };
    Some(if has_limit {
        Activity::Polling
    } else {
        Activity::Blocked
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_wait_with_no_limit_is_blocked() {
        let in_call =
            |number, fourth| in_system_call(&format!("{number} 0x3 0x7f00 0x1 {fourth} 0x0 0x0"));
        assert_eq!(in_call(libc::SYS_read, "0x9"), Some(Activity::Blocked));
        assert_eq!(in_call(libc::SYS_futex, "0x0"), Some(Activity::Blocked));
        assert_eq!(in_call(libc::SYS_futex, "0x7f10"), Some(Activity::Polling));
        assert_eq!(
            in_call(libc::SYS_epoll_pwait, "0xffffffff"),
            Some(Activity::Blocked)
        );
        assert_eq!(
            in_call(libc::SYS_epoll_pwait, "0x1f4"),
            Some(Activity::Polling)
        );
        assert_eq!(in_call(libc::SYS_clock_nanosleep, "0x0"), None);
        assert_eq!(in_system_call("running"), None);
        assert_eq!(in_system_call(""), None);
    }
}
