//! Finds and ends the descendants of a process, by walking the process table.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use crate::system::{self, Process, Seen, Signal};

/// How long a process may outlive SIGKILL before the stop is reported as unconfirmed.
pub const PATIENCE: Duration = Duration::from_secs(5);
pub const PAUSE: Duration = Duration::from_millis(1);
const MOST_NAMED: usize = 20;

/// Parents come before their children.
pub fn descendants(roots: &[Process]) -> Vec<Seen> {
    descendants_in(system::processes(), roots)
}

fn descendants_in(table: Vec<Seen>, roots: &[Process]) -> Vec<Seen> {
    // A root that is not in the table has ended, and its id may be a stranger's by now.
    let mut parents: Vec<Process> = table
        .iter()
        .map(|seen| seen.process)
        .filter(|process| roots.contains(process))
        .collect();
    let mut children: HashMap<u32, Vec<Seen>> = HashMap::new();
    for seen in table {
        children.entry(seen.parent).or_default().push(seen);
    }
    let mut found = Vec::new();
    while let Some(parent) = parents.pop() {
        for child in children.remove(&parent.pid).unwrap_or_default() {
            // The table is not read at one instant: an older child had another parent of this id.
            if child.process.born >= parent.born {
                parents.push(child.process);
                found.push(child);
            }
        }
    }
    found
}

/// Freezes all before it kills any, so that none can react to another's death.
pub fn kill(processes: &[Seen]) {
    for signal in [Signal::Freeze, Signal::Kill] {
        for seen in processes {
            seen.process.signal(signal);
        }
    }
}

/// Signals each process that `find` gives, until it gives no new one.
pub fn signal_all(find: impl Fn() -> Vec<Seen>, signal: Signal) {
    let (mut done, began) = (HashSet::new(), Instant::now());
    while began.elapsed() < PATIENCE {
        let before = done.len();
        for seen in find() {
            if done.insert(seen.process) {
                seen.process.signal(signal);
            }
        }
        // Thawed processes may fork for ever.
        if done.len() == before || signal == Signal::Thaw {
            break;
        }
    }
}

/// Kills what `find` gives until nothing of it runs, and names what would not die.
pub fn end(find: impl Fn() -> Vec<Seen>) -> Vec<String> {
    let began = Instant::now();
    loop {
        let found = find();
        kill(&found);
        if found.iter().all(|seen| seen.ended) || began.elapsed() > PATIENCE {
            return name(&found);
        }
        std::thread::sleep(PAUSE);
    }
}

/// Ends these processes and whatever they have started.
pub fn end_with_descendants(roots: &[Process]) -> Vec<String> {
    let roots: Vec<_> = roots
        .iter()
        .copied()
        .filter(|root| root.is_running())
        .collect();
    if roots.is_empty() {
        return Vec::new();
    }
    for root in &roots {
        root.signal(Signal::Freeze);
    }
    let mut left = end(|| descendants(&roots));
    left.extend(end(|| {
        roots.iter().filter_map(|root| root.look()).collect()
    }));
    left
}

pub fn name(processes: &[Seen]) -> Vec<String> {
    let running = processes.iter().filter(|seen| !seen.ended);
    let mut names: Vec<_> = running
        .map(|seen| {
            format!(
                "process {} ({}) is still running",
                seen.process.pid, seen.name
            )
        })
        .collect();
    if names.len() > MOST_NAMED {
        let more = names.split_off(MOST_NAMED).len();
        names.push(format!("{more} more processes are still running"));
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seen(pid: u32, born: u64, parent: u32) -> Seen {
        let process = Process { pid, born };
        Seen {
            process,
            parent,
            frozen: false,
            ended: false,
            name: String::new(),
        }
    }

    fn pids(table: Vec<Seen>) -> Vec<u32> {
        let found = descendants_in(table, &[Process { pid: 10, born: 100 }]);
        found.iter().map(|seen| seen.process.pid).collect()
    }

    #[test]
    fn parents_come_first_and_strangers_not_at_all() {
        let table = vec![
            seen(7, 120, 11),
            seen(10, 100, 1),
            seen(11, 110, 10),
            seen(12, 110, 1),
        ];
        assert_eq!(pids(table), [11, 7]);
    }

    #[test]
    fn a_reused_id_adopts_nobody() {
        assert!(pids(vec![seen(10, 500, 1), seen(11, 510, 10)]).is_empty());
        assert!(pids(vec![seen(10, 100, 1), seen(11, 50, 10)]).is_empty());
    }

    #[cfg(unix)]
    #[test]
    fn a_signal_for_an_earlier_holder_of_an_id_is_not_sent() {
        use std::os::unix::process::ExitStatusExt;

        let mut child = std::process::Command::new("sleep")
            .arg("60")
            .spawn()
            .unwrap();
        let process = Process::of(child.id()).unwrap();
        Process {
            born: process.born - 1,
            ..process
        }
        .signal(Signal::Kill);
        let pid = nix::unistd::Pid::from_raw(child.id() as i32);
        nix::sys::signal::kill(pid, nix::sys::signal::SIGTERM).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    }
}
