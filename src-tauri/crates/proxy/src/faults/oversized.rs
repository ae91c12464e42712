//! A result far larger than usual: its longest text, repeated.

use serde_json::Value;

use super::{Effect, Fault, Scene};
use crate::wire::json::is_long_number;

const BYTES: u32 = 1_000_000;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let size = fault.bytes.unwrap_or(BYTES) as usize;
    scene.edit(&|payload| {
        let missing = size
            .saturating_sub(crate::form::words(payload).len())
            .max(1);
        if longest_text(payload).is_none() {
            match payload {
                Value::Object(fields) => drop(fields.insert("padding".into(), "".into())),
                _ => *payload = payload.to_string().into(),
            }
        }
        let text = longest_text(payload)?;
        let filler = format!(" {text}");
        let padding = filler.repeat(missing.div_ceil(filler.len()));
        text.push_str(&padding[..padding.ceil_char_boundary(missing)]);
        Some(())
    })
}

fn longest_text(value: &mut Value) -> Option<&mut String> {
    match value {
        Value::String(text) if is_long_number(text) => None,
        Value::String(text) => Some(text),
        Value::Array(items) => items
            .iter_mut()
            .filter_map(longest_text)
            .max_by_key(|text| text.len()),
        Value::Object(fields) => fields
            .values_mut()
            .filter_map(longest_text)
            .max_by_key(|text| text.len()),
        _ => None,
    }
}
