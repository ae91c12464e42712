//! What a model's reply carries, gathered from the whole of it or event by event.

use drillbook_core::limits::MESSAGE_BYTES;
use drillbook_core::run::{BlindSpotKind, Did, ToolRequest};
use serde_json::Value;

use super::content::{Unseen, string};

/// Bounds what a stream that never ends can make the proxy hold.
pub(super) const MOST_PARTS: usize = 1024;

/// The numbers by which a stream refers to a part of the reply: its choice, its item, and its
/// place in the item.
pub type Slot = [u64; 3];

#[derive(Clone, Debug, Default)]
pub struct Said {
    pub calls: Vec<ToolCall>,
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub error: Option<String>,
    /// The stream's terminator has been seen.
    pub is_complete: bool,
    /// The id by which the reply can be fetched again.
    pub id: Option<String>,
    /// The provider is still at work, and the agent is to poll for the rest.
    pub is_pending: bool,
    /// How many of `calls` the agent was given while the stream went on.
    pub given_early: usize,
    pub is_oversized: bool,
    pub unseen: Unseen,
    pub(super) texts: Vec<(Slot, String)>,
    /// Kept only for a fault that is about to edit the reply.
    pub(super) sources: Option<Vec<Source>>,
    bytes: usize,
}

#[derive(Clone, Debug, Default)]
pub struct ToolCall {
    pub request: ToolRequest,
    /// For a tool that the provider runs itself: how that went, and its result.
    pub hosted: Option<(Did, String)>,
    pub(super) slot: Slot,
}

/// One of the reply's texts, or one call's arguments, by position.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Text(usize),
    Arguments(usize),
}

/// The value in a message from which a part was read.
#[derive(Clone, Debug)]
pub struct Source {
    pub part: Part,
    /// It states the whole part, and is not the next piece of it.
    pub is_whole: bool,
    /// Tells the value from its equals in the message, so that no provider spells out pointers.
    pub address: usize,
}

impl Said {
    pub fn text(&self) -> String {
        let mut text = String::new();
        let choices = self.texts.chunk_by(|(one, _), (next, _)| one[0] == next[0]);
        for (place, parts) in choices.enumerate() {
            text.extend((place > 0).then_some('\n'));
            text.extend(parts.iter().map(|(_, part)| part.as_str()));
        }
        text
    }

    pub(super) fn note(&mut self, kind: BlindSpotKind) {
        self.unseen.insert(kind);
    }

    /// The text in this slot, which is begun if it is new.
    pub(super) fn text_at(&mut self, slot: Slot) -> Part {
        let known = self.texts.iter().rposition(|(other, _)| *other == slot);
        if known.is_none() && self.has_room(self.texts.len()) {
            self.texts.push((slot, String::new()));
        }
        Part::Text(known.unwrap_or(self.texts.len() - 1))
    }

    /// The position of the latest call in this slot.
    pub(super) fn call_at(&self, slot: Slot) -> Option<usize> {
        self.calls.iter().rposition(|call| call.slot == slot)
    }

    /// Returns its position.
    pub(super) fn begin_call(&mut self, slot: Slot, id: &Value, name: String) -> usize {
        if self.has_room(self.calls.len()) {
            let request = ToolRequest {
                id: string(id),
                name,
                arguments: String::new(),
            };
            self.calls.push(ToolCall {
                request,
                hosted: None,
                slot,
            });
        }
        self.calls.len() - 1
    }

    /// A call that comes in one piece, in an API whose clients may drop its id or make one up.
    pub(super) fn whole_call(&mut self, slot: Slot, name: &Value, arguments: &Value) {
        let call = self.begin_call(slot, &Value::Null, string(name));
        match arguments {
            Value::Null => self.calls[call].request.arguments = "{}".into(),
            given => self.state(Part::Arguments(call), given),
        }
    }

    /// Gives the call with this id the result that the provider got. Returns whether there is one.
    pub(super) fn provider_ran(&mut self, id: &Value, outcome: Did, result: String) -> bool {
        let id = string(id);
        self.bytes += result.len();
        self.is_oversized |= self.bytes > MESSAGE_BYTES;
        let result = if self.is_oversized {
            String::new()
        } else {
            result
        };
        let call = self.calls.iter_mut().rfind(|call| call.request.id == id);
        call.map(|call| call.hosted = Some((outcome, result)))
            .is_some()
    }

    /// Adds the next piece of a part.
    pub(super) fn append(&mut self, part: Part, piece: &Value) {
        self.take(part, piece, false);
    }

    /// States the whole of a part.
    pub(super) fn state(&mut self, part: Part, whole: &Value) {
        self.take(part, whole, true);
    }

    pub(super) fn part(&self, part: Part) -> &str {
        match part {
            Part::Text(position) => &self.texts[position].1,
            Part::Arguments(position) => &self.calls[position].request.arguments,
        }
    }

    fn take(&mut self, part: Part, value: &Value, is_whole: bool) {
        if value.is_null() {
            return;
        }
        let text = match part {
            Part::Text(position) => &mut self.texts[position].1,
            Part::Arguments(position) => &mut self.calls[position].request.arguments,
        };
        if is_whole {
            self.bytes = self.bytes.saturating_sub(std::mem::take(text).len());
        }
        let piece = string(value);
        self.bytes += piece.len();
        self.is_oversized |= self.bytes > MESSAGE_BYTES;
        if !self.is_oversized {
            text.push_str(&piece);
        }
        if let Some(sources) = &mut self.sources {
            let address = std::ptr::from_ref(value).addr();
            sources.push(Source {
                part,
                is_whole,
                address,
            });
        }
    }

    fn has_room(&mut self, parts: usize) -> bool {
        self.is_oversized |= parts >= MOST_PARTS;
        parts < MOST_PARTS
    }
}
