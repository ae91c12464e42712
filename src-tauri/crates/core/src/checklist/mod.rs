//! The four steps that unlock injection. Each needs evidence.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::clock::Timestamp;
use crate::drill::Drill;

/// How long an abort test stands as evidence, and so how long an unlock can wait to be used.
pub const FRESH_FOR: TimeDelta = TimeDelta::minutes(30);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    Staging,
    Hypothesis,
    Observers,
    AbortTest,
}

/// Why injection is locked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Refusal {
    pub step: Step,
    /// The cause and the fix.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// A probe showed that it is staging.
    Verified,
    /// Only the drill's word says so.
    Declared,
    Refused,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct StagingEvidence {
    /// A dependency's name, or another subject such as "tier", "credentials" or "fence".
    pub subject: String,
    pub standing: Standing,
    #[serde(default)]
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS)]
pub struct Observer {
    #[serde(default)]
    pub name: String,
    /// Seen to be watching, rather than only named.
    pub checked_in: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS)]
pub struct ChecklistReport {
    /// `None` until the check has run.
    pub staging: Option<Vec<StagingEvidence>>,
    pub observers: Vec<Observer>,
    pub abort_test: Option<AbortTest>,
}

/// Proof that a drill passed the checklist. The proxy injects nothing without one.
#[derive(Debug)]
pub struct Unlock {
    drill: Drill,
}

impl Unlock {
    pub fn drill(&self) -> &Drill {
        &self.drill
    }

    /// Lets tests of injection skip the checklist. No executable is built with this feature.
    #[cfg(feature = "test-unlock")]
    pub fn for_test(drill: Drill) -> Self {
        Self { drill }
    }
}
