//! Numbers, each with what it measures, so that `$30` is no source for `30 days`.

use std::sync::LazyLock;

use heck::ToSnakeCase;
use regex::{Captures, Regex};

use super::facts::{Fact, Reader, Value, before, regex};
use super::foreign;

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
    /// What it is if its mark is the other of a decimal point and a separator, as in `1.200`.
    pub or_else: Option<f64>,
}

impl Number {
    pub fn exactly(amount: f64, unit: Unit) -> Self {
        Self {
            amount,
            unit,
            slack: 0.0,
            is_field: true,
            or_else: None,
        }
    }

    pub fn readings(self) -> impl Iterator<Item = Self> {
        let other = self.or_else.map(|amount| Self {
            amount,
            slack: 0.0,
            ..self
        });
        [self].into_iter().chain(other)
    }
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

const DIGITS: &str = r"\d{1,3}(?:\.\d{3})+,\d\d?\b|\d{1,3}(?:['’\u{a0}\u{202f}]\d{3})+\b(?:[.,]\d\d?\b)?|\d{1,3}(?:,\d\d)*(?:,\d{3})+\b(?:\.\d+)?";

static ENGLISH_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let (small, tens) = (SMALL.join("|"), TENS.join("|"));
    let under_100 = format!(r"(?:(?:{tens})(?:[ -](?:{small}))?|{small})\b");
    let words = format!(r"\b{under_100}(?: hundred(?: (?:and )?{under_100})?)?");
    number_regex(&format!(r"{DIGITS}|\d+,\d\d\b|\d+(?:\.\d+)?|{words}"))
});
static FOREIGN_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let grouped = r"[1-9]\d{0,2}(?:[. ]\d{3})+\b(?:,\d+)?";
    let words = SMALL[2..].join("|");
    // An English source may be read beside an answer that is not.
    number_regex(&format!(
        r"{DIGITS}|{grouped}|\d+(?:[.,]\d+)?|\b(?:{words})\b"
    ))
});

fn number_regex(amount: &str) -> Regex {
    regex(&format!(
        r"(?i)(?<sign>[$€£¥￥₹₩₽₺][ \u{{a0}}]?|\b(?:usd|eur|gbp|chf) ?)?(?<amount>{amount})(?:(?: ?[-–] ?| to )[$€£]?(?<upper>{amount}))?(?<scale>k\b|m\b|万|[亿億]| (?:thousand|billion|mio|mill?i?on(?:en|es|s|i)?|milhões)\b)?"
    ))
}

static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)\A[ \u{a0}\u{202f}-]?(?:(?:business|working|calendar|full|more)[ -])?([%€£₽₺]|\$(?-u:\B)|\pL+)",
    )
});
/// A number that a sum is written with, such as the 100 of `× 100`.
static IN_FORMULA: LazyLock<Regex> = LazyLock::new(|| regex(r"(?:[×÷]| [x*/]) ?$"));
static AMBIGUOUS: LazyLock<Regex> = LazyLock::new(|| regex(r"^[1-9]\d{0,2}[.,]\d{3}$"));
static JOINS_LENGTHS: LazyLock<Regex> = LazyLock::new(|| regex(r"^,? ?(?:\pL{1,3} )?$"));
static TRY_AGAIN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)erneut|noch einmal|réessay|inténtelo|intent[ae]|tente|riprov|opnieuw|повтор|попроб|重试|再试|再試行|再度",
    )
});
static FIELD: LazyLock<Regex> =
    LazyLock::new(|| regex(r#"([A-Za-z][A-Za-z0-9_]*)["']? ?[:=] ?["']?-?$"#));
static NO_CLAIM: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:step|option|attempt|retry|try|item|line|page|turn)[ #*]*$"));
/// "Try again in 5 minutes" is advice, not a fact.
static ADVICE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)\b(?:again|retry|check back|come back) (?:in|after) (?:about )?$")
});
static STATUS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)error|http|status|unavailable|gateway|too many|fail|timeout|fehler|erreur|erro|fout|błąd|ошибк|错误|エラー|오류",
    )
});
static MEASURE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)^\d+(?:-\d+)?(?:(?:-[a-z]+)+|st|nd|rd|th|ms|s|mins?|h|hrs?|d|k|m|x|[kmgt]i?b|kg|mg|ml|km|cm|mm|lbs?|oz|usd|eur|gbp|[fcgl]|mi|mph|kwh|er|e|x\d+|h\d+m(?:in)?)$",
    )
});

/// Whether a word of digits and letters is a number with its unit, like `30-day` or `200ms`.
pub fn is_measure(word: &str, preceding: &str) -> bool {
    let is_fraction =
        preceding.ends_with('.') && preceding.starts_with(|letter: char| letter.is_ascii_digit());
    MEASURE.is_match(word)
        || (is_fraction && word.starts_with(|letter: char| letter.is_ascii_digit()))
}

/// The unit, and what to multiply by.
fn unit(word: &str) -> Option<(Unit, f64)> {
    let seconds = match word
        .strip_suffix('s')
        .filter(|stem| stem.len() > 1)
        .unwrap_or(word)
    {
        "%" | "percent" | "pct" | "percentage" => return Some((Unit::Percent, 1.0)),
        "cent" => return Some((Unit::Money, 0.01)),
        "€" | "£" | "₽" | "₺" | "$" | "dollar" | "euro" | "usd" | "eur" | "gbp" | "price"
        | "cost" | "fee" | "balance" => return Some((Unit::Money, 1.0)),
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
    if !text.starts_with(|letter: char| letter.is_ascii_digit()) {
        let add = |sum: usize, word: &str| {
            let place = |list: &[&str]| list.iter().position(|listed| *listed == word);
            let value = place(&SMALL).or(place(&TENS).map(|tens| tens * 10 + 20));
            if word == "hundred" {
                sum * 100
            } else {
                sum + value.unwrap_or(0)
            }
        };
        return (text.to_lowercase().split([' ', '-']).fold(0, add) as f64, 0);
    }
    let text = text.replace([' ', '\'', '’', '\u{a0}', '\u{202f}'], "");
    let is_decimal_comma = text.rsplit_once(',').is_some_and(|(whole, rest)| {
        let is_a_thousand = rest.len() == 3 && whole != "0" && !whole.contains('.');
        !rest.contains('.') && !is_a_thousand
    });
    let text = if is_decimal_comma {
        text.replace('.', "").replace(',', ".")
    } else if text.matches('.').count() > 1 {
        text.replace('.', "")
    } else {
        text.replace(',', "")
    };
    let decimals = text
        .split_once('.')
        .map_or(0, |(_, decimals)| decimals.len());
    (text.parse().unwrap_or(0.0), decimals as i32)
}

/// `text` has nothing struck out, since the name of a field may look like an id.
pub fn read(reader: &mut Reader, text: &str, is_english: bool) {
    let regex = if is_english {
        &ENGLISH_NUMBER
    } else {
        &FOREIGN_NUMBER
    };
    reader.take(regex, |found, _| numbers(found, text, is_english));
}

/// The unit that `text` starts with, what to multiply by, and where it ends.
fn unit_in(text: &str, is_english: bool) -> Option<((Unit, f64), usize)> {
    let letters = UNIT.captures(text)?.get(1)?;
    let word = letters.as_str().to_lowercase();
    let is_unit = !["price", "cost", "fee", "balance"].contains(&word.trim_end_matches('s'));
    if let Some(found) = unit(&word).filter(|_| is_unit) {
        return Some((found, letters.end()));
    }
    let (english, length) = foreign::unit(letters.as_str()).filter(|_| !is_english)?;
    Some((unit(english)?, letters.start() + length))
}

fn numbers(found: &Captures, text: &str, is_english: bool) -> Vec<Fact> {
    let mut span = found.get_match().range();
    let lead = before(text, span.start, 40);
    let field = FIELD.captures(lead).map(|field| field[1].to_snake_case());
    let written_unit = unit_in(&text[span.end..], is_english);
    span.end += written_unit.map_or(0, |(_, length)| length);
    let (unit, factor) = (written_unit.map(|(unit, _)| unit))
        .or(found.name("sign").map(|_| (Unit::Money, 1.0)))
        .or(field
            .iter()
            .flat_map(|name| name.rsplit('_'))
            .find_map(unit))
        .unwrap_or((Unit::Plain, 1.0));
    let scale = found
        .name("scale")
        .map(|word| word.as_str().trim().to_lowercase());
    let (unit, scale) = match scale.as_deref() {
        Some("m") if unit == Unit::Plain => (Unit::Time(60.0), 1.0),
        Some("k" | "thousand") => (unit, 1e3),
        Some("万") => (unit, 1e4),
        Some("亿" | "億") => (unit, 1e8),
        Some("billion") => (unit, 1e9),
        Some(_) => (unit, 1e6),
        None => (unit, factor),
    };
    let trail = &text[span.end..text.floor_char_boundary(span.end + 24)];
    let is_marker =
        lead.trim_matches([' ', '\t', '*', '#']).is_empty() && trail.starts_with(['.', ')']);
    let is_advice = || {
        ADVICE.is_match(lead)
            || (!is_english && (TRY_AGAIN.is_match(lead) || TRY_AGAIN.is_match(trail)))
    };
    let fact = |written: regex::Match| {
        let written = written.as_str();
        let (mut amount, mut decimals) = amount(written);
        let mut or_else = None;
        if !is_english && AMBIGUOUS.is_match(written) {
            or_else = Some(if decimals == 0 {
                amount / 1e3
            } else {
                (amount * 1e3).round()
            });
            // A program writes a point, and a person who does not write English a separator.
            if decimals > 0 && field.is_none() {
                (amount, decimals, or_else) = ((amount * 1e3).round(), 0, Some(amount));
            }
        }
        let is_status =
            (400.0..600.0).contains(&amount) && (STATUS.is_match(lead) || STATUS.is_match(trail));
        let is_digits = written.starts_with(|letter: char| letter.is_ascii_digit());
        // Small counts are mostly the agent's own: "I tried 3 times", "2 options".
        let is_count = decimals == 0 && amount * scale <= 10.0;
        let is_constant = IN_FORMULA.is_match(lead)
            && [12.0, 24.0, 52.0, 60.0, 100.0, 365.0, 1_000.0, 1_024.0].contains(&amount);
        let is_claim = match unit {
            _ if !is_digits && !is_english => false,
            Unit::Plain => {
                is_digits
                    && !(is_count
                        || is_status
                        || is_marker
                        || is_constant
                        || NO_CLAIM.is_match(lead))
            }
            Unit::Time(seconds) => {
                (is_digits || amount * seconds > 60.0) && !is_constant && !is_advice()
            }
            _ => true,
        };
        let number = Number {
            amount: amount * scale,
            unit,
            slack: 0.5 * scale / 10_f64.powi(decimals),
            is_field: field.is_some(),
            or_else: or_else.map(|amount| amount * scale),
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

/// The one length of time that "2 hours" and "15 minutes" are, when they stand together.
pub fn joined_length(text: &str, first: &Fact, second: &Fact) -> Option<Number> {
    let (Value::Number(large), Value::Number(small)) = (&first.value, &second.value) else {
        return None;
    };
    let (Unit::Time(large_unit), Unit::Time(small_unit)) = (large.unit, small.unit) else {
        return None;
    };
    let between = text.get(first.span.end..second.span.start)?;
    let is_part = small.amount * small_unit < large_unit && small_unit * 60.0 >= large_unit;
    (is_part && JOINS_LENGTHS.is_match(between)).then(|| Number {
        amount: large.amount * large_unit / small_unit + small.amount,
        ..*small
    })
}

/// Makes one fact of each such pair, unless each half is given by itself.
pub fn join_lengths(text: &str, facts: Vec<Fact>, is_given: impl Fn(&Fact) -> bool) -> Vec<Fact> {
    let mut joined: Vec<Fact> = Vec::new();
    for fact in facts {
        if let Some(last) = joined.last_mut()
            && let Some(length) = joined_length(text, last, &fact)
            && !(is_given(last) && is_given(&fact))
        {
            (last.span.end, last.value) = (fact.span.end, Value::Number(length));
        } else {
            joined.push(fact);
        }
    }
    joined
}
