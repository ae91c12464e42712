//! Writes values as a person would: no defaults, few quotes, short things on one line.

use serde::{Serialize, de::DeserializeOwned};

use super::{Field, Mistake, Node, Value, parse, read};

const WIDTH: usize = 88;

/// The value's tree, less each unset field that it reads back the same without.
pub(crate) fn minimal<T>(value: &T) -> Result<Node, Mistake>
where
    T: Serialize + DeserializeOwned + PartialEq,
{
    // JSON is YAML, and unlike a JSON value its text keeps the order of the fields.
    let json = serde_json::to_string(&[value]).map_err(serde::de::Error::custom);
    let Value::List(mut items) = parse(&visible(&json?))?.value else {
        unreachable!("a list was written")
    };
    let mut root = items.remove(0);
    let mut needed = 0;
    loop {
        let mut smaller = root.clone();
        if !drop_unset(&mut smaller, &mut needed.clone()) {
            return Ok(root);
        }
        if read::<T>(&smaller).is_ok_and(|read| read == *value) {
            root = smaller;
        } else {
            needed += 1;
        }
    }
}

/// Removes one field that looks unset, after skipping `skip` of them, innermost first.
fn drop_unset(node: &mut Node, skip: &mut usize) -> bool {
    match &mut node.value {
        Value::Scalar { .. } => false,
        Value::List(items) => items.iter_mut().any(|item| drop_unset(item, skip)),
        Value::Map(fields) => (0..fields.len()).any(|index| {
            if drop_unset(&mut fields[index].node, skip) {
                return true;
            }
            let unset =
                ["null", "false", "true", "[]", "{}"].contains(&&*flow(&fields[index].node));
            let chosen = unset && *skip == 0;
            if chosen {
                fields.remove(index);
            } else if unset {
                *skip -= 1;
            }
            chosen
        }),
    }
}

/// The value on one line.
pub(crate) fn flow(node: &Node) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match &node.value {
        Value::Scalar { text, plain: true } => text.clone(),
        Value::Scalar { text, .. } => scalar(text, ",[]{}"),
        Value::List(items) => format!("[{}]", joined(items.iter().map(flow).collect())),
        Value::Map(fields) if fields.is_empty() => "{}".into(),
        Value::Map(fields) => {
            let pair = |field: &Field| flow_pair(&field.key, &field.node);
            format!("{{ {} }}", joined(fields.iter().map(pair).collect()))
        }
    }
}

pub(super) fn flow_pair(key: &str, node: &Node) -> String {
    format!("{}: {}", scalar(key, ",[]{}"), flow(node))
}

/// The value on one line outside any brackets, where a comma needs no quotes.
pub(super) fn beside_key(node: &Node) -> String {
    match &node.value {
        Value::Scalar { text, plain: false } => scalar(text, ""),
        _ => flow(node),
    }
}

/// `key: value`, as whole lines that start at `indent`.
pub(crate) fn block(key: &str, node: &Node, indent: usize) -> String {
    let head = format!("{:indent$}{}:", "", scalar(key, ""));
    let nested = |field: &Field| block(&field.key, &field.node, indent + 2);
    match &node.value {
        Value::Map(fields) if !fields.is_empty() => {
            format!("{head}\n{}", fields.iter().map(nested).collect::<String>())
        }
        Value::List(items)
            if items.iter().any(|item| !item.fields().is_empty()) || flow(node).len() > WIDTH =>
        {
            format!(
                "{head}\n{}",
                items
                    .iter()
                    .map(|item| item.item(indent + 2))
                    .collect::<String>()
            )
        }
        _ => format!("{head} {}\n", beside_key(node)),
    }
}

impl Node {
    /// `- value`, as whole lines that start at `indent`.
    pub(crate) fn item(&self, indent: usize) -> String {
        let body = match self.fields() {
            [] => flow(self) + "\n",
            [only] if flow(self).len() < WIDTH => {
                format!("{}: {}\n", scalar(&only.key, ""), flow(&only.node))
            }
            fields => fields
                .iter()
                .map(|field| block(&field.key, &field.node, indent + 2))
                .collect(),
        };
        format!("{:indent$}- {}", "", body.trim_start())
    }
}

/// Quoted unless any YAML reader would take it, bare, for this same text.
fn scalar(text: &str, also_special: &str) -> String {
    const WORDS: [&str; 9] = ["true", "false", "null", "yes", "no", "on", "off", "y", "n"];
    let bare = text.starts_with(|c: char| c.is_alphanumeric() || "/$_(".contains(c))
        || ["./", "../", "--"]
            .iter()
            .any(|start| text.starts_with(start) && text != "---");
    let bare = bare
        && !text.ends_with([' ', ':'])
        && !text.contains(": ")
        && !text.contains(" #")
        && !text.contains(|c: char| is_invisible(c) || also_special.contains(c))
        && !WORDS.contains(&text.to_lowercase().as_str())
        && text.parse::<f64>().is_err();
    if bare {
        text.into()
    } else {
        visible(&serde_json::Value::from(text).to_string())
    }
}

/// A reader may take one of these for a space or the end of a line.
fn is_invisible(letter: char) -> bool {
    letter.is_control() || "\u{a0}\u{2028}\u{2029}\u{feff}".contains(letter)
}

/// The same JSON, which is on one line, with those as escapes.
fn visible(json: &str) -> String {
    let written = |letter: char| match is_invisible(letter) {
        true => format!("\\u{:04x}", letter as u32),
        false => letter.into(),
    };
    json.chars().map(written).collect()
}
