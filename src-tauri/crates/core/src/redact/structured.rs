//! Secrets in a typed value such as a drill, where a variable or an option is named apart from
//! its value.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::finder::{Finder, REDACTED};
use super::names::{could_be_secret, is_secret_name};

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
            let is_option = |word: &str| word.starts_with("--") && !word.contains('=');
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
        let found = finder
            .hits(text)
            .into_iter()
            .map(|hit| text[hit.span].to_owned());
        secrets.extend(found.chain(named.then(|| text.into())));
    }
    secrets.retain(|secret| could_be_secret(secret));
    finder.declare(&secrets);
}

pub fn scrub<T: Serialize + DeserializeOwned>(finder: &Finder, mut value: T) -> T {
    let mut json = serde_json::to_value(&value).expect("what is recorded has only text keys");
    let change = |leaf: Leaf| {
        let is_secret = leaf.named && !leaf.text.is_empty() && !leaf.text.contains("${");
        let clean = is_secret.then(|| REDACTED.into());
        Some((leaf.pointer, clean.or_else(|| finder.scrubbed(leaf.text))?))
    };
    let changes: Vec<_> = leaves_of(&json).into_iter().filter_map(change).collect();
    if changes.is_empty() {
        return value;
    }
    let mut all_changed = json.clone();
    for (pointer, clean) in &changes {
        set(&mut all_changed, pointer, clean);
    }
    if let Ok(valid) = T::deserialize(&all_changed) {
        return valid;
    }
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
