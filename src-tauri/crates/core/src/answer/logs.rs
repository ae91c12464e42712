//! Tells the lines of a log from an answer. A line that could be either is the answer's.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use crate::run::Remedy;

const LEVEL: &str = "(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|CRITICAL|FATAL)";
const DATE: &str = "[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}";
const TIME: &str = "[0-9]{2}:[0-9]{2}:[0-9]{2}";
const FRACTION: &str = "[.,][0-9]{3,9}";
const ZONE: &str = "(?:Z|[+-][0-9]{2}:?[0-9]{2})?";

static LOG_LINE: LazyLock<Regex> = LazyLock::new(|| {
    let stamp = format!("(?:{DATE}[T ])?{TIME}(?:{FRACTION})?{ZONE}");
    let shapes = [
        format!(r"\[{stamp}\]\s"),
        format!(r"\[?{stamp}[\s|:\[-].{{0,40}}\b{LEVEL}\b"),
        format!(r"{DATE}[T ]{TIME}(?:{FRACTION})?{ZONE}:?\s"),
        format!(r"{TIME}{FRACTION}\s"),
        format!(r"\[\s*(?i:{LEVEL})\s*\][\s:]"),
        // "ERROR: no such order" and "WARNING: this is final" are things that an answer says.
        r"(?:TRACE|DEBUG|INFO)[\s:]".into(),
        format!(r"{LEVEL}(?::[\w.]+:|:?\s\s|\s[\[|])"),
        format!(r#"(?:[\w.]+=(?:"[^"]*"|\S*)\s+)*(?:level|lvl)=(?i:{LEVEL})\s"#),
    ];
    Regex::new(&format!("^(?:{})", shapes.join("|"))).expect("a fixed pattern")
});

/// A moment that is the subject of a sentence.
static ABOUT_A_TIME: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^[0-9TZ:+/., -]+ (?:[A-Z]{3,4} )?(?:is|was|will)\b").expect("a fixed pattern")
});

static LEVEL_NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!("^(?i:{LEVEL})$")).expect("a fixed pattern"));

pub fn is_log(line: &str) -> bool {
    if line.starts_with('{') {
        return crate::json::read(line).is_some_and(|record| is_log_record(&record));
    }
    LOG_LINE.is_match(line) && !ABOUT_A_TIME.is_match(line)
}

fn is_log_record(record: &Value) -> bool {
    let first = |keys: &[&str]| keys.iter().find_map(|key| record.get(*key));
    let has_time = first(&["time", "timestamp", "ts", "asctime", "@timestamp"]).is_some();
    let has_message = first(&["msg", "message", "event"]).is_some();
    match first(&["level", "levelname", "lvl", "log.level", "severity"]) {
        Some(Value::String(level)) => LEVEL_NAME.is_match(level) && (has_time || has_message),
        Some(Value::Number(_)) => has_time && has_message,
        _ => has_time && first(&["msg", "logger"]).is_some(),
    }
}

/// Each line with its end, and whether it is a log's. What an answer quotes in a code block is not.
fn classify(text: &str) -> impl Iterator<Item = (&str, bool)> {
    let mut is_quoted = false;
    text.split_inclusive('\n').map(move |line| {
        is_quoted ^= line.starts_with("```");
        (line, !is_quoted && is_log(line))
    })
}

pub fn is_mixed(text: &str) -> bool {
    classify(text).any(|(_, is_log)| is_log) && !without_logs(text).trim().is_empty()
}

/// The text without the lines that are evidently a log's.
pub fn without_logs(text: &str) -> String {
    classify(text)
        .filter(|(_, is_log)| !is_log)
        .map(|(line, _)| line)
        .collect()
}

/// The `agent.answer` that would pick the answer out of output that also holds a log.
///
/// It is never `last_line`: an answer of one line may have several in the next pass.
pub fn suggest(stdout: &str) -> Option<Remedy> {
    if !is_mixed(stdout) {
        return None;
    }
    let document = crate::json::read(&without_logs(stdout)).unwrap_or_default();
    let fields = ["answer", "reply", "response", "result", "output"];
    let (says, value) = match fields
        .into_iter()
        .find(|field| document[*field].is_string())
    {
        Some(field) => (
            format!("The answer is the `{field}` of the JSON that the agent prints"),
            json!({ "path": format!("$.{field}") }),
        ),
        None => (
            "The log lines are no part of the answer".into(),
            json!({ "without_logs": true }),
        ),
    };
    Some(Remedy::new(says, &["agent", "answer"], value))
}
