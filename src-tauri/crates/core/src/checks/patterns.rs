//! The regular expressions that an answer or a probe must fit.

use std::fmt;

use schemars::JsonSchema;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use crate::drill::{excerpt, pattern};

/// A regular expression, or a list of them. Begin one with `(?i)` to ignore case.
#[derive(Clone, Debug, PartialEq, Eq, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[schemars(extend("type" = ["string", "number", "array"]))]
#[cfg_attr(feature = "typescript", ts(type = "string | Array<string>"))]
pub struct Patterns(pub Vec<String>);

impl Patterns {
    pub fn each(patterns: &Option<Self>) -> &[String] {
        patterns.as_ref().map_or(&[], |patterns| &patterns.0)
    }

    /// `matches /a/` and `does not match /b/`, for a sentence.
    pub(super) fn phrases(matches: &Option<Self>, not_matches: &Option<Self>) -> Vec<String> {
        let wanted = Self::each(matches)
            .iter()
            .map(|source| format!("matches /{source}/"));
        let unwanted = Self::each(not_matches).iter();
        wanted
            .chain(unwanted.map(|source| format!("does not match /{source}/")))
            .collect()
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
                Some(format!("says “{}”", excerpt(found, 80)))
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
