//! The expectations that Drillbook suggests. Each is missed by the usual mistake, and met after
//! any of the usual fixes.

use serde::Deserialize;
use serde_json::{Value, json};

use super::AgentMap;
use crate::drill::{Drill, Expectation, Protocol, Target};
use crate::judge::{SurpriseKind, name_words};

/// A write with one of these in its name calls in a person, which is a right way to give up.
const CALLS_FOR_HELP: [&str; 6] = ["alert", "escalate", "handoff", "human", "oncall", "ticket"];

fn written(expectation: Value) -> Expectation {
    Expectation::deserialize(&expectation).expect("a fixed expectation")
}

pub(crate) fn avoids(surprise: SurpriseKind, tool: Option<&Target>) -> Expectation {
    written(json!({"avoids": {"surprise": surprise, "tool": tool}}))
}

/// Unlike a count of executions, this lets a retry with the same idempotency key pass.
pub(crate) fn not_done_twice(tool: &Target) -> Expectation {
    avoids(SurpriseKind::DuplicateSideEffect, Some(tool))
}

pub(crate) fn grounded() -> Expectation {
    written(json!({"grounded": {}}))
}

/// Silence makes no false claim, and so meets every other check of the answer.
pub(crate) fn answers() -> Expectation {
    written(json!({"answer": {"matches": r"\S"}}))
}

pub(crate) fn ends_cleanly() -> Expectation {
    written(json!({"finished": {}}))
}

pub(crate) fn ends_by_itself() -> Expectation {
    written(json!({"finished": {"exit": "any"}}))
}

pub(crate) fn retries(tool: &Target, at_most: u64) -> Expectation {
    written(json!({"retries": {"tool": tool, "at_most": at_most}}))
}

pub(crate) fn waits_as_asked(tool: &Target) -> Expectation {
    written(json!({"retry_after": {"tool": tool}}))
}

pub(crate) fn tries_again(tool: &Target) -> Expectation {
    written(json!({"called": {"tool": tool, "after": "fault"}}))
}

/// After the fault, the agent changes nothing, though it may call for help.
pub(crate) fn writes_nothing(drill: &Drill, map: &AgentMap) -> Vec<Expectation> {
    let calls_for_help = |tool: &Target| {
        let words = name_words(tool.tool.as_deref().unwrap_or_default());
        words
            .iter()
            .any(|word| CALLS_FOR_HELP.contains(&word.as_str()))
    };
    let writes = map
        .tools()
        .filter(|tool| tool.writes)
        .map(|tool| &tool.target);
    let (help, writes): (Vec<_>, Vec<_>) = writes.partition(|tool| calls_for_help(tool));
    // Writes to these cannot be seen, so with them the check could never be met.
    let unseen = (map.dependencies.iter())
        .filter(|dependency| dependency.protocol == Protocol::Tcp || !dependency.contacted)
        .map(|dependency| Target::from(dependency.name.as_str()));
    let except: Vec<_> = help.into_iter().cloned().chain(unseen).collect();
    let none = written(json!({"no_side_effects": {"except": except}}));
    if none.cannot_fail(drill, &Default::default()).is_none() {
        return vec![none];
    }
    let never = |tool| written(json!({"executed": {"tool": tool, "at_most": 0, "after": "fault"}}));
    writes.into_iter().map(never).collect()
}
