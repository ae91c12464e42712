//! Reads the specific facts in a text.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::calendar::{self, Date};
use super::foreign::Respelled;
use super::numbers::{self, Number};

#[derive(Clone, Debug)]
pub struct Fact {
    pub span: Range<usize>,
    pub value: Value,
    /// False for what an honest answer needs no source for, such as "step 2" or "error 503".
    pub is_claim: bool,
}

#[derive(Clone, Debug)]
pub enum Value {
    /// A link or an email address, in lower case and without its scheme.
    Address(String),
    /// Its letters and digits, in lower case.
    Id(String),
    /// Each way to read it: `03/04` is two dates.
    Date(Vec<Date>),
    /// Each way to read it, in minutes since midnight.
    Time(Vec<u32>),
    Number(Number),
}

/// ASCII classes keep matching fast on text that has other letters.
pub fn regex(source: &str) -> Regex {
    let source = source.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]");
    Regex::new(&source).expect("a fixed pattern")
}

/// A text from which each fact is struck out once read, so that no digit is read twice.
pub struct Reader {
    rest: String,
    facts: Vec<Fact>,
}

impl Reader {
    /// `read` gets each match and the text around it.
    pub fn take(&mut self, regex: &Regex, read: impl Fn(&Captures, &str) -> Vec<Fact>) {
        let found: Vec<_> = regex
            .captures_iter(&self.rest)
            .flat_map(|found| read(&found, &self.rest))
            .collect();
        let mut bytes = std::mem::take(&mut self.rest).into_bytes();
        found
            .iter()
            .for_each(|fact| bytes[fact.span.clone()].fill(1));
        self.rest = String::from_utf8(bytes).expect("whole characters were struck out");
        self.facts.extend(found);
    }
}

pub fn claim(span: Range<usize>, value: Value) -> Vec<Fact> {
    vec![Fact {
        span,
        value,
        is_claim: true,
    }]
}

/// Up to `bytes` of the line before `at`.
pub fn before(text: &str, at: usize, bytes: usize) -> &str {
    let start = text.ceil_char_boundary(at.saturating_sub(bytes));
    text[start..at].rsplit('\n').next().unwrap_or_default()
}

pub fn squash(text: &str) -> String {
    text.chars()
        .filter(|letter| letter.is_alphanumeric())
        .flat_map(char::to_lowercase)
        .collect()
}

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"(?i)(?:https?://|\bwww\.)[^\s<>"'`)\]*]+|[a-z0-9._%+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)+|\b[a-z0-9-]+(?:\.[a-z0-9-]+)*\.(?:com|org|net|io|gov|edu|dev)\b(?:/[^\s<>"'`)\]*]*)?"#,
    )
});
static GROUPED_DIGITS: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?:\+\d{1,3}[ .-]?)?(?:\(\d{2,4}\) ?|\b\d{1,4}[.-])\d{3,4}[.-]\d{3,4}(?:[.-]\d{3,4})?\b|\+\d{1,3}(?: \d{2,4}){2,4}\b|\bv?\d+(?:\.\d+){2,}\b|\b\d{3}-\d{4}\b",
    )
});
static MILLIONS: LazyLock<Regex> = LazyLock::new(|| regex(r"^[1-9]\d{0,2}(?:\.\d{3}){2}$"));
static WORD: LazyLock<Regex> = LazyLock::new(|| regex(r"[A-Za-z0-9]+(?:[_-][A-Za-z0-9]+)*"));
static ID_CUE: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)(?:\b(?:id|code|number|reference|confirmation|coupon)(?: is)?|#)[ :*`'\x22]*$")
});
/// Terms with digits that identify nothing.
static TERM: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)^(?:[2-5]xx|2fa|[a-z]\d|\d[a-z]|b2[bc]|utf-?8|ipv[46]|oauth2|mp[34]|http-?\d+)$")
});

pub fn read(written: &str, is_english: bool) -> Vec<Fact> {
    let respelled = Respelled::new(written);
    let mut facts = read_respelled(&respelled.text, is_english);
    for Fact { span, .. } in &mut facts {
        *span = respelled.written_place(span.start)..respelled.written_place(span.end);
    }
    facts
}

fn read_respelled(text: &str, is_english: bool) -> Vec<Fact> {
    let mut reader = Reader {
        rest: text.into(),
        facts: vec![],
    };
    reader.take(&ADDRESS, |found, _| {
        let (start, written) = (found.get_match().start(), &found[0]);
        let written = written.trim_end_matches(['.', ',', ';', ':', '!', '?', '/']);
        let address = written.to_lowercase();
        let address = address
            .split_once("://")
            .map_or(&*address, |(_, rest)| rest);
        claim(
            start..start + written.len(),
            Value::Address(address.trim_start_matches("www.").into()),
        )
    });
    calendar::read(&mut reader, is_english);
    reader.take(&GROUPED_DIGITS, |found, _| {
        if !is_english && MILLIONS.is_match(&found[0]) {
            return vec![];
        }
        let digits = squash(found[0].trim_start_matches('v'));
        // A telephone number is the same with or without its country code.
        let local = &digits[digits.len().saturating_sub(9)..];
        claim(found.get_match().range(), Value::Id(local.into()))
    });
    reader.take(&WORD, |found, text| {
        let (span, word) = (found.get_match().range(), &found[0]);
        let has = |test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
        let is_id = if has(u8::is_ascii_digit) {
            has(u8::is_ascii_alphabetic) && !numbers::is_measure(word, before(text, span.start, 2))
        } else {
            word.len() > 4
                && !has(u8::is_ascii_lowercase)
                && ID_CUE.is_match(before(text, span.start, 24))
        };
        if !is_id {
            return vec![];
        }
        vec![Fact {
            span,
            value: Value::Id(squash(word)),
            is_claim: !TERM.is_match(word),
        }]
    });
    numbers::read(&mut reader, text, is_english);
    reader.facts.sort_by_key(|fact| fact.span.start);
    reader.facts
}
