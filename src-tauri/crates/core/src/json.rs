//! JSON as agents and tools really write it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A 64-bit integer may not hold this many digits.
const LONG_INTEGER: usize = 19;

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
pub fn read(text: &str) -> Option<Value> {
    let text = text.trim_start_matches('\u{feff}');
    if !has_long_digits(text.as_bytes())
        && let Ok(value) = serde_json::from_str(text)
    {
        return Some(value);
    }
    serde_json::from_str(&TOKEN.replace_all(text, |token: &Captures| standard(&token[0]))).ok()
}

/// So many digits in a row cover one of every so many bytes, and only those need a look.
fn has_long_digits(text: &[u8]) -> bool {
    let is_digit = |byte: &&u8| byte.is_ascii_digit();
    let mut places = (LONG_INTEGER - 1..text.len()).step_by(LONG_INTEGER);
    places.any(|place| {
        let (before, rest) = text.split_at(place);
        let after = rest.iter().take_while(is_digit).count();
        after > 0 && after + before.iter().rev().take_while(is_digit).count() >= LONG_INTEGER
    })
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
        for spaces in 0..40 {
            let text = " ".repeat(spaces) + "-9999999999999999999";
            assert_eq!(read(&text), Some(json!(text.trim())));
        }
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
