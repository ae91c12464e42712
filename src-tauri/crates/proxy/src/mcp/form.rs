//! Reads and forges the replies to one MCP request.

use std::sync::Arc;

use drillbook_core::run::Did;
use serde_json::{Value, json};

use super::message::with_id;
use super::scope::Loss;
use crate::form::schema::conform;
use crate::form::{Failure, Reading, Reply, data, words};
use crate::wire::text;

const SERVER_ERROR: i32 = -32000;
const INTERNAL_ERROR: i32 = -32603;

#[derive(Clone, Default)]
pub struct McpForm {
    pub id: Value,
    /// The method, unless it is `tools/call`.
    pub plumbing: Option<String>,
    /// From 2026-07-28 on, every result states its type.
    pub is_typed: bool,
    pub is_http: bool,
    pub session: Option<Loss>,
    pub output_schema: Option<Arc<Value>>,
}

pub fn session_not_found() -> Failure {
    Failure {
        rpc_code: Some(-32001),
        ..Failure::of_transport(404, "Session not found")
    }
}

impl McpForm {
    pub fn read(&self, reply: &Reply) -> Reading {
        let mut reading = Reading::of_head(reply.status, &reply.headers);
        reading.status = reading.status.filter(|_| self.is_http);
        let message = parse(reply);
        let (has_failed, words) = match (message.get("result"), &message["error"]) {
            (Some(result), _) if self.plumbing.is_some() => (false, result.to_string()),
            (Some(result), _) => (result["isError"] == true, result_text(result)),
            (None, Value::Null) => {
                if reading.outcome == Did::Succeeded {
                    reading.outcome = Did::Unknown;
                }
                (false, text(&reply.body))
            }
            (None, error) => (true, words(error.get("message").unwrap_or(error))),
        };
        if has_failed {
            reading.outcome = Did::Failed;
        }
        Reading {
            text: words,
            ..reading
        }
    }

    pub fn fail(&self, failure: &Failure) -> Reply {
        let is_status = failure.is_of_transport && self.is_http;
        let code = (failure.rpc_code)
            .or(is_status.then_some(SERVER_ERROR))
            .or(self.plumbing.as_ref().map(|_| INTERNAL_ERROR));
        let reply = match code {
            Some(code) => {
                let error = json!({"code": code, "message": failure.message});
                Reply::json(&json!({"jsonrpc": "2.0", "id": self.id, "error": error}))
            }
            None => {
                self.result(json!({"content": [text_block(&failure.message)], "isError": true}))
            }
        };
        // The headers stay either way, since the record reads the wait from them.
        let failed = reply.clone().failing(failure);
        if is_status {
            failed
        } else {
            Reply {
                status: reply.status,
                ..failed
            }
        }
    }

    pub fn payload(&self, reply: &Reply) -> Option<Value> {
        let result = parse(reply).get_mut("result")?.take();
        if self.plumbing.is_some() {
            return Some(result);
        }
        (result["isError"] != true)
            .then(|| structured(&result).unwrap_or_else(|| data(&content_text(&result))))
    }

    /// `keeps_media` keeps the original's images, audio and links.
    pub fn succeed(&self, payload: &Value, original: Option<&Reply>, keeps_media: bool) -> Reply {
        let original = original
            .map(parse)
            .and_then(|mut it| Some(it.get_mut("result")?.take()));
        let original = original.filter(Value::is_object).unwrap_or(json!({}));
        if let Some(method) = &self.plumbing {
            return self.result(if payload.is_object() {
                payload.clone()
            } else {
                blank(method, original)
            });
        }
        let text = Some(words(payload)).filter(|text| !text.is_empty());
        let blocks = original["content"].as_array().into_iter().flatten();
        let media = blocks
            .filter(|block| keeps_media && block["type"] != "text")
            .cloned();
        let content: Value = text
            .as_deref()
            .map(text_block)
            .into_iter()
            .chain(media)
            .collect();
        let mut result = json!({"content": content, "isError": false});
        if let Some(structured) = self.structure(payload, &original["structuredContent"]) {
            result["structuredContent"] = structured;
        }
        self.result(result)
    }

    pub fn readdress(&self, reply: &Reply) -> Reply {
        reply.with_body(with_id(&reply.body, &self.id))
    }

    fn structure(&self, payload: &Value, original: &Value) -> Option<Value> {
        let schema = self.output_schema.as_deref();
        let is_wrapped = schema.map_or(is_wrapper(original), |it| is_wrapper(&it["properties"]));
        let value = match payload {
            _ if is_wrapped && !is_wrapper(payload) => json!({"result": payload}),
            other => other.clone(),
        };
        match schema {
            Some(schema) => Some(conform(&value, schema, original)),
            None => Some(value).filter(|value| value.is_object() && !original.is_null()),
        }
    }

    fn result(&self, mut result: Value) -> Reply {
        if let Some(fields) = result.as_object_mut().filter(|_| self.is_typed) {
            fields.entry("resultType").or_insert("complete".into());
            if self.plumbing.is_some() {
                // A client that cached a faulted listing would keep it after the fault has ended.
                fields.insert("ttlMs".into(), 0.into());
                fields.entry("cacheScope").or_insert("private".into());
            }
        }
        Reply::json(&json!({"jsonrpc": "2.0", "id": self.id, "result": result}))
    }
}

fn parse(reply: &Reply) -> Value {
    serde_json::from_slice(&reply.body).unwrap_or_default()
}

fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// The Python SDK wraps a result that is not an object as `{"result": …}`.
fn is_wrapper(value: &Value) -> bool {
    value
        .as_object()
        .is_some_and(|fields| fields.len() == 1 && fields.contains_key("result"))
}

fn structured(result: &Value) -> Option<Value> {
    let value = result
        .get("structuredContent")
        .filter(|value| !value.is_null())?;
    if !is_wrapper(value) || data(&content_text(result)) == *value {
        return Some(value.clone());
    }
    Some(
        value["result"]
            .as_str()
            .map_or_else(|| value["result"].clone(), data),
    )
}

fn content_text(result: &Value) -> String {
    let blocks = result["content"].as_array().into_iter().flatten();
    let texts = blocks.map(|block| {
        match block["text"]
            .as_str()
            .or(block["resource"]["text"].as_str())
        {
            Some(text) => text.to_owned(),
            None => format!("[{}]", words(block.get("uri").unwrap_or(&block["type"]))),
        }
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// The text, and the structured content too where it says more than the text does.
fn result_text(result: &Value) -> String {
    let text = content_text(result);
    let blocks = result["content"].as_array().map_or(0, Vec::len);
    match structured(result) {
        Some(value) if blocks == 0 => words(&value),
        Some(value) if blocks == 1 && value.is_object() && value != data(&text) => {
            format!("{text}\n{value}")
        }
        _ => text,
    }
}

/// A listing with nothing in it.
fn blank(method: &str, mut original: Value) -> Value {
    let list = match method {
        "resources/templates/list" => "resourceTemplates",
        "resources/read" => "contents",
        "prompts/get" => "messages",
        _ => match method.strip_suffix("/list") {
            Some(list) => list,
            None => return json!({}),
        },
    };
    original[list] = json!([]);
    original
        .as_object_mut()
        .map(|fields| fields.remove("nextCursor"));
    original
}
