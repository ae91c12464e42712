//! The text in a prompt or a tool's result.

use std::collections::BTreeSet;

use drillbook_core::run::BlindSpotKind;
use serde_json::Value;

pub type Unseen = BTreeSet<BlindSpotKind>;

/// Text as it is, JSON as its text, and nothing for null.
pub fn string(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        value => crate::form::words(value),
    }
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub fn kind(value: &Value) -> &str {
    value["type"].as_str().unwrap_or_default()
}

/// Keeps the items of the list at `key` that are wanted.
pub fn retain(parent: &mut Value, key: &str, is_wanted: impl FnMut(&Value) -> bool) {
    if let Some(items) = parent.get_mut(key).and_then(Value::as_array_mut) {
        items.retain(is_wanted);
    }
}

/// The items of the list at `key`.
pub fn each_mut<'a>(parent: &'a mut Value, key: &str) -> std::slice::IterMut<'a, Value> {
    let items = parent.get_mut(key).and_then(Value::as_array_mut);
    items.map(|items| items.iter_mut()).unwrap_or_default()
}

/// Unlike indexing, this cannot panic on what a server sent.
pub fn set(parent: &mut Value, key: &str, value: impl Into<Value>) {
    if let Some(fields) = parent.as_object_mut() {
        fields.insert(key.into(), value.into());
    }
}

/// Content is text, or blocks. A block that is not known to be text is an unread source.
pub fn text_of(content: &Value, unseen: &mut Unseen) -> String {
    let parts = match (content, kind(content)) {
        (Value::Array(blocks), _) => blocks.iter().collect(),
        (_, "") => return string(content),
        (_, "text" | "input_text" | "output_text") => return string(&content["text"]),
        (_, "search_result") => vec![&content["title"], &content["source"], &content["content"]],
        (_, "web_fetch_result") => vec![&content["url"], &content["content"]],
        (_, "document") => {
            let source = &content["source"];
            let body = match kind(source) {
                "text" => &source["data"],
                "content" => &source["content"],
                _ => source,
            };
            vec![&content["title"], &content["context"], body]
        }
        (_, "code_execution_result" | "bash_code_execution_result") => {
            vec![&content["stdout"], &content["stderr"]]
        }
        (_, "logs") => vec![&content["logs"]],
        // A result is read by itself, and a reference only names a tool.
        (_, "tool_result" | "tool_reference") => Vec::new(),
        (_, other) if other.ends_with("_error") => vec![&content["error_code"]],
        _ => {
            unseen.insert(BlindSpotKind::UnreadSource);
            vec![&content["title"], &content["text"]]
        }
    };
    let texts = parts.into_iter().map(|part| text_of(part, unseen));
    let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
    texts.join("\n")
}
