//! All that reached a tool in a run, which no stop can undo.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{BASELINE, Call, CallRole, Did, RunEvent};
use crate::drill::{Drill, Target};
use crate::entry::is_withheld;
use crate::judge::{ToolCatalog, route_pattern};
use crate::words::{count, list};

/// One tool's calls, over every pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReachedTool {
    pub name: String,
    /// It changes something, or nothing says that it does not.
    pub writes: bool,
    pub calls: u64,
    /// Such as "5 calls: 4 succeeded and 1 with an unknown outcome".
    pub sentence: String,
    pub passes: Vec<ReachedInPass>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ReachedInPass {
    pub pass: u32,
    pub calls: u64,
    pub first_call: u64,
}

impl ReachedInPass {
    /// "2 in trial 1".
    pub fn words(&self) -> String {
        match self.pass {
            BASELINE => format!("{} in the baseline", self.calls),
            trial => format!("{} in trial {trial}", self.calls),
        }
    }
}

/// Folds a run's events, keeping only the calls that are still going.
#[derive(Default)]
pub struct Reached {
    drill: Option<Drill>,
    catalog: ToolCatalog,
    going: BTreeMap<u64, Call>,
    tools: BTreeMap<String, Tally>,
}

#[derive(Default)]
struct Tally {
    writes: bool,
    /// In the order of `OUTCOMES`.
    outcomes: [u64; 5],
    passes: BTreeMap<u32, ReachedInPass>,
}

const OUTCOMES: [&str; 5] = [
    "succeeded",
    "repeated an earlier reply",
    "failed",
    "with an unknown outcome",
    "that the model asked for and the agent may never have run",
];

impl Reached {
    pub fn observe(&mut self, event: &RunEvent) {
        match event {
            RunEvent::Sealed(sealed) => self.drill = Some(sealed.drill.clone()),
            RunEvent::ToolsListed {
                dependency, tools, ..
            } => self.catalog.list(dependency, tools),
            RunEvent::Call(call) if call.ended_ms.is_none() => {
                self.going.insert(call.id, (**call).clone());
            }
            RunEvent::Call(call) => {
                self.going.remove(&call.id);
                self.count(call);
            }
            _ => {}
        }
    }

    /// Those that write come first.
    pub fn tools(mut self) -> Vec<ReachedTool> {
        for call in std::mem::take(&mut self.going).values() {
            self.count(call);
        }
        let tools = self.tools.into_iter().map(|(name, tally)| {
            let calls = tally.outcomes.iter().sum();
            let outcomes = tally
                .outcomes
                .iter()
                .zip(OUTCOMES)
                .filter(|(calls, _)| **calls > 0);
            let outcomes: Vec<_> = outcomes
                .map(|(calls, outcome)| format!("{calls} {outcome}"))
                .collect();
            ReachedTool {
                name,
                writes: tally.writes,
                calls,
                sentence: format!("{}: {}", count(calls, "call"), list(&outcomes)),
                passes: tally.passes.into_values().collect(),
            }
        });
        let mut tools: Vec<_> = tools.collect();
        tools.sort_by_key(|tool| !tool.writes);
        tools
    }

    fn count(&mut self, call: &Call) {
        let outcome = match call.did {
            _ if matches!(call.role, CallRole::Model | CallRole::Plumbing) => return,
            _ if call.is_counted_at_the_wire() => return,
            Did::NotForwarded => return,
            Did::Succeeded => usize::from(call.replayed),
            Did::Failed => 2,
            Did::Unknown if call.role == CallRole::InProcess => 4,
            Did::Unknown => 3,
        };
        let route = call.route.as_deref().filter(|route| !is_withheld(route));
        let name = match (&call.tool, route) {
            (None, Some(route)) => format!("{} {}", call.dependency, route_pattern(route)),
            _ => call.name(),
        };
        let target = Target {
            dependency: call.dependency.clone(),
            tool: call.tool.clone(),
        };
        // Nothing is known of what a bare connection carried.
        let is_opaque = call.tool.is_none() && route.is_none();
        let effect = self
            .drill
            .as_ref()
            .map(|drill| self.catalog.effect(drill, &target, route));
        let tally = self.tools.entry(name).or_default();
        tally.writes |= is_opaque || effect.is_none_or(|effect| effect.writes);
        tally.outcomes[outcome] += 1;
        let pass = tally.passes.entry(call.pass).or_insert(ReachedInPass {
            pass: call.pass,
            calls: 0,
            first_call: call.id,
        });
        pass.calls += 1;
        pass.first_call = pass.first_call.min(call.id);
    }
}
