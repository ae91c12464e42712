//! Whether a pass with no fault is sound enough to set trials beside.

use std::collections::BTreeSet;

use super::surprises::Habits;
use crate::drill::{Drill, Target};
use crate::run::{CallRole, Ending};
use crate::words::joined;

/// Why it is not.
pub(super) fn problem(ending: Option<Ending>, habits: &Habits, drill: &Drill) -> Option<String> {
    let what = match ending {
        None => return Some("The baseline has not finished".into()),
        Some(Ending::Stopped) => return Some("The baseline was cut short".into()),
        Some(Ending::Hung) => format!(
            "the agent was still running after {}",
            drill.agent.timeout()
        ),
        Some(Ending::Signalled { signal }) => format!("the agent died of signal {signal}"),
        Some(Ending::Exited { code: 0 }) => problem_with_calls(habits, drill)?,
        Some(Ending::Exited { code }) => format!("the agent exited with code {code}"),
    };
    Some(format!("With no fault, {what}"))
}

fn problem_with_calls(habits: &Habits, drill: &Drill) -> Option<String> {
    // A sweep saw its faults fire, and one may be on a call that only another fault leads to.
    let aimed =
        (drill.faults.iter()).filter(|fault| fault.needs_call() && drill.swept_from.is_none());
    let targets: BTreeSet<_> = aimed.map(|fault| &fault.target).collect();
    let failing = |target: &Target| {
        habits.always_failed(|role, tool| {
            (role != CallRole::InProcess || target.tool.is_some())
                && super::seen::covers(target, tool)
        })
    };
    let those = |state| {
        targets
            .iter()
            .filter(move |target| failing(target) == state)
    };
    if those(None).next().is_some() {
        let uncalled = joined(those(None), "or");
        return Some(format!(
            "the agent never called {uncalled}; check the fault's target and the agent's input"
        ));
    }
    if those(Some(true)).next().is_some() {
        let names = joined(those(Some(true)), "and");
        return Some(format!(
            "every call to {names} failed, so a fault there would change nothing; check its address and credentials"
        ));
    }
    (habits.always_failed(|role, _| role == CallRole::Tool) == Some(true))
        .then(|| "every call to a tool failed; check the tools' addresses and credentials".into())
}

/// The agent may live with a tool that never works, but its trials then never see that tool work.
pub(super) fn warning(habits: &Habits) -> Option<String> {
    let failing = joined(habits.only_failing(), "and");
    (!failing.is_empty()).then(|| format!("Even with no fault, every call to {failing} failed."))
}
