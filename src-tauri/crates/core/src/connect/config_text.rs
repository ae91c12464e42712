//! The text of an MCP configuration file as a value. An error completes a sentence that starts
//! with the file's name.

use std::collections::HashMap;

use jsonc_parser::ast;
use serde_json::Value;

use crate::limits::YAML_DEPTH;

#[derive(Clone, Copy)]
pub enum Format {
    /// With comments and trailing commas.
    Json,
    Toml,
}

pub fn read(text: &str) -> Result<(Value, Format), String> {
    // Such files are often pasted from a README, with its code fence.
    let unfenced = text
        .lines()
        .map(|line| if line.starts_with("```") { "" } else { line });
    let text = &unfenced.collect::<Vec<_>>().join("\n");
    let (document, format) = match text.trim_start().chars().next() {
        None => return Err("is empty".into()),
        Some('{' | '/' | '"') => (json(text)?, Format::Json),
        Some(_) => (toml(text)?, Format::Toml),
    };
    if depth(&document) > YAML_DEPTH {
        return Err(format!("is nested past the limit of {YAML_DEPTH} levels"));
    }
    Ok((document, format))
}

impl Format {
    pub fn write(self, document: &Value) -> Result<String, String> {
        match self {
            Self::Json => serde_json::to_string_pretty(document).map_err(|error| error.to_string()),
            Self::Toml => toml::to_string(document).map_err(|error| error.to_string()),
        }
    }
}

fn toml(text: &str) -> Result<Value, String> {
    toml::from_str(text).map_err(|error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        format!(
            "is neither a JSON object nor TOML: {} on line {line}",
            error.message()
        )
    })
}

fn json(text: &str) -> Result<Value, String> {
    let invalid = |error: jsonc_parser::errors::ParseError| format!("is not valid JSON: {error}");
    let document =
        jsonc_parser::parse_to_serde_value(text, &Default::default()).map_err(invalid)?;
    let tree = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
    tree.map_err(invalid)?
        .value
        .iter()
        .try_for_each(|root| no_repeats(root, text))?;
    Ok(document)
}

/// Clients differ in which of two values they keep.
fn no_repeats(value: &ast::Value, text: &str) -> Result<(), String> {
    let ast::Value::Object(object) = value else {
        return Ok(());
    };
    let mut starts = HashMap::new();
    // `"//"` is how plain JSON takes a comment.
    for field in object
        .properties
        .iter()
        .filter(|field| field.name.as_str() != "//")
    {
        let (key, start) = (field.name.as_str(), field.range.start);
        if let Some(first) = starts.insert(key, start) {
            let (first, again) = (line_at(text, first), line_at(text, start));
            return Err(format!(
                "repeats `{key}` on line {again} (first on line {first}); keep one"
            ));
        }
        no_repeats(&field.value, text)?;
    }
    Ok(())
}

fn line_at(text: &str, offset: usize) -> usize {
    1 + text
        .bytes()
        .take(offset)
        .filter(|byte| *byte == b'\n')
        .count()
}

fn depth(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => None,
    };
    1 + deepest.unwrap_or(0)
}
