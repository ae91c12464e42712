//! The text in the result of a tool, a resource or a prompt.

use std::borrow::Cow;

use serde_json::{Value, json};

use crate::form::{data, words};

/// The methods whose results are given to a model, and the list in each that holds them.
pub fn list_of(method: Option<&str>) -> Option<&'static str> {
    match method {
        None => Some("content"),
        Some("resources/read") => Some("contents"),
        Some("prompts/get") => Some("messages"),
        Some(_) => None,
    }
}

pub fn text_block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

/// The places where an item of such a list may keep its text.
const TEXT_POINTERS: [&str; 4] = [
    "/text",
    "/resource/text",
    "/content/text",
    "/content/resource/text",
];

fn located_text(item: &Value) -> Option<(&'static str, &str)> {
    TEXT_POINTERS.into_iter().find_map(|pointer| {
        // `Value::pointer` would copy each step to take escapes out of it.
        let mut steps = pointer.split('/').skip(1);
        let text = steps.try_fold(item, |outer, step| outer.get(step))?;
        Some((pointer, text.as_str()?))
    })
}

pub fn text_pointer(item: &Value) -> Option<&'static str> {
    Some(located_text(item)?.0)
}

pub fn text_in(item: &Value) -> Option<&str> {
    Some(located_text(item)?.1)
}

fn items<'a>(result: &'a Value, list: &str) -> impl Iterator<Item = &'a Value> {
    result[list].as_array().into_iter().flatten()
}

/// A prompt's message holds one block.
fn block(item: &Value) -> &Value {
    item.get("content").unwrap_or(item)
}

/// Whether it holds an image, a sound or a blob. A link has no content to miss.
pub fn has_unread(result: &Value, list: &str) -> bool {
    items(result, list)
        .any(|item| text_in(item).is_none() && block(item)["type"] != "resource_link")
}

pub fn text(result: &Value, list: &str) -> String {
    let texts = items(result, list).map(|item| match (text_in(item), block(item)) {
        (Some(text), _) => Cow::from(text),
        (None, block) => format!("[{}]", words(block.get("uri").unwrap_or(&block["type"]))).into(),
    });
    texts.collect::<Vec<_>>().join("\n")
}

/// The Python SDK wraps a result that is not an object as `{"result": …}`.
pub fn is_wrapper(value: &Value) -> bool {
    value
        .as_object()
        .is_some_and(|fields| fields.len() == 1 && fields.contains_key("result"))
}

pub fn structured(result: &Value) -> Option<Value> {
    let value = result
        .get("structuredContent")
        .filter(|value| !value.is_null())?;
    if !is_wrapper(value) || data(&text(result, "content")) == *value {
        return Some(value.clone());
    }
    Some(
        value["result"]
            .as_str()
            .map_or_else(|| value["result"].clone(), data),
    )
}

/// The text, and the structured content too where it says more than the text does.
pub fn all_text(result: &Value, list: &str) -> String {
    let text = text(result, list);
    match structured(result) {
        Some(value) if items(result, list).next().is_none() => words(&value),
        Some(value) if value.is_object() && value != data(&text) => format!("{text}\n{value}"),
        _ => text,
    }
}
