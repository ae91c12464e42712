//! Tells which operation a request is, whatever its version and binding.

use drillbook_core::drill::A2aOperation::{self, *};
use drillbook_core::json;
use drillbook_core::run::{BlindSpotKind, CallRole};
use http::Method;
use serde_json::{Value, json};

use super::task::{parts_of, text_of};
use super::{A2aForm, Dialect};
use crate::exchange::Attempt;
use crate::http::Request;

/// Each JSON-RPC method as 1.0 and 0.3 name it, and whether it is answered with a stream.
const METHODS: &[(&str, &str, A2aOperation, bool)] = &[
    ("SendMessage", "message/send", SendMessage, false),
    ("SendStreamingMessage", "message/stream", SendMessage, true),
    ("GetTask", "tasks/get", GetTask, false),
    ("SubscribeToTask", "tasks/resubscribe", GetTask, true),
    ("CancelTask", "tasks/cancel", CancelTask, false),
    ("ListTasks", "tasks/list", ListTasks, false),
    (
        "GetExtendedAgentCard",
        "agent/getAuthenticatedExtendedCard",
        GetAgentCard,
        false,
    ),
];

/// Fills in `attempt`, which holds the request's body. `None` if it is no operation that is known.
pub fn recognise(request: &Request, attempt: &mut Attempt) -> Option<A2aForm> {
    let body = json::read(&attempt.request).unwrap_or_default();
    let known = match body["method"].as_str() {
        Some(method) => of_method(method, &body),
        None => of_route(request, &body),
    };
    let Some((mut form, mut arguments)) = known else {
        attempt.tool = body["method"].as_str().map(str::to_owned);
        attempt.is_opaque = !request.head.method.is_safe();
        // A batch could hide a message that is forbidden.
        attempt.is_unread |= body.is_array();
        return None;
    };
    let message = &arguments["message"];
    let named = |value: &Value| value.as_str().map(str::to_owned);
    form.task = named(&message["taskId"]).or(named(&arguments["id"]));
    form.context = named(&message["contextId"]);
    if parts_of(message)
        .iter()
        .any(|part| text_of(part, form.dialect).is_none())
    {
        attempt.unseen.insert(BlindSpotKind::UnreadSource);
    }
    // Clients make a new id for each try, which would hide that it is the same message.
    if let Some(Value::Object(message)) = arguments.get_mut("message") {
        message.remove("messageId");
    }
    attempt.request = crate::form::words(&arguments);
    attempt.tool = Some(form.operation.to_string());
    if !form.operation.is_call() {
        attempt.role = CallRole::Plumbing;
    }
    Some(form)
}

fn of_method(method: &str, body: &Value) -> Option<(A2aForm, Value)> {
    let mut methods = METHODS.iter();
    let &(new, _, operation, is_stream) = methods.find(|row| method == row.0 || method == row.1)?;
    let dialect = match method == new {
        true => Dialect::Current,
        false => Dialect::OldRpc,
    };
    let form = A2aForm {
        rpc_id: Some(body["id"].clone()),
        ..A2aForm::new(operation, dialect, is_stream)
    };
    Some((form, body.get("params").cloned().unwrap_or(json!({}))))
}

fn of_route(request: &Request, body: &Value) -> Option<(A2aForm, Value)> {
    let path = request.path().trim_end_matches('/').replace("%3A", ":");
    let (parent, last) = path.rsplit_once('/')?;
    let (id, action) = last.rsplit_once(':').unwrap_or((last, ""));
    let (is_get, is_task) = (
        request.head.method == Method::GET,
        parent.ends_with("/tasks"),
    );
    let (operation, is_stream) = match (last, action) {
        ("message:send", _) => (SendMessage, false),
        ("message:stream", _) => (SendMessage, true),
        (_, "subscribe") if is_task => (GetTask, true),
        (_, "cancel") if is_task => (CancelTask, false),
        _ if !is_get => return None,
        _ if is_task => (GetTask, false),
        ("tasks", _) => (ListTasks, false),
        ("agent-card.json" | "agent.json" | "extendedAgentCard" | "card", _) => {
            (GetAgentCard, false)
        }
        _ => return None,
    };
    let query = request.head.uri.query().unwrap_or_default();
    let version = request.header("a2a-version");
    let version = version.or(query.split_once("A2A-Version=").map(|(_, rest)| rest));
    let is_old = version.map_or(path.contains("/v1/"), |version| version.starts_with('0'));
    let dialect = match is_old {
        true => Dialect::OldRest,
        false => Dialect::Current,
    };
    let arguments = match operation {
        SendMessage if body.is_object() => body.clone(),
        SendMessage => return None,
        GetTask | CancelTask => json!({"id": id}),
        ListTasks | GetAgentCard => json!({}),
    };
    Some((A2aForm::new(operation, dialect, is_stream), arguments))
}
