//! Gathers what a model says, from a whole reply or event by event.

use bytes::Bytes;
use drillbook_core::run::Did;

use super::{Api, Said};
use crate::form::Reading;
use crate::wire::{Frame, Framer, Framing, sse, text};

pub struct Listener {
    pub said: Said,
    api: Api,
    is_stream: bool,
    framer: Framer,
    is_oversized: bool,
    /// A reply that is not the API's JSON is kept as it came.
    unparsed: Option<String>,
}

impl Listener {
    pub fn new(api: Api, is_stream: bool) -> Self {
        let framer = Framer::new(if is_stream {
            Framing::Events
        } else {
            Framing::Whole
        });
        Self {
            said: Said::default(),
            api,
            is_stream,
            framer,
            is_oversized: false,
            unparsed: None,
        }
    }

    pub fn feed(&mut self, mut chunk: Bytes) {
        while let Some(frame) = self.framer.next(&mut chunk) {
            self.read(frame);
        }
    }

    fn read(&mut self, frame: Frame) {
        let dialect = self.api.dialect();
        match frame {
            Frame::Part { .. } => self.is_oversized = true,
            Frame::Message(event) if self.is_stream => {
                let data = sse::data(&event);
                self.said.is_complete |= data.trim_ascii() == b"[DONE]";
                if let Ok(event) = serde_json::from_slice(&data) {
                    dialect.read_event(&event, &mut self.said);
                }
            }
            Frame::Message(reply) => match serde_json::from_slice(&reply) {
                Ok(reply) => dialect.read_reply(&reply, &mut self.said),
                Err(_) => self.unparsed = Some(text(&reply)),
            },
        }
    }

    pub fn finish(mut self, reading: &mut Reading, has_ended: bool) {
        if let Some(frame) = self.framer.finish() {
            self.read(frame);
        }
        let said = self.said;
        reading.is_oversized |= self.is_oversized;
        reading.outcome = match said.error {
            Some(_) => Did::Failed,
            None if has_ended || said.is_complete => Did::Succeeded,
            None => Did::Unknown,
        };
        let calls = said
            .tool_calls
            .iter()
            .map(|call| format!("{}({})", call.name, call.arguments));
        let lines = [said.text.clone()]
            .into_iter()
            .chain(calls)
            .chain(said.error.clone());
        let lines: Vec<_> = lines
            .chain(self.unparsed)
            .filter(|line| !line.is_empty())
            .collect();
        reading.text = lines.join("\n");
        reading.said = Some(said);
    }
}
