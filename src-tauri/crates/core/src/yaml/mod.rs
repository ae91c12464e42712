//! YAML as people type it: read leniently, with every error on its line, and edited in place.
//!
//! saphyr parses. The tree here keeps positions, which lets a rule that runs after parsing still
//! point at a line, and lets an edit leave the rest of the file alone.

#[cfg(test)]
mod fuzz;
mod layout;
mod parse;
mod read;
mod rewrite;
mod write;

use std::fmt;

use serde::Serialize;

pub(crate) use parse::parse;
pub(crate) use read::{read, same_word};
pub(crate) use rewrite::rewrite;
pub(crate) use write::{block, flow, minimal};

/// Counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub at: Position,
    pub value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// Only a plain scalar, one with no quotes, can be a number, a boolean or null.
    Scalar {
        text: String,
        plain: bool,
    },
    List(Vec<Node>),
    Map(Vec<Field>),
}

#[derive(Clone, Debug)]
pub(crate) struct Field {
    pub key: String,
    pub at: Position,
    pub node: Node,
}

impl Node {
    pub fn is_null(&self) -> bool {
        matches!(&self.value, Value::Scalar { text, plain: true }
            if text.is_empty() || text == "~" || text.eq_ignore_ascii_case("null"))
    }

    pub fn fields(&self) -> &[Field] {
        match &self.value {
            Value::Map(fields) => fields,
            _ => &[],
        }
    }

    /// The value of exactly this key.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let field = self.fields().iter().find(|field| field.key == key)?;
        Some(&field.node)
    }

    /// One value stands for a list of one, and nothing for an empty list.
    pub fn items(&self) -> &[Node] {
        match &self.value {
            Value::List(items) => items,
            _ if self.is_null() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    pub fn json(&self) -> serde_json::Value {
        read(self).unwrap_or_default()
    }

    pub fn reads_as(&self, other: &Node) -> bool {
        self.json() == other.json()
    }

    /// The field of this keyword, however it is spelled.
    pub fn field(&self, key: &str) -> Option<&Field> {
        let mut fields = self.fields().iter();
        fields
            .clone()
            .find(|field| field.key == key)
            .or_else(|| fields.find(|field| same_word(&field.key, key)))
    }

    /// The position of the deepest part of `path`, such as `faults.0.calls`, that exists.
    pub fn locate(&self, path: &str) -> Position {
        let (mut node, mut at) = (self, self.at);
        for step in path.split('.') {
            // A check is a map of one key, which a path may leave out.
            if let ([only], None) = (node.fields(), node.field(step)) {
                node = &only.node;
            }
            (node, at) = match (&node.value, node.field(step), step.parse::<usize>()) {
                (_, Some(field), _) => (&field.node, field.at),
                (Value::List(items), _, Ok(index)) if index < items.len() => {
                    (&items[index], items[index].at)
                }
                _ => break,
            };
        }
        at
    }

    /// Visits the text of every value.
    pub fn each_text(&mut self, visit: &mut impl FnMut(&mut String, Position)) {
        match &mut self.value {
            Value::Scalar { text, .. } => visit(text, self.at),
            Value::List(items) => items.iter_mut().for_each(|item| item.each_text(visit)),
            Value::Map(fields) => fields
                .iter_mut()
                .for_each(|field| field.node.each_text(visit)),
        }
    }
}

impl From<Value> for Node {
    fn from(value: Value) -> Self {
        let at = Position::default();
        Self { at, value }
    }
}

impl From<&serde_json::Value> for Node {
    fn from(json: &serde_json::Value) -> Self {
        use serde_json::Value as Json;
        let scalar = |text, plain| Value::Scalar { text, plain };
        let field = |(key, value): (&String, &Json)| Field::new(key, value.into());
        Self::from(match json {
            Json::Array(items) => Value::List(items.iter().map(Self::from).collect()),
            Json::Object(fields) => Value::Map(fields.iter().map(field).collect()),
            Json::String(text) => scalar(text.clone(), false),
            _ => scalar(json.to_string(), true),
        })
    }
}

impl Field {
    pub fn new(key: &str, node: Node) -> Self {
        let (key, at) = (key.to_owned(), node.at);
        Self { key, at, node }
    }
}

/// A cause and its fix, at a place in a file that is not yet named.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Mistake {
    pub at: Option<Position>,
    pub message: String,
}

impl Mistake {
    pub fn new(at: Position, message: impl Into<String>) -> Self {
        Self {
            at: Some(at),
            message: message.into(),
        }
    }

    pub fn in_file(self, file: &str, text: &str) -> Problem {
        let line = self
            .at
            .and_then(|at| text.lines().nth(at.line.checked_sub(1)?));
        let indentation = line.map(|line| &line[..line.len() - line.trim_start().len()]);
        let message = match indentation {
            Some(indentation) if indentation.contains('\t') => {
                "this line is indented with a tab, which YAML does not allow; use spaces".into()
            }
            _ => self.message,
        };
        Problem {
            file: file.into(),
            line: self.at.map(|at| at.line),
            column: self.at.map(|at| at.column),
            message,
            excerpt: line.map(|line| line.chars().take(160).collect()),
        }
    }
}

/// Something wrong in a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Problem {
    pub file: String,
    pub line: Option<usize>,
    pub column: Option<usize>,
    /// The cause and the fix.
    pub message: String,
    /// The line as it is written.
    pub excerpt: Option<String>,
}

impl Problem {
    pub fn with_file(file: &str, message: impl Into<String>) -> Self {
        Mistake {
            at: None,
            message: message.into(),
        }
        .in_file(file, "")
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.line, self.column) {
            (Some(line), Some(column)) => {
                write!(f, "{}:{line}:{column}: {}", self.file, self.message)
            }
            _ => write!(f, "{}: {}", self.file, self.message),
        }
    }
}
