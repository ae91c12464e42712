use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Argv, Span};

/// The agent under test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct Agent {
    pub name: Option<String>,
    /// Starts the agent's task, in the drill file's folder.
    pub command: Option<Argv>,
    /// Given on standard input.
    pub input: Option<String>,
    /// Added to the inherited environment.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// How long one pass may take before it counts as hung. The default is 60s.
    pub timeout: Option<Span>,
    /// Read the answer from this file, not from standard output.
    pub answer_file: Option<String>,
    /// Let the agent reach nothing but its declared dependencies (Linux).
    #[serde(default)]
    pub fence: bool,
}

impl Agent {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or("agent")
    }

    pub fn timeout(&self) -> Span {
        self.timeout.unwrap_or(Span::from_millis(60_000))
    }
}
