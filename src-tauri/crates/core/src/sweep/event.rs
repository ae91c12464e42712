//! What a sweep adds to its run's record.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::drill::{Fault, FaultKind, Section, Span};
use crate::words::count;

/// News of what the search means to try. A cell is one fault set, and cells are numbered from 0 in
/// the order that they are planned.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct SweepPlan {
    pub cells: Vec<PlannedCell>,
    /// Cells that cannot differ from one that was tried, or whose fault had nothing to act on.
    pub skipped: Vec<u32>,
    /// Fault sets past the limit on cells. They count as not tried.
    pub unlisted: u32,
    /// In the first plan, which follows the baseline.
    pub estimate: Option<Estimate>,
    /// The search has nothing more to try.
    pub is_last: bool,
}

impl SweepPlan {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PlannedCell {
    /// The cell whose faults come first, and lead to this call.
    pub parent: Option<u32>,
    /// Such as "payments.issue_refund, call 2".
    pub call: String,
    pub inject: FaultKind,
    /// What tells it from the call's other faults of this kind: "after execution".
    pub variant: String,
}

/// The faults of the trial that comes next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Attempt {
    pub pass: u32,
    /// `None` for a trial that shrinks a harm or repeats it.
    pub cell: Option<u32>,
    /// With none, it shows whether a harm needs a fault at all.
    pub faults: Vec<Fault>,
}

/// Where a harm's drill was written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SavedDrill {
    /// The id of that drill.
    pub drill: String,
    pub path: String,
    /// The `folders` that it has by extending the swept file.
    #[cfg_attr(feature = "typescript", ts(type = "Record<string, string> | null"))]
    pub folders: Option<BTreeMap<Section, String>>,
}

/// What one fault at a time will take, if each trial costs what the baseline did.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Estimate {
    pub passes: u32,
    pub tokens: u64,
    pub seconds: u64,
    /// How many of the passes leave a call unanswered, and so may last until the `timeout`.
    pub waits: u32,
    pub timeout: Span,
}

/// Its first two digits, rounded up.
fn roughly(number: u64) -> u64 {
    let step = 10u64.pow(number.max(10).ilog10() - 1);
    number.div_ceil(step).saturating_mul(step)
}

impl Estimate {
    pub fn sentence(&self) -> String {
        let minutes = |seconds: u64| count(seconds.div_ceil(60).max(1), "minute");
        let passes = match self.passes {
            1 => "1 pass".to_owned(),
            many => format!("{many} passes"),
        };
        let (tokens, meaning) = match self.tokens {
            0 => (
                String::new(),
                ". No model call was seen, so tokens are not counted",
            ),
            many => (
                format!(", about {}", count(roughly(many), "token")),
                ", and tokens are what its model charges by",
            ),
        };
        let mut sentence = format!(
            "One fault at a time takes {passes}{tokens} and about {}.",
            minutes(self.seconds)
        );
        if self.waits > 0 {
            let most = minutes(u64::from(self.waits) * self.timeout.millis() / 1000);
            sentence += &format!(" Calls that get no answer may add up to {most}.");
        }
        format!(
            "{sentence} Retries, new calls and harms add more passes. A pass is the agent doing its task once{meaning}."
        )
    }
}
