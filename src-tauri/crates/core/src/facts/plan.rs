//! A sealed drill with the digests by which two runs are compared.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::drill::{Calls, Drill, Fault};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SealedDrill {
    pub drill: Drill,
    /// One for each fault, in the drill's order.
    pub each_fault: Vec<String>,
    /// The faults together, in any order.
    pub faults: String,
    /// One for each expectation, in the drill's order.
    pub expectations: Vec<String>,
    /// The statement and the expectations together.
    pub hypothesis: String,
    pub setup: Setup,
}

impl SealedDrill {
    pub fn of(drill: Drill) -> Self {
        let each_fault: Vec<_> = drill.faults.iter().map(fault_digest).collect();
        let expectations: Vec<_> = drill.expectations().iter().map(digest).collect();
        let statement = drill
            .hypothesis
            .as_ref()
            .map_or("", |hypothesis| &hypothesis.statement);
        let words: Vec<_> = statement.split_whitespace().collect();
        Self {
            faults: in_any_order(&each_fault),
            hypothesis: digest(&(words, in_any_order(&expectations))),
            setup: Setup::of(&drill),
            each_fault,
            expectations,
            drill,
        }
    }

    /// What ties a finding to its faults. A harm that sweeps find is one, whichever faults show it.
    pub fn binding(&self) -> &str {
        match self.drill.swept_from {
            Some(_) => "",
            None => &self.faults,
        }
    }
}

/// Writing out a default does not make another fault.
fn fault_digest(fault: &Fault) -> String {
    let mut fault = fault.clone();
    fault.at = Some(fault.moment());
    fault.calls = fault.calls.filter(|calls| *calls != Calls::ALL);
    fault.chance = fault.chance.filter(|chance| *chance < 1.0);
    digest(&fault)
}

fn in_any_order(digests: &[String]) -> String {
    let mut sorted: Vec<_> = digests.iter().collect();
    sorted.sort();
    digest(&sorted)
}

/// The parts of a drill that a re-drill may change only with an approver, each by its digest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Setup {
    parts: BTreeMap<String, String>,
    /// Of all the parts together.
    pub digest: String,
}

impl Setup {
    fn of(drill: &Drill) -> Self {
        let agent = &drill.agent;
        let body = agent
            .request
            .as_ref()
            .and_then(|request| request.body.as_ref());
        let input = match (&agent.conversation, body) {
            (None, None) => digest(&agent.input),
            rest => digest(&(&agent.input, rest)),
        };
        let parts = [
            ("input", input),
            ("reset", digest(&drill.reset)),
            ("timeout", digest(&drill.agent.timeout())),
            ("dependencies", digest(&drill.dependencies)),
            ("answer file", digest(&drill.agent.answer_file)),
        ];
        let parts: BTreeMap<_, _> = parts
            .into_iter()
            .map(|(name, part)| (name.into(), part))
            .collect();
        Self {
            digest: digest(&parts),
            parts,
        }
    }

    /// The names of the parts that differ.
    pub fn changes(&self, other: &Self) -> Vec<String> {
        let differs = |name: &&String| self.parts.get(*name) != other.parts.get(*name);
        self.parts.keys().filter(differs).cloned().collect()
    }
}
