//! The fault sets that showed a harm besides the one that speaks for it. Each may have its own cause.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Attempt, Showing};
use crate::drill::{Expectation, Fault};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OtherSet {
    /// The trial that had these faults.
    pub pass: u32,
    pub happened: String,
}

/// Those that break other tools come first, as they are the likeliest to have another cause.
pub(super) fn other_sets(
    check: &Expectation,
    own: &[Fault],
    trials: &[(&Attempt, &Showing)],
) -> Vec<OtherSet> {
    let targets = |faults: &[Fault]| -> Vec<String> {
        (faults.iter().map(|fault| fault.target.to_string())).collect()
    };
    let mut alike = BTreeMap::from([(targets(own), 1_usize)]);
    let mut others = Vec::new();
    for (attempt, showing) in trials {
        let is_other = attempt.cell.is_some()
            && !showing.is_spoiled
            && showing.fired.len() == attempt.faults.len()
            && !own.iter().all(|fault| attempt.faults.contains(fault));
        let sign = showing.signs.iter().find(|sign| sign.check == *check);
        if let Some(sign) = sign.filter(|_| is_other) {
            let place = alike.entry(targets(&attempt.faults)).or_default();
            *place += 1;
            let (pass, happened) = (showing.pass, sign.happened.clone());
            others.push((*place, OtherSet { pass, happened }));
        }
    }
    others.sort_by_key(|(place, _)| *place);
    others.into_iter().map(|(_, other)| other).collect()
}
