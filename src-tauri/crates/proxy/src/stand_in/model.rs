//! A model's replies as a stand-in keeps them, and the conversations that they answer.

use bytes::Bytes;
use drillbook_core::digest::digest;
use drillbook_core::run::ModelExchange;
use drillbook_core::stand_in::conversation_digest;
use serde_json::Value;

use crate::form::{Form, Reply};
use crate::model::{Asked, ModelForm};
use crate::wire::json;

/// The keys under which streams carry the next piece of a text.
const PIECES: [&str; 10] = [
    "content",
    "text",
    "delta",
    "arguments",
    "partial_json",
    "input",
    "thinking",
    "reasoning",
    "reasoning_content",
    "refusal",
];
/// What differs from one event to the next, and says nothing.
const COUNTERS: [&str; 5] = [
    "sequence_number",
    "obfuscation",
    "created",
    "created_at",
    "p",
];

/// A digest of what a request asks for, and apart from that, all that the model has been told.
pub fn conversation(form: &ModelForm, request: &Value) -> (String, ModelExchange) {
    let mut asked = Asked::default();
    form.api.read_request(request, &mut asked);
    let offered = [
        "tools",
        "toolConfig",
        "functions",
        "response_format",
        "previous_response_id",
    ]
    .map(|key| &request[key]);
    let told = ModelExchange {
        prompts: asked.prompts,
        told: asked
            .results
            .into_iter()
            .map(|carried| carried.result)
            .collect(),
        ..ModelExchange::default()
    };
    (digest(&(&form.model, form.is_stream, offered)), told)
}

pub fn digest_of(form: &Form, request: &Value) -> Option<String> {
    let Form::Model(form) = form else {
        return None;
    };
    let (setting, told) = conversation(form, request);
    Some(conversation_digest(&setting, &told))
}

/// Text is said, a list is a stream's events, and anything else is the whole reply.
pub fn reply(form: &ModelForm, written: &Value) -> Reply {
    let events = match written {
        Value::String(words) => return form.say(words, false),
        Value::Array(events) => events,
        whole => return Reply::json(whole),
    };
    let format = form.api.stream_format();
    let mut frames: Vec<_> = events.iter().map(|event| format.frame(event)).collect();
    frames.extend((format.terminator()).map(|data| format.with_data(b"", data.as_bytes())));
    form.stream(format.close(frames.concat().into()))
}

/// A stream's events, with each text in one piece: shorter, and no secret is split among them.
pub fn events(form: &ModelForm, body: &Bytes) -> Vec<Value> {
    let format = form.api.stream_format();
    let frames = format.splitter().split(body);
    let (mut events, mut open) = (Vec::<Value>::new(), None::<(usize, String, Value)>);
    for mut event in frames
        .iter()
        .filter_map(|frame| json::read(&format.data(frame)))
    {
        let Some(pointer) = only_piece(&event) else {
            open = None;
            events.push(event);
            continue;
        };
        let mut rest = event.clone();
        let piece = rest
            .pointer_mut(&pointer)
            .map(Value::take)
            .unwrap_or_default();
        if let Some(fields) = rest.as_object_mut() {
            fields.retain(|key, _| !COUNTERS.contains(&key.as_str()));
        }
        match open
            .as_ref()
            .filter(|(_, earlier, _)| *earlier == pointer && is_same_part(&rest, &open))
        {
            Some((first, _, earlier_rest)) => {
                let whole = events[*first].pointer_mut(&pointer);
                if let (Some(Value::String(whole)), Some(piece)) = (whole, piece.as_str()) {
                    whole.push_str(piece);
                }
                // It may say more than its piece, such as that it is the last.
                if !is_within(&rest, earlier_rest) {
                    if let Some(emptied) = event.pointer_mut(&pointer) {
                        *emptied = "".into();
                    }
                    events.push(event);
                }
            }
            None => {
                open = Some((events.len(), pointer, rest));
                events.push(event);
            }
        }
    }
    events
}

/// Whether an event goes on with the text that is open: nothing that both state differs.
fn is_same_part(rest: &Value, open: &Option<(usize, String, Value)>) -> bool {
    fn agree(one: &Value, other: &Value) -> bool {
        match (one, other) {
            // Gemini marks its reasoning, and leaves the mark off its answer.
            _ if one["thought"] != other["thought"] => false,
            (Value::Object(one), Value::Object(other)) => (one.iter())
                .filter(|(key, _)| !key.starts_with("usage") && *key != "done")
                .all(|(key, field)| other.get(key).is_none_or(|theirs| agree(field, theirs))),
            (Value::Array(one), Value::Array(other)) => one
                .iter()
                .zip(other)
                .all(|(item, theirs)| agree(item, theirs)),
            _ => one == other || one.is_null() || other.is_null(),
        }
    }
    open.as_ref()
        .is_some_and(|(.., earlier)| agree(rest, earlier))
}

/// Whether `part` says nothing that `whole` does not.
fn is_within(part: &Value, whole: &Value) -> bool {
    match part {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, field)| is_within(field, &whole[key])),
        Value::Array(items) => {
            (items.iter().enumerate()).all(|(at, item)| is_within(item, &whole[at]))
        }
        _ => part.is_null() || part == whole,
    }
}

/// A pointer to the event's piece of text, if it has exactly one.
fn only_piece(event: &Value) -> Option<String> {
    fn gather(pointer: &str, value: &Value, found: &mut Vec<String>) {
        for (key, field) in value.as_object().into_iter().flatten() {
            let pointer = format!("{pointer}/{key}");
            match field.as_str() {
                Some(text) if !text.is_empty() && PIECES.contains(&key.as_str()) => {
                    found.push(pointer)
                }
                _ => gather(&pointer, field, found),
            }
        }
        for (at, item) in value.as_array().into_iter().flatten().enumerate() {
            gather(&format!("{pointer}/{at}"), item, found);
        }
    }
    let mut found = Vec::new();
    gather("", event, &mut found);
    found.pop().filter(|_| found.is_empty())
}
