//! OpenAI Chat Completions.

use drillbook_core::drill::ReplyPart;
use drillbook_core::run::ToolRequest;
use serde_json::{Value, json};

use super::{Asked, Dialect, Said, append, list, string, text_of};
use crate::form::Failure;

pub struct Chat;

impl Dialect for Chat {
    fn read_request(&self, request: &Value) -> Asked {
        let mut asked = Asked::default();
        for (at, message) in list(&request["messages"]).iter().enumerate() {
            let content = &message["content"];
            match message["role"].as_str() {
                Some("assistant") => {
                    asked
                        .tool_calls
                        .extend(list(&message["tool_calls"]).iter().map(tool_call));
                }
                Some("tool") => {
                    asked.result(
                        &message["tool_call_id"],
                        content,
                        false,
                        format!("/messages/{at}"),
                    );
                }
                _ => asked.prompt(content),
            }
        }
        asked
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        let message = &reply["choices"][0]["message"];
        said.text = text_of(&message["content"]);
        append(&mut said.text, &message["refusal"]);
        said.tool_calls = list(&message["tool_calls"]).iter().map(tool_call).collect();
        read_ending(reply, said);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        let choice = &event["choices"][0];
        if choice["index"].as_u64().unwrap_or(0) == 0 {
            let delta = &choice["delta"];
            append(&mut said.text, &delta["content"]);
            append(&mut said.text, &delta["refusal"]);
            for (part, position) in list(&delta["tool_calls"]).iter().zip(0..) {
                let call = said.slot(part["index"].as_u64().unwrap_or(position));
                if call.id.is_empty() {
                    call.id = string(&part["id"]);
                }
                if part["function"]["name"] != call.name {
                    append(&mut call.name, &part["function"]["name"]);
                }
                append(&mut call.arguments, &part["function"]["arguments"]);
            }
        }
        read_ending(event, said);
    }

    fn fragment(&self, event: &Value) -> Option<(ReplyPart, &'static str)> {
        [
            (
                ReplyPart::Arguments,
                "/choices/0/delta/tool_calls/0/function/arguments",
            ),
            (ReplyPart::Text, "/choices/0/delta/content"),
        ]
        .into_iter()
        .find(|(_, at)| {
            event
                .pointer(at)
                .and_then(Value::as_str)
                .is_some_and(|it| !it.is_empty())
        })
    }

    fn reply(&self, said: &Said, model: &str) -> Value {
        let choice = json!({"index": 0, "message": message(said), "finish_reason": finish(said)});
        envelope("chat.completion", said, model, choice)
    }

    fn events(&self, said: &Said, model: &str) -> String {
        let chunk = |delta: Value, finish: Option<&str>| {
            let choice = json!({"index": 0, "delta": delta, "finish_reason": finish});
            let mut chunk = envelope("chat.completion.chunk", said, model, choice);
            if finish.is_none() {
                chunk["usage"] = Value::Null;
            }
            format!("data: {chunk}\n\n")
        };
        chunk(message(said), None) + &chunk(json!({}), Some(finish(said))) + "data: [DONE]\n\n"
    }

    fn error(&self, failure: &Failure) -> Value {
        let (kind, code) = match failure.status {
            401 => ("invalid_request_error", Some("invalid_api_key")),
            429 => ("tokens", Some("rate_limit_exceeded")),
            503 => ("service_unavailable_error", Some("server_is_overloaded")),
            500.. => ("server_error", None),
            _ => ("invalid_request_error", None),
        };
        let code = failure.provider_code.or(code);
        json!({"error": {"message": failure.message, "type": kind, "param": null, "code": code}})
    }

    fn error_event(&self, failure: &Failure) -> String {
        format!("data: {}\n\n", self.error(failure))
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, _is_error: bool) {
        carrier["content"] = text.into();
    }
}

fn tool_call(call: &Value) -> ToolRequest {
    let (tool, arguments) = match call.get("custom") {
        Some(custom) => (custom, "input"),
        None => (&call["function"], "arguments"),
    };
    ToolRequest {
        id: string(&call["id"]),
        name: string(&tool["name"]),
        arguments: string(&tool[arguments]),
    }
}

fn read_ending(reply: &Value, said: &mut Said) {
    let usage = &reply["usage"];
    said.input_tokens = usage["prompt_tokens"].as_u64().unwrap_or(said.input_tokens);
    said.output_tokens = usage["completion_tokens"]
        .as_u64()
        .unwrap_or(said.output_tokens);
    if !reply["error"].is_null() {
        said.error = Some(string(
            reply["error"].get("message").unwrap_or(&reply["error"]),
        ));
    }
}

fn message(said: &Said) -> Value {
    let mut message = json!({"role": "assistant", "content": null, "refusal": null});
    message[if said.is_refusal {
        "refusal"
    } else {
        "content"
    }] = said.text.as_str().into();
    if !said.tool_calls.is_empty() {
        let calls = said.tool_calls.iter().enumerate().map(|(index, call)| {
            let function = json!({"name": call.name, "arguments": call.arguments});
            json!({"index": index, "id": call.id, "type": "function", "function": function})
        });
        message["tool_calls"] = calls.collect();
    }
    message
}

fn finish(said: &Said) -> &'static str {
    match (said.is_cut_short, said.tool_calls.is_empty()) {
        (true, _) => "length",
        (false, true) => "stop",
        (false, false) => "tool_calls",
    }
}

fn envelope(object: &str, said: &Said, model: &str, choice: Value) -> Value {
    json!({
        "id": "chatcmpl-drillbook", "object": object, "created": 1, "model": model,
        "choices": [choice],
        "usage": {
            "prompt_tokens": said.input_tokens,
            "completion_tokens": said.output_tokens,
            "total_tokens": said.input_tokens.saturating_add(said.output_tokens),
        },
    })
}
