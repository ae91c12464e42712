//! Small values that a drill writes as one word or one line.

use std::{fmt, ops::Deref, str::FromStr};

use schemars::JsonSchema;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use super::command_line::Quoting;
use super::{Drill, Flaw};
use crate::suggest::did_you_mean;

/// Text or a number, as text.
#[derive(JsonSchema)]
pub struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(text) => Ok(Self(text)),
            serde_json::Value::Number(number) => Ok(Self(number.to_string())),
            _ => Err(de::Error::custom("expected one word or number here")),
        }
    }
}

/// A program and its arguments. It is never passed to a shell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[schemars(extend("type" = ["array", "string"], "items" = {"type": ["string", "number", "boolean"]}))]
pub struct Argv(pub Vec<String>);

impl Deref for Argv {
    type Target = [String];

    fn deref(&self) -> &[String] {
        &self.0
    }
}

impl fmt::Display for Argv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&Quoting::HERE.join(&self.0))
    }
}

impl FromStr for Argv {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let words = Quoting::HERE.split(line);
        let words = words.ok_or("this command has a quote that is never closed")?;
        let is_shell_syntax = |word: &&String| {
            ["|", "||", "&&", ";", ">", ">>", "<", "&", "2>&1"].contains(&word.as_str())
        };
        if let Some(operator) = words.iter().find(is_shell_syntax) {
            return Err(format!(
                "commands are not passed to a shell, so `{operator}` would do nothing; write `[sh, -c, \"…\"]` to use one"
            ));
        }
        Self::from_words(words)
    }
}

impl Argv {
    fn from_words(words: Vec<String>) -> Result<Self, String> {
        match words.first() {
            Some(program) if !program.trim().is_empty() => Ok(Self(words)),
            _ => Err("this command is empty; write one like `[python, agent.py]`".into()),
        }
    }
}

impl<'de> Deserialize<'de> for Argv {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Words;

        impl<'de> Visitor<'de> for Words {
            type Value = Argv;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a command like `[python, agent.py]`")
            }

            fn visit_str<E: de::Error>(self, line: &str) -> Result<Argv, E> {
                line.parse().map_err(E::custom)
            }

            // `true` and `false` are programs too.
            fn visit_bool<E: de::Error>(self, program: bool) -> Result<Argv, E> {
                Ok(Argv(vec![program.to_string()]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Argv, A::Error> {
                let mut words = Vec::new();
                while let Some(word) = list.next_element()? {
                    words.push(word);
                }
                Argv::from_words(words).map_err(de::Error::custom)
            }
        }

        deserializer.deserialize_any(Words)
    }
}

/// A dependency (`payments`) or one of its tools (`payments.issue_refund`).
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(from = "String", into = "String")]
#[schemars(with = "String")]
#[cfg_attr(feature = "typescript", ts(type = "string"))]
pub struct Target {
    pub dependency: String,
    pub tool: Option<String>,
}

impl Target {
    pub fn covers(&self, dependency: &str, tool: Option<&str>) -> bool {
        self.dependency == dependency && (self.tool.is_none() || self.tool.as_deref() == tool)
    }

    /// A flaw at `key` if the drill declares no such dependency.
    pub fn flaw(&self, key: &str, drill: &Drill) -> Option<Flaw> {
        let name = &self.dependency;
        (!drill.dependencies.contains_key(name)).then(|| {
            let hint = did_you_mean(name, drill.dependencies.keys());
            Flaw::new(
                key,
                format!("`{name}` is not one of this drill's dependencies; {hint}"),
            )
        })
    }
}

impl From<&str> for Target {
    fn from(text: &str) -> Self {
        let text = text.trim();
        match text.split_once('.') {
            Some((dependency, tool)) => Self {
                dependency: dependency.into(),
                tool: Some(tool.into()),
            },
            None => Self {
                dependency: text.into(),
                tool: None,
            },
        }
    }
}

impl From<String> for Target {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.to_string()
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.tool {
            Some(tool) => write!(f, "{}.{tool}", self.dependency),
            None => f.write_str(&self.dependency),
        }
    }
}

/// Which calls, counted from 1: `1`, `2-4` or `all`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(try_from = "Scalar", into = "String")]
#[schemars(with = "serde_json::Value", extend("type" = ["string", "integer"]))]
#[cfg_attr(feature = "typescript", ts(type = "string"))]
pub struct Calls {
    pub first: u64,
    pub last: u64,
}

impl Calls {
    pub const ALL: Self = Self {
        first: 1,
        last: u64::MAX,
    };

    pub fn contains(self, number: u64) -> bool {
        (self.first..=self.last).contains(&number)
    }
}

impl TryFrom<Scalar> for Calls {
    type Error = String;

    fn try_from(Scalar(text): Scalar) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("all") {
            return Ok(Self::ALL);
        }
        let (first, last) = text.split_once(['-', '–']).unwrap_or((&text, &text));
        match (first.trim().parse(), last.trim().parse()) {
            (Ok(first), Ok(last)) if 1 <= first && first <= last => Ok(Self { first, last }),
            _ => Err(format!(
                "`{text}` picks no calls; they count from 1, so write `1`, `2-4` or `all`"
            )),
        }
    }
}

impl From<Calls> for String {
    fn from(calls: Calls) -> Self {
        match calls {
            Calls::ALL => "all".into(),
            Calls { first, last } if first == last => first.to_string(),
            Calls { first, last } => format!("{first}-{last}"),
        }
    }
}
