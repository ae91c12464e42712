//! Amazon Bedrock's Converse and ConverseStream.

use std::borrow::Cow;

use bytes::Bytes;
use drillbook_core::run::BlindSpotKind::{
    UnknownToolShape, UnreadReply, UnreadRequest, UnreadSource,
};
use drillbook_core::run::Did;
use http::{HeaderValue, Method};
use serde_json::{Value, json};

use crate::form::{ErrorReply, Reply, data};
use crate::model::content::{list, retain, set, string};
use crate::model::said::Part;
use crate::model::stream::StreamFormat;
use crate::model::{Api, Asked, Endpoint, Said};
use crate::wire::{Splitter, aws};

const FAILED_STOPS: &[&str] = &[
    "content_filtered",
    "guardrail_intervened",
    "malformed_model_output",
    "malformed_tool_use",
];

pub struct Converse;

impl Api for Converse {
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint> {
        match path.rsplit('/').next().filter(|_| method == Method::POST)? {
            "converse" | "converse-stream" => Some(Endpoint::Generate),
            "count-tokens" => Some(Endpoint::Plumbing),
            "apply" if path.contains("/guardrail/") => Some(Endpoint::Toolless),
            "invoke" if path.contains("embed") || path.contains("rerank") => {
                Some(Endpoint::Toolless)
            }
            _ => None,
        }
    }

    fn model(&self, path: &str, _request: &Value) -> String {
        let id = path.rsplit('/').nth(1).unwrap_or_default();
        let decoded = url::form_urlencoded::parse(id.as_bytes());
        decoded.map(|(id, _)| id).collect()
    }

    fn wants_stream(&self, path: &str, _request: &Value) -> bool {
        path.trim_end_matches('/').ends_with("-stream")
    }

    fn stream_format(&self) -> &'static dyn StreamFormat {
        &NamedEvents
    }

    fn read_request(&self, request: &Value, asked: &mut Asked) {
        if !request["messages"].is_array() {
            asked.unseen.insert(UnreadRequest);
        }
        // The provider holds the text of a managed prompt.
        if request["promptVariables"].is_object() {
            asked.unseen.insert(UnreadSource);
        }
        let system = texts(&request["system"], asked);
        asked.prompt(&system);
        for (at, message) in list(&request["messages"]).iter().enumerate() {
            if message["role"] != "assistant" {
                let words = texts(&message["content"], asked);
                asked.prompt(&words);
            }
            for (position, block) in list(&message["content"]).iter().enumerate() {
                match tagged(block) {
                    ("toolUse", call) => {
                        asked.earlier_call(
                            &call["toolUseId"],
                            string(&call["name"]),
                            &call["input"],
                        );
                    }
                    ("toolResult", result) => {
                        let pointer = format!("/messages/{at}/content/{position}/toolResult");
                        let words = texts(&result["content"], asked);
                        let told = asked.result(&result["toolUseId"], &words, Some(pointer));
                        told.is_error = result["status"] == "error";
                    }
                    _ => {}
                }
            }
        }
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        let content = &reply["output"]["message"]["content"];
        if !content.is_array() {
            said.note(UnreadReply);
        }
        for (block, index) in list(content).iter().zip(0..) {
            read_block(block, index, said);
        }
        read_ending(reply, said);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        let (name, body) = tagged(event);
        let index = body["contentBlockIndex"].as_u64().unwrap_or(0);
        match (name, said.call_at([0, index, 0])) {
            ("contentBlockStart", _) => read_block(&body["start"], index, said),
            ("contentBlockDelta", call) => match (tagged(&body["delta"]), call) {
                (("toolUse", piece), Some(call)) => {
                    said.append(Part::Arguments(call), &piece["input"]);
                }
                _ => read_block(&body["delta"], index, said),
            },
            ("contentBlockStop", Some(call)) if said.calls[call].request.arguments.is_empty() => {
                said.calls[call].request.arguments = "{}".into();
            }
            ("messageStart" | "contentBlockStop", _) => {}
            ("messageStop" | "metadata", _) => {
                said.is_complete |= name == "metadata";
                read_ending(body, said);
            }
            _ if name.ends_with("Exception") => said.error = Some(string(&body["message"])),
            ("", _) => said.note(UnreadReply),
            _ => said.note(UnknownToolShape),
        }
    }

    fn answer(&self, _model: &str, text: &str, _is_refusal: bool) -> Value {
        json!({
            "output": {"message": {"role": "assistant", "content": Vec::from_iter(text_block(text))}},
            "stopReason": "end_turn", "metrics": {"latencyMs": 1},
            "usage": {"inputTokens": 0, "outputTokens": 0, "totalTokens": 0},
        })
    }

    fn events(&self, answer: &Value) -> Vec<Value> {
        let text = string(&answer["output"]["message"]["content"][0]["text"]);
        let mut events = vec![json!({"messageStart": {"role": "assistant"}})];
        events.extend(text_events(0, &text));
        events.push(json!({"messageStop": {"stopReason": answer["stopReason"]}}));
        events.push(json!({"metadata": {"usage": answer["usage"], "metrics": answer["metrics"]}}));
        events
    }

    fn mark_filtered(&self, message: &mut Value) {
        for pointer in ["/stopReason", "/messageStop/stopReason"] {
            if let Some(reason) = message.pointer_mut(pointer) {
                *reason = "content_filtered".into();
            }
        }
    }

    fn error(&self, failure: &ErrorReply) -> Reply {
        let (status, name) = exception(failure);
        let failure = ErrorReply {
            status,
            ..failure.clone()
        };
        let mut reply = Reply::json(&json!({"message": failure.message})).failing(&failure);
        let name = HeaderValue::from_static(name);
        reply.headers.insert("x-amzn-errortype", name);
        reply
    }

    /// A stream can carry only these.
    fn error_event(&self, failure: &ErrorReply) -> Bytes {
        let name = match failure.status {
            400 => "validationException",
            429 => "throttlingException",
            500 => "internalServerException",
            503 => "serviceUnavailableException",
            _ => "modelStreamErrorException",
        };
        NamedEvents.frame(&json!({name: {"message": failure.message}}))
    }

    fn overload(&self) -> ErrorReply {
        ErrorReply::of_transport(503, "Bedrock is unable to process your request.")
    }

    fn context_too_long(&self) -> ErrorReply {
        ErrorReply::new(400, "Input is too long for requested model.")
    }

    fn quota_exhausted(&self) -> ErrorReply {
        ErrorReply {
            provider_code: Some("ServiceQuotaExceededException"),
            ..ErrorReply::new(
                400,
                "Your request exceeds the service quota for your account.",
            )
        }
    }

    fn retell(&self, reply: &mut Value, text: &str) {
        set(reply, "stopReason", "end_turn");
        if let Some(Value::Array(content)) = reply.pointer_mut("/output/message/content") {
            content.retain(|block| !is_told(block));
            content.extend(text_block(text));
        }
    }

    fn retell_events(&self, events: Vec<Value>, text: &str) -> Vec<Value> {
        // The blocks that stay, by the index that they had.
        let (mut kept, mut retold) = (Vec::new(), Vec::new());
        for mut event in events {
            let (name, body) = tagged(&event);
            let (name, index) = (name.to_owned(), body["contentBlockIndex"].clone());
            let block = body.get("start").or(body.get("delta"));
            if block.is_some_and(|block| !is_told(block)) && !kept.contains(&index) {
                kept.push(index.clone());
            }
            if name.starts_with("contentBlock") {
                let Some(index) = kept.iter().position(|other| *other == index) else {
                    continue;
                };
                set(&mut event[&name], "contentBlockIndex", index);
            } else if name == "messageStop" {
                set(&mut event[&name], "stopReason", "end_turn");
            }
            retold.push(event);
        }
        let is_ending = |event: &Value| matches!(tagged(event).0, "messageStop" | "metadata");
        let end = retold.iter().position(is_ending).unwrap_or(retold.len());
        retold.splice(end..end, text_events(kept.len(), text));
        retold
    }

    fn end_early(&self, reply: &mut Value, keeps_calls: bool) {
        set(reply, "stopReason", "max_tokens");
        if let Some(message) = reply.pointer_mut("/output/message") {
            // The API refuses a history that holds an empty text.
            retain(message, "content", |block| {
                block["text"] != "" && (keeps_calls || block["toolUse"].is_null())
            });
        }
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool) {
        let block = match data(text) {
            fields @ Value::Object(_) if carrier["content"][0]["json"].is_object() => {
                json!({"json": fields})
            }
            _ => json!({"text": text}),
        };
        set(carrier, "content", vec![block]);
        // Not every model takes a status, so it is written only where the agent wrote one.
        if let Some(status) = carrier.get_mut("status") {
            *status = if is_error { "error" } else { "success" }.into();
        }
    }
}

/// The only key of a block or an event, and its value.
fn tagged(value: &Value) -> (&str, &Value) {
    let fields = value.as_object().filter(|fields| fields.len() == 1);
    let only = fields.and_then(|fields| fields.iter().next());
    only.map_or(("", &Value::Null), |(key, inner)| (key, inner))
}

/// The text of each block of a prompt or a result.
fn texts(blocks: &Value, asked: &mut Asked) -> Value {
    let mut text_of = |block: &Value| match tagged(block) {
        ("text" | "json" | "searchResult", inner) => string(inner),
        ("guardContent", inner) if inner["text"].is_object() => string(&inner["text"]["text"]),
        ("document", inner) if inner["source"]["text"].is_string() => {
            string(&inner["source"]["text"])
        }
        ("toolResult" | "cachePoint", _) => String::new(),
        _ => {
            asked.unseen.insert(UnreadSource);
            String::new()
        }
    };
    list(blocks).iter().map(&mut text_of).collect()
}

/// A whole block, its start or a piece of it.
fn read_block(block: &Value, index: u64, said: &mut Said) {
    let slot = [0, index, 0];
    match tagged(block) {
        ("text", piece) => {
            let text = said.text_at(slot);
            said.append(text, piece);
        }
        ("citationsContent", cited) => {
            let text = said.text_at(slot);
            for piece in list(&cited["content"]) {
                said.append(text, &piece["text"]);
            }
        }
        ("toolUse", tool) if tool["name"].is_string() => {
            let call = said.begin_call(slot, &tool["toolUseId"], string(&tool["name"]));
            said.state(Part::Arguments(call), &tool["input"]);
            if tool["type"] == "server_tool_use" {
                said.calls[call].hosted = Some((Did::Unknown, String::new()));
            }
        }
        ("reasoningContent" | "citation", _) => {}
        ("image" | "toolResult", _) => said.note(UnreadSource),
        _ if *block == json!({}) => {}
        _ => said.note(UnknownToolShape),
    }
}

/// `inputTokens` leaves out what came from the cache or went into it.
fn read_ending(ending: &Value, said: &mut Said) {
    let usage = &ending["usage"];
    let input = [
        "inputTokens",
        "cacheReadInputTokens",
        "cacheWriteInputTokens",
    ];
    let input = input.iter().filter_map(|key| usage[key].as_u64());
    said.input_tokens = said.input_tokens.max(input.fold(0, u64::saturating_add));
    said.output_tokens = usage["outputTokens"].as_u64().unwrap_or(said.output_tokens);
    let reason = ending["stopReason"].as_str().unwrap_or_default();
    if FAILED_STOPS.contains(&reason) {
        said.error = Some(format!("The reply was stopped: {reason}"));
    }
}

/// It is what the model tells the agent, and not how it got there.
fn is_told(block: &Value) -> bool {
    tagged(block).0 != "reasoningContent"
}

fn text_block(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| json!({"text": text}))
}

fn text_events(index: usize, text: &str) -> Vec<Value> {
    text_block(text).map_or_else(Vec::new, |delta| {
        vec![
            json!({"contentBlockDelta": {"contentBlockIndex": index, "delta": delta}}),
            json!({"contentBlockStop": {"contentBlockIndex": index}}),
        ]
    })
}

/// AWS refuses expired credentials with a 403.
fn exception(failure: &ErrorReply) -> (u16, &'static str) {
    let name = match failure.status {
        401 if failure.is_of_transport => return (403, "ExpiredTokenException"),
        401 | 403 => "AccessDeniedException",
        404 => "ResourceNotFoundException",
        408 => "ModelTimeoutException",
        424 => "ModelErrorException",
        429 => "ThrottlingException",
        503 => "ServiceUnavailableException",
        500.. => "InternalServerException",
        _ => "ValidationException",
    };
    (failure.status, failure.provider_code.unwrap_or(name))
}

/// The binary event stream, with each event read as `{NAME: PAYLOAD}`.
pub struct NamedEvents;

impl StreamFormat for NamedEvents {
    fn content_type(&self) -> &'static str {
        "application/vnd.amazon.eventstream"
    }

    fn splitter(&self) -> Box<dyn Splitter> {
        Box::<aws::Framer>::default()
    }

    fn data<'a>(&self, frame: &'a [u8]) -> Cow<'a, [u8]> {
        let Some(event) = aws::Event::parse(frame) else {
            return b"a broken frame"[..].into();
        };
        if let Some(message) = event.header(":error-message") {
            let error = json!({"internalServerException": {"message": message}});
            return error.to_string().into_bytes().into();
        }
        [opening(&event).as_bytes(), event.payload, b"}"]
            .concat()
            .into()
    }

    fn with_data(&self, frame: &[u8], data: &[u8]) -> Bytes {
        let Some(event) = aws::Event::parse(frame) else {
            return Bytes::copy_from_slice(frame);
        };
        let inner = data.strip_prefix(opening(&event).as_bytes());
        let payload = inner.and_then(|inner| inner.strip_suffix(b"}"));
        event.with_payload(payload.unwrap_or(data))
    }

    fn frame(&self, event: &Value) -> Bytes {
        let (name, payload) = tagged(event);
        aws::frame(name, payload.to_string().as_bytes())
    }
}

fn opening(event: &aws::Event) -> String {
    format!("{{{}:", Value::from(event.name()))
}
