//! A stand-in's answers as an MCP server gives them.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, Ordering};

use drillbook_core::drill::StandInEntry;
use serde_json::{Value, json};

use crate::form::{ErrorReply, Reply, words};
use crate::mcp::McpForm;

const METHOD_NOT_FOUND: i32 = -32601;
/// The revisions that begin with `initialize`, newest first.
const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const STATELESS_REVISION: &str = "2026-07-28";

pub fn reply(form: &McpForm, entry: &StandInEntry) -> Reply {
    let payload = entry.reply.clone().unwrap_or_else(|| "".into());
    match (&entry.result, entry.status) {
        (Some(result), _) => form.result(result.clone(), None),
        (None, Some(status @ 400..)) => form.fail(&ErrorReply::new(status, words(&payload))),
        (None, _) => form.succeed(&payload, None),
    }
}

/// The answer to a method that needs no entry. `named` are the tools and methods that have one.
pub fn handshake(
    form: &McpForm,
    name: &str,
    named: BTreeSet<&str>,
    parameters: &Value,
) -> Option<Reply> {
    let method = form.plumbing.as_deref().filter(|_| form.is_listing())?;
    let mut capabilities = json!({"tools": {}});
    for kind in ["resources", "prompts"] {
        if named
            .iter()
            .any(|name| name.starts_with(&format!("{kind}/")))
        {
            capabilities[kind] = json!({});
        }
    }
    let server = json!({"name": name, "version": "stand-in"});
    let result = match method {
        "initialize" => {
            let asked = REVISIONS
                .into_iter()
                .find(|known| parameters["protocolVersion"] == *known);
            let revision = asked.unwrap_or(REVISIONS[0]);
            json!({"protocolVersion": revision, "capabilities": capabilities, "serverInfo": server})
        }
        "server/discover" => json!({
            "supportedVersions": [STATELESS_REVISION],
            "capabilities": capabilities,
            "_meta": {"io.modelcontextprotocol/serverInfo": server},
        }),
        "tools/list" => {
            let tools = named
                .iter()
                .filter(|name| !name.contains('/') && **name != "initialize");
            let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
            json!({"tools": tools.map(tool).collect::<Vec<_>>()})
        }
        "ping" | "logging/setLevel" => json!({}),
        _ if method.ends_with("/list") => return Some(form.succeed(&"".into(), None)),
        _ => {
            return Some(form.fail(&ErrorReply {
                rpc_code: Some(METHOD_NOT_FOUND),
                ..ErrorReply::new(404, "Method not found")
            }));
        }
    };
    let mut reply = form.result(result, None);
    if method == "initialize" {
        // With a session, there is one for `lost-session` to lose.
        static SESSIONS: AtomicU64 = AtomicU64::new(1);
        let session = SESSIONS.fetch_add(1, Ordering::Relaxed);
        reply.headers.insert("mcp-session-id", session.into());
    }
    Some(reply)
}
