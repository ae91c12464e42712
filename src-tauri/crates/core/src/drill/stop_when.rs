use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Span, Target};

/// Conditions that pull the stop by themselves, counted per pass.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct StopWhen {
    /// The default is 1,000.
    pub calls: Option<u64>,
    /// The default is 15m.
    pub time: Option<Span>,
    pub tokens: Option<u64>,
    /// Tools that are blocked before they execute.
    #[serde(default)]
    pub forbidden: Vec<Target>,
}

impl StopWhen {
    pub fn calls(&self) -> u64 {
        self.calls.unwrap_or(1_000)
    }

    pub fn time(&self) -> Span {
        self.time.unwrap_or(Span::from_millis(15 * 60_000))
    }
}
