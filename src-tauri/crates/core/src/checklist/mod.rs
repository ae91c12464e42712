//! The four steps that unlock injection. Each needs evidence.

mod rules;
mod sweep;

use std::fmt;

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

pub use rules::{Checklist, ChecklistEvidence, Unlock};
pub use sweep::SweepUnlock;

use crate::clock::Timestamp;

/// How long a stop test stands as evidence, and so how long an unlock can wait to be used.
pub const FRESH_FOR: TimeDelta = TimeDelta::minutes(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Staging,
    Hypothesis,
    Observers,
    AbortTest,
}

/// Why injection is locked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Refusal {
    pub step: Step,
    /// The cause and the fix.
    pub message: String,
}

impl Step {
    pub fn title(self) -> &'static str {
        match self {
            Self::Staging => "Staging check",
            Self::Hypothesis => "Written prediction",
            Self::Observers => "Observers",
            Self::AbortTest => "Stop test",
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.step.title(), self.message)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// A probe showed that it is staging.
    Verified,
    /// Only the drill's word says so.
    Declared,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct StagingEvidence {
    /// A dependency's name, or another subject such as "tier", "credentials" or "fence".
    pub subject: String,
    pub standing: Standing,
    #[serde(default)]
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Observer {
    #[serde(default)]
    pub name: String,
    /// Seen to be watching, rather than only named.
    pub checked_in: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AbortTest {
    pub at: Timestamp,
    /// The call that the canary held.
    pub held: Option<String>,
    /// From pulling the stop to its confirmation.
    pub took_ms: Option<f64>,
    /// `None` if it passed.
    pub failure: Option<String>,
}

/// The evidence gathered for one drill.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChecklistReport {
    /// `None` until the check has run.
    pub staging: Option<Vec<StagingEvidence>>,
    pub observers: Vec<Observer>,
    pub abort_test: Option<AbortTest>,
}
