//! Forges a model's replies, and cuts its streams.

use bytes::Bytes;
use drillbook_core::drill::ReplyPart;
use serde_json::Value;

use super::{Api, Said};
use crate::form::{Cut, Reply};
use crate::wire::{Framing, sse};

#[derive(Clone)]
pub struct ModelForm {
    pub api: Api,
    pub model: String,
    pub is_stream: bool,
}

struct Fragment {
    part: ReplyPart,
    /// The event that carries it, by its place in the stream.
    position: usize,
    event: Value,
    pointer: &'static str,
    text: String,
}

impl ModelForm {
    pub fn of(api: Api, request: &Value) -> Self {
        let model = request["model"].as_str().unwrap_or_default().into();
        Self {
            api,
            model,
            is_stream: request["stream"] == true,
        }
    }

    pub fn say(&self, said: &Said) -> Reply {
        match self.is_stream {
            true => Reply::events(self.api.dialect().events(said, &self.model)),
            false => Reply::json(&self.api.dialect().reply(said, &self.model)),
        }
    }

    /// Ends a stream on a whole event, halfway through its text or its tool calls' arguments.
    /// With no part named, that is the arguments if it has any.
    pub fn cut(&self, stream: &Bytes, inside: Option<ReplyPart>) -> Option<Cut> {
        let events = Framing::Events.split(stream);
        let mut fragments: Vec<_> = events
            .iter()
            .enumerate()
            .filter_map(|it| self.fragment(it))
            .collect();
        let has_arguments = fragments.iter().any(|it| it.part == ReplyPart::Arguments);
        let part = inside.unwrap_or(if has_arguments {
            ReplyPart::Arguments
        } else {
            ReplyPart::Text
        });
        fragments.retain(|fragment| fragment.part == part);

        let mut left = fragments
            .iter()
            .map(|fragment| fragment.text.len())
            .sum::<usize>()
            / 2;
        let Fragment {
            position,
            mut event,
            pointer,
            text,
            ..
        } = fragments.into_iter().find(|fragment| {
            let is_crossing = fragment.text.len() >= left;
            left -= if is_crossing { 0 } else { fragment.text.len() };
            is_crossing
        })?;
        // Ending on the fragment's last character could leave one of several calls whole.
        let length =
            text.floor_char_boundary(left.min(text.len() - usize::from(text.ends_with('}'))));
        *event.pointer_mut(pointer)? = text[..length].into();
        if let Some(finish_reason) = event.pointer_mut("/choices/0/finish_reason") {
            finish_reason.take();
        }
        let start: usize = events[..position].iter().map(Bytes::len).sum();
        let last = sse::with_data(&events[position], event.to_string().as_bytes());
        Some(Cut {
            head: [&stream[..start], &last].concat().into(),
            resume_at: start + events[position].len(),
        })
    }

    fn fragment(&self, (position, event): (usize, &Bytes)) -> Option<Fragment> {
        let event: Value = serde_json::from_slice(&sse::data(event)).ok()?;
        let (part, pointer) = self.api.dialect().fragment(&event)?;
        let text = event
            .pointer(pointer)?
            .as_str()
            .filter(|text| !text.is_empty())?
            .to_owned();
        Some(Fragment {
            part,
            position,
            event,
            pointer,
            text,
        })
    }
}
