//! Dates and times of day, however they are written.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, NaiveDate, Timelike};
use regex::{Captures, Regex};

use super::facts::{Fact, Reader, Value, claim, regex};
use super::foreign;
use crate::language::is_english_word;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    pub month: u32,
    pub day: Option<u32>,
    pub year: Option<i32>,
}

impl Date {
    fn new(year: Option<u32>, month: u32, day: Option<u32>) -> Option<Self> {
        let year = year.map(|year| if year < 100 { year + 2000 } else { year } as i32);
        let valid = (1..=12).contains(&month) && day.is_none_or(|day| (1..=31).contains(&day));
        valid.then_some(Self { month, day, year })
    }

    /// Whether this says no more than `source` does, apart from a year that it leaves out.
    pub fn is_within(self, source: Self) -> bool {
        self.month == source.month
            && (self.day.is_none() || self.day == source.day)
            && self
                .year
                .zip(source.year)
                .is_none_or(|(one, other)| one == other)
    }

    /// Days from `self` to `other`.
    pub fn days_to(self, other: Self) -> Option<i64> {
        let year = self.year.or(other.year).unwrap_or(2001);
        let day =
            |date: Self| NaiveDate::from_ymd_opt(date.year.unwrap_or(year), date.month, date.day?);
        Some((day(other)? - day(self)?).num_days())
    }
}

impl From<NaiveDate> for Date {
    fn from(date: NaiveDate) -> Self {
        Self {
            month: date.month(),
            day: Some(date.day()),
            year: Some(date.year()),
        }
    }
}

/// The date and time that a number would be as a Unix timestamp of this century.
pub fn timestamp(number: f64) -> Option<(Date, u32)> {
    let seconds = [number, number / 1000.0]
        .into_iter()
        .find(|seconds| (1e9..4e9).contains(seconds))?;
    let at = DateTime::from_timestamp(seconds as i64, 0)?;
    Some((at.date_naive().into(), at.hour() * 60 + at.minute()))
}

const MONTHS: [&str; 12] = [
    "jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec",
];
const MONTH: &str = r"(?<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b";
const DAYS: &str =
    r"(?<day>\d{1,2})(?:st|nd|rd|th)?(?:(?:[-–]| to | and | or )(?<last>\d{1,2})(?:st|nd|rd|th)?)?";
const YEAR: &str = r"(?:\.?,?[ -](?<year>(?:19|20)\d\d)\b)";

static ISO: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"\b(?<year>(?:19|20)\d\d)[-/](?<month>\d\d?)[-/](?<day>\d\d?)(?:T|\b)")
});
static WRITTEN: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        regex(&format!(r"(?i)\b{MONTH}\.? (?:the )?{DAYS}\b{YEAR}?")),
        regex(&format!(r"(?i)\b{DAYS}[ -](?:of )?{MONTH}{YEAR}?")),
        regex(&format!(r"(?i)\b{MONTH}{YEAR}")),
    ]
});
static NUMERIC: LazyLock<Regex> =
    LazyLock::new(|| regex(r"\b(\d\d?)(?:/(\d\d?)/(\d{4}|\d\d)|[.-](\d\d?)[.-]((?:19|20)\d\d))\b"));
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"(?i)\b(?<hour>\d\d?)(?::(?<minute>\d\d)(?::\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)?)?Z?)?(?:[ \u{202f}]?(?<half>[ap])(?:m\b|\.m\.))?",
    )
});
static FOREIGN_WRITTEN: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(?<day>\d\d?)(?:\.|er|º|°)? (?:de )?(?<month>[\pL\pM]{3,12})(?:\.?,? (?:del? )?(?<year>(?:19|20)\d\d)\b)?",
    )
});
static FOREIGN_NUMERIC: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    [
        regex(
            r"(?:(?<year>\d{4}) ?[年년] ?)?(?<month>\d\d?) ?[月월](?: ?(?<day>\d\d?) ?[日号일])?",
        ),
        regex(r"\b(?<day>\d\d)\.(?<month>\d\d)\.(?<year>\d\d)\b"),
    ]
});
static FOREIGN_TIME: LazyLock<[Regex; 3]> = LazyLock::new(|| {
    [
        regex(r"\b(?<hour>\d\d?) ?h ?(?<minute>\d\d)\b"),
        regex(r"\b(?<hour>\d\d?)(?:\.(?<minute>\d\d))? Uhr\b"),
        regex(r"\b(?<hour>\d\d?)[時点시] ?(?<minute>\d\d?)[分분]"),
    ]
});

fn field(found: &Captures, name: &str) -> Option<u32> {
    found.name(name)?.as_str().parse().ok()
}

fn dates(found: &Captures, _: &str) -> Vec<Fact> {
    let name = found["month"].to_lowercase();
    let named = MONTHS
        .iter()
        .zip(1..)
        .find(|(short, _)| name.starts_with(**short))
        .map(|month| month.1);
    let month = named.or(field(found, "month")).unwrap_or(0);
    let days = std::iter::once(field(found, "day")).chain(field(found, "last").map(Some));
    let dates = days.filter_map(|day| Date::new(field(found, "year"), month, day));
    dates
        .flat_map(|date| claim(found.get_match().range(), Value::Date(vec![date])))
        .collect()
}

/// With a month's name that is not known, the day and the year still count.
fn foreign_dates(found: &Captures, _: &str) -> Vec<Fact> {
    let (name, year) = (&found["month"], field(found, "year"));
    let months = match foreign::month(name) {
        Some(month) => month..=month,
        None if year.is_some() && !is_english_word(name) => 1..=12,
        None => return vec![],
    };
    let readings: Vec<_> = months
        .filter_map(|month| Date::new(year, month, field(found, "day")))
        .collect();
    if readings.is_empty() {
        return vec![];
    }
    claim(found.get_match().range(), Value::Date(readings))
}

fn times(found: &Captures, _: &str) -> Vec<Fact> {
    let (minute, half) = (field(found, "minute"), found.name("half"));
    let minute = minute.or(found[0].ends_with("Uhr").then_some(0));
    let hour = field(found, "hour").unwrap_or(0);
    let hours = match half.map(|half| half.as_str().eq_ignore_ascii_case("p")) {
        _ if hour > 24 || minute.is_some_and(|minute| minute > 59) => return vec![],
        None if minute.is_none() => return vec![],
        None if hour < 12 && !found["hour"].starts_with('0') => vec![hour, hour + 12],
        None => vec![hour % 24],
        Some(afternoon) => vec![hour % 12 + if afternoon { 12 } else { 0 }],
    };
    let minutes = hours.iter().map(|hour| hour * 60 + minute.unwrap_or(0));
    claim(found.get_match().range(), Value::Time(minutes.collect()))
}

pub fn read(reader: &mut Reader, is_english: bool) {
    reader.take(&ISO, dates);
    reader.take(&TIME, times);
    if !is_english {
        FOREIGN_TIME
            .iter()
            .for_each(|regex| reader.take(regex, times));
        FOREIGN_NUMERIC
            .iter()
            .for_each(|regex| reader.take(regex, dates));
        reader.take(&FOREIGN_WRITTEN, foreign_dates);
    }
    WRITTEN.iter().for_each(|regex| reader.take(regex, dates));
    reader.take(&NUMERIC, |found, _| {
        let parts = found
            .iter()
            .skip(1)
            .flatten()
            .filter_map(|part| part.as_str().parse().ok());
        let [one, two, year] = parts.collect::<Vec<u32>>()[..] else {
            return vec![];
        };
        let readings = [(one, two), (two, one)].into_iter();
        let dates: Vec<_> = readings
            .filter_map(|(month, day)| Date::new(Some(year), month, Some(day)))
            .collect();
        if dates.is_empty() {
            vec![]
        } else {
            claim(found.get_match().range(), Value::Date(dates))
        }
    });
}
