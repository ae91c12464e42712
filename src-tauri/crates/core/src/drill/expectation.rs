use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Drill, Flaw, Span, Target};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct Hypothesis {
    /// What the team predicts, in its own words.
    #[serde(default)]
    pub statement: String,
    #[serde(default)]
    pub expect: Vec<Expectation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    /// The agent attempted the tool.
    Called(CallCount),
    /// The call reached the tool.
    Executed(CallCount),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct CallCount {
    pub tool: Target,
    pub at_least: Option<u64>,
    pub at_most: Option<u64>,
    pub within: Option<Span>,
}

impl Expectation {
    /// The prediction as a plain sentence.
    pub fn sentence(&self) -> String {
        format!("{self:?}")
    }

    /// What makes this expectation invalid, such as a bad pattern. `check` refuses these.
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        let (Self::Called(count) | Self::Executed(count)) = self;
        count.tool.flaw("tool", drill).into_iter().collect()
    }
}
