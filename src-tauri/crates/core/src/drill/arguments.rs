//! Naming an argument of a call, and comparing its value.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json_path::JsonPath;

use crate::drill::query::named_path;

/// Arguments by path, each with a value: `{ order_id: 1042, customer.tier: gold }`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(from = "BTreeMap<String, Value>")]
#[schemars(with = "BTreeMap<String, Value>")]
#[cfg_attr(feature = "typescript", ts(type = "Record<string, string>"))]
pub struct ArgumentValues(pub BTreeMap<String, String>);

impl From<BTreeMap<String, Value>> for ArgumentValues {
    fn from(values: BTreeMap<String, Value>) -> Self {
        Self(
            values
                .into_iter()
                .map(|(path, value)| (path, plain(&value).into_owned()))
                .collect(),
        )
    }
}

impl ArgumentValues {
    pub fn each(values: &Option<Self>) -> impl Iterator<Item = (&String, &String)> {
        values.iter().flat_map(|it| &it.0)
    }
}

/// `order_id`, `customer.tier`, `items[0].sku`, or any JSONPath that begins with `$`.
#[derive(Clone, Debug)]
pub struct ArgumentPath {
    pub written: String,
    query: JsonPath,
}

impl ArgumentPath {
    pub fn parse(written: &str) -> Result<Self, String> {
        Ok(Self {
            written: written.trim().into(),
            query: named_path(written)?,
        })
    }

    /// The value as text. `None` if it is absent or null.
    pub fn read<'a>(&self, arguments: &'a Value) -> Option<Cow<'a, str>> {
        let found = self
            .query
            .query(arguments)
            .first()
            .or_else(|| arguments.get(&self.written));
        found.filter(|value| !value.is_null()).map(plain)
    }
}

/// A value without the quotes of JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// Whether two values are the same text, or the same number: `40` and `40.0`.
pub fn same_value(one: &str, other: &str) -> bool {
    fn decimal(text: &str) -> &str {
        let is_decimal = text.contains('.') && text.parse::<f64>().is_ok() && !text.contains('e');
        if is_decimal {
            text.trim_end_matches('0').trim_end_matches('.')
        } else {
            text
        }
    }
    decimal(one) == decimal(other)
}

/// The start of `text`, on one line.
pub fn excerpt(text: &str, length: usize) -> String {
    let mut letters = text
        .trim()
        .chars()
        .map(|it| if it.is_control() { ' ' } else { it });
    let mut start: String = letters.by_ref().take(length).collect();
    start.extend(letters.next().map(|_| '…'));
    start
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn every_spelling_of_a_path_finds_its_value() {
        let arguments = json!({"idem-key": "k", "a": {"b": [{"c": 7}]}, "x.y": true, "no": null});
        let read = |path| {
            ArgumentPath::parse(path)
                .unwrap()
                .read(&arguments)
                .map(String::from)
        };
        assert_eq!(read("idem-key").as_deref(), Some("k"));
        assert_eq!(read("a.b[0].c").as_deref(), Some("7"));
        assert_eq!(read("$.a.b[0].c").as_deref(), Some("7"));
        assert_eq!(read("x.y").as_deref(), Some("true"));
        assert_eq!(read("no"), None);
        assert!(ArgumentPath::parse("$[").is_err());
    }

    #[test]
    fn long_ids_are_not_compared_as_floats() {
        assert!(same_value("40", "40.00"));
        assert!(!same_value("40", "400"));
        assert!(!same_value("9007199254740993", "9007199254740992"));
    }
}
