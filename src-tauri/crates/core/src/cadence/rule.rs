//! A recurrence rule of RFC 5545, such as `FREQ=MONTHLY;BYDAY=1TH`.

use std::{fmt, str::FromStr};

use chrono::{NaiveDate, NaiveDateTime, TimeZone};
use chrono_tz::Tz;
use rrule::{Frequency, RRule, Unvalidated};

use super::in_zone;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    text: String,
    /// Without `UNTIL`, which is an instant while the rest is wall-clock time.
    pattern: Box<RRule<Unvalidated>>,
    until: Option<Until>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Until {
    Utc(NaiveDateTime),
    Wall(NaiveDateTime),
}

impl Rule {
    pub(super) fn wall_times(
        &self,
        start: NaiveDateTime,
        zone: Tz,
    ) -> impl Iterator<Item = NaiveDateTime> + use<> {
        let until = self.until;
        let set = self
            .pattern
            .clone()
            .build(rrule::Tz::UTC.from_utc_datetime(&start));
        let times = set.ok().map(|set| (&set.limit()).into_iter());
        times
            .into_iter()
            .flatten()
            .map(|at| at.naive_utc())
            .take_while(move |wall| match until {
                Some(Until::Utc(last)) => in_zone(*wall, zone).naive_utc() <= last,
                Some(Until::Wall(last)) => *wall <= last,
                None => true,
            })
    }
}

impl FromStr for Rule {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let wrong = |why: &dyn fmt::Display| {
            format!("`{typed}` is not a recurrence rule like `FREQ=MONTHLY;BYDAY=1TH`: {why}")
        };
        // The library slices by bytes, and would panic.
        if typed.contains(|letter: char| !letter.is_ascii() && !letter.is_whitespace()) {
            return Err(wrong(&"it takes only ASCII letters, digits and signs"));
        }
        let upper: String = typed.to_uppercase().split_whitespace().collect();
        let text = upper.trim_start_matches("RRULE:").trim_end_matches(';');
        let (ends, parts): (Vec<_>, Vec<_>) =
            text.split(';').partition(|part| part.starts_with("UNTIL="));
        let until = match ends[..] {
            [] => None,
            [end] => Some(
                until(&end["UNTIL=".len()..])
                    .ok_or_else(|| wrong(&"write UNTIL as 20271231 or 20271231T170000Z"))?,
            ),
            _ => return Err(wrong(&"it has UNTIL twice")),
        };
        let pattern: RRule<Unvalidated> = parts.join(";").parse().map_err(|why| wrong(&why))?;
        let times_a_day = [
            pattern.get_by_hour(),
            pattern.get_by_minute(),
            pattern.get_by_second(),
        ];
        let frequency = pattern.get_freq();
        if matches!(
            frequency,
            Frequency::Hourly | Frequency::Minutely | Frequency::Secondly
        ) || times_a_day.iter().any(|values| values.len() > 1)
        {
            return Err(wrong(&"a cadence recurs at most once a day"));
        }
        let probe = rrule::Tz::UTC
            .with_ymd_and_hms(2000, 1, 1, 0, 0, 0)
            .unwrap();
        let set = pattern.clone().build(probe).map_err(|why| wrong(&why))?;
        if pattern.get_interval() == 0 || (&set.limit()).into_iter().next().is_none() {
            return Err(wrong(&"no day fits it"));
        }
        Ok(Self {
            text: text.into(),
            pattern: Box::new(pattern),
            until,
        })
    }
}

fn until(text: &str) -> Option<Until> {
    let time = |text| NaiveDateTime::parse_from_str(text, "%Y%m%dT%H%M%S").ok();
    let end_of_day = || {
        NaiveDate::parse_from_str(text, "%Y%m%d")
            .ok()?
            .and_hms_opt(23, 59, 59)
    };
    match text.strip_suffix('Z') {
        Some(utc) => time(utc).map(Until::Utc),
        None => time(text).or_else(end_of_day).map(Until::Wall),
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
