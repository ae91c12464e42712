//! A pass is over when the work is, which may be after the agent's own process has ended.

mod leftovers;

use std::collections::BTreeSet;
use std::time::Duration;

use drillbook_guard::Tree;
use tokio::time::{Instant, sleep, timeout};

use self::leftovers::Leftovers;
use crate::{Error, Result, Rig};

const LOOK_EVERY: Duration = Duration::from_millis(25);
/// Work that cannot be seen counts as over after no call for `agent.settle` divided by this.
const QUIET_SHARE: u32 = 5;
const MOST_NAMED: usize = 5;

/// What was still going when the wait ended.
#[derive(Default)]
pub(crate) struct Unfinished {
    processes: BTreeSet<String>,
    calls: BTreeSet<String>,
    is_noisy: bool,
}

impl Unfinished {
    fn is_empty(&self) -> bool {
        self.processes.is_empty() && self.calls.is_empty() && !self.is_noisy
    }

    /// What was cut short, and the key that would settle it.
    pub fn sentence(&self, rig: &Rig) -> String {
        if rig.control.cause().is_some() {
            return "The stop was pulled while work that the agent had started was still going."
                .into();
        }
        let (agent, mut going) = (&rig.drill.agent, Vec::new());
        if !self.processes.is_empty() {
            going.push(format!(
                "a process that it left was still at work ({})",
                names(&self.processes)
            ));
        }
        if !self.calls.is_empty() {
            going.push(format!("a call was still open ({})", names(&self.calls)));
        }
        if going.is_empty() {
            going.push("its calls had not gone quiet".into());
        }
        let key = match rig.proxy.elapsed_ms() < rig.drill.stop_when.time().millis() as f64 {
            true => format!("`agent.settle` (now {})", agent.settle()),
            false => "`stop_when.time`".into(),
        };
        let otherwise = match (self.processes.is_empty(), &agent.service) {
            (false, _) => {
                ", or list a program that does none of the agent's work in `agent.helpers`"
            }
            (true, Some(service)) if service.done.is_none() => {
                ", or say when a task is over with `agent.service.done`"
            }
            (true, _) => "",
        };
        let going = going.join(", and ");
        format!("When the wait after the agent's end ran out, {going}. Raise {key}{otherwise}.")
    }
}

fn names(all: &BTreeSet<String>) -> String {
    let first = all.iter().take(MOST_NAMED).map(String::as_str);
    let more = (all.len() > MOST_NAMED).then_some("and more");
    first.chain(more).collect::<Vec<_>>().join(", ")
}

/// Waits, with the faults still live, until the work that the agent started is over. Gives what was
/// still going when the time ran out or the stop was pulled.
///
/// A service's calls need not go quiet unless this `may_be_last` of the pass's turns.
pub(crate) async fn await_work(rig: &Rig, tree: &Tree, may_be_last: bool) -> Option<Unfinished> {
    let (agent, mut began) = (&rig.drill.agent, Instant::now());
    let elapsed = Duration::from_secs_f64(rig.proxy.elapsed_ms() / 1e3);
    let pass_has_left = rig
        .drill
        .stop_when
        .time()
        .duration()
        .saturating_sub(elapsed);
    let bound = agent.settle().duration().min(pass_has_left);
    let quiet = agent.settle().duration() / QUIET_SHARE;
    let mut needs_quiet = agent
        .service
        .as_ref()
        .is_some_and(|service| may_be_last && service.done.is_none());
    let (mut last_traffic, mut calls_made, mut footprint) = (began, None, None);
    loop {
        if tree.is_empty() && calls_made.is_some() {
            sleep(LOOK_EVERY).await;
        } else {
            // An agent that leaves nothing behind is done with here, at once.
            let _ = timeout(LOOK_EVERY, tree.emptied()).await;
        }
        // The processes come first, since one that ends meanwhile may leave a call behind.
        let leftovers = look_at(rig, tree).await;
        let (late, is_timed) = rig.proxy.late_requests();
        let work = rig.proxy.work();
        let has_new_call = calls_made
            .replace(work.calls_made)
            .is_some_and(|before| before != work.calls_made);
        if has_new_call || !work.in_progress.is_empty() {
            last_traffic = Instant::now();
        }
        needs_quiet |= work.out_of_sight_for.is_some_and(|time| time < quiet);
        let has_server = leftovers.as_ref().is_some_and(|left| left.has_server);
        let (working, is_still) = match leftovers {
            Some(left) => {
                let earlier = footprint.replace(left.footprint);
                (left.working, earlier == footprint && !has_new_call)
            }
            None => (BTreeSet::new(), true),
        };
        let mut unfinished = Unfinished {
            processes: working,
            calls: work.in_progress,
            is_noisy: !is_still || (needs_quiet || has_server) && last_traffic.elapsed() < quiet,
        };
        // The stop empties the tree too, which is no sign that its work was done.
        if rig.control.cause().is_some() {
            return Some(unfinished);
        }
        if unfinished.is_empty() {
            if late.is_empty() {
                return None;
            }
            rig.proxy.release_late_requests();
        }
        // The time that a late request is meant to take is no part of `agent.settle`.
        if is_timed && rig.proxy.elapsed_ms() < rig.drill.stop_when.time().millis() as f64 {
            began = Instant::now();
        } else if is_timed {
            unfinished.calls.extend(late);
            return Some(unfinished);
        }
        unfinished.calls.extend(late);
        if began.elapsed() >= bound {
            return Some(unfinished);
        }
    }
}

/// `None` if no process is left.
async fn look_at(rig: &Rig, tree: &Tree) -> Option<Leftovers> {
    if tree.is_empty() {
        return None;
    }
    let tree = tree.clone();
    let members = tokio::task::spawn_blocking(move || tree.members()).await;
    // A process that forks and exits can slip a reading of the table, but not its keeper.
    let Some(members) = members.ok().flatten().filter(|members| !members.is_empty()) else {
        let working = BTreeSet::from(["its name is not known".into()]);
        return Some(Leftovers {
            working,
            ..Leftovers::default()
        });
    };
    let routes = rig
        .drill
        .dependencies
        .keys()
        .filter_map(|name| rig.proxy.route(name)?.address);
    let ports: Vec<u16> = routes
        .filter_map(|address| address.rsplit_once(':')?.1.parse().ok())
        .collect();
    let helpers = rig.drill.agent.helpers.as_deref().unwrap_or_default();
    Some(Leftovers::among(&members, helpers, &ports))
}

/// Keeps a tool that is still busy with an earlier pass's call from acting in the next.
pub(crate) async fn await_earlier_calls(rig: &Rig) -> Result<()> {
    let (bound, began) = (rig.drill.agent.settle(), Instant::now());
    loop {
        let calls = rig.proxy.abandoned_calls();
        if calls.is_empty() {
            return Ok(());
        }
        if began.elapsed() >= bound.duration() {
            return Err(Error::setup(format!(
                "A tool is still working on a call from the last pass ({}), and what it does would be blamed on this one. Raise `agent.settle` (now {bound}).",
                names(&calls)
            )));
        }
        sleep(LOOK_EVERY).await;
    }
}
