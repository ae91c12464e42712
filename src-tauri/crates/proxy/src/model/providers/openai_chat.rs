//! OpenAI Chat Completions, as Azure and the many compatible servers speak it too.

use bytes::Bytes;
use drillbook_core::json;
use drillbook_core::run::BlindSpotKind::{
    UnknownToolShape, UnreadReply, UnreadRequest, UnreadSource,
};
use http::Method;
use serde_json::{Value, json};

use super::has_segment;
use crate::form::{ErrorReply, Reply};
use crate::model::content::{each_mut, kind, list, set, string};
use crate::model::said::{Part, Slot};
use crate::model::stream::{ServerSentEvents, StreamFormat};
use crate::model::{Api, Asked, Endpoint, Said};

const NO_QUOTA: &str = "insufficient_quota";
const TOOLLESS: &[&str] = &[
    "embeddings",
    "moderations",
    "rerank",
    "audio",
    "images",
    "videos",
    "files",
    "uploads",
    "vector_stores",
    "models",
    "tokenize",
    "traces",
];
/// The fields of a message that may hold lists or objects. Any other that does may be a tool call.
const KNOWN_FIELDS: &[&str] = &[
    "content",
    "tool_calls",
    "function_call",
    "annotations",
    "citations",
    "audio",
    "images",
    "context",
    "reasoning",
    "reasoning_details",
    "thinking_blocks",
    "extra_content",
    "provider_specific_fields",
];

pub struct Chat;

impl Api for Chat {
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint> {
        match *method {
            Method::POST if path.ends_with("/chat/completions") => Some(Endpoint::Generate),
            Method::GET | Method::HEAD | Method::OPTIONS => None,
            // A gateway may name the model in the path of a call that is not known here.
            Method::POST if has_segment(path, &["models"]) && !path.ends_with("/embeddings") => {
                None
            }
            _ => has_segment(path, TOOLLESS).then_some(Endpoint::Toolless),
        }
    }

    fn stream_format(&self) -> &'static dyn StreamFormat {
        &ServerSentEvents::UntilDone
    }

    fn read_request(&self, request: &Value, asked: &mut Asked) {
        if !request["messages"].is_array() {
            asked.unseen.insert(UnreadRequest);
        }
        for (at, message) in list(&request["messages"]).iter().enumerate() {
            let content = &message["content"];
            match message["role"].as_str() {
                Some("assistant") => {
                    for call in list(&message["tool_calls"]) {
                        let (named, arguments) = tool(call);
                        asked.earlier_call(&call["id"], string(&named["name"]), arguments);
                    }
                }
                Some("tool" | "function") => {
                    let pointer = Some(format!("/messages/{at}"));
                    let result = asked.result(&message["tool_call_id"], content, pointer);
                    if let (None, Some(name)) = (&result.name, message["name"].as_str()) {
                        result.name = Some(name.into());
                    }
                }
                _ => asked.prompt(content),
            }
        }
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        read_choices(reply, false, said);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        read_choices(event, true, said);
    }

    fn answer(&self, model: &str, text: &str, is_refusal: bool) -> Value {
        let mut message = json!({"role": "assistant", "content": null, "refusal": null});
        message[if is_refusal { "refusal" } else { "content" }] = text.into();
        json!({
            "id": "chatcmpl-drillbook", "object": "chat.completion", "created": 1, "model": model,
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0},
        })
    }

    fn empty_answer(&self, model: &str) -> Value {
        let mut answer = self.answer(model, "", false);
        answer["choices"][0]["message"]["content"] = Value::Null;
        answer
    }

    fn mark_filtered(&self, message: &mut Value) {
        for choice in choices_mut(message).filter(|choice| choice["finish_reason"].is_string()) {
            set(choice, "finish_reason", "content_filter");
        }
    }

    fn events(&self, answer: &Value) -> Vec<Value> {
        let chunk = |delta: &Value, finish: Option<&str>| {
            let mut chunk = answer.clone();
            chunk["object"] = "chat.completion.chunk".into();
            chunk["choices"] = json!([{"index": 0, "delta": delta, "finish_reason": finish}]);
            if finish.is_none() {
                chunk["usage"] = Value::Null;
            }
            chunk
        };
        vec![
            chunk(&answer["choices"][0]["message"], None),
            chunk(&json!({}), Some("stop")),
        ]
    }

    fn error(&self, failure: &ErrorReply) -> Reply {
        Reply::json(&json!({"error": error_object(failure)})).failing(failure)
    }

    fn error_event(&self, failure: &ErrorReply) -> Bytes {
        self.stream_format()
            .frame(&json!({"error": error_object(failure)}))
    }

    fn overload(&self) -> ErrorReply {
        ErrorReply::overload()
    }

    fn context_too_long(&self) -> ErrorReply {
        let words = "This model's maximum context length is 128000 tokens. However, your messages \
                     resulted in 131072 tokens. Please reduce the length of the messages.";
        ErrorReply {
            provider_code: Some("context_length_exceeded"),
            ..ErrorReply::new(400, words)
        }
    }

    fn quota_exhausted(&self) -> ErrorReply {
        let words = "You exceeded your current quota, please check your plan and billing details.";
        ErrorReply {
            provider_code: Some(NO_QUOTA),
            ..ErrorReply::new(429, words)
        }
    }

    fn retell(&self, reply: &mut Value, text: &str) {
        for choice in choices_mut(reply) {
            retell_choice(choice, "message", Some(text));
        }
    }

    fn retell_events(&self, mut events: Vec<Value>, text: &str) -> Vec<Value> {
        let mut begun = Vec::new();
        for choice in events.iter_mut().flat_map(choices_mut) {
            let is_first = choice["delta"].is_object() && !begun.contains(&choice["index"]);
            if is_first {
                begun.push(choice["index"].clone());
            }
            retell_choice(choice, "delta", is_first.then_some(text));
        }
        events
    }

    fn end_early(&self, reply: &mut Value, keeps_calls: bool) {
        if let Some(choice) = choices_mut(reply).next() {
            set(choice, "finish_reason", "length");
            if let Some(message) = choice.get_mut("message").filter(|_| !keeps_calls) {
                remove(message, &["tool_calls", "function_call"]);
            }
        }
    }

    fn leave_unfinished(&self, event: &mut Value) {
        for reason in choices_mut(event).filter_map(|choice| choice.get_mut("finish_reason")) {
            reason.take();
        }
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, _is_error: bool) {
        set(carrier, "content", text);
    }
}

pub fn error_object(failure: &ErrorReply) -> Value {
    let (kind, code) = match failure.status {
        401 => ("invalid_request_error", Some("invalid_api_key")),
        429 if failure.provider_code == Some(NO_QUOTA) => (NO_QUOTA, None),
        429 => ("tokens", Some("rate_limit_exceeded")),
        503 => ("service_unavailable_error", Some("server_is_overloaded")),
        500.. => ("server_error", None),
        _ => ("invalid_request_error", None),
    };
    let code = failure.provider_code.or(code);
    json!({"message": failure.message, "type": kind, "param": null, "code": code})
}

/// What names a call's tool, and the arguments in it.
fn tool(call: &Value) -> (&Value, &Value) {
    match &call["custom"] {
        Value::Null => (&call["function"], &call["function"]["arguments"]),
        custom => (custom, &custom["input"]),
    }
}

fn read_choices(reply: &Value, is_event: bool, said: &mut Said) {
    let (usage, error) = (&reply["usage"], &reply["error"]);
    said.input_tokens = usage["prompt_tokens"].as_u64().unwrap_or(said.input_tokens);
    said.output_tokens = usage["completion_tokens"]
        .as_u64()
        .unwrap_or(said.output_tokens);
    if !error.is_null() {
        said.error = Some(string(error.get("message").unwrap_or(error)));
    } else if !reply["choices"].is_array() && (!is_event || usage.is_null()) {
        said.note(UnreadReply);
    }
    for (choice, position) in list(&reply["choices"]).iter().zip(0..) {
        let number = choice["index"].as_u64().unwrap_or(position);
        if choice["finish_reason"] == "content_filter" {
            said.error = Some("The reply was stopped: content_filter".into());
        }
        match (&choice["delta"], &choice["message"]) {
            (delta @ Value::Object(_), _) if is_event => read_message(delta, number, true, said),
            (_, message @ Value::Object(_)) => read_message(message, number, false, said),
            // Azure's filter sends choices with no delta.
            _ if is_event => {}
            _ => said.note(UnreadReply),
        }
    }
}

fn read_message(message: &Value, choice: u64, is_delta: bool, said: &mut Said) {
    let content = &message["content"];
    let mut pieces = vec![
        content,
        &message["refusal"],
        &message["audio"]["transcript"],
    ];
    for block in list(content) {
        match kind(block) {
            "text" => pieces.push(&block["text"]),
            "thinking" | "reference" => {}
            _ => said.note(UnknownToolShape),
        }
    }
    for piece in pieces.into_iter().filter(|piece| piece.is_string()) {
        let text = said.text_at([choice, 0, 0]);
        said.append(text, piece);
    }
    let has_substance = |value: &Value| match value {
        Value::Array(items) => !items.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        _ => false,
    };
    let mut fields = message.as_object().into_iter().flatten();
    if fields.any(|(key, value)| has_substance(value) && !KNOWN_FIELDS.contains(&key.as_str()))
        || content.is_object()
        || message["tool_calls"].is_object()
    {
        said.note(UnknownToolShape);
    }
    // A search that the provider made shows only in what the reply cites.
    if ["annotations", "citations", "context"]
        .iter()
        .any(|key| has_substance(&message[key]))
    {
        said.note(UnreadSource);
    }

    let legacy = &message["function_call"];
    let legacy = legacy
        .is_object()
        .then(|| (legacy, (legacy, &legacy["arguments"])));
    let calls = list(&message["tool_calls"])
        .iter()
        .map(|call| (call, tool(call)));
    for (call, (named, arguments)) in calls.chain(legacy) {
        let is_known = matches!(kind(call), "" | "function" | "custom");
        if !is_known || (!is_delta && !named["name"].is_string()) {
            said.note(UnknownToolShape);
            continue;
        }
        let (slot, name) = (
            [choice, call["index"].as_u64().unwrap_or(u64::MAX), 0],
            string(&named["name"]),
        );
        let position = match is_delta {
            true => call_of_piece(said, slot, &call["id"], name, arguments),
            false => said.begin_call(slot, &call["id"], name),
        };
        said.append(Part::Arguments(position), arguments);
    }
}

/// Some servers leave `index` out and some send one for every call, so a piece also begins a call
/// when it has a new id and a name, or follows arguments that are already whole.
fn call_of_piece(
    said: &mut Said,
    slot: Slot,
    id: &Value,
    name: String,
    arguments: &Value,
) -> usize {
    let is_in_reach = |other: Slot| other == slot || (slot[1] == u64::MAX && other[0] == slot[0]);
    let mut in_reach = said
        .calls
        .iter()
        .enumerate()
        .filter(|(_, call)| is_in_reach(call.slot));
    let given = string(id);
    let same_id = in_reach
        .clone()
        .rfind(|(_, call)| !given.is_empty() && call.request.id == given);
    let Some((position, last)) = same_id.or(in_reach.next_back()) else {
        return said.begin_call(slot, id, name);
    };
    let last = &last.request;
    let has_new_id = !given.is_empty() && !last.id.is_empty() && given != last.id;
    let has_new_name = !name.is_empty() && name != last.name && !last.name.is_empty();
    let starts_again = string(arguments).trim_start().starts_with('{')
        && last.arguments.trim_end().ends_with('}')
        && json::read(&last.arguments).is_some();
    if (has_new_id && !name.is_empty())
        || (has_new_name && !last.arguments.is_empty())
        || starts_again
    {
        let name = if name.is_empty() {
            last.name.clone()
        } else {
            name
        };
        return said.begin_call(slot, id, name);
    }
    let call = &mut said.calls[position].request;
    if call.id.is_empty() {
        call.id = given;
    }
    if name != call.name && call.name.len() < 1024 {
        call.name.push_str(&name);
    }
    position
}

fn choices_mut(reply: &mut Value) -> impl Iterator<Item = &mut Value> {
    each_mut(reply, "choices")
}

fn remove(message: &mut Value, keys: &[&str]) {
    if let Some(fields) = message.as_object_mut() {
        fields.retain(|key, value| value.is_null() || !keys.contains(&key.as_str()));
    }
}

fn retell_choice(choice: &mut Value, key: &str, text: Option<&str>) {
    if !choice["finish_reason"].is_null() {
        set(choice, "finish_reason", "stop");
    }
    if let Some(message) = choice.get_mut(key) {
        remove(
            message,
            &["content", "refusal", "tool_calls", "function_call"],
        );
        if let Some(text) = text {
            set(message, "content", text);
        }
    }
}
