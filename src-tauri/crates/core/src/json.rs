//! JSON as agents and tools really write it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A 64-bit integer holds anything smaller.
const LONG_INTEGER: f64 = i64::MAX as f64;

static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    // Text that is never closed is one token too, or quotes put around a number in it could close it.
    Regex::new(r#"(?s)"(?:[^"\\]|\\.)*"?|-?(?:[0-9][0-9.eE+-]*|Infinity)|NaN"#)
        .expect("a fixed pattern")
});
/// A surrogate pair, half of one (the first group), or any other escape.
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    let (high, low) = (
        r"\\u[dD][89abAB][[:xdigit:]]{2}",
        r"\\u[dD][c-fC-F][[:xdigit:]]{2}",
    );
    Regex::new(&format!(r"{high}{low}|({high}|{low})|\\.")).expect("a fixed pattern")
});

/// Also takes what the encoders of Python and JavaScript write and the standard forbids: half of a
/// surrogate pair, `NaN` and `Infinity`. An integer too long for 64 bits becomes text, so that two
/// long ids never compare equal by rounding.
#[inline] // The proxy then has a copy of its own, optimised as fully as it is.
pub fn read(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    let strict = serde_json::from_str(text).ok();
    strict
        .filter(|value| !may_be_rounded(value))
        .or_else(|| read_mended(text))
}

fn read_mended(text: &str) -> Option<Value> {
    serde_json::from_str(&TOKEN.replace_all(text, |token: &Captures| standard(&token[0]))).ok()
}

/// An integer that does not fit in 64 bits has been read as the nearest fraction.
fn may_be_rounded(value: &Value) -> bool {
    match value {
        Value::Number(number) => {
            number.is_f64()
                && number
                    .as_f64()
                    .is_some_and(|size| size.abs() >= LONG_INTEGER)
        }
        Value::Array(items) => items.iter().any(may_be_rounded),
        Value::Object(fields) => fields.values().any(may_be_rounded),
        _ => false,
    }
}

fn standard(token: &str) -> String {
    if token.starts_with('"') {
        let whole = |escape: &Captures| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
        return ESCAPE.replace_all(token, whole).into_owned();
    }
    let fits = match token.contains(['.', 'e', 'E']) {
        true => token.parse().is_ok_and(f64::is_finite),
        false => token.parse::<i64>().is_ok() || token.parse::<u64>().is_ok(),
    };
    if fits {
        token.into()
    } else {
        format!("\"{token}\"")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::read;

    #[test]
    fn a_long_integer_is_found_wherever_it_stands() {
        for long in ["-9223372036854775809", "18446744073709551616"] {
            assert_eq!(read(long), Some(json!(long)));
            let nested = format!(r#"{{"ids": [1, {{"id": {long}}}], "size": 1e30}}"#);
            let value = json!({"ids": [1, {"id": long}], "size": 1e30});
            assert_eq!(read(&nested), Some(value));
        }
        assert_eq!(read("18446744073709551615"), Some(json!(u64::MAX)));
    }

    #[test]
    fn what_real_encoders_write_is_read() {
        let text = r#"{"cut": "a\ud83d", "whole": "\ud83d\ude02 \\ud83d NaN", "n": [NaN, -Infinity, 1e999, 1.5, -2],
            "id": 123456789012345678901234}"#;
        let value = json!({"cut": "a\u{fffd}", "whole": "😂 \\ud83d NaN", "n": ["NaN", "-Infinity", "1e999", 1.5, -2],
            "id": "123456789012345678901234"});
        assert_eq!(read(text), Some(value));
        assert_eq!(read("\u{feff}[1]"), Some(json!([1])));
        assert_eq!(read(r#"{"order": 10"#), None);
        assert_eq!(read(r#"{"cut": "a\12345678901234567890123}"#), None);
    }
}
