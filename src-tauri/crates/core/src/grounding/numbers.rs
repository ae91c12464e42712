//! Numbers, each with what it measures, so that `$30` is no source for `30 days`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::facts::{Fact, Reader, Value, before, regex};
use crate::judge::name_words;

pub const DAY: f64 = 86_400.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Plain,
    Money,
    Percent,
    /// With the seconds in one of them.
    Time(f64),
}

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub amount: f64,
    pub unit: Unit,
    /// Half of its last written digit: what rounding could have moved it by.
    pub slack: f64,
    /// It is the value of a field, as in `total: 40`, and not part of a sentence.
    pub is_field: bool,
}

const SMALL: [&str; 20] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
];
const TENS: [&str; 8] = [
    "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
];

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let (small, tens) = (SMALL.join("|"), TENS.join("|"));
    let digits =
        r"\d{1,3}(?:\.\d{3})+,\d\d?\b|\d{1,3}(?:,\d{3})+\b(?:\.\d+)?|\d+,\d\d\b|\d+(?:\.\d+)?";
    let under_100 = format!(r"(?:(?:{tens})(?:[ -](?:{small}))?|{small})\b");
    let amount = format!(r"{digits}|\b{under_100}(?: hundred(?: (?:and )?{under_100})?)?");
    regex(&format!(
        r"(?i)(?<sign>[$€£¥₹] ?|\b(?:usd|eur|gbp) ?)?(?<amount>{amount})(?:(?: ?[-–] ?| to )[$€£]?(?<upper>{amount}))?(?<scale>k\b|m\b| (?:thousand|million|billion)\b)?(?:[ -]?(?:(?:business|working|calendar|full|more)[ -])?(?<unit>[%€£]|(?:percent|dollars?|euros?|usd|eur|gbp|cents?|ms|milliseconds?|s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?|d|days?|nights?|weeks?|months?|years?)\b))?"
    ))
});
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([A-Za-z][A-Za-z0-9_]*)["']? ?[:=] ?["']?-?$"#));
static NO_CLAIM: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:step|option|attempt|retry|try|item|line|page|turn)[ #*]*$"));
/// "Try again in 5 minutes" is advice, not a fact.
static ADVICE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\b(?:again|retry|check back|come back) (?:in|after) (?:about )?$")
});
static STATUS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)error|http|status|unavailable|gateway|too many|fail|timeout"));
static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)^\d+(?:-\d+)?(?:(?:-[a-z]+)+|st|nd|rd|th|ms|s|mins?|h|hrs?|d|k|m|x|[kmgt]i?b|kg|mg|ml|km|cm|mm|lbs?|oz|usd|eur|gbp)$",
    )
});

/// Whether a word of digits and letters is a number with its unit, like `30-day` or `200ms`.
pub fn is_measure(word: &str, preceding: &str) -> bool {
    let is_fraction =
        preceding.ends_with('.') && preceding.starts_with(|it: char| it.is_ascii_digit());
    MEASURE.is_match(word) || (is_fraction && word.starts_with(|it: char| it.is_ascii_digit()))
}

/// The unit, and what to multiply by.
fn unit(word: &str) -> Option<(Unit, f64)> {
    let seconds = match word
        .strip_suffix('s')
        .filter(|it| it.len() > 1)
        .unwrap_or(word)
    {
        "%" | "percent" | "pct" | "percentage" => return Some((Unit::Percent, 1.0)),
        "cent" => return Some((Unit::Money, 0.01)),
        "€" | "£" | "dollar" | "euro" | "usd" | "eur" | "gbp" | "price" | "cost" | "fee"
        | "balance" => return Some((Unit::Money, 1.0)),
        "ms" | "millisecond" => 0.001,
        "s" | "sec" | "second" => 1.0,
        "min" | "minute" => 60.0,
        "h" | "hr" | "hour" => 3_600.0,
        "d" | "day" | "night" => DAY,
        "week" => 7.0 * DAY,
        "month" => 30.0 * DAY,
        "year" => 360.0 * DAY,
        _ => return None,
    };
    Some((Unit::Time(seconds), 1.0))
}

/// The amount, and how many decimals it is written with.
fn amount(text: &str) -> (f64, i32) {
    if !text.starts_with(|it: char| it.is_ascii_digit()) {
        let add = |sum: usize, word: &str| {
            let place = |list: &[&str]| list.iter().position(|it| *it == word);
            let value = place(&SMALL).or(place(&TENS).map(|it| it * 10 + 20));
            if word == "hundred" {
                sum * 100
            } else {
                sum + value.unwrap_or(0)
            }
        };
        return (text.to_lowercase().split([' ', '-']).fold(0, add) as f64, 0);
    }
    let decimal_comma = text
        .rsplit_once(',')
        .is_some_and(|(_, rest)| rest.len() < 3);
    let text = if decimal_comma {
        text.replace('.', "").replace(',', ".")
    } else {
        text.replace(',', "")
    };
    (
        text.parse().unwrap_or(0.0),
        text.split_once('.').map_or(0, |it| it.1.len() as i32),
    )
}

/// `text` has nothing struck out, since the name of a field may look like an id.
pub fn read(reader: &mut Reader, text: &str) {
    reader.take(&NUMBER, |found, _| numbers(found, text));
}

fn numbers(found: &Captures, text: &str) -> Vec<Fact> {
    let span = found.get_match().range();
    let word = |name| found.name(name).map(|it| it.as_str().trim().to_lowercase());
    let lead = before(text, span.start, 40);
    let field = FIELD.captures(lead).map(|it| name_words(&it[1]));
    let (unit, factor) = (word("unit").and_then(|it| unit(&it)))
        .or(word("sign").map(|_| (Unit::Money, 1.0)))
        .or(field.iter().flatten().rev().find_map(|it| unit(it)))
        .unwrap_or((Unit::Plain, 1.0));
    let (unit, scale) = match word("scale").as_deref() {
        Some("m") if unit == Unit::Plain => (Unit::Time(60.0), 1.0),
        Some("k" | "thousand") => (unit, 1e3),
        Some("m" | "million") => (unit, 1e6),
        Some(_) => (unit, 1e9),
        None => (unit, factor),
    };
    let trail = &text[span.end..text.floor_char_boundary(span.end + 24)];
    let is_marker =
        lead.trim_matches([' ', '\t', '*', '#']).is_empty() && trail.starts_with(['.', ')']);
    let fact = |written: regex::Match| {
        let (amount, decimals) = amount(written.as_str());
        let is_status =
            (400.0..600.0).contains(&amount) && (STATUS.is_match(lead) || STATUS.is_match(trail));
        let is_digits = written.as_str().starts_with(|it: char| it.is_ascii_digit());
        // Small counts are mostly the agent's own: "I tried 3 times", "2 options".
        let is_count = decimals == 0 && amount * scale <= 10.0;
        let is_claim = match unit {
            Unit::Plain => {
                is_digits && !(is_count || is_status || is_marker || NO_CLAIM.is_match(lead))
            }
            Unit::Time(seconds) => (is_digits || amount * seconds > 60.0) && !ADVICE.is_match(lead),
            _ => true,
        };
        let slack = 0.5 * scale / 10_f64.powi(decimals);
        let number = Number {
            amount: amount * scale,
            unit,
            slack,
            is_field: field.is_some(),
        };
        let is_idiom = text[span.start..].starts_with("24/7");
        Fact {
            span: span.clone(),
            value: Value::Number(number),
            is_claim: is_claim && !is_idiom,
        }
    };
    [found.name("amount"), found.name("upper")]
        .into_iter()
        .flatten()
        .map(fact)
        .collect()
}
