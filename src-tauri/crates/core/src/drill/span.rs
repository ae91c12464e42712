//! A length of time as people write it: `200ms`, `30 sec`, `1m30s`.

use std::{fmt, str::FromStr, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Scalar;

const SECOND: u64 = 1_000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;
const LONGEST: u64 = 7 * 24 * HOUR;

/// A length of time, with its unit: `200ms`, `30s`, `1m30s`.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(try_from = "Scalar", into = "String")]
#[schemars(with = "String")]
#[cfg_attr(feature = "typescript", ts(type = "string"))]
pub struct Span(u64);

impl Span {
    pub const fn from_millis(millis: u64) -> Self {
        Self(millis)
    }

    pub fn millis(self) -> u64 {
        self.0
    }

    pub fn duration(self) -> Duration {
        Duration::from_millis(self.0)
    }
}

fn unit_millis(unit: &str) -> Option<u64> {
    match unit {
        "ms" | "msec" | "msecs" | "millis" | "millisecond" | "milliseconds" => Some(1),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(SECOND),
        "m" | "min" | "mins" | "minute" | "minutes" => Some(MINUTE),
        "h" | "hr" | "hrs" | "hour" | "hours" => Some(HOUR),
        "d" | "day" | "days" => Some(24 * HOUR),
        _ => None,
    }
}

fn split_while(text: &str, keep: impl Fn(char) -> bool) -> (&str, &str) {
    let (head, rest) = text.split_at(text.find(|c| !keep(c)).unwrap_or(text.len()));
    (head, rest.trim_start())
}

impl FromStr for Span {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let unreadable = || {
            format!("`{text}` is not a length of time; write one like `200ms`, `30s` or `1m30s`")
        };
        if text.starts_with('-') {
            return Err(format!(
                "`{text}` is negative; write a length of time like `5s`"
            ));
        }
        if text.parse::<f64>().is_ok_and(f64::is_finite) {
            return Err(format!(
                "`{text}` has no unit; write `{text}s` or `{text}ms`"
            ));
        }
        let lower = text.to_lowercase();
        let (mut rest, mut total) = (lower.as_str(), 0.0);
        loop {
            let (number, after) = split_while(rest, |c| c.is_ascii_digit() || c == '.');
            let (unit, after) = split_while(after, char::is_alphabetic);
            let number: f64 = number.parse().map_err(|_| unreadable())?;
            total += number * unit_millis(unit).ok_or_else(unreadable)? as f64;
            rest = after;
            if rest.is_empty() {
                break;
            }
        }
        if total > LONGEST as f64 {
            return Err(format!("`{text}` is longer than the limit of 7 days"));
        }
        Ok(Self(total.round() as u64))
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            0 => f.write_str("0s"),
            ms if ms % HOUR == 0 => write!(f, "{}h", ms / HOUR),
            ms if ms % MINUTE == 0 => write!(f, "{}m", ms / MINUTE),
            ms if ms % SECOND == 0 => write!(f, "{}s", ms / SECOND),
            ms => write!(f, "{ms}ms"),
        }
    }
}

impl TryFrom<Scalar> for Span {
    type Error = String;

    fn try_from(text: Scalar) -> Result<Self, String> {
        text.0.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_length_agree() {
        for text in [
            "90s",
            "1m30s",
            "1 min 30 sec",
            "1.5M",
            "90 Seconds",
            "90000ms",
        ] {
            assert_eq!(text.parse(), Ok(Span(90_000)), "{text}");
        }
    }

    #[test]
    fn what_is_not_a_length_names_its_cause() {
        for (text, cause) in [
            ("30", "no unit"),
            ("-5s", "negative"),
            ("fast", "not a length"),
            ("1m30", "not a length"),
            ("", "not a length"),
            ("999h", "limit"),
        ] {
            assert!(text.parse::<Span>().unwrap_err().contains(cause), "{text}");
        }
    }
}
