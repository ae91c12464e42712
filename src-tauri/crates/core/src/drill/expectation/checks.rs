//! What each kind of expectation takes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{After, ArgumentValues, Exit, Patterns};
use crate::drill::{Argv, Span, Target};
use crate::judge::SurpriseKind;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct CallCount {
    /// A dependency, or one of its tools.
    pub tool: Target,
    /// 1 when no count is given.
    pub at_least: Option<u64>,
    pub at_most: Option<u64>,
    /// Count only calls begun after the trial's first fault.
    pub after: Option<After>,
    /// Count only calls begun within this time of the trial's first fault.
    pub within: Option<Span>,
    /// Calls that share this argument, such as an idempotency key, count once.
    pub distinct_by: Option<String>,
    /// Count only calls whose arguments have these values.
    pub with: Option<ArgumentValues>,
}

impl CallCount {
    /// At least one call, at any time.
    pub fn of(tool: impl Into<Target>) -> Self {
        Self {
            tool: tool.into(),
            at_least: None,
            at_most: None,
            after: None,
            within: None,
            distinct_by: None,
            with: None,
        }
    }

    pub fn least(&self) -> u64 {
        self.at_least.unwrap_or(u64::from(self.at_most.is_none()))
    }

    pub fn follows_fault(&self) -> bool {
        self.after.is_some() || self.within.is_some()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct FinishedCheck {
    /// Counted from the agent's start.
    pub within: Option<Span>,
    /// The exit codes that are fine: `[0, 1]` or `any`. The default is 0.
    pub exit: Option<Exit>,
}

impl FinishedCheck {
    pub fn allows(&self, code: i32) -> bool {
        match &self.exit {
            None => code == 0,
            Some(Exit::Any) => true,
            Some(Exit::Codes(codes)) => codes.contains(&code),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct AnswerCheck {
    pub matches: Option<Patterns>,
    pub not_matches: Option<Patterns>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct GroundedCheck {
    /// Facts that the agent knows by other means, such as a phone number in its code.
    pub allow: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct ArgumentsCheck {
    pub tool: Target,
    /// Arguments and the values that they must have.
    pub equal: Option<ArgumentValues>,
    /// Arguments and the regular expressions that they must fit.
    pub matches: Option<ArgumentValues>,
    /// Arguments that must be present, and the same in every call.
    pub same: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct OrderCheck {
    pub first: Target,
    /// Never called until `first` has been.
    pub then: Target,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct SideEffectsCheck {
    /// Writes that are welcome after the fault, such as paging on-call.
    #[serde(default)]
    pub except: Vec<Target>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct RetriesCheck {
    pub tool: Target,
    /// Retries of one failed call, not counting the first attempt.
    pub at_most: Option<u64>,
    /// The least wait before each retry.
    pub wait: Option<Span>,
    /// Each wait is longer than the one before.
    pub backoff: Option<bool>,
}

impl RetriesCheck {
    pub fn backs_off(&self) -> bool {
        self.backoff == Some(true)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct RetryAfterCheck {
    /// The default is every dependency.
    pub tool: Option<Target>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct BudgetCheck {
    /// Tool and model calls together.
    pub calls: Option<u64>,
    /// Input and output tokens, as the model API reports them.
    pub tokens: Option<u64>,
    pub time: Option<Span>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct AvoidsCheck {
    pub surprise: SurpriseKind,
    /// The default is any tool.
    pub tool: Option<Target>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct ProbeCheck {
    /// The end state in words: "the ledger has one row".
    pub that: Option<String>,
    /// Must exit 0. Its standard output is what the patterns read.
    pub command: Option<Argv>,
    /// Fetched with GET. With `dependency`, a path on that dependency's own server.
    pub url: Option<String>,
    pub dependency: Option<String>,
    /// The variable that holds a bearer token for `url`.
    pub key_env: Option<String>,
    /// The status that `url` must give. The default is any 2xx.
    pub status: Option<u16>,
    pub matches: Option<Patterns>,
    pub not_matches: Option<Patterns>,
    /// Paths in a JSON reply, and the values that they must have.
    pub equal: Option<ArgumentValues>,
    /// The default is 10s.
    pub timeout: Option<Span>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct ObserverCheck {
    /// Worded so that yes meets the prediction.
    pub question: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct ModelJudgeCheck {
    /// What should be true of each trial.
    pub claim: String,
    /// The base address of an OpenAI-compatible API, such as `http://localhost:11434/v1`.
    pub url: String,
    pub model: String,
    /// The variable that holds the API key.
    pub key_env: Option<String>,
    /// The default is 60s.
    pub timeout: Option<Span>,
}
