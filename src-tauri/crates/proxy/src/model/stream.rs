//! How an API's stream is framed.

use std::borrow::Cow;

use bytes::Bytes;
use serde_json::Value;

use crate::wire::{Framer, Framing, Splitter, sse};

pub trait StreamFormat: Sync {
    fn content_type(&self) -> &'static str;
    fn splitter(&self) -> Box<dyn Splitter>;
    /// The JSON in a frame. It is empty if the frame carries none.
    fn data<'a>(&self, frame: &'a [u8]) -> Cow<'a, [u8]>;
    /// The same frame with other JSON.
    fn with_data(&self, frame: &[u8], data: &[u8]) -> Bytes;
    fn frame(&self, event: &Value) -> Bytes;
    /// The data of the last frame, where that is no JSON.
    fn terminator(&self) -> Option<&'static str> {
        None
    }
}

pub enum ServerSentEvents {
    /// Each event is named after its `type`.
    Named,
    /// Events have no names, and the last is `[DONE]`.
    UntilDone,
}

impl StreamFormat for ServerSentEvents {
    fn content_type(&self) -> &'static str {
        "text/event-stream"
    }

    fn splitter(&self) -> Box<dyn Splitter> {
        Box::new(Framer::new(Framing::Events))
    }

    fn data<'a>(&self, frame: &'a [u8]) -> Cow<'a, [u8]> {
        sse::data(frame)
    }

    fn with_data(&self, frame: &[u8], data: &[u8]) -> Bytes {
        sse::with_data(frame, data)
    }

    fn frame(&self, event: &Value) -> Bytes {
        match (self, event["type"].as_str()) {
            (Self::Named, Some(name)) => format!("event: {name}\ndata: {event}\n\n").into(),
            _ => format!("data: {event}\n\n").into(),
        }
    }

    fn terminator(&self) -> Option<&'static str> {
        matches!(self, Self::UntilDone).then_some("[DONE]")
    }
}
