//! Secrets that only structure reveals: a JSON path, a variable's name, an option's value, or the
//! pieces of a streamed reply.

use std::collections::BTreeMap;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::finder::{Finder, Mark, REDACTED, could_be_secret};
use super::shapes::is_secret_name;

/// A text inside a JSON value.
struct Leaf<'a> {
    pointer: String,
    text: &'a str,
    /// The name beside it says that it is a secret.
    named: bool,
}

fn leaves<'a>(value: &'a Value, pointer: String, named: bool, found: &mut Vec<Leaf<'a>>) {
    match value {
        Value::String(text) => found.push(Leaf {
            pointer,
            text,
            named,
        }),
        Value::Array(items) => {
            let is_option = |it: &str| it.starts_with("--") && !it.contains('=');
            let mut named = false;
            for (index, item) in items.iter().enumerate() {
                let word = item.as_str().unwrap_or_default();
                leaves(
                    item,
                    format!("{pointer}/{index}"),
                    named && !is_option(word),
                    found,
                );
                named = is_option(word) && is_secret_name(word);
            }
        }
        Value::Object(fields) => {
            let names_matter = pointer.ends_with("/env") || pointer.ends_with("/headers");
            for (name, field) in fields {
                let step = name.replace('~', "~0").replace('/', "~1");
                let named = names_matter && is_secret_name(name);
                leaves(field, format!("{pointer}/{step}"), named, found);
            }
        }
        _ => {}
    }
}

fn leaves_of(value: &Value) -> Vec<Leaf<'_>> {
    let mut found = Vec::new();
    leaves(value, String::new(), false, &mut found);
    found
}

fn set(value: &mut Value, pointer: &str, text: &str) {
    if let Some(place) = value.pointer_mut(pointer) {
        *place = text.into();
    }
}

pub fn learn_from(finder: &mut Finder, value: &impl Serialize) {
    let json = serde_json::to_value(value).unwrap_or_default();
    let mut secrets = Vec::new();
    for Leaf { text, named, .. } in leaves_of(&json) {
        let found = finder.spans(text).into_iter().map(|span| &text[span]);
        secrets.extend(
            found
                .chain(named.then_some(text))
                .filter(|it| could_be_secret(it)),
        );
    }
    finder.learn(secrets.into_iter().map(String::from).collect());
}

pub fn scrub<T: Serialize + DeserializeOwned>(finder: &Finder, mut value: T) -> T {
    let mut json = serde_json::to_value(&value).expect("what is recorded has only text keys");
    let change = |leaf: Leaf| {
        let is_secret = leaf.named && !leaf.text.is_empty() && !leaf.text.contains("${");
        let clean = is_secret.then(|| REDACTED.into());
        Some((
            leaf.pointer,
            clean.or_else(|| finder.scrubbed(leaf.text, Mark::Plain))?,
        ))
    };
    let changes: Vec<_> = leaves_of(&json).into_iter().filter_map(change).collect();
    // One at a time: a wide pattern may match a word of the format itself, which must stay.
    for (pointer, clean) in changes {
        let mut changed = json.clone();
        set(&mut changed, &pointer, &clean);
        if let Ok(valid) = T::deserialize(&changed) {
            (value, json) = (valid, changed);
        }
    }
    value
}

/// Applies the user's paths to a JSON document, or else to each line that is one.
pub fn scrub_paths(finder: &mut Finder, text: &mut String) {
    if finder.paths.is_empty() {
        return;
    }
    if let Some(clean) = without_paths(finder, text) {
        *text = clean;
    } else if text.contains('\n') {
        let line = |line: &str| {
            let (label, rest) = line.split_at(line.find(['{', '[']).unwrap_or(0));
            let ending = &rest[rest.trim_end().len()..];
            without_paths(finder, rest).map_or(line.into(), |it| format!("{label}{it}{ending}"))
        };
        *text = text.split_inclusive('\n').map(line).collect();
    }
}

fn without_paths(finder: &mut Finder, text: &str) -> Option<String> {
    let mut json: Value = serde_json::from_str(text).ok()?;
    let mut found = Vec::new();
    for node in finder
        .paths
        .iter()
        .flat_map(|path| path.query_located(&json).all())
    {
        let secret = node
            .node()
            .as_str()
            .map_or_else(|| node.node().to_string(), String::from);
        found.push((node.location().to_json_pointer(), secret));
    }
    if found.is_empty() {
        return None;
    }
    for (pointer, secret) in &found {
        set(&mut json, pointer, &finder.mark(secret, Mark::Tagged));
    }
    // The agent may repeat the value where no path reaches, such as in a prompt.
    finder.learn(found.into_iter().map(|(_, secret)| secret).collect());
    Some(json.to_string())
}

/// Finds a secret that is spread over server-sent events, by joining each field's pieces.
pub fn scrub_event_stream(finder: &Finder, text: &mut String) {
    if !text.contains("\ndata:") {
        return;
    }
    let mut lines: Vec<String> = text.split('\n').map(String::from).collect();
    let mut events = BTreeMap::new();
    let mut fields = BTreeMap::<String, Vec<(usize, String)>>::new();
    for (number, line) in lines.iter().enumerate() {
        let Some(data) = line.strip_prefix("data:").map(str::trim) else {
            continue;
        };
        let json = serde_json::from_str(data).ok().filter(Value::is_object);
        let json = json.unwrap_or_else(|| data.into());
        for leaf in leaves_of(&json) {
            fields
                .entry(leaf.pointer)
                .or_default()
                .push((number, leaf.text.into()));
        }
        events.insert(number, json);
    }
    for (pointer, pieces) in fields {
        let whole: String = pieces.iter().map(|(_, piece)| piece.as_str()).collect();
        let spans = finder.spans(&whole);
        let mut end = 0;
        for (number, piece) in pieces {
            let start = end;
            end += piece.len();
            let from = spans.partition_point(|span| span.end <= start);
            let (mut clean, mut done) = (String::new(), start);
            for span in spans[from..].iter().take_while(|span| span.start < end) {
                if span.start >= start {
                    clean.push_str(&whole[done..span.start]);
                    clean.push_str(&finder.mark(&whole[span.clone()], Mark::Tagged));
                }
                done = span.end.min(end);
            }
            if done > start
                && let Some(json) = events.get_mut(&number)
            {
                set(json, &pointer, &(clean + &whole[done..end]));
                let data = json.as_str().map_or_else(|| json.to_string(), String::from);
                lines[number] = format!("data: {data}");
            }
        }
    }
    *text = lines.join("\n");
}
