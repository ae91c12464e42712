//! Gaps between prediction and reality, each followed until a re-drill verifies its fix.
//!
//! Nothing here is stored. Findings are folded from runs and entries, in an order that comes from
//! their own times and ids, so everyone who holds the same record sees the same findings.

mod case;
mod changes;
mod clean;
mod enough;
mod event;
mod fold;
mod harm;
mod people;
mod problem;
mod proof;
mod rate;
mod subject;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::sync::Arc;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
use crate::facts::SealedDrill;
pub use enough::*;
pub use event::*;
pub use fold::Findings;
pub(crate) use harm::{Harm, HarmScene, short_name};
pub use problem::*;
pub use subject::Subject;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FindingState {
    Open,
    /// Awaits its re-drill.
    Fixed,
    /// A known risk.
    Accepted,
    Verified,
    /// A wrong prediction.
    Retired,
}

impl FindingState {
    pub fn word(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Fixed => "fixed",
            Self::Accepted => "accepted",
            Self::Verified => "verified",
            Self::Retired => "retired",
        }
    }

    /// Someone still owes a fix or a re-drill.
    pub fn needs_work(self) -> bool {
        matches!(self, Self::Open | Self::Fixed)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Critical,
    High,
    Medium,
    Low,
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Critical, Self::High, Self::Medium, Self::Low];

    pub fn word(self) -> &'static str {
        match self {
            Self::Critical => "critical",
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }

    /// How long a finding has when nobody sets its due date.
    fn days_to_fix(self) -> u64 {
        match self {
            Self::Critical => 7,
            Self::High => 14,
            Self::Medium => 30,
            Self::Low => 90,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FindingSource {
    Prediction,
    Surprise,
    Note,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Finding {
    pub id: String,
    /// The id that it shares with the other findings of its drill and faults.
    pub problem: String,
    pub drill: String,
    pub state: FindingState,
    /// The harm, unless someone has named it.
    pub title: String,
    /// What went wrong, and after what. It holds nothing private.
    pub harm: String,
    pub source: FindingSource,
    pub prediction: String,
    /// What the agent met, a sentence for each fault.
    pub faults: Vec<String>,
    pub drill_title: String,
    pub agent: String,
    /// The drill's owner.
    pub team: Option<String>,
    pub practice: bool,
    pub severity: Severity,
    pub owner: Option<String>,
    pub due: NaiveDate,
    pub overdue: bool,
    /// From its first failure or its latest regression.
    pub age_days: i64,
    pub ticket: Option<String>,
    pub opened: Timestamp,
    /// When it last came back after being verified.
    pub regressed: Option<Timestamp>,
    pub verified: Option<Timestamp>,
    /// The fix that awaits its re-drill, or that was verified.
    pub fix: Option<Fix>,
    pub progress: FixProgress,
    /// While the risk is accepted, the last day of that.
    pub accepted_until: Option<NaiveDate>,
    pub approvals: Vec<ChangeApproval>,
    /// Re-drills that would count if their set-up were approved.
    pub unapproved: Vec<UnapprovedRun>,
    /// Re-drills of a note's finding that await an observer's answer.
    pub unanswered: Vec<String>,
    /// Each run that showed it, oldest first.
    pub evidence: Vec<Sighting>,
    pub history: Vec<FindingStep>,
    #[serde(skip)]
    pub subject: Subject,
    /// The drill that it is bound to.
    #[serde(skip)]
    pub plan: Arc<SealedDrill>,
    /// The digests of the expectations that the agent has been meeting, which a fix must not break.
    #[serde(skip)]
    kept: BTreeSet<String>,
}

impl Finding {
    /// When the present trouble began: the first failure, or the latest regression.
    pub fn since(&self) -> Timestamp {
        self.regressed.unwrap_or(self.opened)
    }

    pub fn age_days(&self, now: Timestamp) -> i64 {
        (now.date_naive() - self.since().date_naive())
            .num_days()
            .max(0)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Fix {
    pub at: Timestamp,
    pub by: String,
    pub note: String,
    pub link: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FixProgress {
    /// The failure rate seen: `failures` in `trials`.
    pub failures: u32,
    pub trials: u32,
    /// Clean trials that verify a fix, how many there are since the fix, and the difference.
    pub needed: u32,
    pub clean: u32,
    pub remaining: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ChangeApproval {
    pub at: Timestamp,
    pub by: String,
    pub reason: String,
    pub changes: Vec<String>,
    /// What was approved, as [`Finding::approval_key`] names it.
    pub setup: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct UnapprovedRun {
    pub run: String,
    pub changes: Vec<String>,
    pub setup: String,
    pub clean: u32,
    /// Each expectation that it dropped or added, if that is among the changes.
    pub expectations: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Sighting {
    pub run: String,
    pub at: Timestamp,
    /// The trials that showed it, out of `trials`.
    pub passes: Vec<u32>,
    pub trials: u32,
    pub happened: String,
    pub calls: Vec<u64>,
}

/// One line of a finding's history.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingStep {
    pub at: Timestamp,
    pub kind: FindingStepKind,
    pub sentence: String,
    pub run: Option<String>,
    pub by: Option<String>,
    /// Their note, reason or comment.
    pub text: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FindingStepKind {
    Opened,
    SeenAgain,
    Triaged,
    Comment,
    Fixed,
    Approved,
    /// Clean trials that count toward verifying the fix.
    Counted,
    /// A run or an entry that changed nothing; the sentence says why.
    NotCounted,
    Verified,
    Reopened,
    Regressed,
    Accepted,
    Retired,
}
