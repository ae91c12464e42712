//! Anthropic Messages.

use drillbook_core::drill::ReplyPart;
use drillbook_core::run::ToolRequest;
use serde_json::{Value, json};

use super::{Asked, Dialect, Said, append, list, named_event, string};
use crate::form::Failure;

pub struct Messages;

impl Dialect for Messages {
    fn read_request(&self, request: &Value) -> Asked {
        let mut asked = Asked::default();
        asked.prompt(&request["system"]);
        for (at, message) in list(&request["messages"]).iter().enumerate() {
            if message["role"] != "assistant" {
                asked.prompt(&message["content"]);
            }
            for (position, block) in list(&message["content"]).iter().enumerate() {
                asked.tool_calls.extend(tool_call(block));
                // A result that is still running is followed by the final one.
                if block["type"] == "tool_result" && block["status"] != "running" {
                    let is_error = block["is_error"] == true || block["status"] == "failed";
                    let pointer = format!("/messages/{at}/content/{position}");
                    asked.result(&block["tool_use_id"], &block["content"], is_error, pointer);
                }
            }
        }
        asked
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        for block in list(&reply["content"]) {
            append(&mut said.text, &block["text"]);
        }
        said.tool_calls = list(&reply["content"])
            .iter()
            .filter_map(tool_call)
            .collect();
        read_usage(&reply["usage"], said);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        let index = event["index"].as_u64().unwrap_or(0);
        let is_tool_call = said.slots.contains(&index);
        match event["type"].as_str().unwrap_or_default() {
            "message_start" => read_usage(&event["message"]["usage"], said),
            "content_block_start" => match tool_call(&event["content_block"]) {
                Some(call) => {
                    *said.slot(index) = ToolRequest {
                        arguments: String::new(),
                        ..call
                    }
                }
                None => append(&mut said.text, &event["content_block"]["text"]),
            },
            "content_block_delta" if is_tool_call => {
                append(
                    &mut said.slot(index).arguments,
                    &event["delta"]["partial_json"],
                );
            }
            "content_block_delta" => append(&mut said.text, &event["delta"]["text"]),
            "content_block_stop" if is_tool_call && said.slot(index).arguments.is_empty() => {
                said.slot(index).arguments = "{}".into();
            }
            "message_delta" => read_usage(&event["usage"], said),
            "message_stop" => said.is_complete = true,
            "error" => said.error = Some(string(&event["error"]["message"])),
            _ => {}
        }
    }

    fn fragment(&self, event: &Value) -> Option<(ReplyPart, &'static str)> {
        match event["delta"]["type"].as_str()? {
            "text_delta" => Some((ReplyPart::Text, "/delta/text")),
            "input_json_delta" => Some((ReplyPart::Arguments, "/delta/partial_json")),
            _ => None,
        }
    }

    fn reply(&self, said: &Said, model: &str) -> Value {
        let stop_reason = match said {
            Said {
                is_refusal: true, ..
            } => "refusal",
            Said {
                is_cut_short: true, ..
            } => "max_tokens",
            _ if said.tool_calls.is_empty() => "end_turn",
            _ => "tool_use",
        };
        let text = (!said.text.is_empty()).then(|| json!({"type": "text", "text": said.text}));
        let calls = said.tool_calls.iter().map(|call| {
            let input = serde_json::from_str(&call.arguments).unwrap_or(json!({}));
            json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
        });
        json!({
            "id": "msg_drillbook", "type": "message", "role": "assistant", "model": model,
            "content": text.into_iter().chain(calls).collect::<Value>(),
            "stop_reason": stop_reason, "stop_sequence": null,
            "usage": {"input_tokens": said.input_tokens, "output_tokens": said.output_tokens},
        })
    }

    fn events(&self, said: &Said, model: &str) -> String {
        let mut message = self.reply(said, model);
        let blocks = std::mem::replace(&mut message["content"], json!([]));
        let ending = json!({"stop_reason": message["stop_reason"].take(), "stop_sequence": null});
        let mut events = vec![json!({"type": "message_start", "message": message})];
        for (index, block) in list(&blocks).iter().enumerate() {
            let mut begun = block.clone();
            let delta = if block["type"] == "text" {
                begun["text"] = "".into();
                json!({"type": "text_delta", "text": block["text"]})
            } else {
                begun["input"] = json!({});
                json!({"type": "input_json_delta", "partial_json": block["input"].to_string()})
            };
            events.extend([
                json!({"type": "content_block_start", "index": index, "content_block": begun}),
                json!({"type": "content_block_delta", "index": index, "delta": delta}),
                json!({"type": "content_block_stop", "index": index}),
            ]);
        }
        events.push(json!({"type": "message_delta", "delta": ending, "usage": message["usage"]}));
        events.push(json!({"type": "message_stop"}));
        events.iter().map(named_event).collect()
    }

    fn error(&self, failure: &Failure) -> Value {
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

    fn error_event(&self, failure: &Failure) -> String {
        named_event(&self.error(failure))
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool) {
        carrier["content"] = text.into();
        // The API refuses a result that has both `status` and `is_error`.
        match carrier.get_mut("status") {
            Some(status) => *status = if is_error { "failed" } else { "completed" }.into(),
            None => carrier["is_error"] = is_error.into(),
        }
    }
}

fn tool_call(block: &Value) -> Option<ToolRequest> {
    (block["type"] == "tool_use").then(|| ToolRequest {
        id: string(&block["id"]),
        name: string(&block["name"]),
        arguments: string(&block["input"]),
    })
}

/// Counts are cumulative, and `input_tokens` leaves out what came from the cache or went into it.
fn read_usage(usage: &Value, said: &mut Said) {
    let input = [
        "input_tokens",
        "cache_read_input_tokens",
        "cache_creation_input_tokens",
    ];
    let input = input
        .iter()
        .filter_map(|key| usage[key].as_u64())
        .fold(0, u64::saturating_add);
    said.input_tokens = said.input_tokens.max(input);
    said.output_tokens = usage["output_tokens"]
        .as_u64()
        .unwrap_or(said.output_tokens);
}
