//! Upstreams that give fixed replies, and the shapes of those replies.

use axum::Router;
use axum::http::HeaderMap;
use drillbook_core::run::{Call, CallRole};
use serde_json::{Value, json};

use super::{Ledger, Rig, post, read, serve};

/// Gives these bodies in turn, and then the last again. One that starts with `data:` is a stream.
pub async fn scripted(protocol: &str, bodies: &[String]) -> (Value, Ledger) {
    scripted_with(protocol, bodies, &[]).await
}

pub async fn scripted_with(
    protocol: &str,
    bodies: &[String],
    headers: &[(&'static str, &str)],
) -> (Value, Ledger) {
    let (ledger, bodies) = (Ledger::default(), bodies.to_vec());
    let mut given = HeaderMap::new();
    for (name, value) in headers {
        given.insert(*name, value.parse().unwrap());
    }
    let entries = ledger.clone();
    let url = serve(Router::new().fallback(async move |request: String| {
        let body = bodies[entries.add(request).min(bodies.len()) - 1].clone();
        let kind = if body.starts_with("data:") {
            "text/event-stream"
        } else {
            "application/json"
        };
        ([("content-type", kind)], given, body)
    }));
    (json!({"protocol": protocol, "url": url.await}), ledger)
}

pub fn stream(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("data: {event}\n\n"))
        .collect()
}

pub fn chat(message: Value) -> String {
    json!({"choices": [{"message": message}]}).to_string()
}

/// A Chat reply that asks for these functions, as `c0`, `c1` and so on.
pub fn asks_for(functions: &[(&str, Value)]) -> String {
    let calls = functions.iter().enumerate().map(|(number, (name, arguments))| {
        json!({"id": format!("c{number}"), "function": {"name": name, "arguments": arguments.to_string()}})
    });
    chat(json!({"tool_calls": calls.collect::<Value>()}))
}

pub fn mcp_result(result: Value) -> String {
    json!({"jsonrpc": "2.0", "id": 1, "result": result}).to_string()
}

pub fn mcp_request(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

pub fn functions(calls: &[Call]) -> Vec<&Call> {
    calls
        .iter()
        .filter(|call| call.role == CallRole::InProcess)
        .collect()
}

impl Rig {
    /// Posts to a dependency, and returns the reply's body.
    pub async fn send(&self, dependency: &str, path: &str, body: impl ToString) -> String {
        let url = self.proxy.route(dependency).unwrap().url.unwrap() + path;
        read(post(url, body).await.unwrap()).await.0
    }
}
