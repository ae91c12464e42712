//! Changes JSON text only where its value has changed, so that key order, spacing and the
//! spelling of numbers survive everywhere else.

use drillbook_core::json;
use serde_json::{Map, Value};

/// Reads as leniently as [`json::read`].
pub fn read(bytes: &[u8]) -> Option<Value> {
    json::read(&super::lossy(bytes))
}

/// A number too long for 64 bits is read as text, which a fault must not take for words.
pub fn is_long_number(text: &str) -> bool {
    text.len() > 18
        && text
            .bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'-')
}

/// The text of `edited`, which is a changed reading of `original`.
pub fn rewrite(original: &str, edited: &Value) -> String {
    let text = original.trim_start_matches('\u{feff}').trim();
    match json::read(text) {
        Some(value) => original.replacen(text, &graft(text, &value, edited), 1),
        None => edited.to_string(),
    }
}

/// The text of each item of a list.
pub fn items(list: &str) -> Option<Vec<&str>> {
    json::read(list).filter(Value::is_array)?;
    let members = members(list.trim_start_matches('\u{feff}').trim());
    Some(members.into_iter().map(|member| member.value).collect())
}

/// An item of a list or a field of an object, in the three parts that make up its text.
#[derive(Clone, Copy)]
struct Member<'a> {
    /// Spacing, and for a field its key and colon.
    lead: &'a str,
    value: &'a str,
    trail: &'a str,
}

impl Member<'_> {
    fn key(&self) -> Option<String> {
        let quoted = self.lead.trim_end().strip_suffix(':')?;
        Some(json::read(quoted)?.as_str()?.to_owned())
    }

    fn with(&self, old: &Value, new: &Value) -> String {
        [self.lead, &graft(self.value, old, new), self.trail].concat()
    }
}

/// `text` is a valid list or object, with no space around it.
fn members(text: &str) -> Vec<Member<'_>> {
    let (mut members, mut start, mut value_start) = (Vec::new(), 1, 1);
    let (mut depth, mut is_in_string, mut is_escaped) = (0usize, false, false);
    for (at, byte) in text.bytes().enumerate().skip(1) {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => is_in_string = !is_in_string,
            _ if is_in_string => {}
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth > 0 => depth -= 1,
            b':' if depth == 0 => value_start = at + 1,
            b',' | b'}' | b']' if depth == 0 => {
                let begins = at - text[value_start..at].trim_start().len();
                let value = text[begins..at].trim_end();
                if !value.is_empty() {
                    members.push(Member {
                        lead: &text[start..begins],
                        value,
                        trail: &text[begins + value.len()..at],
                    });
                }
                (start, value_start) = (at + 1, at + 1);
            }
            _ => {}
        }
    }
    members
}

fn graft(text: &str, old: &Value, new: &Value) -> String {
    match (old, new) {
        _ if old == new => text.into(),
        (Value::Object(old), Value::Object(new)) => {
            format!("{{{}}}", graft_fields(&members(text), old, new).join(","))
        }
        (Value::Array(old), Value::Array(new)) => {
            format!("[{}]", graft_items(&members(text), old, new).join(","))
        }
        _ => new.to_string(),
    }
}

fn graft_fields(
    members: &[Member],
    old: &Map<String, Value>,
    new: &Map<String, Value>,
) -> Vec<String> {
    let mut added: Vec<_> = new
        .iter()
        .filter(|(key, _)| !old.contains_key(*key))
        .collect();
    let keys: Vec<_> = members.iter().map(Member::key).collect();
    let mut fields = Vec::new();
    for (at, (member, key)) in members.iter().zip(&keys).enumerate() {
        let Some((key, was)) = key.as_ref().and_then(|key| old.get_key_value(key)) else {
            continue;
        };
        // Of a repeated key, only the last was read.
        if members.len() > old.len() && keys[at + 1..].contains(&keys[at]) {
            continue;
        }
        if let Some(value) = new.get(key) {
            fields.push(member.with(was, value));
        } else if let Some(renamed) = added.iter().position(|(_, value)| *value == was) {
            let key = Value::from(added.remove(renamed).0.as_str());
            fields.push(format!("{key}:{}", member.value));
        }
    }
    let added = added.into_iter();
    fields.extend(added.map(|(key, value)| format!("{}:{value}", Value::from(key.as_str()))));
    fields
}

fn graft_items(members: &[Member], old: &[Value], new: &[Value]) -> Vec<String> {
    let mut removed = old.len().saturating_sub(new.len());
    let mut originals = members.iter().zip(old);
    let mut items = Vec::new();
    for item in new {
        let mut ahead = originals.clone().take(removed + 1);
        let skipped = ahead.position(|(_, was)| was == item).unwrap_or(0);
        removed -= skipped;
        items.push(match originals.nth(skipped) {
            Some((member, was)) => member.with(was, item),
            None => item.to_string(),
        });
    }
    items
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_edited_is_written_again() {
        let text = r#" {"z": 123456789012345678901234, "a\":": [1.50, {"y": NaN, "b": "\ud83d]"}, 1e2], "m": 1}"#;
        let edited = |change: fn(&mut Value)| {
            let mut value = json::read(text).unwrap();
            change(&mut value);
            rewrite(text, &value)
        };
        assert_eq!(edited(|_| ()), text);
        assert_eq!(
            edited(|value| value["m"] = 2.into()),
            text.replace(": 1}", ": 2}")
        );
        assert_eq!(
            edited(|value| value["a\":"][1]["b"] = 7.into()),
            text.replace(r#""\ud83d]""#, "7")
        );
        assert_eq!(
            edited(|value| drop(value["a\":"].as_array_mut().unwrap().remove(0))),
            text.replace("1.50,", "")
        );
        let renamed = edited(|value| {
            value["id"] = value.as_object_mut().unwrap().remove("z").unwrap();
        });
        assert_eq!(renamed, text.replace(r#""z": "#, r#""id":"#));
    }
}
