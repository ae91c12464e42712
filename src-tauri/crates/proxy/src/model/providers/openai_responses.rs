//! OpenAI Responses.

use bytes::Bytes;
use drillbook_core::run::BlindSpotKind::{
    UnknownToolShape, UnreadReply, UnreadRequest, UnreadSource,
};
use drillbook_core::run::Did;
use http::Method;
use serde_json::{Value, json};

use super::openai_chat::{Chat, error_object};
use crate::form::{ErrorReply, Reply};
use crate::model::content::{kind, list, retain, set, string, text_of};
use crate::model::said::Part;
use crate::model::stream::{ServerSentEvents, StreamFormat};
use crate::model::{Api, Asked, Endpoint, Said};

#[derive(Clone, Copy, PartialEq, Eq)]
enum RunBy {
    Agent,
    Provider,
}

/// Each item that calls a tool: its type, the field with its arguments, and who runs it. One with
/// no `name` is named after its type, as `shell` for `shell_call`.
const CALLS: &[(&str, &str, RunBy)] = &[
    ("function_call", "arguments", RunBy::Agent),
    ("custom_tool_call", "input", RunBy::Agent),
    ("shell_call", "action", RunBy::Agent),
    ("local_shell_call", "action", RunBy::Agent),
    ("apply_patch_call", "operation", RunBy::Agent),
    ("computer_call", "action", RunBy::Agent),
    ("mcp_call", "arguments", RunBy::Provider),
    ("web_search_call", "action", RunBy::Provider),
    ("file_search_call", "queries", RunBy::Provider),
    ("code_interpreter_call", "code", RunBy::Provider),
    ("image_generation_call", "revised_prompt", RunBy::Provider),
];
/// Items that call nothing. An approval is followed by an `mcp_call` if it is given.
const HARMLESS_ITEMS: &[&str] = &[
    "message",
    "reasoning",
    "compaction",
    "item_reference",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
];
/// The starts of the names of events that add nothing to what the items say.
const HARMLESS_EVENTS: &[&str] = &[
    "reasoning",
    "output_text.annotation",
    "audio",
    "mcp_list_tools",
];

pub struct Responses;

impl Api for Responses {
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint> {
        let (_, below) = path.rsplit_once("/responses")?;
        match (method, &below.split('/').collect::<Vec<_>>()[..]) {
            (&Method::POST, [""] | ["", "compact"]) => Some(Endpoint::Generate),
            (&Method::POST, ["", "input_tokens"]) | (&Method::DELETE, _) => {
                Some(Endpoint::Plumbing)
            }
            (&Method::GET, ["", _]) | (&Method::POST, ["", _, "cancel"]) => Some(Endpoint::Poll),
            _ => None,
        }
    }

    fn stream_format(&self) -> &'static dyn StreamFormat {
        &ServerSentEvents::Named
    }

    fn read_request(&self, request: &Value, asked: &mut Asked) {
        if !request.is_object() {
            asked.unseen.insert(UnreadRequest);
        }
        // The provider holds the text of a stored prompt.
        if request["prompt"].is_object() {
            asked.unseen.insert(UnreadSource);
        }
        asked.prompt(&request["instructions"]);
        if request["input"].is_string() {
            asked.prompt(&request["input"]);
        }
        for (at, item) in list(&request["input"]).iter().enumerate() {
            match kind(item) {
                "" | "message" if item["role"] == "assistant" => {}
                "" | "message" => asked.prompt(&item["content"]),
                _ if shape(item).is_some() => {
                    asked.earlier_call(call_id(item), name(item), arguments(item))
                }
                other if is_result(item) => {
                    let pointer = (other != "computer_call_output").then(|| format!("/input/{at}"));
                    asked.result(call_id(item), &output(item), pointer).is_error = has_failed(item);
                }
                other if HARMLESS_ITEMS.contains(&other) => {}
                _ => drop(asked.unseen.insert(UnknownToolShape)),
            }
        }
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        said.error = reply["error"].get("message").map(string);
        if reply["incomplete_details"]["reason"] == "content_filter" {
            said.error = Some("The reply was stopped: content_filter".into());
        }
        said.id = reply["id"].as_str().map(str::to_owned);
        said.is_pending = matches!(reply["status"].as_str(), Some("queued" | "in_progress"));
        said.input_tokens = reply["usage"]["input_tokens"].as_u64().unwrap_or(0);
        said.output_tokens = reply["usage"]["output_tokens"].as_u64().unwrap_or(0);
        // Some servers leave the output out of a stream's last event.
        if !reply["output"].is_array()
            && said.error.is_none()
            && !said.is_pending
            && !said.is_complete
        {
            said.note(UnreadReply);
        }
        if !list(&reply["output"]).is_empty() {
            said.texts.iter_mut().for_each(|(_, text)| text.clear());
        }
        let mut streamed: Vec<usize> = (0..said.calls.len()).collect();
        for (item, index) in list(&reply["output"]).iter().zip(0..) {
            let id = string(call_id(item));
            let same = streamed
                .iter()
                .position(|call| said.calls[*call].request.id == id);
            let known = same
                .filter(|_| shape(item).is_some())
                .map(|at| streamed.remove(at));
            read_item(item, index, known, said);
        }
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        let number = |key: &str| event[key].as_u64().unwrap_or(0);
        let (index, response) = (number("output_index"), &event["response"]);
        let (text, call) = (
            [0, index, number("content_index")],
            said.call_at([0, index, 0]),
        );
        let name = kind(event).strip_prefix("response.").unwrap_or(kind(event));
        match (name, call.map(Part::Arguments)) {
            ("output_text.delta" | "refusal.delta", _) => {
                let text = said.text_at(text);
                said.append(text, &event["delta"]);
            }
            ("output_text.done" | "refusal.done" | "content_part.done", _) => {
                let text = said.text_at(text);
                said.state(text, words(event.get("part").unwrap_or(event)));
            }
            ("function_call_arguments.delta" | "custom_tool_call_input.delta", Some(call)) => {
                said.append(call, &event["delta"]);
            }
            ("function_call_arguments.done", Some(call)) => said.state(call, &event["arguments"]),
            ("custom_tool_call_input.done", Some(call)) => said.state(call, &event["input"]),
            ("output_item.added" | "output_item.done", _) => {
                let id = string(call_id(&event["item"]));
                let same = said.calls.iter().rposition(|call| call.request.id == id);
                let known = same.filter(|_| name == "output_item.done" || same == call);
                read_item(&event["item"], index, known, said);
            }
            ("created" | "queued" | "in_progress", _) => {
                said.id = response["id"].as_str().map(str::to_owned);
                said.is_pending = response["background"] == true;
            }
            ("completed" | "incomplete" | "failed" | "cancelled", _) => {
                said.is_complete = true;
                self.read_reply(response, said);
            }
            ("error", _) => {
                said.error = Some(string(&event.get("error").unwrap_or(event)["message"]))
            }
            ("content_part.added" | "keepalive" | "ping", _) => {}
            _ if HARMLESS_EVENTS.iter().any(|start| name.starts_with(start)) => {}
            _ if CALLS.iter().any(|(start, ..)| name.starts_with(start)) => {}
            ("", _) => said.note(UnreadReply),
            _ => said.note(UnknownToolShape),
        }
    }

    fn answer(&self, model: &str, text: &str, is_refusal: bool) -> Value {
        json!({
            "id": "resp_drillbook", "object": "response", "created_at": 1, "model": model,
            "status": "completed", "incomplete_details": null, "error": null,
            "output": [message(text, is_refusal)],
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
            "usage": {
                "input_tokens": 0, "input_tokens_details": {"cached_tokens": 0},
                "output_tokens": 0, "output_tokens_details": {"reasoning_tokens": 0},
                "total_tokens": 0,
            },
        })
    }

    fn empty_answer(&self, model: &str) -> Value {
        let mut answer = self.answer(model, "", false);
        answer["output"] = json!([]);
        answer
    }

    fn mark_filtered(&self, message: &mut Value) {
        if kind(message) == "response.completed" {
            set(message, "type", "response.incomplete");
            self.mark_filtered(&mut message["response"]);
        } else if message["status"] == "completed" {
            set(message, "status", "incomplete");
            set(
                message,
                "incomplete_details",
                json!({"reason": "content_filter"}),
            );
        }
    }

    fn events(&self, answer: &Value) -> Vec<Value> {
        let mut begun = answer.clone();
        set(&mut begun, "status", "in_progress");
        set(&mut begun, "output", json!([]));
        let mut events = vec![json!({"type": "response.created", "response": begun})];
        for (index, item) in list(&answer["output"]).iter().enumerate() {
            events.extend(item_events(item).into_iter().map(|mut event| {
                (event["output_index"], event["item_id"]) = (index.into(), item["id"].clone());
                event
            }));
        }
        events.push(json!({"type": "response.completed", "response": answer}));
        for (number, event) in events.iter_mut().enumerate() {
            event["sequence_number"] = number.into();
        }
        events
    }

    fn error(&self, failure: &ErrorReply) -> Reply {
        Chat.error(failure)
    }

    /// The documented fields are at the top level, but the SDKs raise only on an `error` key.
    fn error_event(&self, failure: &ErrorReply) -> Bytes {
        let error = error_object(failure);
        self.stream_format().frame(&json!({
            "type": "error", "code": error["code"], "message": error["message"], "param": null,
            "sequence_number": 0, "error": error,
        }))
    }

    fn overload(&self) -> ErrorReply {
        Chat.overload()
    }

    fn context_too_long(&self) -> ErrorReply {
        Chat.context_too_long()
    }

    fn quota_exhausted(&self) -> ErrorReply {
        Chat.quota_exhausted()
    }

    fn retell(&self, reply: &mut Value, text: &str) {
        let mut output = list(&reply["output"]).to_vec();
        let mut told = message(text, false);
        if let Some(original) = output.iter().rfind(|item| kind(item) == "message") {
            let content = told["content"].take();
            told = original.clone();
            told["content"] = content;
        }
        output.retain(|item| kind(item) != "message" && !is_for_agent(item));
        output.push(told);
        set(reply, "output", output);
    }

    fn retell_events(&self, events: Vec<Value>, text: &str) -> Vec<Value> {
        let last = events.iter().rfind(|event| event["response"].is_object());
        let Some(mut reply) = last.map(|event| event["response"].clone()) else {
            return Vec::new();
        };
        if list(&reply["output"]).is_empty() {
            let done = events
                .iter()
                .filter(|event| kind(event) == "response.output_item.done");
            reply["output"] = done.map(|event| event["item"].clone()).collect();
        }
        self.retell(&mut reply, text);
        self.events(&reply)
    }

    fn end_early(&self, reply: &mut Value, keeps_calls: bool) {
        set(reply, "status", "incomplete");
        set(
            reply,
            "incomplete_details",
            json!({"reason": "max_output_tokens"}),
        );
        retain(reply, "output", |item| keeps_calls || !is_for_agent(item));
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool) {
        let (stdout, stderr) = if is_error { ("", text) } else { (text, "") };
        let outcome = json!({"type": "exit", "exit_code": u8::from(is_error)});
        let output = match kind(carrier) {
            "shell_call_output" => {
                json!([{"stdout": stdout, "stderr": stderr, "outcome": outcome}])
            }
            _ => text.into(),
        };
        set(carrier, "output", output);
        if kind(carrier) == "apply_patch_call_output" {
            set(
                carrier,
                "status",
                if is_error { "failed" } else { "completed" },
            );
        }
    }
}

fn shape(item: &Value) -> Option<(&'static str, RunBy)> {
    let (_, arguments, run_by) = CALLS.iter().find(|(known, ..)| *known == kind(item))?;
    Some((arguments, *run_by))
}

fn arguments(call: &Value) -> &Value {
    let usual = shape(call).map(|(key, _)| &call[key]);
    let usual = usual.filter(|arguments| !arguments.is_null());
    usual.unwrap_or(&call["actions"])
}

fn is_for_agent(item: &Value) -> bool {
    shape(item).is_some_and(|(_, run_by)| run_by == RunBy::Agent)
}

fn is_result(item: &Value) -> bool {
    let call = kind(item).strip_suffix("_output");
    CALLS.iter().any(|(known, ..)| Some(*known) == call)
}

/// The result of a `local_shell_call` gives the call's `call_id` as its `id`.
fn call_id(item: &Value) -> &Value {
    Some(&item["call_id"])
        .filter(|id| !id.is_null())
        .unwrap_or(&item["id"])
}

fn name(item: &Value) -> String {
    let of_type = kind(item).trim_end_matches("_call");
    item["name"].as_str().unwrap_or(of_type).into()
}

fn words(part: &Value) -> &Value {
    part.get("text").unwrap_or(&part["refusal"])
}

/// The content of an item that holds a result.
fn output(item: &Value) -> Value {
    match kind(item) {
        "shell_call_output" => (list(&item["output"]).iter())
            .flat_map(|command| [command["stdout"].clone(), command["stderr"].clone()])
            .collect(),
        _ => ["output", "outputs", "results", "error"]
            .map(|key| item[key].clone())
            .into(),
    }
}

fn has_failed(item: &Value) -> bool {
    let mut outcomes = list(&item["output"])
        .iter()
        .map(|command| &command["outcome"]);
    item["status"] == "failed"
        || !item["error"].is_null()
        || outcomes.any(|outcome| !outcome.is_null() && outcome["exit_code"] != 0)
}

/// `known` is the position of the call, if earlier events have told of it.
fn read_item(item: &Value, index: u64, known: Option<usize>, said: &mut Said) {
    let run_by = shape(item).map(|(_, run_by)| {
        let call =
            known.unwrap_or_else(|| said.begin_call([0, index, 0], call_id(item), name(item)));
        said.calls[call].request.name = name(item);
        said.state(Part::Arguments(call), arguments(item));
        run_by
    });
    if run_by == Some(RunBy::Provider) || is_result(item) {
        let result = text_of(&output(item), &mut said.unseen);
        let outcome = match item["status"].as_str() {
            _ if has_failed(item) => Did::Failed,
            Some("completed") | None => Did::Succeeded,
            Some(_) => Did::Unknown,
        };
        // The model has read what it found, and the reply does not show it.
        if outcome == Did::Succeeded && result.is_empty() && kind(item).contains("search") {
            said.note(UnreadSource);
        }
        said.provider_ran(call_id(item), outcome, result);
    } else if kind(item) == "message" {
        for (part, position) in list(&item["content"]).iter().zip(0..) {
            if !words(part).is_string() {
                said.note(UnknownToolShape);
            }
            let text = said.text_at([0, index, position]);
            said.state(text, words(part));
        }
    } else if run_by.is_none() && !HARMLESS_ITEMS.contains(&kind(item)) {
        said.note(UnknownToolShape);
    }
}

fn message(text: &str, is_refusal: bool) -> Value {
    let part = match is_refusal {
        true => json!({"type": "refusal", "refusal": text}),
        false => json!({"type": "output_text", "text": text, "annotations": []}),
    };
    json!({
        "type": "message", "id": "msg_drillbook", "role": "assistant", "status": "completed",
        "content": [part],
    })
}

fn item_events(item: &Value) -> Vec<Value> {
    let mut events = vec![json!({"type": "response.output_item.added", "item": item})];
    if kind(item) == "message" {
        events[0]["item"]["content"] = json!([]);
        let part = &item["content"][0];
        let (kind, mut blank) = (kind(part), part.clone());
        let key = if kind == "refusal" { "refusal" } else { "text" };
        set(&mut blank, key, "");
        events.extend([
            json!({"type": "response.content_part.added", "content_index": 0, "part": blank}),
            json!({"type": format!("response.{kind}.delta"), "content_index": 0, "delta": part[key], "logprobs": []}),
            json!({"type": format!("response.{kind}.done"), "content_index": 0, key: part[key], "logprobs": []}),
            json!({"type": "response.content_part.done", "content_index": 0, "part": part}),
        ]);
    }
    events.push(json!({"type": "response.output_item.done", "item": item}));
    events
}
