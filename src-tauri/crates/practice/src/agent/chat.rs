//! A conversation with a model, over streamed Chat Completions.

use std::time::Duration;

use reqwest::header::RETRY_AFTER;
use serde_json::{Value, json};

use crate::model;

pub struct Chat {
    http: reqwest::Client,
    url: String,
    pace: Duration,
    messages: Vec<Value>,
}

#[derive(Debug, Default, PartialEq)]
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    /// The stream reached its `finish_reason`.
    pub finished: bool,
    /// That reason was the provider's filter.
    pub filtered: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

#[derive(Debug, thiserror::Error)]
#[error("the model failed: {message}")]
pub struct ModelError {
    pub message: String,
    pub retry_after: Option<Duration>,
    /// The account has run out.
    pub out_of_quota: bool,
}

impl ModelError {
    pub fn new(message: impl ToString) -> Self {
        Self {
            message: message.to_string(),
            retry_after: None,
            out_of_quota: false,
        }
    }
}

impl Chat {
    pub fn new(
        http: reqwest::Client,
        base_url: &str,
        pace: Duration,
        instructions: &str,
        request: &str,
    ) -> Self {
        let messages = vec![
            json!({"role": "system", "content": instructions}),
            json!({"role": "user", "content": request}),
        ];
        let url = format!("{}/chat/completions", base_url.trim_end_matches('/'));
        Self {
            http,
            url,
            pace,
            messages,
        }
    }

    pub async fn ask(&self, tools: &[Value]) -> Result<Reply, ModelError> {
        let body = json!({
            "model": model::NAME, "messages": self.messages, "tools": tools,
            "stream": true, "stream_options": {"include_usage": true},
        });
        let request = self
            .http
            .post(&self.url)
            .header(model::PACE_HEADER, self.pace.as_millis().to_string());
        let response = request.json(&body).send().await.map_err(ModelError::new)?;
        if !response.status().is_success() {
            let seconds = response
                .headers()
                .get(RETRY_AFTER)
                .and_then(|header| header.to_str().ok()?.parse().ok());
            let retry_after = seconds.map(Duration::from_secs);
            let message = response.status().to_string();
            let body: Value = response.json().await.unwrap_or_default();
            return Err(ModelError {
                message,
                retry_after,
                out_of_quota: body["error"]["code"] == "insufficient_quota",
            });
        }
        Ok(Reply::from_stream(
            &response.text().await.map_err(ModelError::new)?,
        ))
    }

    /// Adds the model's turn, and a result for each of its calls.
    pub fn extend(&mut self, reply: &Reply, results: Vec<String>) {
        let calls = reply.calls.iter().map(|call| {
            let function = json!({"name": call.name, "arguments": call.arguments});
            json!({"id": call.id, "type": "function", "function": function})
        });
        let calls: Vec<Value> = calls.collect();
        self.messages
            .push(json!({"role": "assistant", "content": reply.text, "tool_calls": calls}));
        for (call, result) in reply.calls.iter().zip(results) {
            self.messages
                .push(json!({"role": "tool", "tool_call_id": call.id, "content": result}));
        }
    }
}

impl Reply {
    fn from_stream(stream: &str) -> Self {
        let mut reply = Self::default();
        let events = stream.lines().filter_map(|line| line.strip_prefix("data:"));
        for chunk in events.filter_map(|data| serde_json::from_str::<Value>(data).ok()) {
            let choice = &chunk["choices"][0];
            reply.finished |= choice["finish_reason"].is_string();
            reply.filtered |= choice["finish_reason"] == "content_filter";
            reply.text += text(&choice["delta"]["content"]);
            for piece in choice["delta"]["tool_calls"]
                .as_array()
                .into_iter()
                .flatten()
            {
                if let Some(id) = piece["id"].as_str() {
                    reply.calls.push(ToolCall {
                        id: id.to_owned(),
                        ..ToolCall::default()
                    });
                }
                if let Some(call) = reply.calls.last_mut() {
                    call.name += text(&piece["function"]["name"]);
                    call.arguments += text(&piece["function"]["arguments"]);
                }
            }
        }
        reply
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
