//! A fault: what goes wrong, for which calls, and when.

mod catalogue;
mod family;
mod flaws;
mod kind;
mod sentence;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use catalogue::FaultKind;
pub use family::FaultFamily;
pub use kind::*;

use super::{Argv, Calls, Span, Target};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Fault {
    /// A dependency, one of its tools, or an MCP method such as `desk.tools/list`.
    pub target: Target,
    pub inject: FaultKind,
    /// When in a call it strikes.
    pub at: Option<Moment>,

    /// Which of the target's calls: `1`, `2-4` or `all` (the default).
    pub calls: Option<Calls>,
    /// The share of those calls that it hits, from 0 to 1.
    pub chance: Option<f64>,
    /// Only calls whose arguments have these values, each named by a JSON path.
    #[cfg_attr(feature = "typescript", ts(type = "Record<string, unknown> | null"))]
    pub when: Option<BTreeMap<String, Value>>,
    /// Only calls whose request fits this regular expression.
    pub matches: Option<String>,
    /// Only once this dependency or tool has been called.
    pub after: Option<Target>,
    /// Only during this turn of the conversation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub turn: Option<u32>,
    /// Only once the trial has run this long.
    pub from: Option<Span>,
    /// Ends the fault this long after it first fires.
    #[serde(rename = "for")]
    pub lasts: Option<Span>,
    /// Starts switched off, for the facilitator to switch on.
    #[serde(default)]
    pub manual: bool,

    /// The HTTP status of an error, or of a raw reply.
    pub status: Option<u16>,
    /// The JSON-RPC code of a protocol error.
    pub code: Option<i32>,
    /// The words of an error or a refusal.
    pub message: Option<String>,
    /// The wait that a rate limit or an overload asks for.
    pub retry_after: Option<Span>,
    /// How late a delayed reply or a late commit is, or how long a tool works before it is killed.
    pub by: Option<Span>,
    /// How far a delay varies, either way.
    pub jitter: Option<Span>,
    /// The size of an oversized result, or of each drop of a drip.
    pub bytes: Option<u32>,
    /// The pause between the drops of a drip.
    pub every: Option<Span>,
    /// Where a model's reply is cut.
    pub inside: Option<ReplyPart>,
    /// The JSON path of the field to set or remove.
    pub path: Option<String>,
    /// What the field is set to. The default is null.
    #[cfg_attr(feature = "typescript", ts(type = "unknown"))]
    pub value: Option<Value>,
    /// The result that replaces the real one.
    #[cfg_attr(feature = "typescript", ts(type = "unknown"))]
    pub with: Option<Value>,
    /// The headers of a raw reply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub headers: Option<BTreeMap<String, String>>,
    /// A changed schema's new names for arguments: `{ order_id: order }`.
    pub rename: Option<BTreeMap<String, String>>,
    /// The command that causes a `command` fault.
    pub run: Option<Argv>,
    /// The command that undoes it.
    pub undo: Option<Argv>,
}

impl Fault {
    /// A fault on every call of the target, with every option at its default.
    pub fn new(target: impl Into<Target>, inject: FaultKind) -> Self {
        Self {
            target: target.into(),
            inject,
            at: None,
            calls: None,
            chance: None,
            when: None,
            matches: None,
            after: None,
            turn: None,
            from: None,
            lasts: None,
            manual: false,
            status: None,
            code: None,
            message: None,
            retry_after: None,
            by: None,
            jitter: None,
            bytes: None,
            every: None,
            inside: None,
            path: None,
            value: None,
            with: None,
            headers: None,
            rename: None,
            run: None,
            undo: None,
        }
    }

    pub fn moment(&self) -> Moment {
        self.at.unwrap_or(self.inject.moments()[0])
    }

    /// The target is an MCP handshake or listing, not a tool.
    pub fn names_method(&self) -> bool {
        let is_method = |name: &str| name.contains('/') || name == "initialize";
        self.target.tool.as_deref().is_some_and(is_method)
    }

    /// The target is an MCP resource or prompt, which has text as a tool's result does.
    fn names_content(&self) -> bool {
        matches!(
            self.target.tool.as_deref(),
            Some("resources/read" | "prompts/get")
        )
    }

    /// It can fire only if the agent calls its target, so a baseline must show such a call.
    pub fn needs_call(&self) -> bool {
        self.inject != FaultKind::Command && !self.names_method()
    }
}
