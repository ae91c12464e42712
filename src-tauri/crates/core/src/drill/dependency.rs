use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::Argv;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Mcp,
    Openai,
    Anthropic,
    #[default]
    Http,
    Tcp,
}

impl Protocol {
    pub fn is_model(self) -> bool {
        matches!(self, Self::Openai | Self::Anthropic)
    }
}

/// A tool server, model API or other service that the agent calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    pub protocol: Protocol,
    /// Where it listens. With `command`, `${port}` stands for a free port chosen for the run.
    pub url: Option<String>,
    /// `HOST:PORT`, for `tcp`.
    pub address: Option<String>,
    /// Starts it. Alone, this is an MCP server on stdio; with `url` or `address`, a server that
    /// listens there.
    pub command: Option<Argv>,
    /// Added to the environment of `command`.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Names for an `http` dependency's routes: `refund: POST /v1/refunds`.
    #[serde(default)]
    pub tools: BTreeMap<String, String>,
    /// A PEM file of roots to trust for this upstream.
    pub ca: Option<String>,
    /// A fixed `HOST:PORT` for the proxy, for an agent that Drillbook does not start.
    pub listen: Option<String>,
    /// The agent is not expected to contact it.
    #[serde(default)]
    pub unused: bool,
}

impl Dependency {
    pub fn is_stdio(&self) -> bool {
        self.url.is_none() && self.address.is_none()
    }
}
