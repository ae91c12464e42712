use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Calls, Drill, Flaw, Span, Target};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, TS,
)]
#[serde(rename_all = "kebab-case")]
pub enum FaultKind {
    Error,
    Drop,
    Hang,
    Delay,
    Kill,
    Empty,
    Truncate,
}

/// When in a call a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    BeforeExecution,
    AfterExecution,
    MidReply,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A dependency, or one of its tools.
    pub target: Target,
    pub inject: FaultKind,
    pub at: Option<Moment>,
    /// Which of the target's calls: `1`, `2-4` or `all` (the default).
    pub calls: Option<Calls>,
    /// The share of those calls that it hits, from 0 to 1.
    pub chance: Option<f64>,
    /// Ends the fault early.
    #[serde(rename = "for")]
    pub lasts: Option<Span>,
    pub status: Option<u16>,
    pub message: Option<String>,
    /// How late a delayed reply is.
    pub by: Option<Span>,
}

impl Fault {
    /// What the agent will meet, in plain words.
    pub fn sentence(&self) -> String {
        format!("{:?} on {}", self.inject, self.target)
    }

    /// Why this fault makes no sense for its target.
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        self.target.flaw("target", drill).into_iter().collect()
    }
}
