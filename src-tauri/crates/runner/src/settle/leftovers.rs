//! Decides, of the processes that outlive the agent, which could still do its work.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use drillbook_guard::{Activity, Member};
use drillbook_proxy::SHIM_SUBCOMMAND;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Leftovers {
    /// The names of those that are running, or will run again by themselves.
    pub working: BTreeSet<String>,
    /// One is a server. It wakes on timers whether or not it has work, so only quiet can tell.
    pub has_server: bool,
    /// Each process that matters, and how often it has run. Two looks that agree on this show that
    /// none handed work to another between them.
    pub footprint: Vec<(u32, u64)>,
}

impl Leftovers {
    /// `members` has parents first. What comes from `proxy_ports` shows as an open call instead.
    pub fn among(members: &[Member], helpers: &[String], proxy_ports: &[u16]) -> Self {
        let is_named = |member: &Member| helpers.iter().any(|helper| is_called(member, helper));
        let ignored = with_descendants(members, |member| is_shim(member) || is_named(member));
        let servers = with_descendants(members, |member| member.is_server);
        let members: Vec<_> = members
            .iter()
            .filter(|member| !ignored.contains(&member.pid))
            .collect();
        let mut leftovers = Self::default();
        // With nothing left to wait for it, the end of a `sleep` starts nothing.
        let only_sleep = members
            .iter()
            .all(|member| member.name == "sleep" && program(member) == "sleep");
        for member in members {
            let is_server = servers.contains(&member.pid);
            let awaits_network = member
                .connected_ports
                .iter()
                .any(|port| !proxy_ports.contains(port));
            let is_working = match member.activity {
                Activity::Working => !only_sleep,
                Activity::Polling => !is_server,
                Activity::Blocked => awaits_network && !is_server,
            };
            if is_working {
                leftovers.working.insert(member.name.clone());
            } else if is_server && (member.activity == Activity::Polling || awaits_network) {
                leftovers.has_server = true;
            } else {
                leftovers.footprint.push((member.pid, member.switches));
            }
        }
        leftovers
    }
}

fn with_descendants(members: &[Member], is_root: impl Fn(&Member) -> bool) -> HashSet<u32> {
    let mut found = HashSet::new();
    for member in members {
        if is_root(member) || found.contains(&member.parent) {
            found.insert(member.pid);
        }
    }
    found
}

fn file_name(word: &str) -> &str {
    Path::new(word)
        .file_name()
        .and_then(|name| name.to_str())
        .unwrap_or(word)
}

fn program(member: &Member) -> &str {
    member.argv.first().map_or("", |word| file_name(word))
}

fn is_shim(member: &Member) -> bool {
    member
        .argv
        .get(1)
        .is_some_and(|word| word == SHIM_SUBCOMMAND)
}

/// By its own name, its program's, or that of the script which the program runs.
fn is_called(member: &Member, name: &str) -> bool {
    member.name == name
        || member
            .argv
            .iter()
            .take(2)
            .any(|word| file_name(word) == name)
}

#[cfg(test)]
mod tests {
    use drillbook_guard::Activity::{Blocked, Polling, Working};

    use super::*;

    const PROXY: u16 = 20_001;

    fn member(pid: u32, parent: u32, command: &str, activity: Activity) -> Member {
        let argv: Vec<String> = command.split(' ').map(Into::into).collect();
        Member {
            pid,
            parent,
            name: file_name(&argv[0]).into(),
            argv,
            activity,
            switches: 0,
            is_server: false,
            connected_ports: vec![],
        }
    }

    fn working(members: &[Member]) -> Vec<String> {
        let leftovers = Leftovers::among(members, &["driver.js".into()], &[PROXY]);
        leftovers.working.into_iter().collect()
    }

    #[test]
    fn a_process_that_can_wake_by_itself_is_working() {
        assert_eq!(
            working(&[member(2, 1, "python3 retry.py", Working)]),
            ["python3"]
        );
        assert_eq!(working(&[member(2, 1, "node retry.js", Polling)]), ["node"]);
        assert_eq!(
            working(&[
                member(2, 1, "sh", Blocked),
                member(3, 2, "sleep 1", Working)
            ]),
            ["sleep"]
        );
        assert!(working(&[member(2, 1, "cat", Blocked)]).is_empty());
        assert!(working(&[member(3, 1, "sleep 100", Working)]).is_empty());
    }

    #[test]
    fn a_reply_may_come_from_a_host_that_the_proxy_does_not_see() {
        let waiting_on = |port| {
            [Member {
                connected_ports: vec![port],
                ..member(2, 1, "curl", Blocked)
            }]
        };
        assert_eq!(working(&waiting_on(443)), ["curl"]);
        assert!(working(&waiting_on(PROXY)).is_empty());
    }

    #[test]
    fn shims_and_named_helpers_are_not_waited_for() {
        let members = [
            member(2, 1, "/bin/drillbook __shim /tmp/socket", Working),
            member(3, 1, "node /opt/driver.js", Polling),
            member(4, 3, "chrome", Working),
        ];
        assert_eq!(
            Leftovers::among(&members, &["driver.js".into()], &[]),
            Leftovers::default()
        );
    }

    #[test]
    fn a_server_needs_only_to_be_quiet_unless_it_is_busy() {
        let server = Member {
            is_server: true,
            ..member(2, 1, "chromedriver", Polling)
        };
        let idle = Leftovers::among(&[server.clone(), member(3, 2, "chrome", Polling)], &[], &[]);
        assert!(idle.has_server && idle.working.is_empty());
        assert_eq!(
            working(&[server, member(3, 2, "chrome", Working)]),
            ["chrome"]
        );
    }
}
