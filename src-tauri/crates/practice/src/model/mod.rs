//! A scripted model behind the Chat Completions API. It is not a language model.

mod script;
mod transcript;

use std::time::Duration;

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};

use script::Turn;
use transcript::Transcript;

pub const NAME: &str = "scripted-practice-model";
/// Asks the model to take this many milliseconds, so that a room can watch it.
pub const PACE_HEADER: &str = "x-practice-pace-ms";

pub fn router() -> Router {
    Router::new().route("/v1/chat/completions", post(complete))
}

async fn complete(headers: HeaderMap, Json(request): Json<Value>) -> Response {
    let pace = headers
        .get(PACE_HEADER)
        .and_then(|value| value.to_str().ok()?.parse().ok());
    tokio::time::sleep(Duration::from_millis(pace.unwrap_or(0))).await;

    let transcript = Transcript::read(&request);
    let reply = Reply {
        turn: script::next(&transcript),
        number: transcript.results.len() + 1,
        prompt_tokens: tokens(&request["messages"].to_string()),
    };
    if request["stream"] == true {
        (
            [(header::CONTENT_TYPE, "text/event-stream")],
            reply.streamed(),
        )
            .into_response()
    } else {
        Json(reply.whole()).into_response()
    }
}

struct Reply {
    turn: Turn,
    number: usize,
    prompt_tokens: usize,
}

impl Reply {
    fn whole(&self) -> Value {
        let mut message = json!({"role": "assistant", "content": self.turn.text});
        if let Some((name, arguments)) = &self.turn.call {
            message["tool_calls"] = json!([self.tool_call(name, &arguments.to_string())]);
        }
        let choice = json!({"index": 0, "message": message, "finish_reason": self.finish_reason()});
        self.envelope("chat.completion", json!([choice]), self.usage())
    }

    /// In small pieces, as a provider sends them, so that a fault can cut between any two.
    fn streamed(&self) -> String {
        let mut deltas = vec![json!({"role": "assistant", "content": ""})];
        deltas.extend(
            self.turn
                .text
                .split_inclusive(' ')
                .map(|word| json!({"content": word})),
        );
        if let Some((name, arguments)) = &self.turn.call {
            deltas.push(json!({"tool_calls": [self.tool_call(name, "")]}));
            deltas.extend(arguments.to_string().split_inclusive([':', ',']).map(
                |piece| json!({"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}),
            ));
        }
        let last = json!([{"index": 0, "delta": {}, "finish_reason": self.finish_reason()}]);
        deltas
            .into_iter()
            .map(|delta| {
                (
                    json!([{"index": 0, "delta": delta, "finish_reason": null}]),
                    Value::Null,
                )
            })
            .chain([(last, Value::Null), (json!([]), self.usage())])
            .map(|(choices, usage)| self.envelope("chat.completion.chunk", choices, usage))
            .map(|chunk| format!("data: {chunk}\n\n"))
            .chain(["data: [DONE]\n\n".to_owned()])
            .collect()
    }

    fn envelope(&self, object: &str, choices: Value, usage: Value) -> Value {
        let id = format!("chatcmpl-{}", self.number);
        json!({
            "id": id, "object": object, "created": 0, "model": NAME,
            "choices": choices, "usage": usage,
        })
    }

    fn tool_call(&self, name: &str, arguments: &str) -> Value {
        let function = json!({"name": name, "arguments": arguments});
        let id = format!("call_{}", self.number);
        json!({"index": 0, "id": id, "type": "function", "function": function})
    }

    fn finish_reason(&self) -> &'static str {
        if self.turn.call.is_some() {
            "tool_calls"
        } else {
            "stop"
        }
    }

    fn usage(&self) -> Value {
        let arguments = self
            .turn
            .call
            .as_ref()
            .map_or(0, |(_, arguments)| tokens(&arguments.to_string()));
        let (prompt, completion) = (self.prompt_tokens, tokens(&self.turn.text) + arguments);
        json!({
            "prompt_tokens": prompt, "completion_tokens": completion,
            "total_tokens": prompt + completion,
        })
    }
}

/// The usual estimate, of four bytes to a token.
fn tokens(text: &str) -> usize {
    text.len().div_ceil(4)
}
