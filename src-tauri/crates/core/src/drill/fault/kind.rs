//! When a kind of fault can strike, and what.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::FaultKind;

/// When in a call a fault strikes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Moment {
    BeforeExecution,
    AfterExecution,
    MidReply,
    DuringExecution,
}

/// The part of a model's reply in which it is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ReplyPart {
    Text,
    Arguments,
    // The call then lacks no argument, so a client that mends the JSON will make it.
    LastValue,
}

/// What a fault's target is, as far as that decides which faults make sense.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TargetKind {
    McpStdio,
    McpHttp,
    Model,
    InProcessTool,
    Http,
    A2a,
    Tcp,
}

impl FaultKind {
    /// One sentence that tells it from the other kinds.
    pub fn about(self) -> &'static str {
        self.definition().about
    }

    /// The moments at which it can strike. The first is the default.
    pub fn moments(self) -> &'static [Moment] {
        self.definition().moments
    }

    /// The keys that shape it, beside those that pick its calls.
    pub fn options(self) -> &'static [&'static str] {
        self.definition().keys
    }

    pub(super) fn suits(self, target: TargetKind) -> bool {
        let suits = self.definition().suits;
        // A2A runs on HTTP, and takes all of its faults.
        suits.contains(&target) || (target == TargetKind::A2a && suits.contains(&TargetKind::Http))
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for TargetKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::McpStdio => "an MCP server on stdio",
            Self::McpHttp => "an MCP server",
            Self::Model => "a model API",
            Self::InProcessTool => "a tool inside the agent, seen only through the model",
            Self::Http => "an HTTP service",
            Self::A2a => "an A2A agent",
            Self::Tcp => "a raw TCP service",
        })
    }
}
