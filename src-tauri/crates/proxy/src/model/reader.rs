//! Reads a model's reply for the record, a chunk at a time.

use bytes::Bytes;
use drillbook_core::run::BlindSpotKind::UnreadReply;
use drillbook_core::run::Did;

use super::{Api, Said};
use crate::form::ReplyNotes;
use crate::wire::{Frame, Framer, Framing, Splitter, json, text};

pub struct ModelReader {
    pub said: Said,
    api: &'static dyn Api,
    is_stream: bool,
    splitter: Box<dyn Splitter>,
    has_bytes: bool,
    has_message: bool,
    /// A reply that is not streamed.
    body: Option<Bytes>,
}

impl ModelReader {
    pub fn new(api: &'static dyn Api, is_stream: bool) -> Self {
        let splitter: Box<dyn Splitter> = match is_stream {
            true => api.stream_format().splitter(),
            false => Box::new(Framer::new(Framing::Whole)),
        };
        Self {
            said: Said::default(),
            api,
            is_stream,
            splitter,
            has_bytes: false,
            has_message: false,
            body: None,
        }
    }

    pub fn feed(&mut self, mut chunk: Bytes) {
        self.has_bytes |= !chunk.is_empty();
        while let Some(frame) = self.splitter.next(&mut chunk) {
            self.read(frame, true);
        }
    }

    /// What broke off is as unreadable to the agent as it is here, so it is no blind spot.
    fn read(&mut self, frame: Frame, is_whole: bool) {
        let Frame::Message(frame) = frame else {
            self.said.is_oversized = true;
            return;
        };
        let format = self.api.stream_format();
        let data = match self.is_stream {
            true => format.data(&frame),
            false => self.body.insert(frame)[..].into(),
        };
        let data = data.trim_ascii();
        if data == b"[DONE]" || Some(data) == format.terminator().map(str::as_bytes) {
            (self.said.is_complete, self.has_message) = (true, true);
        } else if let Some(message) = json::read(data) {
            self.has_message = true;
            match self.is_stream {
                true => self.api.read_event(&message, &mut self.said),
                false => self.api.read_reply(&message, &mut self.said),
            }
        } else if is_whole && !data.is_empty() {
            self.said.note(UnreadReply);
        }
    }

    pub fn finish(mut self, reading: &mut ReplyNotes, has_ended: bool) {
        if let Some(frame) = self.splitter.finish() {
            self.read(frame, has_ended);
        }
        let mut said = self.said;
        if has_ended && self.has_bytes && !self.has_message {
            said.note(UnreadReply);
        }
        reading.is_oversized |= said.is_oversized;
        reading.unseen.extend(&said.unseen);
        reading.outcome = match said.error {
            Some(_) => Did::Failed,
            None if said.is_pending => Did::Unknown,
            None if has_ended || said.is_complete => Did::Succeeded,
            None => Did::Unknown,
        };
        let requests = said.calls.iter().map(|call| &call.request);
        let mut lines = vec![said.text()];
        lines.extend(requests.map(|call| format!("{}({})", call.name, call.arguments)));
        lines.extend(said.error.clone());
        lines.retain(|line| !line.is_empty());
        reading.text = match &self.body {
            // What is not the API's JSON is kept as it came.
            Some(body) if !self.has_message || said.unseen.contains(&UnreadReply) => text(body),
            _ => lines.join("\n"),
        };
        (reading.said, reading.body) = (Some(said), self.body);
    }
}
