//! How an API's stream is framed.

use std::borrow::Cow;

use bytes::Bytes;
use serde_json::Value;

use crate::wire::{ArrayFramer, Framer, Framing, Splitter, sse};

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
    /// A body of these frames that its framing takes as ended.
    fn close(&self, frames: Bytes) -> Bytes {
        frames
    }
}

pub enum ServerSentEvents {
    /// Each event is named after its `type`, if it has one.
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

/// One event a line.
pub struct JsonLines;

impl StreamFormat for JsonLines {
    fn content_type(&self) -> &'static str {
        "application/x-ndjson"
    }

    fn splitter(&self) -> Box<dyn Splitter> {
        Box::new(Framer::new(Framing::Lines))
    }

    fn data<'a>(&self, frame: &'a [u8]) -> Cow<'a, [u8]> {
        frame.trim_ascii().into()
    }

    fn with_data(&self, _frame: &[u8], data: &[u8]) -> Bytes {
        [data, b"\n"].concat().into()
    }

    fn frame(&self, event: &Value) -> Bytes {
        format!("{event}\n").into()
    }
}

/// The events are the items of one list.
pub struct JsonArray;

impl JsonArray {
    /// The marks and spacing before an item, and the item.
    fn divide(frame: &[u8]) -> (&[u8], &[u8]) {
        let is_mark = |byte: &&u8| byte.is_ascii_whitespace() || b"[,]".contains(byte);
        frame.split_at(frame.iter().take_while(is_mark).count())
    }
}

impl StreamFormat for JsonArray {
    fn content_type(&self) -> &'static str {
        "application/json"
    }

    fn splitter(&self) -> Box<dyn Splitter> {
        Box::<ArrayFramer>::default()
    }

    fn data<'a>(&self, frame: &'a [u8]) -> Cow<'a, [u8]> {
        Self::divide(frame).1.into()
    }

    fn with_data(&self, frame: &[u8], data: &[u8]) -> Bytes {
        [Self::divide(frame).0, data].concat().into()
    }

    fn frame(&self, event: &Value) -> Bytes {
        format!(",{event}").into()
    }

    fn close(&self, frames: Bytes) -> Bytes {
        let frames = self.splitter().split(&frames);
        let items = frames.iter().map(|frame| Self::divide(frame).1);
        let items: Vec<_> = items.filter(|item| !item.is_empty()).collect();
        [b"[", &items.join(&b",\r\n"[..])[..], b"]"].concat().into()
    }
}
