//! The form that a call's replies take. Faults are written once, against this.

mod reader;
mod reply;
pub mod schema;
#[cfg(test)]
mod tests;

use bytes::Bytes;
use drillbook_core::drill::{Protocol, ReplyPart};
use drillbook_core::run::Did;
use http::header::CONTENT_TYPE;
use serde_json::{Value, json};

pub use reader::{Reader, ReplyNotes};
pub use reply::{ErrorReply, Reply};

use crate::a2a::A2aForm;
use crate::grpc::GrpcForm;
use crate::mcp::McpForm;
use crate::model::{Api, ModelForm, providers};
use crate::wire::{json, text};

#[derive(Clone)]
pub enum Form {
    Mcp(McpForm),
    Model(ModelForm),
    A2a(A2aForm),
    Grpc(GrpcForm),
    /// Plain HTTP, or a model API's other routes, whose errors are still the provider's.
    Http(Protocol),
    /// The result of a tool inside the agent. Its status says only whether it is an error.
    InProcess,
    Tcp,
}

/// A change to the data in a reply. `None` if it finds nothing to change.
pub type Change<'a> = &'a dyn Fn(&mut Value) -> Option<()>;

/// A reply, stopped halfway.
pub struct Cut {
    pub head: Bytes,
    /// Where the reply would go on from, if it is only interrupted.
    pub resume_at: usize,
}

impl Form {
    pub fn read(&self, reply: &Reply) -> ReplyNotes {
        match self {
            Self::Mcp(form) => form.read(reply),
            Self::Model(_) | Self::A2a(_) | Self::Grpc(_) | Self::Http(_) => {
                let mut reader = Reader::new(self, reply.status, &reply.headers);
                reader.feed(reply.body.clone());
                reader.finish(true)
            }
            Self::InProcess | Self::Tcp => ReplyNotes {
                outcome: if reply.status.is_success() {
                    Did::Succeeded
                } else {
                    Did::Failed
                },
                text: text(&reply.body),
                ..ReplyNotes::default()
            },
        }
    }

    /// What the agent can make of the start of a reply.
    pub fn read_partial(&self, head: &Bytes, is_stream: bool) -> Option<String> {
        match self {
            Self::Mcp(_) => None,
            Self::Grpc(_) => Some(GrpcForm::read_partial(head)),
            Self::Model(form) if is_stream => Some(self.read(&form.stream(head.clone())).text),
            _ => Some(text(head)),
        }
    }

    /// The model API whose errors it takes.
    pub fn api(&self) -> Option<&'static dyn Api> {
        match self {
            Self::Model(form) => Some(form.api),
            Self::Http(protocol) => providers::of(*protocol).next(),
            Self::Mcp(_) | Self::A2a(_) | Self::Grpc(_) | Self::InProcess | Self::Tcp => None,
        }
    }

    /// Whether the request is all there, so that it can be sent again.
    pub fn has_whole_request(&self) -> bool {
        !matches!(self, Self::Grpc(form) if form.is_open)
    }

    pub fn fail(&self, failure: &ErrorReply) -> Reply {
        match (self, self.api()) {
            (_, Some(api)) => api.error(failure),
            (Self::Mcp(form), _) => form.fail(failure),
            (Self::A2a(form), _) => form.fail(failure),
            (Self::Grpc(_), _) => GrpcForm::fail(failure),
            (Self::InProcess | Self::Tcp, _) => {
                Reply::text(failure.message.clone()).failing(failure)
            }
            (Self::Http(_) | Self::Model(_), _) => {
                let error = json!({"status": failure.status, "message": failure.message});
                Reply::json(&json!({"error": error})).failing(failure)
            }
        }
    }

    /// A success that carries `payload` in place of what `original` carries.
    pub fn succeed(&self, payload: &Value, original: Option<&Reply>) -> Reply {
        let success = original.filter(|reply| reply.status.is_success());
        match self {
            Self::Mcp(form) => form.succeed(payload, success),
            Self::A2a(form) => form.succeed(payload, success),
            Self::Model(form) => {
                let words = words(payload);
                let retold = success
                    .and_then(|reply| Some(reply.with_body(form.draft(reply)?.retell(&words)?)));
                retold.unwrap_or_else(|| form.say(&words, false))
            }
            _ => {
                let mut forged = match payload {
                    Value::String(words) => Reply::text(words.clone()),
                    json => Reply::json(json),
                };
                let Some(success) = success else {
                    return forged;
                };
                let kind = forged.headers.remove(CONTENT_TYPE);
                let mut reply = success.with_body(forged.body);
                reply.headers.extend(kind.map(|kind| (CONTENT_TYPE, kind)));
                reply
            }
        }
    }

    /// A successful reply with its data changed and every other byte left alone. The data is its
    /// JSON if it has any, or else its text.
    pub fn edit(&self, reply: &Reply, change: Change) -> Option<Reply> {
        let body = match self {
            _ if !reply.status.is_success() => return None,
            // Only its schema says what its fields are.
            Self::Grpc(_) => return None,
            Self::Mcp(form) => return form.edit(reply, change),
            Self::A2a(form) => return form.edit(reply, change),
            Self::Model(form) => form.draft(reply)?.edit(|text| edited(text, change))?,
            _ => edited(&text(&reply.body), change)?.into(),
        };
        Some(reply.with_body(body))
    }

    /// Where `wire` is stopped by a fault in the middle of it, if it has such a middle.
    pub fn cut(&self, wire: &Bytes, is_stream: bool, inside: Option<ReplyPart>) -> Option<Cut> {
        let resume_at = match self {
            _ if wire.is_empty() => return None,
            Self::Model(form) if is_stream => return form.draft_of_stream(wire).cut(inside),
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
    let is_structured = text
        .trim_start_matches('\u{feff}')
        .trim_start()
        .starts_with(['{', '[']);
    let parsed = is_structured.then(|| drillbook_core::json::read(text));
    parsed.flatten().unwrap_or_else(|| text.into())
}

/// `text` with its [`data`] changed, unless that changes nothing.
pub fn edited(text: &str, change: Change) -> Option<String> {
    let original = data(text);
    let mut payload = original.clone();
    change(&mut payload)?;
    (payload != original).then(|| words_like(text, &payload))
}

/// [`words`], spelled as in `original` wherever the two agree.
pub fn words_like(original: &str, payload: &Value) -> String {
    payload
        .as_str()
        .map_or_else(|| json::rewrite(original, payload), str::to_owned)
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
