//! An answer that is JSON.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use super::{logs, terminal};
use crate::json::read;

static STRING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("a fixed pattern"));

pub fn as_text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), terminal::without_codes)
}

/// Decodes the strings of a text that is JSON, or of its lines that are. The rest stays as it was
/// written, so that a check may still look for `"status": "ok"`.
pub fn without_escapes(text: &str) -> String {
    let decode = |part: &str| {
        let is_json = part.trim_start().starts_with(['{', '[', '"']) && read(part).is_some();
        let string = |token: &Captures| match read(&token[0]) {
            Some(string) => format!("\"{}\"", as_text(&string)),
            None => token[0].to_owned(),
        };
        is_json.then(|| STRING.replace_all(part, string).into_owned())
    };
    if !text.contains('\\') {
        return text.into();
    }
    // A log's record stays JSON, so that it can still be told from the answer.
    let decode_line = |line: &str| {
        decode(line)
            .filter(|_| !logs::is_log(line))
            .unwrap_or_else(|| line.into())
    };
    decode(text).unwrap_or_else(|| text.split_inclusive('\n').map(decode_line).collect())
}
