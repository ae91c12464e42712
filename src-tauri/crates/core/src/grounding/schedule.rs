//! Dates and times that follow from others in more ways than by adding one length of time.

use std::sync::LazyLock;

use chrono::{Datelike, Months, NaiveDate, TimeDelta, Weekday};
use regex::Regex;

use super::calendar::Date;
use super::facts::regex;
use super::given::Given;
use super::numbers::DAY;
use super::search::{Support, Wording};

const MINUTES: i64 = 1_440;
const MOST_REPEATS: u32 = 6;

static REPEATS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)\b(?:every|each|weekly|monthly|instal+ments?)\b"));
static WORKING_DAYS: LazyLock<Regex> = LazyLock::new(|| {
    regex(r"(?i)business|working|weekday|werktag|ouvr|hábil|úte|lavorativ|werkdag|工作日|営業日")
});
static ZONE: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r"\b(?:UTC|GMT|[A-Z]{1,2}[SD]T|[CEPMW]E?T|MES?Z)\b|(?:\b[A-Z][a-z]+|your|local|their) time\b|(?i:time ?zone|ortszeit|hora local|heure locale)|\b(?:America|Europe|Asia|Australia)/",
    )
});

/// `lengths` are in seconds.
pub fn date_support(
    date: Date,
    known: &[Date],
    lengths: &[f64],
    wording: &Wording,
    given: &Given,
) -> Support {
    let is_said = |words: &Regex| words.is_match(wording.sentence) || given.matches(words);
    let (repeats, skips_weekends) = (is_said(&REPEATS), is_said(&WORKING_DAYS));
    let mut days: Vec<_> = lengths
        .iter()
        .map(|seconds| seconds / DAY)
        .filter(|days| (1.0..40_000.0).contains(days))
        .map(|days| days as u32)
        .collect();
    let periods = [
        ("next week", 7),
        ("weekly", 7),
        ("a week", 7),
        ("month", 30),
        ("annual", 360),
        ("year", 360),
    ];
    days.extend(
        periods
            .iter()
            .filter(|(words, _)| given.has_text(words))
            .map(|(_, days)| days),
    );
    let mut support = Support::None;
    for from in known {
        let day =
            |of: Date, year| NaiveDate::from_ymd_opt(of.year.unwrap_or(year), of.month, of.day?);
        let Some(from) = day(*from, date.year.unwrap_or(2001)) else {
            continue;
        };
        let mut weigh = |found: Option<NaiveDate>, worth| {
            if found.is_some_and(|found| date.is_within(found.into())) {
                support = support.max(worth);
            }
        };
        for &length in &days {
            let end = after(from, length);
            weigh(end, Support::Shown);
            weigh(
                from.checked_sub_signed(TimeDelta::days(length.into())),
                Support::Shown,
            );
            // A term of months ends on the day before.
            weigh(
                end.and_then(|end| end.pred_opt())
                    .filter(|_| length % 30 == 0),
                Support::Possible,
            );
            let weekdays = from
                .iter_days()
                .skip(1)
                .filter(|day| day.weekday().number_from_monday() < 6);
            weigh(
                weekdays
                    .take(400)
                    .nth(length as usize - 1)
                    .filter(|_| skips_weekends),
                Support::Shown,
            );
            for times in (2..=MOST_REPEATS).filter(|_| repeats) {
                weigh(after(from, length * times), Support::Possible);
            }
            for &more in days.iter().filter(|more| **more != length) {
                let end = after(from, length + more);
                weigh(end, Support::Possible);
                weigh(
                    after(from, length)
                        .and_then(|end| end.checked_sub_signed(TimeDelta::days(more.into()))),
                    Support::Possible,
                );
            }
        }
        for day in from
            .iter_days()
            .skip(1)
            .take(14)
            .filter(|day| given.has_word(name(day.weekday())))
        {
            weigh(Some(day), Support::Possible);
        }
    }
    support
}

/// A length that is a whole number of months may have been given as one.
fn after(from: NaiveDate, days: u32) -> Option<NaiveDate> {
    match days % 30 {
        0 => from.checked_add_months(Months::new(days / 30)),
        _ => from.checked_add_signed(TimeDelta::days(days.into())),
    }
}

fn name(day: Weekday) -> &'static str {
    let names = [
        "monday",
        "tuesday",
        "wednesday",
        "thursday",
        "friday",
        "saturday",
        "sunday",
    ];
    names[day.num_days_from_monday() as usize]
}

/// Times are in minutes since midnight, and `lengths` in seconds.
pub fn time_support(
    time: u32,
    known: &[u32],
    lengths: &[f64],
    wording: &Wording,
    given: &Given,
) -> Support {
    let minutes: Vec<_> = lengths
        .iter()
        .filter(|seconds| **seconds < DAY)
        .map(|seconds| (seconds / 60.0) as i64)
        .collect();
    let in_other_zone =
        ZONE.is_match(wording.sentence) || (!wording.is_english && given.has_text("utc"));
    let repeats = REPEATS.is_match(wording.sentence) || given.matches(&REPEATS);
    let support = |from: &u32| {
        let gap = i64::from(time) - i64::from(*from);
        let is_gap = |length: i64| {
            length != 0
                && [gap - length, gap + length]
                    .iter()
                    .any(|rest| rest % MINUTES == 0)
        };
        let is_sum = |one: &i64| {
            minutes
                .iter()
                .any(|other| one != other && is_gap(one + other))
        };
        let is_repeat =
            |one: &i64| repeats && (2..=i64::from(MOST_REPEATS)).any(|times| is_gap(one * times));
        let is_shifted = |length: &i64| in_other_zone && (gap - length) % 30 == 0;
        if minutes.iter().any(|length| is_gap(*length)) || is_gap(minutes.iter().sum()) {
            Support::Shown
        } else if minutes
            .iter()
            .any(|length| is_sum(length) || is_repeat(length))
            || minutes.iter().chain(&[0]).any(is_shifted)
        {
            Support::Possible
        } else {
            Support::None
        }
    };
    known.iter().map(support).max().unwrap_or(Support::None)
}
