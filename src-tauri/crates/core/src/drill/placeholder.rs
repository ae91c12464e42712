//! `${…}` in a drill's values.
//!
//! `${env.NAME}` is read when the file is loaded. The rest are known only once a run has started,
//! so the sealed drill keeps them as written and is the same on every run.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placeholder<'a> {
    /// `${env.NAME}` or `${env.NAME:-default}`.
    Variable {
        name: &'a str,
        default: Option<&'a str>,
    },
    /// `${payments.url}`: a dependency, and `url`, `address` or `command`.
    Route { dependency: &'a str, part: &'a str },
    /// The running executable.
    Drillbook,
    /// A folder that lasts as long as the run.
    Scratch,
    /// A free port, for a dependency that the drill starts.
    Port,
    /// New in each pass.
    PassId,
    /// The number of a conversation's turn.
    Turn,
    /// A file with a conversation's earlier turns.
    History,
    /// What the user says.
    Input,
}

impl<'a> Placeholder<'a> {
    /// The variable that it cannot be filled without.
    pub fn needed_variable(self) -> Option<&'a str> {
        match self {
            Self::Variable {
                name,
                default: None,
            } => Some(name),
            _ => None,
        }
    }

    /// `None` for what is not Drillbook's, such as a shell's `${HOME}`.
    fn parse(inside: &'a str) -> Option<Self> {
        let is_name = |text: &str| {
            text.chars()
                .all(|c| c.is_alphanumeric() || "_-".contains(c))
        };
        match inside.split_once('.') {
            Some((env, name)) if env.eq_ignore_ascii_case("env") => {
                let (name, default) = name
                    .split_once(":-")
                    .map_or((name, None), |(name, default)| (name, Some(default)));
                Some(Self::Variable { name, default })
            }
            Some(("pass", "id")) => Some(Self::PassId),
            Some((dependency, part)) if is_name(dependency) && is_name(part) => {
                Some(Self::Route { dependency, part })
            }
            _ => match inside {
                "drillbook" => Some(Self::Drillbook),
                "scratch" => Some(Self::Scratch),
                "port" => Some(Self::Port),
                "turn" => Some(Self::Turn),
                "history" => Some(Self::History),
                "input" => Some(Self::Input),
                _ => None,
            },
        }
    }
}

/// Whether the text holds a variable that is not yet filled in, and so may stand for anything.
pub(super) fn is_unread(text: &str) -> bool {
    text.to_ascii_lowercase().contains("${env.")
}

/// Replaces each placeholder for which `fill` has a value, and leaves the others as written.
pub fn fill_text(text: &str, fill: &mut dyn FnMut(Placeholder) -> Option<String>) -> String {
    static BRACES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{([^{}]+)\}").expect("a valid pattern"));
    let replace = |found: &Captures| {
        Placeholder::parse(found[1].trim())
            .and_then(&mut *fill)
            .unwrap_or_else(|| found[0].into())
    };
    BRACES.replace_all(text, replace).into_owned()
}

/// As [`fill_text`], in every piece of text that `value` holds.
pub fn fill_all<T: Serialize + DeserializeOwned>(
    value: &T,
    fill: &mut dyn FnMut(Placeholder) -> Option<String>,
) -> serde_json::Result<T> {
    let mut json = serde_json::to_value(value)?;
    each_text(&mut json, "", &mut |_, text| *text = fill_text(text, fill));
    T::deserialize(&json)
}

/// Visits each piece of text with its path, such as `agent.command.1`.
pub(super) fn each_text(json: &mut Value, path: &str, visit: &mut dyn FnMut(&str, &mut String)) {
    let below = |step: &str| {
        if path.is_empty() {
            step.into()
        } else {
            format!("{path}.{step}")
        }
    };
    match json {
        Value::String(text) => visit(path, text),
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                each_text(item, &below(&index.to_string()), visit);
            }
        }
        Value::Object(fields) => {
            fields
                .iter_mut()
                .for_each(|(key, field)| each_text(field, &below(key), visit));
        }
        _ => {}
    }
}
