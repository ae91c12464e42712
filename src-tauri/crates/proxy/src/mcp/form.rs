//! Reads and forges the replies to one MCP request.

use std::sync::Arc;

use drillbook_core::run::{BlindSpotKind, Did};
use serde_json::{Value, json};

use super::content::{self, is_wrapper, structured, text_block};
use super::message::with_id;
use super::scope::Loss;
use crate::form::schema::conform;
use crate::form::{Change, ErrorReply, Reply, ReplyNotes, edited, words, words_like};
use crate::wire::{json, text};

const SERVER_ERROR: i32 = -32000;
const INTERNAL_ERROR: i32 = -32603;

#[derive(Clone, Default)]
pub struct McpForm {
    pub id: Value,
    /// The method, unless it is `tools/call`.
    pub plumbing: Option<String>,
    /// The resource that it reads.
    pub uri: Value,
    /// From 2026-07-28 on, every result states its type.
    pub is_typed: bool,
    pub is_http: bool,
    pub session: Option<Loss>,
    pub output_schema: Option<Arc<Value>>,
}

pub fn session_not_found() -> ErrorReply {
    ErrorReply {
        rpc_code: Some(-32001),
        ..ErrorReply::of_transport(404, "Session not found")
    }
}

impl McpForm {
    /// It is a handshake or a listing, and not a tool, a resource or a prompt.
    pub fn is_listing(&self) -> bool {
        self.list().is_none()
    }

    fn list(&self) -> Option<&'static str> {
        content::list_of(self.plumbing.as_deref())
    }

    pub fn read(&self, reply: &Reply) -> ReplyNotes {
        let mut reading = ReplyNotes::of_head(reply.status, &reply.headers);
        reading.status = reading.status.filter(|_| self.is_http);
        let message = parse(reply);
        let (has_failed, words) = match (message.get("result"), &message["error"]) {
            (Some(result), _) => match self.list() {
                Some(list) => {
                    if content::has_unread(result, list) {
                        reading.unseen.insert(BlindSpotKind::UnreadSource);
                    }
                    (result["isError"] == true, content::all_text(result, list))
                }
                None => (false, result.to_string()),
            },
            (None, Value::Null) => {
                if reading.outcome == Did::Succeeded {
                    reading.unseen.insert(BlindSpotKind::UnreadReply);
                    reading.outcome = Did::Unknown;
                }
                (false, text(&reply.body))
            }
            (None, error) => (true, words(error.get("message").unwrap_or(error))),
        };
        if has_failed {
            reading.outcome = Did::Failed;
        }
        ReplyNotes {
            text: words,
            ..reading
        }
    }

    pub fn fail(&self, failure: &ErrorReply) -> Reply {
        let is_status = failure.is_of_transport && self.is_http;
        let code = (failure.rpc_code)
            .or(is_status.then_some(SERVER_ERROR))
            .or(self.plumbing.as_ref().map(|_| INTERNAL_ERROR));
        let reply = match code {
            Some(code) => {
                let error = json!({"code": code, "message": failure.message});
                Reply::json(&json!({"jsonrpc": "2.0", "id": self.id, "error": error}))
            }
            None => self.result(
                json!({"content": [text_block(&failure.message)], "isError": true}),
                None,
            ),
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

    /// Changes a tool's structured content, or else the longest text that the change applies to.
    /// Any other method's result can also be changed as a whole.
    pub fn edit(&self, reply: &Reply, change: Change) -> Option<Reply> {
        let original = parse(reply).get_mut("result")?.take();
        let mut result = Some(original.clone())
            .filter(|result| result.is_object() && result["isError"] != true)?;
        if let Some(mut payload) = structured(&original) {
            change(&mut payload)?;
            if structured(&original).as_ref() == Some(&payload) {
                return None;
            }
            let text = words_like(&content::text(&original, "content"), &payload);
            let mut blocks = original["content"].as_array().cloned().unwrap_or_default();
            let first = blocks.iter().position(|block| block["type"] == "text");
            let mut block = first.map_or_else(|| text_block(""), |first| blocks[first].clone());
            block["text"] = text.into();
            blocks.retain(|block| block["type"] != "text");
            blocks.insert(first.unwrap_or(0), block);
            result["content"] = blocks.into();
            self.set_structure(&mut result, &payload);
        } else if self.edit_text(&mut result, change).is_none() {
            self.plumbing.as_ref()?;
            change(&mut result)?;
        }
        (result != original).then(|| self.result(result, Some(reply)))
    }

    fn edit_text(&self, result: &mut Value, change: Change) -> Option<()> {
        let mut items: Vec<_> = result
            .get_mut(self.list()?)?
            .as_array_mut()?
            .iter_mut()
            .collect();
        items.sort_by_key(|item| std::cmp::Reverse(content::text_in(item).map(str::len)));
        items.into_iter().find_map(|item| {
            let text = edited(content::text_in(item)?, change)?;
            *item.pointer_mut(content::text_pointer(item)?)? = text.into();
            Some(())
        })
    }

    pub fn succeed(&self, payload: &Value, original: Option<&Reply>) -> Reply {
        let real = original.and_then(|reply| Some(parse(reply).get_mut("result")?.take()));
        let mut result = real.filter(Value::is_object).unwrap_or(json!({}));
        let text = Some(words(payload)).filter(|text| !text.is_empty());
        match (self.plumbing.as_deref(), self.list(), text) {
            (None, _, text) => {
                result["content"] = text.as_deref().map(text_block).into_iter().collect();
                result["isError"] = false.into();
                self.set_structure(&mut result, payload);
            }
            (_, list, _)
                if payload.is_object() && list.is_none_or(|list| payload[list].is_array()) =>
            {
                result = payload.clone();
            }
            (_, Some("contents"), Some(text)) => {
                let mut item = json!({"uri": self.uri, "text": text});
                let real = &result["contents"][0];
                if let Some(kind) = real.get("mimeType").filter(|_| real["text"].is_string()) {
                    item["mimeType"] = kind.clone();
                }
                result["contents"] = json!([item]);
            }
            (_, Some(list), Some(text)) => {
                result[list] = json!([{"role": "user", "content": text_block(&text)}]);
            }
            (Some(method), ..) => result = blank(method, result),
        }
        self.result(result, original)
    }

    pub fn readdress(&self, reply: &Reply) -> Reply {
        reply.with_body(with_id(&reply.body, &self.id))
    }

    fn set_structure(&self, result: &mut Value, payload: &Value) {
        match self.structure(payload, &result["structuredContent"]) {
            Some(structured) => result["structuredContent"] = structured,
            None => drop(
                result
                    .as_object_mut()
                    .map(|fields| fields.remove("structuredContent")),
            ),
        }
    }

    fn structure(&self, payload: &Value, original: &Value) -> Option<Value> {
        let schema = self.output_schema.as_deref();
        let is_wrapped = schema.map_or(is_wrapper(original), |schema| {
            is_wrapper(&schema["properties"])
        });
        let value = match payload {
            _ if is_wrapped && !is_wrapper(payload) => match original["result"].as_str() {
                // A function that returns JSON as text.
                Some(text) => json!({"result": words_like(text, payload)}),
                None => json!({"result": payload}),
            },
            other => other.clone(),
        };
        match schema {
            Some(schema) => Some(conform(&value, schema, original)),
            None => Some(value).filter(|value| value.is_object() && !original.is_null()),
        }
    }

    /// The reply that carries `result`, spelled as `original` is wherever the two agree.
    pub fn result(&self, mut result: Value, original: Option<&Reply>) -> Reply {
        if let Some(fields) = result.as_object_mut().filter(|_| self.is_typed) {
            fields.entry("resultType").or_insert("complete".into());
            if self.plumbing.is_some() {
                // A client that cached a faulted listing would keep it after the fault has ended.
                fields.insert("ttlMs".into(), 0.into());
                fields.entry("cacheScope").or_insert("private".into());
            }
        }
        match original.map(|reply| (reply, parse(reply))) {
            Some((reply, mut message)) if message.get("result").is_some() => {
                message["result"] = result;
                reply.with_body(json::rewrite(&text(&reply.body), &message))
            }
            _ => Reply::json(&json!({"jsonrpc": "2.0", "id": self.id, "result": result})),
        }
    }
}

fn parse(reply: &Reply) -> Value {
    json::read(&reply.body).unwrap_or_default()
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
