//! How often a drill or a game day recurs.
//!
//! Recurrence is worked out on the wall clock and placed in its zone afterwards, so a meeting at
//! 10:00 stays at 10:00 across daylight saving.

mod rule;
#[cfg(test)]
mod tests;

use std::{fmt, str::FromStr};

use chrono::{Days, Months, NaiveDate, NaiveDateTime, NaiveTime, Offset, TimeDelta, TimeZone};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
use crate::suggest::did_you_mean;
pub use rule::Rule;

const LONGEST_DAYS: u32 = 5 * 366;
const NAMED: [(&str, Cadence); 6] = [
    ("daily", Cadence::Days(1)),
    ("weekly", Cadence::Days(7)),
    ("fortnightly", Cadence::Days(14)),
    ("monthly", Cadence::Months(1)),
    ("quarterly", Cadence::Months(3)),
    ("yearly", Cadence::Months(12)),
];

/// `weekly`, `every 2 weeks`, `monthly`, `quarterly` or a recurrence rule.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(try_from = "String", into = "String")]
#[cfg_attr(feature = "typescript", ts(type = "string"))]
pub enum Cadence {
    Days(u32),
    /// A day that a month lacks becomes that month's last.
    Months(u32),
    Rule(Rule),
}

impl Cadence {
    /// Every occurrence from `start`, a time on the wall clock of `zone`.
    pub fn occurrences(
        &self,
        start: NaiveDateTime,
        zone: Tz,
    ) -> impl Iterator<Item = Timestamp> + use<> {
        self.wall_times(start, zone)
            .map(move |wall| in_zone(wall, zone))
    }

    /// The days by which a drill last run on `day` falls due, and due again.
    pub fn deadlines(&self, day: NaiveDate) -> impl Iterator<Item = NaiveDate> + use<> {
        let mut dates = self
            .wall_times(day.and_time(NaiveTime::MIN), Tz::UTC)
            .map(|time| time.date());
        let (first, second) = (dates.next(), dates.next());
        // A run stands for the nearest of a rule's days, so one held a little early is on time.
        let is_met = |next: &NaiveDate| {
            *next == day || second.is_some_and(|then| (*next - day) * 2 < then - *next)
        };
        first
            .filter(|next| !is_met(next))
            .into_iter()
            .chain(second)
            .chain(dates)
    }

    fn wall_times(
        &self,
        start: NaiveDateTime,
        zone: Tz,
    ) -> Box<dyn Iterator<Item = NaiveDateTime>> {
        // Each counts from the start, so that the 31st comes back after February.
        match *self {
            Self::Days(days) => Box::new(
                (0..).map_while(move |n| start.checked_add_days(Days::new(n * u64::from(days)))),
            ),
            Self::Months(months) => Box::new(
                (0..).map_while(move |n| start.checked_add_months(Months::new(n * months))),
            ),
            Self::Rule(ref rule) => Box::new(rule.wall_times(start, zone)),
        }
    }
}

/// As RFC 5545 has it: a time that occurs twice is the first, and one that the clocks skip keeps
/// the offset from before the skip.
pub fn in_zone(wall: NaiveDateTime, zone: Tz) -> Timestamp {
    match zone.from_local_datetime(&wall).earliest() {
        Some(at) => at.to_utc(),
        None => {
            let before = zone
                .offset_from_utc_datetime(&(wall - TimeDelta::days(1)))
                .fix();
            (wall - before).and_utc()
        }
    }
}

impl FromStr for Cadence {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        if text.contains('=') {
            return text.parse().map(Self::Rule);
        }
        let lower = text.to_lowercase();
        if let Some((_, cadence)) = NAMED.iter().find(|(name, _)| *name == lower) {
            return Ok(cadence.clone());
        }
        let unreadable = || {
            format!(
                "`{text}` is not a cadence; write one like `weekly`, `every 2 weeks`, `monthly`, `quarterly` or `FREQ=MONTHLY;BYDAY=1TH`"
            )
        };
        let (count, unit) = match lower.split_whitespace().collect::<Vec<_>>()[..] {
            ["biweekly" | "bi-weekly" | "bimonthly" | "bi-monthly"] => {
                return Err(format!(
                    "`{text}` has two meanings; write one like `every 2 weeks`"
                ));
            }
            [word] => {
                let hint = did_you_mean(word, NAMED.iter().map(|(name, _)| name));
                return Err(format!(
                    "`{text}` is not a cadence like `every 2 weeks`; {hint}"
                ));
            }
            ["every", unit] => (1, unit),
            ["every", "other" | "two", unit] => (2, unit),
            ["every", count, unit] => (count.parse::<u16>().map_err(|_| unreadable())?, unit),
            _ => return Err(unreadable()),
        };
        let count = u32::from(count);
        let (cadence, days) = match unit.strip_suffix('s').unwrap_or(unit) {
            "day" => (Self::Days(count), count),
            "week" => (Self::Days(7 * count), 7 * count),
            "month" => (Self::Months(count), 30 * count),
            "quarter" => (Self::Months(3 * count), 91 * count),
            "year" => (Self::Months(12 * count), 365 * count),
            _ => return Err(unreadable()),
        };
        if !(1..=LONGEST_DAYS).contains(&days) {
            return Err(format!(
                "`{text}` is out of range; a cadence is from a day to five years"
            ));
        }
        Ok(cadence)
    }
}

impl fmt::Display for Cadence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Days(1) => f.write_str("daily"),
            Self::Days(7) => f.write_str("weekly"),
            Self::Days(days) if days % 7 == 0 => write!(f, "every {} weeks", days / 7),
            Self::Days(days) => write!(f, "every {days} days"),
            Self::Months(1) => f.write_str("monthly"),
            Self::Months(3) => f.write_str("quarterly"),
            Self::Months(12) => f.write_str("yearly"),
            Self::Months(months) => write!(f, "every {months} months"),
            Self::Rule(rule) => rule.fmt(f),
        }
    }
}

impl TryFrom<String> for Cadence {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Cadence> for String {
    fn from(cadence: Cadence) -> Self {
        cadence.to_string()
    }
}
