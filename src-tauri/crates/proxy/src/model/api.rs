//! All that the proxy needs to know of one model API.

use bytes::Bytes;
use http::Method;
use serde_json::Value;

use super::stream::StreamFormat;
use super::{Asked, Said};
use crate::form::{ErrorReply, Reply};

/// What a request to a model API is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endpoint {
    /// It asks the model for a reply.
    Generate,
    /// It fetches a reply that an earlier request asked for.
    Poll,
    /// A call that cannot carry tool calls, such as one for embeddings.
    Toolless,
    /// No call at all, such as a count of tokens.
    Plumbing,
}

pub trait Api: Sync {
    /// `None` for a path that it does not know. `path` has no slash at its end.
    fn endpoint(&self, method: &Method, path: &str) -> Option<Endpoint>;

    /// The API to use in its place, where the query picks another framing.
    fn variant(&self, _path: &str, _query: &str) -> Option<&'static dyn Api> {
        None
    }

    fn model(&self, _path: &str, request: &Value) -> String {
        request["model"].as_str().unwrap_or_default().into()
    }

    fn wants_stream(&self, _path: &str, request: &Value) -> bool {
        request["stream"] == true
    }

    fn stream_format(&self) -> &'static dyn StreamFormat;

    // A reader names what it understands, and notes all else as unseen.

    fn read_request(&self, request: &Value, asked: &mut Asked);
    fn read_reply(&self, reply: &Value, said: &mut Said);
    fn read_event(&self, event: &Value, said: &mut Said);

    // What a fault makes when the model was not reached.

    /// A whole reply of text alone.
    fn answer(&self, model: &str, text: &str, is_refusal: bool) -> Value;
    /// A whole reply with no text and no tool call.
    fn empty_answer(&self, model: &str) -> Value {
        self.answer(model, "", false)
    }
    /// Makes an empty answer, or one of its events, say that a filter withheld the text.
    fn mark_filtered(&self, message: &mut Value);
    /// The events of a stream that adds up to an `answer`.
    fn events(&self, answer: &Value) -> Vec<Value>;
    fn error(&self, failure: &ErrorReply) -> Reply;
    /// The frame that ends a stream with an error.
    fn error_event(&self, failure: &ErrorReply) -> Bytes;
    /// The status and the words with which it says that it is too busy.
    fn overload(&self) -> ErrorReply;
    /// The same for a prompt that is too long. Frameworks look for these words.
    fn context_too_long(&self) -> ErrorReply;
    /// The same for an account that has run out.
    fn quota_exhausted(&self) -> ErrorReply;

    // What a fault changes in a real message. All else in it must survive.

    /// Puts `text` in place of the reply's text and tool calls.
    fn retell(&self, reply: &mut Value, text: &str);
    /// The same for a stream.
    fn retell_events(&self, events: Vec<Value>, text: &str) -> Vec<Value>;
    /// Marks a reply as having hit the limit on output, after or before its tool calls.
    fn end_early(&self, reply: &mut Value, keeps_calls: bool);
    /// Takes from an event any sign that it is the last.
    fn leave_unfinished(&self, _event: &mut Value) {}
    /// Rewrites the part of a request that carries a tool's result.
    fn rewrite_result(&self, carrier: &mut Value, text: &str, is_error: bool);
}
