//! The facts in an agent's sources, ready to be looked up.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use regex::Regex;
use serde_json::Value as Json;

use super::calendar::{self, Date};
use super::facts::{self, Value, squash};
use super::foreign::Respelled;
use super::numbers::{self, Number, Unit};
use super::tables::Summaries;
use crate::drill::plain;
use crate::{json, language};

/// How much of a source is read to tell its language.
const SAMPLE_BYTES: usize = 2_048;

#[derive(Default)]
pub struct Given {
    /// All of it, in lower case.
    text: String,
    /// Only its letters and digits, so that `AB-12` is found as `ab 12`.
    squashed: String,
    ids: BTreeSet<String>,
    pub dates: BTreeSet<Date>,
    pub times: BTreeSet<u32>,
    /// Those of each source apart.
    pub numbers: Vec<Vec<Number>>,
    /// The sum of each field over each list, as in the total of an order's prices.
    pub totals: Vec<f64>,
    pub summaries: Summaries,
}

impl Given {
    /// What an answer in another language may have copied is read by the same rules as that answer.
    pub fn read(texts: &[String], answer_is_english: bool) -> Self {
        let mut given = Self::default();
        for text in texts {
            let mut lines = String::new();
            given.unfold("", &Json::from(text.as_str()), &mut lines);
            let lines = Respelled::new(&lines).text;
            let is_english = answer_is_english
                && language::is_english(&text[..text.floor_char_boundary(SAMPLE_BYTES)]);
            let facts = facts::read(&lines, is_english);
            let pairs = facts.windows(2);
            let mut numbers: Vec<_> = pairs
                .filter_map(|pair| numbers::joined_length(&lines, &pair[0], &pair[1]))
                .collect();
            for fact in facts {
                match fact.value {
                    Value::Address(id) | Value::Id(id) => drop(given.ids.insert(id)),
                    Value::Date(dates) => given.dates.extend(dates),
                    Value::Time(times) => given.times.extend(times),
                    Value::Number(number) => {
                        if let Some((date, time)) = calendar::timestamp(number.amount) {
                            given.dates.insert(date);
                            given.times.insert(time);
                        }
                        numbers.push(number);
                    }
                }
            }
            given.numbers.push(numbers);
            given.text += &lines.to_lowercase();
            given.squashed += &squash(&lines);
        }
        given
    }

    /// Writes JSON, and JSON inside its strings, as `name: value` lines with no escapes.
    fn unfold(&mut self, name: &str, value: &Json, lines: &mut String) {
        if let Some(text) = value.as_str().filter(|text| text.contains('\n')) {
            self.summaries.add_text(text);
        }
        match value {
            Json::Object(fields) => {
                // Figures by month or by name are a list too.
                if fields.len() > 2 && fields.values().all(Json::is_number) {
                    self.summaries
                        .add_list(&Vec::from_iter(fields.values().cloned()));
                }
                for (name, field) in fields {
                    if field.is_object() || field.is_array() {
                        let _ = writeln!(lines, "{name}");
                    }
                    self.unfold(name, field, lines);
                }
            }
            Json::Array(items) => {
                let mut totals = BTreeMap::<&str, f64>::new();
                for (name, field) in items.iter().filter_map(Json::as_object).flatten() {
                    if let Ok(amount) = plain(field).parse::<f64>() {
                        *totals.entry(name).or_default() += amount;
                    }
                }
                self.totals
                    .extend(totals.into_values().chain([items.len() as f64]));
                self.summaries.add_list(items);
                items.iter().for_each(|item| self.unfold(name, item, lines));
            }
            Json::String(text) if text.trim_start().starts_with(['{', '[']) => {
                match json::read(text) {
                    Some(inner) => self.unfold(name, &inner, lines),
                    None => drop(writeln!(lines, "{text}")),
                }
            }
            leaf if name.is_empty() => drop(writeln!(lines, "{}", plain(leaf))),
            leaf => drop(writeln!(lines, "{name}: {}", plain(leaf))),
        }
    }

    pub fn all_numbers(&self) -> impl Iterator<Item = &Number> {
        self.numbers.iter().flatten()
    }

    pub fn has_text(&self, piece: &str) -> bool {
        self.text.contains(&piece.to_lowercase())
    }

    /// The sources are in lower case.
    pub fn matches(&self, words: &Regex) -> bool {
        words.is_match(&self.text)
    }

    /// Whether a word of the sources begins with `start`, which is in lower case.
    pub fn has_word(&self, start: &str) -> bool {
        let begins = |(at, _): (usize, &str)| !self.text[..at].ends_with(char::is_alphabetic);
        self.text.match_indices(start).any(begins)
            || (start.len() > 5 && self.squashed.contains(start))
    }

    pub fn has(&self, value: &Value) -> bool {
        match value {
            Value::Address(address) => self.text.contains(address),
            Value::Id(id) => self.squashed.contains(id) || self.has_numbered(id),
            Value::Date(readings) => readings
                .iter()
                .any(|date| self.dates.iter().any(|source| date.is_within(*source))),
            Value::Time(readings) => readings.iter().any(|time| self.times.contains(time)),
            Value::Number(number) => {
                let mut sources = self.all_numbers().flat_map(|source| source.readings());
                sources.any(|source| number.readings().any(|said| restates(&said, &source)))
                    || self.has_digits(number)
            }
        }
    }

    /// `order-1042`, when the sources speak of an order and of 1042.
    fn has_numbered(&self, id: &str) -> bool {
        let (word, digits) =
            id.split_at(id.find(|letter: char| letter.is_ascii_digit()).unwrap_or(0));
        let is_given = |amount: f64| self.all_numbers().any(|number| number.amount == amount);
        word.len() > 3 && self.text.contains(word) && digits.parse().is_ok_and(is_given)
    }

    /// "ending in 4242", or a year or day that the sources give only inside a date.
    fn has_digits(&self, number: &Number) -> bool {
        let digits = number.amount.to_string();
        let in_date = |date: &Date| {
            date.year.map(f64::from) == Some(number.amount)
                || date.day.map(f64::from) == Some(number.amount)
        };
        number.unit == Unit::Plain
            && (self.dates.iter().any(in_date)
                || (digits.len() > 2 && self.ids.iter().any(|id| id.ends_with(&digits)))
                || (digits.len() > 3 && self.squashed.contains(&digits)))
    }
}

/// Whether `said` is `source`, perhaps rounded or in another unit.
fn restates(said: &Number, source: &Number) -> bool {
    // Rounding may drop decimals, but 12 is not a rounding of every number near it.
    let near =
        |amount: f64| (said.amount - amount).abs() <= said.slack.min(amount.abs() * 0.05) + 1e-9;
    match (said.unit, source.unit) {
        (Unit::Time(one), Unit::Time(other)) => near(source.amount * other / one),
        (Unit::Plain, _) => near(source.amount),
        (Unit::Money, Unit::Plain | Unit::Money) => {
            let in_cents = source.is_field && (said.amount * 100.0 - source.amount).abs() < 1e-6;
            near(source.amount) || in_cents
        }
        (Unit::Percent, Unit::Plain) => {
            near(source.amount) || (source.amount < 1.0 && near(source.amount * 100.0))
        }
        (Unit::Time(_), Unit::Plain) => source.is_field && near(source.amount),
        (one, other) => one == other && near(source.amount),
    }
}
