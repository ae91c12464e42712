//! The regular expressions and JSON paths that a drill holds, compiled within the limits.

use std::cell::Cell;

use regex::{Regex, RegexBuilder};
use regex_automata::meta;
use serde_json::Value;
use serde_json_path::JsonPath;

use super::{Flaw, excerpt};
use crate::limits::{ALL_PATTERNS_BYTES, PATH_BRACKETS, PATTERN_BYTES};

thread_local! {
    /// While a drill is checked: the size of the patterns compiled so far. It is kept here, and not
    /// passed down, so that no key of a drill can hold a pattern that escapes the bound.
    static SPENT: Cell<Option<usize>> = const { Cell::new(None) };
}

/// The flaws that `check` finds. Once its patterns pass their joint limit, no more are compiled.
pub(super) fn with_bounded_patterns(check: impl FnOnce() -> Vec<Flaw>) -> Vec<Flaw> {
    SPENT.set(Some(0));
    let mut flaws = check();
    let is_past = SPENT.take().is_some_and(|spent| spent > ALL_PATTERNS_BYTES);
    let message = past_the_joint_limit();
    let first = flaws.iter().find(|flaw| flaw.message.contains(&message));
    let key = first.map(|flaw| flaw.key.clone()).unwrap_or_default();
    flaws.retain(|flaw| !flaw.message.contains(&message));
    flaws.extend(is_past.then(|| Flaw::new(key, message)));
    flaws
}

fn past_the_joint_limit() -> String {
    format!(
        "together, this drill's regular expressions pass the limit of {} MiB once compiled; use fewer, or repeat less",
        ALL_PATTERNS_BYTES >> 20
    )
}

/// `Regex` does not tell its size, but the engine inside it does.
fn compiled_bytes(source: &str) -> usize {
    let config = meta::Config::new().nfa_size_limit(Some(PATTERN_BYTES));
    match meta::Builder::new().configure(config).build(source) {
        Ok(compiled) => compiled.memory_usage(),
        Err(error) => error.size_limit().unwrap_or_default(),
    }
}

/// Matching takes linear time, whatever was written.
pub fn pattern(source: &str) -> Result<Regex, String> {
    if let Some(mut spent) = SPENT.get() {
        if spent <= ALL_PATTERNS_BYTES {
            spent += compiled_bytes(source);
            SPENT.set(Some(spent));
        }
        if spent > ALL_PATTERNS_BYTES {
            return Err(past_the_joint_limit());
        }
    }
    RegexBuilder::new(source)
        .size_limit(PATTERN_BYTES)
        .build()
        .map_err(|error| {
            let source = excerpt(source, 80);
            if let regex::Error::CompiledTooBig(_) = error {
                let limit = PATTERN_BYTES >> 20;
                return format!(
                    "`{source}` passes the limit of {limit} MiB once compiled; repeat less"
                );
            }
            let error = error.to_string();
            let cause = error
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            let fix = if cause.contains("look-around") {
                "use `not_matches` for what must be absent"
            } else {
                "put `\\` before a sign that is meant literally"
            };
            format!("`{source}` is not a regular expression ({cause}); {fix}")
        })
}

/// A JSON path whose leading `$.` may be left out.
pub fn field_path(text: &str) -> Result<JsonPath, String> {
    let text = within_limit(text)?;
    let root = match text.chars().next() {
        Some('$') => "",
        Some('[') => "$",
        _ => "$.",
    };
    JsonPath::parse(&format!("{root}{text}")).or_else(|_| named_path(text))
}

/// As [`field_path`], but without a `$` each step is a name as it stands, such as `idem-key`.
pub(super) fn named_path(text: &str) -> Result<JsonPath, String> {
    let text = within_limit(text)?;
    let step = |step: &str| {
        let (name, indexes) = step.split_at(step.find('[').unwrap_or(step.len()));
        format!("[{}]{indexes}", Value::from(name))
    };
    let query = match text.starts_with('$') {
        true => text.into(),
        false => format!("${}", text.split('.').map(step).collect::<String>()),
    };
    JsonPath::parse(&query)
        .ok()
        .filter(|_| !text.is_empty())
        .ok_or_else(|| {
            let text = excerpt(text, 80);
            format!("`{text}` is not a JSON path; write one like `order_id` or `$.items[0].price`")
        })
}

/// The parser recurses and backtracks on brackets.
fn within_limit(path: &str) -> Result<&str, String> {
    if path.matches(['(', '[']).count() > PATH_BRACKETS {
        return Err(format!(
            "this JSON path passes the limit of {PATH_BRACKETS} brackets"
        ));
    }
    Ok(path.trim())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_is_read_with_or_without_its_root() {
        let value = json!({"idem-key": 1, "items": [{"n": 1}]});
        for path in ["$.items[0].n", "items.*.n", "['idem-key']", " idem-key "] {
            assert_eq!(
                field_path(path).unwrap().query(&value).all(),
                [&json!(1)],
                "{path}"
            );
        }
    }

    #[test]
    fn a_drills_patterns_have_a_joint_limit() {
        let load = |pattern: &str, times| {
            let drill = json!({
                "version": 1, "id": "a", "environment": {"tier": "staging"},
                "agent": {"command": ["agent", "${shop.url}"]},
                "dependencies": {"shop": {"protocol": "http", "url": "http://shop.test"}},
                "redact": {"patterns": vec![pattern; times]},
            });
            crate::drill::Drill::from_yaml(&drill.to_string())
        };
        let problems = load("a{1000}{100}", 2_000).unwrap_err();
        assert_eq!(problems.len(), 1, "{problems:?}");
        assert!(problems[0].message.contains("together"), "{problems:?}");
        load(r"account \d{8}", 100).unwrap();
    }

    #[test]
    fn what_is_past_a_limit_is_refused() {
        let nested = format!("${}{}", "[?@".repeat(5_000), "]".repeat(5_000));
        assert!(field_path(&nested).unwrap_err().contains("limit"));
        assert!(named_path(&nested).unwrap_err().contains("limit"));
        assert!(pattern("a{1000}{1000}").unwrap_err().contains("limit"));
    }
}
