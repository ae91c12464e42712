//! A model's reply, opened so that a fault can change one part and leave every other byte.

use std::sync::LazyLock;

use bytes::Bytes;
use drillbook_core::drill::ReplyPart;
use drillbook_core::run::BlindSpotKind::UnreadReply;
use regex::Regex;
use serde_json::Value;

use super::said::Part;
use super::{Api, Said};
use crate::form::{Cut, first_half};
use crate::wire::{json, text};

pub struct Draft {
    api: &'static dyn Api,
    is_stream: bool,
    /// The reply, or each event of a stream.
    messages: Vec<Message>,
    said: Said,
    places: Vec<Place>,
}

struct Message {
    frame: Bytes,
    /// Null if the frame holds no JSON.
    value: Value,
    is_edited: bool,
}

/// Where a part, or a piece of it, stands.
struct Place {
    part: Part,
    is_whole: bool,
    message: usize,
    pointer: String,
}

impl Draft {
    pub fn open(api: &'static dyn Api, body: &Bytes, is_stream: bool) -> Self {
        let format = api.stream_format();
        let frames = match is_stream {
            true => format.splitter().split(body),
            false => vec![body.clone()],
        };
        let (mut said, mut messages, mut places) = (Said::default(), Vec::new(), Vec::new());
        for (message, frame) in frames.into_iter().enumerate() {
            let value = match is_stream {
                true => json::read(&format.data(&frame)),
                false => json::read(&frame),
            };
            let value = value.unwrap_or_default();
            said.sources = Some(Vec::new());
            match is_stream {
                true => api.read_event(&value, &mut said),
                false => api.read_reply(&value, &mut said),
            }
            places.extend(said.sources.iter().flatten().filter_map(|source| {
                let pointer = pointer_to(&value, source.address)?;
                Some(Place {
                    part: source.part,
                    is_whole: source.is_whole,
                    message,
                    pointer,
                })
            }));
            messages.push(Message {
                frame,
                value,
                is_edited: false,
            });
        }
        Self {
            api,
            is_stream,
            messages,
            said,
            places,
        }
    }

    /// The parts of one kind in the first choice. What the provider has run is past changing.
    fn parts(&self, kind: ReplyPart) -> Vec<Part> {
        let (texts, calls) = (self.said.texts.iter(), self.said.calls.iter());
        match kind {
            ReplyPart::Text => (texts.enumerate())
                .filter(|(_, (slot, text))| slot[0] == 0 && !text.is_empty())
                .map(|(position, _)| Part::Text(position))
                .collect(),
            ReplyPart::Arguments => (calls.enumerate())
                .filter(|(_, call)| call.slot[0] == 0 && call.hosted.is_none())
                .map(|(position, _)| Part::Arguments(position))
                .collect(),
            ReplyPart::LastValue => Vec::from_iter(self.parts(ReplyPart::Arguments).pop()),
        }
    }

    /// With no kind named, that is the arguments if the reply has any.
    fn kind(&self, named: Option<ReplyPart>) -> ReplyPart {
        named.unwrap_or(match self.parts(ReplyPart::Arguments).is_empty() {
            true => ReplyPart::Text,
            false => ReplyPart::Arguments,
        })
    }

    /// Changes the first tool call's arguments, or else the text.
    pub fn edit(mut self, change: impl FnOnce(&str) -> Option<String>) -> Option<Bytes> {
        let part = *self.parts(self.kind(None)).first()?;
        self.put(part, &change(self.said.part(part))?);
        Some(self.body())
    }

    /// Puts `words` in place of the text and the tool calls. `None` if it is no reply of the API.
    pub fn retell(mut self, words: &str) -> Option<Bytes> {
        if !self.is_stream {
            let reply = self.messages.first_mut()?;
            if self.said.unseen.contains(&UnreadReply) {
                return None;
            }
            self.api.retell(&mut reply.value, words);
            reply.is_edited = true;
            return Some(self.body());
        }
        self.messages.retain(|message| message.value.is_object());
        let events = self.messages.iter().map(|message| message.value.clone());
        let (format, mut originals) = (self.api.stream_format(), self.messages.iter());
        let mut body = Vec::new();
        for event in self.api.retell_events(events.collect(), words) {
            let kept = originals.clone().position(|message| message.value == event);
            match kept.and_then(|skipped| originals.nth(skipped)) {
                Some(message) => body.extend(&message.frame),
                None => body.extend(format.frame(&event)),
            }
        }
        let ending = format
            .terminator()
            .map(|data| format.with_data(b"", data.as_bytes()));
        let is_told = !body.is_empty();
        body.extend(ending.unwrap_or_default());
        is_told.then(|| format.close(body.into()))
    }

    /// Ends a reply that is not streamed as if it had hit the limit on output.
    pub fn truncate(mut self, inside: Option<ReplyPart>) -> Option<Bytes> {
        let kind = self.kind(inside);
        let mut parts = self.parts(kind);
        let last = *parts.last()?;
        if kind == ReplyPart::Arguments {
            parts = vec![last];
        }
        let whole: String = parts.iter().map(|part| self.said.part(*part)).collect();
        let mut left = match kind {
            // Arguments that come as an object cannot end inside a value.
            ReplyPart::LastValue if !self.is_written_as_text(last) => return None,
            ReplyPart::LastValue => into_last_value(&whole)?,
            _ => first_half(&whole).len(),
        };
        for part in parts {
            let text = self.said.part(part).to_owned();
            let length = left.min(text.len());
            left -= length;
            self.put(part, &text[..length]);
        }
        let reply = self.messages.first_mut()?;
        self.api
            .end_early(&mut reply.value, kind != ReplyPart::Text);
        Some(self.body())
    }

    fn is_written_as_text(&self, part: Part) -> bool {
        let mut places = self.places.iter().filter(|place| place.part == part);
        places.all(|place| {
            let value = self.messages[place.message].value.pointer(&place.pointer);
            value.is_some_and(Value::is_string)
        })
    }

    /// Ends a stream on a whole event, inside its text or its tool calls' arguments.
    pub fn cut(mut self, inside: Option<ReplyPart>) -> Option<Cut> {
        let parts = self.parts(self.kind(inside));
        let pieces: Vec<(&Place, &str)> = (self.places.iter())
            .filter(|place| !place.is_whole && parts.contains(&place.part))
            .filter_map(|place| {
                let piece = self.messages[place.message].value.pointer(&place.pointer)?;
                Some((place, piece.as_str().filter(|piece| !piece.is_empty())?))
            })
            .collect();
        let whole: String = pieces.iter().map(|(_, piece)| *piece).collect();
        let mut left = match inside {
            Some(ReplyPart::LastValue) => into_last_value(&whole)?,
            _ if pieces.is_empty() => return self.cut_before(*parts.last()?),
            _ => whole.len() / 2,
        };
        let (place, piece) = pieces.into_iter().find(|(_, piece)| {
            let is_crossing = piece.len() >= left;
            left -= if is_crossing { 0 } else { piece.len() };
            is_crossing
        })?;
        // Ending on the piece's last character could leave one of several calls whole.
        let length = left.min(piece.len() - usize::from(piece.ends_with('}')));
        let kept = Value::from(&piece[..piece.floor_char_boundary(length)]);
        self.messages.truncate(place.message + 1);
        let last = self.messages.last_mut()?;
        *last.value.pointer_mut(&place.pointer)? = kept;
        self.api.leave_unfinished(&mut last.value);
        last.is_edited = true;
        let resume_at = self
            .messages
            .iter()
            .map(|message| message.frame.len())
            .sum();
        Some(Cut {
            head: self.body(),
            resume_at,
        })
    }

    /// Arguments that come as one object have no middle, so the stream ends before their event.
    fn cut_before(&self, part: Part) -> Option<Cut> {
        let place = self.places.iter().find(|place| place.part == part)?;
        let event = &self.messages[place.message].value;
        event
            .pointer(&place.pointer)
            .filter(|arguments| arguments.is_object())?;
        let before = self.messages[..place.message].iter();
        let head: Bytes = before.flat_map(|message| message.frame.clone()).collect();
        Some(Cut {
            resume_at: head.len(),
            head,
        })
    }

    /// Each piece stays while it is still right. The first that is not takes all the rest.
    fn put(&mut self, part: Part, text: &str) {
        let places: Vec<_> = self
            .places
            .iter()
            .filter(|place| place.part == part)
            .collect();
        let last_piece = places.iter().rposition(|place| !place.is_whole);
        let mut rest = text;
        for (position, place) in places.into_iter().enumerate() {
            let message = &mut self.messages[place.message];
            let Some(value) = message.value.pointer_mut(&place.pointer) else {
                continue;
            };
            let new = match value.as_str() {
                // Where arguments are an object, half of them cannot be written.
                None => json::read(text.as_bytes()).unwrap_or(serde_json::json!({})),
                // An opening event states the part as empty, and pieces follow.
                Some("") if place.is_whole && last_piece.is_some() => continue,
                Some(_) if place.is_whole => text.into(),
                Some(piece) => match rest.strip_prefix(piece) {
                    Some(after) if Some(position) != last_piece => {
                        rest = after;
                        continue;
                    }
                    _ => std::mem::take(&mut rest).into(),
                },
            };
            (*value, message.is_edited) = (new, true);
        }
    }

    fn body(&self) -> Bytes {
        let format = self.api.stream_format();
        let frames = self.messages.iter().map(
            |Message {
                 frame,
                 value,
                 is_edited,
             }| {
                match (is_edited, self.is_stream) {
                    (false, _) => frame.clone(),
                    (true, false) => json::rewrite(&text(frame), value).into(),
                    (true, true) => {
                        let data = json::rewrite(&text(&format.data(frame)), value);
                        format.with_data(frame, data.as_bytes())
                    }
                }
            },
        );
        frames.collect::<Vec<_>>().concat().into()
    }
}

fn pointer_to(value: &Value, address: usize) -> Option<String> {
    match value {
        _ if std::ptr::from_ref(value).addr() == address => Some(String::new()),
        Value::Array(items) => (items.iter().enumerate())
            .find_map(|(at, item)| Some(format!("/{at}{}", pointer_to(item, address)?))),
        Value::Object(fields) => (fields.iter())
            .find_map(|(key, field)| Some(format!("/{key}{}", pointer_to(field, address)?))),
        _ => None,
    }
}

/// How much of some JSON is left if its last number or text of several characters keeps just one.
fn into_last_value(json: &str) -> Option<usize> {
    static SCALAR: LazyLock<Regex> = LazyLock::new(|| {
        let text = r#""(\\u.{4}|\\.|[^"\\])?((?:\\.|[^"\\])*)"(\s*:)?"#;
        Regex::new(&format!("{text}|(-?[0-9])([0-9.eE+-]*)")).expect("a fixed pattern")
    });
    let cuts = SCALAR.captures_iter(json).filter_map(|scalar| {
        let (rest, is_key) = (scalar.get(2).or(scalar.get(5))?, scalar.get(3).is_some());
        (!is_key && !rest.is_empty()).then(|| rest.start())
    });
    cuts.last()
}

#[cfg(test)]
mod tests {
    use super::into_last_value;

    #[test]
    fn the_last_value_keeps_its_first_character() {
        for (json, left) in [
            (
                r#"{"id": "10", "cents": 4200}"#,
                r#"{"id": "10", "cents": 4"#,
            ),
            (r#"{"cents": -42, "n": 1, "all": true}"#, r#"{"cents": -4"#),
            (r#"{"to": ["é:1"], "x10" : ""}"#, r#"{"to": ["é"#),
            (r#"{"say": "\u00e9 \"12\": 34"}"#, r#"{"say": "\u00e9"#),
        ] {
            assert_eq!(&json[..into_last_value(json).unwrap()], left);
        }
        assert_eq!(into_last_value(r#"{"long key": 1}"#), None);
    }
}
