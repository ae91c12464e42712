//! A reply that ends early, but cleanly: nothing in its framing says that more was to come.

use serde_json::Value;

use super::{Effect, Fault, Scene};
use crate::form::{Form, first_half};
use crate::grpc::GrpcForm;
use crate::wire::Framing;
use crate::wire::json::is_long_number;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let reply = scene.reply?;
    let truncated = match (scene.form, Framing::of(&reply.headers)) {
        (Form::Mcp(_), _) | (Form::A2a(_), Framing::Whole) => {
            return scene.edit(&|payload| {
                shorten(payload);
                Some(())
            });
        }
        (Form::Model(form), _) => {
            let draft = form.draft(reply)?;
            reply.with_body(match form.streams(&reply.headers) {
                true => form
                    .api
                    .stream_format()
                    .close(draft.cut(fault.inside)?.head),
                false => draft.truncate(fault.inside)?,
            })
        }
        (Form::Grpc(_), _) => GrpcForm::truncate(reply)?,
        _ if reply.body.is_empty() => return None,
        (_, framing) => {
            let messages = framing.split(&reply.body);
            let length = match (messages.len(), str::from_utf8(&reply.body)) {
                (2.., _) => messages[..messages.len() / 2]
                    .iter()
                    .map(|message| message.len())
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
            let parts = fields.values_mut().filter(|part| {
                part.as_str().is_some_and(|text| !is_long_number(text))
                    || part.is_array()
                    || part.is_object()
            });
            match parts.max_by_key(size) {
                Some(largest) => shorten(largest),
                None => *fields = fields.clone().into_iter().take(fields.len() / 2).collect(),
            }
        }
        _ => {}
    }
}
