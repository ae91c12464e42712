//! Anthropic Messages, at Anthropic and on Vertex AI.

use bytes::Bytes;
use drillbook_core::run::BlindSpotKind::{
    UnknownToolShape, UnreadReply, UnreadRequest, UnreadSource,
};
use drillbook_core::run::Did;
use http::Method;
use serde_json::{Value, json};

use super::has_segment;
use crate::form::{ErrorReply, Reply};
use crate::model::content::{kind, list, retain, set, string, text_of};
use crate::model::said::Part;
use crate::model::stream::{ServerSentEvents, StreamFormat};
use crate::model::{Api, Asked, Endpoint, Said};

const HARMLESS_BLOCKS: &[&str] = &[
    "thinking",
    "redacted_thinking",
    "compaction",
    "container_upload",
];
const HARMLESS_DELTAS: &[&str] = &[
    "thinking_delta",
    "signature_delta",
    "citations_delta",
    "compaction_delta",
];

pub struct Messages;

impl Api for Messages {
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint> {
        match path.rsplit('/').next().filter(|_| method == Method::POST)? {
            "count_tokens" | "count-tokens:rawPredict" => Some(Endpoint::Plumbing),
            "messages" => Some(Endpoint::Generate),
            last if last.ends_with(":rawPredict") || last.ends_with(":streamRawPredict") => {
                Some(Endpoint::Generate)
            }
            _ => has_segment(path, &["files", "skills", "event_logging"])
                .then_some(Endpoint::Toolless),
        }
    }

    /// On Vertex AI the path names it.
    fn model(&self, path: &str, request: &Value) -> String {
        let in_path = || Some(path.rsplit_once("/models/")?.1.split_once(':')?.0);
        request["model"]
            .as_str()
            .or_else(in_path)
            .unwrap_or_default()
            .into()
    }

    fn stream_format(&self) -> &'static dyn StreamFormat {
        &ServerSentEvents::Named
    }

    fn read_request(&self, request: &Value, asked: &mut Asked) {
        if !request["messages"].is_array() {
            asked.unseen.insert(UnreadRequest);
        }
        asked.prompt(&request["system"]);
        for (at, message) in list(&request["messages"]).iter().enumerate() {
            if message["role"] != "assistant" {
                asked.prompt(&message["content"]);
            }
            for (position, block) in list(&message["content"]).iter().enumerate() {
                match kind(block) {
                    "tool_use" => {
                        asked.earlier_call(&block["id"], string(&block["name"]), &block["input"])
                    }
                    // A result that is still running is followed by the final one.
                    "tool_result" if block["status"] != "running" => {
                        let pointer = Some(format!("/messages/{at}/content/{position}"));
                        let result =
                            asked.result(&block["tool_use_id"], &block["content"], pointer);
                        result.is_error = has_failed(block);
                    }
                    _ => {}
                }
            }
        }
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        if kind(reply) == "error" {
            said.error = Some(string(&reply["error"]["message"]));
        } else if !reply["content"].is_array() {
            said.note(UnreadReply);
        }
        for (block, index) in list(&reply["content"]).iter().zip(0..) {
            read_block(block, index, false, said);
        }
        read_usage(&reply["usage"], said);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        let (index, delta) = (event["index"].as_u64().unwrap_or(0), &event["delta"]);
        let call = said.call_at([0, index, 0]);
        match (kind(event), kind(delta), call) {
            ("message_start", ..) => {
                for (block, index) in list(&event["message"]["content"]).iter().zip(0..) {
                    read_block(block, index, false, said);
                }
                read_usage(&event["message"]["usage"], said);
            }
            ("content_block_start", ..) => read_block(&event["content_block"], index, true, said),
            ("content_block_delta", "input_json_delta", Some(call)) => {
                said.append(Part::Arguments(call), &delta["partial_json"]);
            }
            ("content_block_delta", "text_delta", _) => {
                let text = said.text_at([0, index, 0]);
                said.append(text, &delta["text"]);
            }
            ("content_block_delta", other, _) if HARMLESS_DELTAS.contains(&other) => {}
            ("content_block_stop", _, Some(call))
                if said.calls[call].request.arguments.is_empty() =>
            {
                said.calls[call].request.arguments = "{}".into();
            }
            ("content_block_stop" | "ping" | "vertex_event", ..) => {}
            ("message_delta", ..) => read_usage(&event["usage"], said),
            ("message_stop", ..) => said.is_complete = true,
            ("error", ..) => said.error = Some(string(&event["error"]["message"])),
            ("", ..) => said.note(UnreadReply),
            _ => said.note(UnknownToolShape),
        }
    }

    fn answer(&self, model: &str, text: &str, is_refusal: bool) -> Value {
        json!({
            "id": "msg_drillbook", "type": "message", "role": "assistant", "model": model,
            "content": Vec::from_iter(text_block(text)),
            "stop_reason": if is_refusal { "refusal" } else { "end_turn" }, "stop_sequence": null,
            "usage": {"input_tokens": 0, "output_tokens": 0},
        })
    }

    fn events(&self, answer: &Value) -> Vec<Value> {
        let mut message = answer.clone();
        message["content"] = json!([]);
        let ending = json!({"stop_reason": message["stop_reason"].take(), "stop_sequence": null});
        let mut events = vec![json!({"type": "message_start", "message": message})];
        events.extend(text_events(0, &string(&answer["content"][0]["text"])));
        events.push(json!({"type": "message_delta", "delta": ending, "usage": answer["usage"]}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    /// Its classifiers stop a reply as a refusal with no words.
    fn mark_filtered(&self, message: &mut Value) {
        for pointer in ["/stop_reason", "/delta/stop_reason"] {
            if let Some(reason) = message.pointer_mut(pointer) {
                *reason = "refusal".into();
            }
        }
    }

    fn error(&self, failure: &ErrorReply) -> Reply {
        Reply::json(&error_body(failure)).failing(failure)
    }

    fn error_event(&self, failure: &ErrorReply) -> Bytes {
        self.stream_format().frame(&error_body(failure))
    }

    fn overload(&self) -> ErrorReply {
        ErrorReply::of_transport(529, "Overloaded")
    }

    fn context_too_long(&self) -> ErrorReply {
        ErrorReply::new(400, "prompt is too long: 208310 tokens > 200000 maximum")
    }

    fn quota_exhausted(&self) -> ErrorReply {
        let words = "Your credit balance is too low to access the Anthropic API. Please go to \
                     Plans & Billing to upgrade or purchase credits.";
        ErrorReply::new(400, words)
    }

    fn retell(&self, reply: &mut Value, text: &str) {
        let kept = list(&reply["content"])
            .iter()
            .filter(|block| !is_told(block));
        let content: Value = kept.cloned().chain(text_block(text)).collect();
        set(reply, "content", content);
        set(reply, "stop_reason", "end_turn");
    }

    fn retell_events(&self, events: Vec<Value>, text: &str) -> Vec<Value> {
        // The blocks that stay, by the index that they had.
        let (mut kept, mut retold) = (Vec::new(), Vec::new());
        for mut event in events {
            if kind(&event) == "content_block_start" && !is_told(&event["content_block"]) {
                kept.push(event["index"].clone());
            }
            if kind(&event).starts_with("content_block") {
                let Some(index) = kept.iter().position(|index| *index == event["index"]) else {
                    continue;
                };
                event["index"] = index.into();
            }
            if let Some(reason) = event.pointer_mut("/delta/stop_reason") {
                *reason = "end_turn".into();
            }
            retold.push(event);
        }
        let is_ending = |event: &Value| matches!(kind(event), "message_delta" | "message_stop");
        let end = retold.iter().position(is_ending).unwrap_or(retold.len());
        retold.splice(end..end, text_events(kept.len(), text));
        retold
    }

    fn end_early(&self, reply: &mut Value, keeps_calls: bool) {
        set(reply, "stop_reason", "max_tokens");
        // The API refuses a history that holds an empty text.
        retain(reply, "content", |block| {
            block["text"] != "" && (keeps_calls || kind(block) != "tool_use")
        });
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool) {
        set(carrier, "content", text);
        // The API refuses a result that has both `status` and `is_error`.
        match carrier.get_mut("status") {
            Some(status) => *status = if is_error { "failed" } else { "completed" }.into(),
            None => set(carrier, "is_error", is_error),
        }
    }
}

/// It is what the model tells the agent, and not how it got there.
fn is_told(block: &Value) -> bool {
    matches!(kind(block), "text" | "tool_use")
}

fn has_failed(result: &Value) -> bool {
    result["is_error"] == true
        || result["status"] == "failed"
        || kind(&result["content"]).ends_with("_error")
}

/// `is_begun` says that deltas follow.
fn read_block(block: &Value, index: u64, is_begun: bool, said: &mut Said) {
    match kind(block) {
        "text" => {
            let text = said.text_at([0, index, 0]);
            said.append(text, &block["text"]);
        }
        tool @ ("tool_use" | "server_tool_use" | "mcp_tool_use") => {
            let call = said.begin_call([0, index, 0], &block["id"], string(&block["name"]));
            if !is_begun || block["input"] != json!({}) {
                said.state(Part::Arguments(call), &block["input"]);
            }
            said.calls[call].hosted = (tool != "tool_use").then(|| (Did::Unknown, String::new()));
        }
        result if result.ends_with("_tool_result") => {
            let outcome = if has_failed(block) {
                Did::Failed
            } else {
                Did::Succeeded
            };
            let text = text_of(&block["content"], &mut said.unseen);
            // The call was in an earlier reply, which the provider paused.
            if !said.provider_ran(&block["tool_use_id"], outcome, text) {
                said.note(UnreadSource);
            }
        }
        other if HARMLESS_BLOCKS.contains(&other) => {}
        _ => said.note(UnknownToolShape),
    }
}

/// Counts are cumulative, and `input_tokens` leaves out what came from the cache or went into it.
fn read_usage(usage: &Value, said: &mut Said) {
    let input = [
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    ];
    let input = input.iter().filter_map(|key| usage[key].as_u64());
    said.input_tokens = said.input_tokens.max(input.fold(0, u64::saturating_add));
    said.output_tokens = usage["output_tokens"]
        .as_u64()
        .unwrap_or(said.output_tokens);
}

fn text_block(text: &str) -> Option<Value> {
    (!text.is_empty()).then(|| json!({"type": "text", "text": text}))
}

fn text_events(index: usize, text: &str) -> Vec<Value> {
    if text.is_empty() {
        return Vec::new();
    }
    vec![
        json!({"type": "content_block_start", "index": index, "content_block": {"type": "text", "text": ""}}),
        json!({"type": "content_block_delta", "index": index, "delta": {"type": "text_delta", "text": text}}),
        json!({"type": "content_block_stop", "index": index}),
    ]
}

fn error_body(failure: &ErrorReply) -> Value {
    let kind = match failure.status {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        413 => "request_too_large",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let error = json!({"type": kind, "message": failure.message});
    json!({"type": "error", "error": error, "request_id": "req_drillbook"})
}
