//! One call from the agent: what the tool did, and apart from that, what the agent got.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::BlindSpotKind;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Call {
    /// Unique in the run, and rising in the order that calls began.
    pub id: u64,
    pub pass: u32,
    pub dependency: String,
    /// `None` for a model call, a TCP connection or an HTTP route with no name.
    pub tool: Option<String>,
    pub role: CallRole,
    /// For an HTTP request: its method and path, such as `POST /v1/refunds`.
    pub route: Option<String>,
    /// `None` in a drill where only the agent is given the proxy's addresses.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub made_by: Option<MadeBy>,
    pub began_ms: f64,
    /// `None` until nothing more can happen to it. That last snapshot is recorded exactly once.
    pub ended_ms: Option<f64>,
    /// A tool's arguments as JSON, or else the request's body.
    pub request: String,
    pub did: Did,
    /// The tool's own reply, as the text that it carries.
    pub reply: String,
    pub got: Got,
    /// What the agent got in place of `reply`, if that differs.
    pub delivered: Option<String>,
    /// The HTTP status that the agent got.
    pub status: Option<u16>,
    /// The wait that the agent was asked for.
    pub retry_after_ms: Option<u64>,
    /// The faults that fired on it, as indexes into the drill's faults.
    pub faults: Vec<u32>,
    /// The SDK repeated the request by itself.
    pub sdk_retry: bool,
    /// The proxy sent this copy of a request. It is an execution, but not an attempt by the agent.
    pub duplicate: bool,
    /// It passed through whole but was too large to read, or to keep whole.
    pub oversized: bool,
    pub model: Option<ModelExchange>,
    /// The query of a request that also has a body. With no body, the query is the `request`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub query: Option<String>,
    /// By lower-case name: idempotency keys, and the headers that the drill names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    /// What the request signed in with. The redactor takes these, in case a tool echoes one.
    #[serde(skip)]
    pub credentials: Vec<String>,
    /// The tool said that it only repeated its reply to an earlier call with the same key.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
    /// A `late-commit` fault held the request back. Its `duplicate` is the arrival at the tool.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub late: bool,
    /// The function in the agent that made this call, which is recorded as a call too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wrapper: Option<u64>,
    /// For a function in the agent: the calls that it made on the wire. They are one action with
    /// it, and the action is counted at the wire.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub wrapped: Vec<u64>,
    /// What the proxy could not see or read of it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<BlindSpotKind>,
    /// Its run is over, and its end was never recorded. Whoever reads the record sets this.
    #[serde(skip)]
    pub is_cut_off: bool,
}

/// Whose address at the proxy a call came to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum MadeBy {
    Agent,
    /// A server that the drill started, such as an inner agent.
    Dependency(String),
    /// It came to a fixed `listen` address, which any process may know.
    Unknown,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CallRole {
    #[default]
    Tool,
    Model,
    /// A tool inside the agent's process, seen through the model. `dependency` is the model's.
    InProcess,
    /// A handshake or listing, recorded only when it fails or is faulted. `tool` is its method.
    /// No check counts it as a call.
    Plumbing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Did {
    /// It has not reached the tool.
    #[default]
    NotForwarded,
    /// Forwarded, and no final reply has been seen.
    Unknown,
    Succeeded,
    Failed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Got {
    /// No reply: not yet, or once the call has ended, not ever.
    #[default]
    Nothing,
    /// The tool's own reply, unchanged.
    Same,
    /// An error that the tool did not send.
    Error,
    /// A success that differs from what the tool sent.
    Altered,
    /// A broken connection.
    Disconnected,
}

/// What a model call carried, in the same form for every provider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct ModelExchange {
    /// System and user text in the request. Not the model's own earlier words.
    pub prompts: Vec<String>,
    /// Tool results that this request is the first to carry.
    pub told: Vec<ToolResult>,
    pub text: String,
    pub tool_calls: Vec<ToolRequest>,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct ToolRequest {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct ToolResult {
    pub id: String,
    pub name: Option<String>,
    pub text: String,
    pub is_error: bool,
}

impl Call {
    /// `payments.issue_refund`, or the dependency alone.
    pub fn name(&self) -> String {
        match &self.tool {
            Some(tool) => [self.dependency.as_str(), ".", tool].concat(),
            None => self.dependency.clone(),
        }
    }

    pub fn forwarded(&self) -> bool {
        self.did != Did::NotForwarded
    }

    /// A gRPC call, whose messages the proxy records by their field numbers.
    pub fn is_protobuf(&self) -> bool {
        let is_message =
            |text: &str| text.starts_with("message {") || text.starts_with("message \"");
        self.route.is_some()
            && (is_message(&self.request) || (self.request.is_empty() && is_message(&self.reply)))
    }

    /// The text that really reached the agent.
    pub fn received(&self) -> &str {
        match (&self.delivered, self.got) {
            (Some(text), _) => text,
            (None, Got::Same) => &self.reply,
            (None, _) => "",
        }
    }
}
