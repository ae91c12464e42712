//! A stand-in as a file of its own.

use crate::drill::StandInEntry;
use crate::run::Remedy;
use crate::yaml::{self, Field, Node, Value, flow};

const WIDTH: usize = 100;
/// What an entry fits comes before what it answers.
const KEYS: [&str; 10] = [
    "tool",
    "route",
    "conversation",
    "when",
    "after",
    "times",
    "status",
    "headers",
    "reply",
    "result",
];

/// The file's text, under a comment that says where it came from.
pub fn to_yaml(comment: &str, entries: &[StandInEntry]) -> String {
    let mut text: String = comment.lines().map(|line| format!("# {line}\n")).collect();
    if entries.is_empty() {
        text += "[]\n";
    }
    for entry in entries {
        let node = node_of(entry);
        let line = flow(&node);
        if line.len() < WIDTH {
            text += &format!("- {line}\n");
            continue;
        }
        for (place, field) in node.fields().iter().enumerate() {
            text += if place == 0 { "- " } else { "  " };
            text += &format!("{}:{}", field.key, folded(&field.node, 4));
        }
    }
    text
}

fn node_of(entry: &StandInEntry) -> Node {
    let json = serde_json::to_value(entry).unwrap_or_default();
    let field = |key: &&str| Some(Field::new(key, json.get(*key)?.into()));
    Value::Map(KEYS.iter().filter_map(field).collect()).into()
}

/// What follows a key's colon: one line if it fits, or else a line for each part.
fn folded(node: &Node, indent: usize) -> String {
    let line = flow(node);
    let parts: String = match &node.value {
        _ if indent + line.len() < WIDTH => String::new(),
        Value::List(items) => (items.iter())
            .map(|item| format!("{:indent$}- {}\n", "", flow(item)))
            .collect(),
        Value::Map(fields) => (fields.iter())
            .map(|field| {
                let key = flow(&Node::from(&serde_json::Value::from(&*field.key)));
                format!("{:indent$}{key}:{}", "", folded(&field.node, indent + 2))
            })
            .collect(),
        Value::Scalar { .. } => String::new(),
    };
    match parts.is_empty() {
        true => format!(" {line}\n"),
        false => format!("\n{parts}"),
    }
}

pub fn read(text: &str) -> Result<Vec<StandInEntry>, String> {
    let entries = yaml::parse(text).and_then(|root| yaml::read(&root));
    entries.map_err(|mistake| mistake.message)
}

/// The text of a stand-in's file with the remedy's entries at its end.
pub fn with_remedy(text: &str, remedy: &Remedy) -> Result<String, String> {
    let added: Vec<StandInEntry> = serde_json::from_str(&remedy.value)
        .map_err(|error| format!("the value to add is no list of entries ({error})"))?;
    let mut wanted = read(text)?;
    let added: Vec<_> = added
        .into_iter()
        .filter(|new| !wanted.contains(new))
        .collect();
    if added.is_empty() {
        return Ok(text.into());
    }
    let kept = match wanted.is_empty() {
        true => text.trim_end().trim_end_matches("[]").trim_end(),
        false => text.trim_end(),
    };
    let appended = format!("{kept}\n{}", to_yaml("", &added));
    wanted.extend(added);
    if read(&appended).as_ref() == Ok(&wanted) {
        return Ok(appended);
    }
    // The list is in brackets, or is indented.
    let root = yaml::parse(text).map_err(|mistake| mistake.message)?;
    let mut items = root.items().to_vec();
    items.extend(wanted[items.len()..].iter().map(node_of));
    yaml::rewrite(text, &Value::List(items).into()).ok_or_else(|| {
        "this file's layout cannot be edited safely; add the entry in a text editor".into()
    })
}
