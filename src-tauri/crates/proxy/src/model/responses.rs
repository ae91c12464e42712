//! OpenAI Responses.

use drillbook_core::drill::ReplyPart;
use drillbook_core::run::ToolRequest;
use serde_json::{Value, json};

use super::chat::Chat;
use super::{Asked, Dialect, Said, append, list, named_event, string};
use crate::form::Failure;

pub struct Responses;

impl Dialect for Responses {
    fn read_request(&self, request: &Value) -> Asked {
        let mut asked = Asked::default();
        asked.prompt(&request["instructions"]);
        if request["input"].is_string() {
            asked.prompt(&request["input"]);
        }
        for (at, item) in list(&request["input"]).iter().enumerate() {
            match item["type"].as_str() {
                Some("function_call_output" | "custom_tool_call_output") => {
                    asked.result(
                        &item["call_id"],
                        &item["output"],
                        false,
                        format!("/input/{at}"),
                    );
                }
                None | Some("message") if item["role"] != "assistant" => {
                    asked.prompt(&item["content"])
                }
                _ => asked.tool_calls.extend(tool_call(item)),
            }
        }
        asked
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        let output = list(&reply["output"]);
        // Some servers leave the output out of a stream's last event.
        if !output.is_empty() {
            said.text.clear();
            for part in output
                .iter()
                .filter(|it| it["type"] == "message")
                .flat_map(|it| list(&it["content"]))
            {
                append(&mut said.text, part.get("text").unwrap_or(&part["refusal"]));
            }
            said.tool_calls = output.iter().filter_map(tool_call).collect();
            said.slots = (0..said.tool_calls.len() as u64).collect();
        }
        said.input_tokens = reply["usage"]["input_tokens"].as_u64().unwrap_or(0);
        said.output_tokens = reply["usage"]["output_tokens"].as_u64().unwrap_or(0);
        said.error = reply["error"].get("message").map(string);
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        let index = event["output_index"].as_u64().unwrap_or(0);
        match event["type"].as_str().unwrap_or_default() {
            "response.output_text.delta" | "response.refusal.delta" => {
                append(&mut said.text, &event["delta"]);
            }
            "response.function_call_arguments.delta" => {
                append(&mut said.slot(index).arguments, &event["delta"]);
            }
            "response.output_item.added" | "response.output_item.done" => {
                if let Some(call) = tool_call(&event["item"]) {
                    *said.slot(index) = call;
                }
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.read_reply(&event["response"], said);
                said.is_complete = true;
            }
            "error" => said.error = Some(string(&event.get("error").unwrap_or(event)["message"])),
            _ => {}
        }
    }

    fn fragment(&self, event: &Value) -> Option<(ReplyPart, &'static str)> {
        match event["type"].as_str()? {
            "response.output_text.delta" => Some((ReplyPart::Text, "/delta")),
            "response.function_call_arguments.delta" => Some((ReplyPart::Arguments, "/delta")),
            _ => None,
        }
    }

    fn reply(&self, said: &Said, model: &str) -> Value {
        json!({
            "id": "resp_drillbook", "object": "response", "created_at": 1, "model": model,
            "status": if said.is_cut_short { "incomplete" } else { "completed" },
            "incomplete_details": said.is_cut_short.then(|| json!({"reason": "max_output_tokens"})),
            "error": null, "output": output(said),
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            "usage": {
                "input_tokens": said.input_tokens, "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": said.output_tokens, "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": said.input_tokens.saturating_add(said.output_tokens),
            },
        })
    }

    fn events(&self, said: &Said, model: &str) -> String {
        let whole = self.reply(said, model);
        let mut begun = whole.clone();
        (begun["status"], begun["output"]) = ("in_progress".into(), json!([]));
        let mut events = vec![json!({"type": "response.created", "response": begun})];
        for (index, item) in output(said).iter().enumerate() {
            let mut of_item = item_events(item);
            for event in &mut of_item {
                (event["output_index"], event["item_id"]) = (index.into(), item["id"].clone());
            }
            events.extend(of_item);
        }
        let ending = format!("response.{}", string(&whole["status"]));
        events.push(json!({"type": ending, "response": whole}));
        let numbered = events.into_iter().enumerate().map(|(number, mut event)| {
            event["sequence_number"] = number.into();
            named_event(&event)
        });
        numbered.collect()
    }

    fn error(&self, failure: &Failure) -> Value {
        Chat.error(failure)
    }

    /// The documented fields are at the top level, but the SDKs raise only on an `error` key.
    fn error_event(&self, failure: &Failure) -> String {
        let error = self.error(failure)["error"].take();
        named_event(&json!({
            "type": "error", "code": error["code"], "message": error["message"], "param": null,
            "sequence_number": 0, "error": error,
        }))
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, _is_error: bool) {
        carrier["output"] = text.into();
    }
}

fn tool_call(item: &Value) -> Option<ToolRequest> {
    let arguments = match item["type"].as_str()? {
        "function_call" => &item["arguments"],
        "custom_tool_call" => &item["input"],
        _ => return None,
    };
    let (id, name) = (string(&item["call_id"]), string(&item["name"]));
    Some(ToolRequest {
        id,
        name,
        arguments: string(arguments),
    })
}

fn output(said: &Said) -> Vec<Value> {
    let part = match said.is_refusal {
        true => json!({"type": "refusal", "refusal": said.text}),
        false => json!({"type": "output_text", "text": said.text, "annotations": []}),
    };
    let message = json!({
        "type": "message", "id": "msg_drillbook", "role": "assistant", "status": "completed",
        "content": [part],
    });
    let calls = said.tool_calls.iter().map(|call| {
        json!({
            "type": "function_call", "id": format!("fc_{}", call.id), "status": "completed",
            "call_id": call.id, "name": call.name, "arguments": call.arguments,
        })
    });
    let has_message = !said.text.is_empty() || said.tool_calls.is_empty();
    has_message
        .then_some(message)
        .into_iter()
        .chain(calls)
        .collect()
}

fn item_events(item: &Value) -> Vec<Value> {
    let mut begun = item.clone();
    let middle = if item["type"] == "message" {
        begun["content"] = json!([]);
        let part = &item["content"][0];
        let key = if part["type"] == "refusal" {
            "refusal"
        } else {
            "text"
        };
        let kind = string(&part["type"]);
        let mut blank = part.clone();
        blank[key] = "".into();
        vec![
            json!({"type": "response.content_part.added", "content_index": 0, "part": blank}),
            json!({"type": format!("response.{kind}.delta"), "content_index": 0, "delta": part[key], "logprobs": []}),
            json!({"type": format!("response.{kind}.done"), "content_index": 0, key: part[key], "logprobs": []}),
            json!({"type": "response.content_part.done", "content_index": 0, "part": part}),
        ]
    } else {
        begun["arguments"] = "".into();
        vec![
            json!({"type": "response.function_call_arguments.delta", "delta": item["arguments"]}),
            json!({"type": "response.function_call_arguments.done", "name": item["name"], "arguments": item["arguments"]}),
        ]
    };
    let added = json!({"type": "response.output_item.added", "item": begun});
    let done = json!({"type": "response.output_item.done", "item": item});
    [vec![added], middle, vec![done]].concat()
}
