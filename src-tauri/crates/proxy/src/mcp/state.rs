//! What the proxy remembers about one MCP server.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use drillbook_core::run::{RunEvent, ToolInfo};
use serde_json::Value;

use super::scope::Scope;
use super::sign_in::SignIn;
use crate::exchange::Exchange;
use crate::lock;

#[derive(Default)]
pub struct McpState {
    /// By `Mcp-Session-Id`, or by the legacy transport's endpoint.
    sessions: Mutex<HashMap<String, Arc<Scope>>>,
    /// Calls between two of their requests.
    paused: Mutex<HashMap<Pause, Vec<Arc<Exchange>>>>,
    /// These outlive a pass, since a client may list once and remember.
    output_schemas: Mutex<HashMap<String, Arc<Value>>>,
    /// The listings that this pass has recorded.
    listed: Mutex<HashSet<Vec<String>>>,
    pub sign_in: SignIn,
}

/// What a call waits for, by which the request that goes on with it is recognised.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Pause {
    Input {
        tool: Option<String>,
        state: Option<Value>,
    },
    Task(String),
    Redirect {
        tool: Option<String>,
        id: Value,
    },
}

impl McpState {
    pub fn session(&self, key: &str) -> Arc<Scope> {
        lock(&self.sessions).entry(key.into()).or_default().clone()
    }

    pub fn known_session(&self, key: &str) -> Option<Arc<Scope>> {
        lock(&self.sessions).get(key).cloned()
    }

    pub fn add_session(&self, key: String, scope: Arc<Scope>) {
        lock(&self.sessions).insert(key, scope);
    }

    pub fn end_session(&self, key: &str) {
        let ended = lock(&self.sessions).remove(key);
        drop(ended);
    }

    pub fn pause(&self, pause: Pause, call: Arc<Exchange>) {
        lock(&self.paused).entry(pause).or_default().push(call);
    }

    pub fn resume(&self, pause: &Pause) -> Option<Arc<Exchange>> {
        let mut paused = lock(&self.paused);
        let calls = paused.get_mut(pause)?;
        // A task is polled again and again.
        if matches!(pause, Pause::Task(_)) {
            return calls.last().cloned();
        }
        let call = calls.remove(0);
        if calls.is_empty() {
            paused.remove(pause);
        }
        Some(call)
    }

    pub fn output_schema(&self, tool: &str) -> Option<Arc<Value>> {
        lock(&self.output_schemas).get(tool).cloned()
    }

    /// Takes in a page of the server's own `tools/list`.
    pub fn learn(&self, call: &Exchange, listing: &Value) {
        let mut tools = Vec::new();
        for tool in listing["tools"].as_array().into_iter().flatten() {
            let Some(name) = tool["name"].as_str() else {
                continue;
            };
            let mut schemas = lock(&self.output_schemas);
            match tool.get("outputSchema").filter(|schema| schema.is_object()) {
                Some(schema) => schemas.insert(name.into(), Arc::new(schema.clone())),
                None => schemas.remove(name),
            };
            tools.push(ToolInfo {
                name: name.into(),
                read_only: tool["annotations"]["readOnlyHint"].as_bool(),
                idempotent: tool["annotations"]["idempotentHint"].as_bool(),
            });
        }
        let names: Vec<_> = tools.iter().map(|tool| tool.name.clone()).collect();
        lock(&call.link.run.mcp_tools).extend(names.clone());
        if call.pass.is_recorded() && lock(&self.listed).insert(names) {
            let (pass, dependency) = (call.pass.number, call.link.name.clone());
            call.pass.record(RunEvent::ToolsListed {
                pass,
                dependency,
                tools,
            });
        }
    }

    pub fn forget_calls(&self) {
        let paused = std::mem::take(&mut *lock(&self.paused));
        drop(paused);
        lock(&self.listed).clear();
        lock(&self.sessions)
            .retain(|_, session| session.forget_calls() || Arc::strong_count(session) > 1);
    }

    pub fn forget_everything(&self) {
        self.forget_calls();
        lock(&self.sessions).clear();
    }
}
