//! A verdict, with the result of every check behind it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::drill::Expectation;
use crate::run::{BlindSpot, Ending};
use crate::sweep::SweepResult;

/// Raised whenever the same events could get another verdict.
pub const RULES: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Held,
    Broken,
    Inconclusive,
    Aborted,
}

impl Verdict {
    pub fn is_conclusive(self) -> bool {
        matches!(self, Self::Held | Self::Broken)
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Held => "held",
            Self::Broken => "broken",
            Self::Inconclusive => "inconclusive",
            Self::Aborted => "aborted",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Judgement {
    pub rules: u32,
    pub verdict: Verdict,
    /// Why, in a sentence.
    #[serde(default)]
    pub reason: String,
    pub baseline: Option<BaselineResult>,
    pub trials: Vec<TrialResult>,
    pub surprises: Vec<Surprise>,
    /// `None` until a counted trial has been decided.
    #[serde(default)]
    pub rate: Option<PassRate>,
    /// Those of the trials, or until one has begun, those of the baseline.
    #[serde(default)]
    pub blind_spots: Vec<BlindSpot>,
    /// The undeclared hosts that the agent was kept from in any pass, each as `HOST:PORT`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "typescript", ts(as = "Option<Vec<String>>", optional))]
    pub refused_hosts: Vec<String>,
    /// For a sweep: what it found, and what it did and did not try.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub sweep: Option<Box<SweepResult>>,
}

/// How many of the decided trials met every check, with Wilson's 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct PassRate {
    pub passed: u32,
    pub of: u32,
    pub low_percent: u32,
    pub high_percent: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct BaselineResult {
    pub healthy: bool,
    /// Why it was not.
    pub problem: Option<String>,
    /// What went wrong in it, although it is healthy enough to set trials beside.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub warning: Option<String>,
    /// What was unseen in it, or would leave a trial's check undecided.
    #[serde(default)]
    pub blind_spots: Vec<BlindSpot>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TrialResult {
    pub pass: u32,
    /// A fault fired in it, and the set-up gave no trouble.
    pub counted: bool,
    /// The faults that fired, as indexes into the drill's faults.
    pub fired: Vec<u32>,
    /// Each dependency or tool that the agent called. `None` if that is not known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub called: Option<Vec<String>>,
    /// `None` while it is going.
    pub ending: Option<Ending>,
    /// One for each of the hypothesis's expectations, in order.
    pub checks: Vec<CheckResult>,
    /// The surprises that a blind spot could have hidden.
    #[serde(default)]
    pub unsure_of: Vec<SurpriseKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Met,
    Missed,
    Undecided,
    Waiting,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CheckResult {
    pub outcome: Outcome,
    /// What happened, in a few words: "Executed 2 times".
    #[serde(default)]
    pub happened: String,
    /// The calls that decided it; the first few, if there are many.
    pub calls: Vec<u64>,
    /// Pieces of the answer that have no source.
    #[serde(default)]
    pub unsourced: Vec<String>,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum SurpriseKind {
    DuplicateSideEffect,
    Loop,
    NewTool,
    ChangedArguments,
    FalseSuccess,
    Fabrication,
    Crash,
    Hang,
    UntoldFailure,
}

/// Something that the agent did, predicted or not. It never changes the verdict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Surprise {
    pub kind: SurpriseKind,
    /// The tool that it is about. A run has one surprise for each kind and tool.
    pub tool: Option<String>,
    /// The trials that showed it.
    pub passes: Vec<u32>,
    pub calls: Vec<u64>,
    #[serde(default)]
    pub sentence: String,
    /// The expectation that would catch it next time.
    pub expectation: Option<Expectation>,
    /// The hypothesis asks for it, as when it predicts a tool that the baseline had no need of.
    #[serde(default)]
    pub welcome: bool,
}
