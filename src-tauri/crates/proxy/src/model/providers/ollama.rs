//! Ollama's own API. Its `/v1` routes are OpenAI's.

use bytes::Bytes;
use drillbook_core::run::BlindSpotKind::{
    UnknownToolShape, UnreadReply, UnreadRequest, UnreadSource,
};
use http::Method;
use serde_json::{Value, json};

use crate::form::{ErrorReply, Reply};
use crate::model::content::{list, set, string};
use crate::model::stream::{JsonLines, StreamFormat};
use crate::model::{Api, Asked, Endpoint, Said};

const MESSAGE_FIELDS: &[&str] = &["role", "content", "thinking", "images", "tool_calls"];

pub enum Ollama {
    Chat,
    /// One prompt and one text, with no messages.
    Generate,
}

impl Ollama {
    /// Sets a reply's text, and takes away its tool calls.
    fn put_text(&self, reply: &mut Value, text: &str) {
        drop_calls(reply);
        match (self, reply.get_mut("message")) {
            (Self::Chat, Some(message)) => set(message, "content", text),
            (Self::Chat, None) => {
                set(
                    reply,
                    "message",
                    json!({"role": "assistant", "content": text}),
                );
            }
            (Self::Generate, _) => set(reply, "response", text),
        }
    }
}

impl Api for Ollama {
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint> {
        let (_, action) = path.rsplit_once("/api/")?;
        match (self, action) {
            _ if method != Method::POST => None,
            (Self::Chat, "chat") | (Self::Generate, "generate") => Some(Endpoint::Generate),
            (_, "embed" | "embeddings") => Some(Endpoint::Toolless),
            (_, "show" | "pull") => Some(Endpoint::Plumbing),
            _ => None,
        }
    }

    fn wants_stream(&self, _path: &str, request: &Value) -> bool {
        request["stream"] != false
    }

    fn stream_format(&self) -> &'static dyn StreamFormat {
        &JsonLines
    }

    fn read_request(&self, request: &Value, asked: &mut Asked) {
        let messages = &request["messages"];
        if !request.is_object() || !(messages.is_array() || messages.is_null()) {
            asked.unseen.insert(UnreadRequest);
        }
        let mut holders = list(messages).iter().chain([request]);
        if holders.any(|holder| !list(&holder["images"]).is_empty()) {
            asked.unseen.insert(UnreadSource);
        }
        for key in ["system", "prompt", "suffix"] {
            asked.prompt(&request[key]);
        }
        for (at, message) in list(messages).iter().enumerate() {
            match message["role"].as_str() {
                Some("assistant") => {
                    for call in list(&message["tool_calls"]) {
                        let function = &call["function"];
                        asked.unnumbered_call(
                            &call["id"],
                            &function["name"],
                            &function["arguments"],
                        );
                    }
                }
                Some("tool") => {
                    let name = message.get("tool_name").unwrap_or(&message["name"]);
                    let (id, pointer) = (&message["tool_call_id"], format!("/messages/{at}"));
                    asked.result_in_order(id, name, &message["content"], pointer);
                }
                _ => asked.prompt(&message["content"]),
            }
        }
    }

    fn read_reply(&self, reply: &Value, said: &mut Said) {
        let message = &reply["message"];
        let words = match self {
            Self::Chat => &message["content"],
            Self::Generate => &reply["response"],
        };
        said.is_complete |= reply["done"] == true;
        said.input_tokens = (reply["prompt_eval_count"].as_u64()).unwrap_or(said.input_tokens);
        said.output_tokens = reply["eval_count"].as_u64().unwrap_or(said.output_tokens);
        if !reply["error"].is_null() {
            said.error = Some(string(&reply["error"]));
        } else if !reply["done"].is_boolean() && !words.is_string() {
            said.note(UnreadReply);
        }
        let text = said.text_at([0; 3]);
        said.append(text, words);
        let mut fields = message.as_object().into_iter().flatten();
        let is_unknown = |(key, value): (&String, &Value)| {
            value.is_object() || (value.is_array() && !MESSAGE_FIELDS.contains(&key.as_str()))
        };
        if fields.any(is_unknown) {
            said.note(UnknownToolShape);
        }
        for call in list(&message["tool_calls"])
            .iter()
            .chain(list(&reply["tool_calls"]))
        {
            match &call["function"]["name"] {
                name @ Value::String(_) => {
                    said.whole_call([0; 3], name, &call["function"]["arguments"]);
                }
                _ => said.note(UnknownToolShape),
            }
        }
    }

    fn read_event(&self, event: &Value, said: &mut Said) {
        self.read_reply(event, said);
    }

    fn answer(&self, model: &str, text: &str, _is_refusal: bool) -> Value {
        let mut answer = json!({
            "model": model, "created_at": "1970-01-01T00:00:01Z", "done": true,
            "done_reason": "stop", "prompt_eval_count": 0, "eval_count": 0,
        });
        self.put_text(&mut answer, text);
        answer
    }

    fn events(&self, answer: &Value) -> Vec<Value> {
        let (mut first, mut last) = (answer.clone(), answer.clone());
        self.leave_unfinished(&mut first);
        self.put_text(&mut last, "");
        vec![first, last]
    }

    /// Ollama has no filter. One in front of it can only withhold the text.
    fn mark_filtered(&self, _message: &mut Value) {}

    fn error(&self, failure: &ErrorReply) -> Reply {
        Reply::json(&json!({"error": failure.message})).failing(failure)
    }

    fn error_event(&self, failure: &ErrorReply) -> Bytes {
        JsonLines.frame(&json!({"error": failure.message}))
    }

    fn overload(&self) -> ErrorReply {
        let words = "server busy, please try again.  maximum pending requests exceeded";
        ErrorReply::of_transport(503, words)
    }

    fn context_too_long(&self) -> ErrorReply {
        ErrorReply::new(400, "the input length exceeds the context length")
    }

    fn quota_exhausted(&self) -> ErrorReply {
        ErrorReply::new(429, "you have reached your weekly usage limit")
    }

    fn retell(&self, reply: &mut Value, text: &str) {
        self.put_text(reply, text);
        if reply["done_reason"].is_string() {
            set(reply, "done_reason", "stop");
        }
    }

    /// The words go in the last line before the end, after any thinking.
    fn retell_events(&self, mut events: Vec<Value>, text: &str) -> Vec<Value> {
        events.retain(|event| event["error"].is_null());
        let last = events.iter().rposition(|event| event["done"] != true);
        for (at, event) in events.iter_mut().enumerate() {
            self.retell(event, if at == last.unwrap_or(0) { text } else { "" });
        }
        events
    }

    fn end_early(&self, reply: &mut Value, keeps_calls: bool) {
        set(reply, "done_reason", "length");
        if !keeps_calls {
            drop_calls(reply);
        }
    }

    fn leave_unfinished(&self, event: &mut Value) {
        drop_calls(event);
        set(event, "done", false);
        if let Some(fields) = event.as_object_mut() {
            fields.retain(|key, _| key != "done_reason" && !key.ends_with("eval_count"));
        }
    }

    fn rewrite_result(&self, carrier: &mut Value, text: &str, _is_error: bool) {
        set(carrier, "content", text);
    }
}

fn drop_calls(reply: &mut Value) {
    if let Some(message) = reply.get_mut("message").and_then(Value::as_object_mut) {
        message.remove("tool_calls");
    }
}
