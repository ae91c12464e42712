//! Model APIs. Each dialect reads and writes one API's shapes; the rest is common to all.

mod chat;
mod form;
mod in_process;
mod listener;
mod messages;
mod responses;

use drillbook_core::drill::{Protocol, ReplyPart};
use drillbook_core::limits::BODY_BYTES;
use drillbook_core::run::{ToolRequest, ToolResult};
use serde_json::Value;

pub use form::ModelForm;
pub use in_process::InProcessTools;
pub use listener::Listener;

use crate::form::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    Chat,
    Responses,
    Messages,
}

impl Api {
    /// The API that a POST to `path` speaks.
    pub fn at(protocol: Protocol, path: &str) -> Option<Self> {
        let path = path.trim_end_matches('/');
        match protocol {
            Protocol::Openai if path.ends_with("/chat/completions") => Some(Self::Chat),
            Protocol::Openai if path.ends_with("/responses") => Some(Self::Responses),
            Protocol::Anthropic if path.ends_with("/messages") => Some(Self::Messages),
            _ => None,
        }
    }

    pub fn dialect(self) -> &'static dyn Dialect {
        match self {
            Self::Chat => &chat::Chat,
            Self::Responses => &responses::Responses,
            Self::Messages => &messages::Messages,
        }
    }
}

pub trait Dialect: Sync {
    fn read_request(&self, request: &Value) -> Asked;
    fn read_reply(&self, reply: &Value, said: &mut Said);
    fn read_event(&self, event: &Value, said: &mut Said);
    /// The piece of text or arguments that an event carries, as a JSON pointer into it.
    fn fragment(&self, event: &Value) -> Option<(ReplyPart, &'static str)>;

    fn reply(&self, said: &Said, model: &str) -> Value;
    fn events(&self, said: &Said, model: &str) -> String;
    fn error(&self, failure: &Failure) -> Value;
    fn error_event(&self, failure: &Failure) -> String;
    /// Rewrites the part of a request that carries a tool's result.
    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool);
}

/// What a request carries.
#[derive(Default)]
pub struct Asked {
    pub prompts: Vec<String>,
    /// The model's earlier tool calls, as the history repeats them.
    tool_calls: Vec<ToolRequest>,
    pub results: Vec<Carried>,
    prompt_bytes: usize,
}

/// A tool's result inside a request.
pub struct Carried {
    pub result: ToolResult,
    /// A JSON pointer to what carries it.
    pub pointer: String,
}

impl Asked {
    fn prompt(&mut self, content: &Value) {
        let mut text = text_of(content);
        text.truncate(text.floor_char_boundary(BODY_BYTES - self.prompt_bytes));
        self.prompt_bytes += text.len();
        if !text.is_empty() {
            self.prompts.push(text);
        }
    }

    fn result(&mut self, id: &Value, content: &Value, is_error: bool, pointer: String) {
        let id = string(id);
        let call = self.tool_calls.iter().rfind(|call| call.id == id);
        let name = call.map(|call| call.name.clone());
        self.results.push(Carried {
            result: ToolResult {
                id,
                name,
                text: text_of(content),
                is_error,
            },
            pointer,
        });
    }
}

/// What a reply carries.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Said {
    pub text: String,
    pub tool_calls: Vec<ToolRequest>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub is_refusal: bool,
    /// It ran into the limit on output.
    pub is_cut_short: bool,
    pub error: Option<String>,
    /// The stream's terminator has been seen.
    pub is_complete: bool,
    /// The index by which a stream refers to each of `tool_calls`.
    pub slots: Vec<u64>,
}

/// Bounds what a stream that never ends can make the proxy hold.
const MAX_TOOL_CALLS: usize = 1024;

impl Said {
    fn slot(&mut self, index: u64) -> &mut ToolRequest {
        let known = self.slots.iter().rposition(|slot| *slot == index);
        if known.is_none() && self.slots.len() < MAX_TOOL_CALLS {
            self.slots.push(index);
            self.tool_calls.push(ToolRequest::default());
        }
        let position = known.unwrap_or(self.slots.len() - 1);
        &mut self.tool_calls[position]
    }
}

fn append(to: &mut String, fragment: &Value) {
    if to.len() <= BODY_BYTES {
        to.push_str(fragment.as_str().unwrap_or_default());
    }
}

fn string(value: &Value) -> String {
    if value.is_null() {
        String::new()
    } else {
        crate::form::words(value)
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Content is a string, or a list of blocks of which some are text.
fn text_of(content: &Value) -> String {
    let Some(blocks) = content.as_array() else {
        return string(content);
    };
    blocks
        .iter()
        .filter_map(|block| block["text"].as_str())
        .collect::<Vec<_>>()
        .join("\n")
}

/// An event that is named after its `type`.
fn named_event(event: &Value) -> String {
    format!(
        "event: {}\ndata: {event}\n\n",
        event["type"].as_str().unwrap_or_default()
    )
}
