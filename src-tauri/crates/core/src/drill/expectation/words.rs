//! Values of an expectation that can be written in more than one shape.

use std::fmt;

use schemars::JsonSchema;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::drill::pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum After {
    Fault,
}

/// Exit codes: `0`, `[0, 1]` or `any`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(try_from = "Value", into = "Value")]
#[schemars(with = "Value", extend("type" = ["array", "integer", "string"]))]
#[cfg_attr(feature = "typescript", ts(type = "\"any\" | Array<number>"))]
pub enum Exit {
    Any,
    Codes(Vec<i32>),
}

impl TryFrom<Value> for Exit {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let code = |value: &Value| super::plain(value).trim().parse().ok();
        let codes = match &value {
            Value::String(word) if word.eq_ignore_ascii_case("any") => return Ok(Self::Any),
            Value::Array(codes) if !codes.is_empty() => codes.iter().map(code).collect(),
            one => code(one).map(|code| vec![code]),
        };
        codes
            .map(Self::Codes)
            .ok_or_else(|| format!("{value} names no exit codes; write `0`, `[0, 1]` or `any`"))
    }
}

impl From<Exit> for Value {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Any => "any".into(),
            Exit::Codes(codes) => codes.into(),
        }
    }
}

/// A regular expression, or a list of them. Begin one with `(?i)` to ignore case.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[schemars(extend("type" = ["string", "number", "array"]))]
#[cfg_attr(feature = "typescript", ts(type = "string | Array<string>"))]
pub struct Patterns(pub Vec<String>);

impl Patterns {
    pub fn each(patterns: &Option<Self>) -> &[String] {
        patterns.as_ref().map_or(&[], |it| &it.0)
    }

    /// The first pattern that `text` gets wrong, as the end of a sentence about the text.
    pub fn misfit(
        matches: &Option<Self>,
        not_matches: &Option<Self>,
        text: &str,
    ) -> Option<String> {
        // A final line break would otherwise defeat `$`.
        let texts = [text, text.trim()];
        let find = |source: &str| {
            let regex = pattern(source).ok()?;
            texts
                .iter()
                .find_map(|text| regex.find(text))
                .map(|found| found.as_str())
        };
        let missing = Self::each(matches)
            .iter()
            .find(|source| find(source).is_none());
        missing
            .map(|source| format!("does not match /{source}/"))
            .or_else(|| {
                let found = Self::each(not_matches)
                    .iter()
                    .find_map(|source| find(source))?;
                Some(format!("says “{}”", super::excerpt(found, 80)))
            })
    }
}

impl From<&str> for Patterns {
    fn from(pattern: &str) -> Self {
        Self(vec![pattern.into()])
    }
}

impl Serialize for Patterns {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.as_slice() {
            [one] => one.serialize(serializer),
            many => many.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for Patterns {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct OneOrMany;

        impl<'de> Visitor<'de> for OneOrMany {
            type Value = Patterns;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a regular expression in quotes, or a list of them")
            }

            fn visit_str<E: de::Error>(self, pattern: &str) -> Result<Patterns, E> {
                Ok(pattern.into())
            }

            fn visit_u64<E: de::Error>(self, number: u64) -> Result<Patterns, E> {
                Ok(Patterns(vec![number.to_string()]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Patterns, A::Error> {
                let mut patterns = Vec::new();
                while let Some(pattern) = list.next_element()? {
                    patterns.push(pattern);
                }
                Ok(Patterns(patterns))
            }
        }

        deserializer.deserialize_any(OneOrMany)
    }
}
