//! A reply that ends early, but cleanly: nothing in its framing says that more was to come.

use drillbook_core::drill::ReplyPart;
use serde_json::Value;

use super::{Effect, Fault, Scene};
use crate::form::{Form, first_half};
use crate::wire::Framing;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let reply = scene.reply?;
    let truncated = match (scene.form, Framing::of(&reply.headers)) {
        (Form::Mcp(_), _) => {
            return scene.edit(|payload| {
                shorten(payload);
                Some(())
            });
        }
        (Form::Model(form), Framing::Events) => {
            reply.with_body(form.cut(&reply.body, fault.inside)?.head)
        }
        (Form::Model(form), _) => {
            let mut said = scene.form.read(reply).said?;
            if fault.inside == Some(ReplyPart::Text) {
                said.tool_calls.clear();
            }
            let part = match (said.tool_calls.last_mut(), fault.inside) {
                (Some(call), _) => &mut call.arguments,
                (None, Some(ReplyPart::Arguments)) => return None,
                (None, _) => Some(&mut said.text).filter(|text| !text.is_empty())?,
            };
            *part = first_half(part).into();
            said.is_cut_short = true;
            form.say(&said)
        }
        _ if reply.body.is_empty() => return None,
        (_, framing) => {
            let messages = framing.split(&reply.body);
            let length = match (messages.len(), str::from_utf8(&reply.body)) {
                (2.., _) => messages[..messages.len() / 2]
                    .iter()
                    .map(|it| it.len())
                    .sum(),
                (_, Ok(text)) => first_half(text).len(),
                (_, Err(_)) => reply.body.len() / 2,
            };
            reply.with_body(reply.body.slice(..length))
        }
    };
    Some(Effect::Answer(truncated))
}

/// Halves the largest part of a result, which stays valid JSON of the same shape.
fn shorten(value: &mut Value) {
    let size = |value: &&mut Value| value.to_string().len();
    match value {
        Value::String(text) => *text = first_half(text).into(),
        Value::Array(items) if items.len() > 1 => items.truncate(items.len() / 2),
        Value::Array(items) => items.iter_mut().for_each(shorten),
        Value::Object(fields) => {
            let parts = fields
                .values_mut()
                .filter(|it| it.is_string() || it.is_array() || it.is_object());
            match parts.max_by_key(size) {
                Some(largest) => shorten(largest),
                None => *fields = fields.clone().into_iter().take(fields.len() / 2).collect(),
            }
        }
        _ => {}
    }
}
