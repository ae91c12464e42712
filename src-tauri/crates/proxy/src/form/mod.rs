//! The form that a call's replies take. Faults are written once, against this.

mod reader;
mod reply;
pub mod schema;

use bytes::Bytes;
use drillbook_core::drill::{Protocol, ReplyPart};
use drillbook_core::run::Did;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

pub use reader::{Reader, Reading};
pub use reply::{Failure, Reply};

use crate::mcp::McpForm;
use crate::model::{Api, ModelForm, Said};
use crate::wire::text;

#[derive(Clone)]
pub enum Form {
    Mcp(McpForm),
    Model(ModelForm),
    /// Plain HTTP, or a model API's other routes, whose errors are still the provider's.
    Http(Protocol),
    /// The result of a tool inside the agent. Its status says only whether it is an error.
    InProcess,
    Tcp,
}

/// A reply, stopped halfway.
pub struct Cut {
    pub head: Bytes,
    /// Where the reply would go on from, if it is only interrupted.
    pub resume_at: usize,
}

impl Form {
    pub fn read(&self, reply: &Reply) -> Reading {
        match self {
            Self::Mcp(form) => form.read(reply),
            Self::Model(_) | Self::Http(_) => {
                let mut reader = Reader::new(self, reply.status, &reply.headers);
                reader.feed(reply.body.clone());
                reader.finish(true)
            }
            Self::InProcess | Self::Tcp => Reading {
                outcome: if reply.status.is_success() {
                    Did::Succeeded
                } else {
                    Did::Failed
                },
                text: text(&reply.body),
                ..Reading::default()
            },
        }
    }

    /// What the agent can make of the start of a reply.
    pub fn read_partial(&self, head: &Bytes) -> Option<String> {
        match self {
            Self::Mcp(_) => None,
            Self::Model(form) if form.is_stream => {
                Some(self.read(&Reply::events(head.clone())).text)
            }
            _ => Some(text(head)),
        }
    }

    pub fn fail(&self, failure: &Failure) -> Reply {
        let body = match self {
            Self::Mcp(form) => return form.fail(failure),
            Self::Model(form) => form.api.dialect().error(failure),
            Self::Http(Protocol::Openai) => Api::Chat.dialect().error(failure),
            Self::Http(Protocol::Anthropic) => Api::Messages.dialect().error(failure),
            Self::Http(_) => {
                json!({"error": {"status": failure.status, "message": failure.message}})
            }
            Self::InProcess | Self::Tcp => {
                return Reply::text(failure.message.clone()).failing(failure);
            }
        };
        Reply::json(&body).failing(failure)
    }

    /// The data in a successful reply: its JSON if it has any, or else its text.
    pub fn payload(&self, reply: &Reply) -> Option<Value> {
        match self {
            _ if !reply.status.is_success() => None,
            Self::Mcp(form) => form.payload(reply),
            Self::Model(_) => {
                let said = self.read(reply).said?;
                let arguments = said.tool_calls.first().map(|call| &call.arguments);
                Some(data(arguments.unwrap_or(&said.text)))
            }
            _ => Some(data(&text(&reply.body))),
        }
    }

    /// A success that carries `payload` and nothing else.
    pub fn succeed(&self, payload: &Value, original: Option<&Reply>) -> Reply {
        match self {
            Self::Mcp(form) => form.succeed(payload, original, false),
            Self::Model(form) => form.say(&Said {
                text: words(payload),
                ..Said::default()
            }),
            _ => {
                let mut reply = match payload {
                    Value::String(words) => Reply::text(words.clone()),
                    json => Reply::json(json),
                };
                if let Some(original) = original.filter(|it| it.status.is_success()) {
                    let kind = reply.headers.remove(CONTENT_TYPE);
                    reply.headers = original.headers.clone();
                    reply.headers.extend(kind.map(|kind| (CONTENT_TYPE, kind)));
                }
                reply
            }
        }
    }

    /// `original`, with its payload changed and the rest left alone.
    pub fn amend(&self, payload: &Value, original: &Reply) -> Reply {
        match self {
            Self::Mcp(form) => form.succeed(payload, Some(original), true),
            Self::Model(form) => {
                let mut said = self.read(original).said.unwrap_or_default();
                let arguments = said.tool_calls.first_mut().map(|call| &mut call.arguments);
                *arguments.unwrap_or(&mut said.text) = words(payload);
                form.say(&said)
            }
            _ => original.with_body(words(payload)),
        }
    }

    /// Where `wire` is stopped by a fault in the middle of it, if it has such a middle.
    pub fn cut(&self, wire: &Bytes, inside: Option<ReplyPart>) -> Option<Cut> {
        let is_json = wire.trim_ascii_start().starts_with(b"{");
        let resume_at = match self {
            Self::Model(form) if form.is_stream && !is_json => return form.cut(wire, inside),
            _ if wire.is_empty() => return None,
            _ => wire.len() / 2,
        };
        Some(Cut {
            head: wire.slice(..resume_at),
            resume_at,
        })
    }
}

/// Text, read as JSON if it is an object or a list.
pub fn data(text: &str) -> Value {
    let is_structured = text.trim_start().starts_with(['{', '[']);
    let parsed = is_structured
        .then(|| serde_json::from_str(text).ok())
        .flatten();
    parsed.unwrap_or_else(|| text.into())
}

/// The reverse of [`data`].
pub fn words(payload: &Value) -> String {
    payload
        .as_str()
        .map_or_else(|| payload.to_string(), str::to_owned)
}

pub fn first_half(text: &str) -> &str {
    &text[..text.floor_char_boundary(text.len() / 2)]
}
