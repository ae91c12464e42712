//! What is settled before the day: when, who, and which drills.

use chrono::{NaiveDateTime, TimeDelta};
use chrono_tz::Tz;
use serde::{Deserialize, Serialize};

use crate::cadence::{Cadence, in_zone};
use crate::clock::Timestamp;
use crate::limits;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct GameDayPlan {
    pub title: String,
    /// The time on the wall in `zone`.
    pub starts: NaiveDateTime,
    /// An IANA name, such as `Europe/Berlin`.
    pub zone: String,
    pub minutes: u32,
    /// A cadence. Ending the day plans the next one.
    pub repeats: Option<String>,
    /// The facilitator's own words, at the top of the brief.
    pub purpose: String,
    pub agenda: Vec<AgendaItem>,
    pub facilitator: String,
    pub stop_holder: String,
    pub scribe: Option<String>,
    pub observers: Vec<Watcher>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct AgendaItem {
    /// The drill's id.
    pub drill: String,
    pub title: String,
    pub path: String,
    /// The finding that this item re-drills.
    pub finding: Option<String>,
}

/// An observer, and what they keep their eyes on.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Watcher {
    pub name: String,
    pub watches: String,
}

impl GameDayPlan {
    pub fn time_zone(&self) -> Tz {
        self.zone.parse().unwrap_or(Tz::UTC)
    }

    pub fn cadence(&self) -> Option<Cadence> {
        self.repeats.as_ref()?.parse().ok()
    }

    pub fn starts_at(&self) -> Timestamp {
        in_zone(self.starts, self.time_zone())
    }

    pub fn ends_at(&self) -> Timestamp {
        self.starts_at() + TimeDelta::minutes(self.minutes.into())
    }

    /// Everyone with a role, once each.
    pub fn people(&self) -> Vec<&str> {
        let leads = [&self.facilitator, &self.stop_holder]
            .into_iter()
            .chain(&self.scribe);
        let mut people = vec![];
        for name in leads.chain(self.observers.iter().map(|observer| &observer.name)) {
            if !people.contains(&name.as_str()) {
                people.push(name.as_str());
            }
        }
        people
    }

    pub fn watcher(&self, name: &str) -> Option<&Watcher> {
        self.observers.iter().find(|observer| observer.name == name)
    }

    /// The first thing wrong with it, as a cause and a fix.
    pub fn check(&self) -> Result<(), String> {
        self.check_sizes()?;
        for (text, fix) in [
            (&self.title, "Give the game day a title."),
            (&self.facilitator, "Name the facilitator."),
            (
                &self.stop_holder,
                "Name the stop operator, who stays ready to stop a run.",
            ),
        ] {
            if text.trim().is_empty() {
                return Err(fix.into());
            }
        }
        self.check_time()?;
        if self.agenda.is_empty() {
            return Err("Put at least one drill on the agenda.".into());
        }
        self.check_observers()
    }

    fn check_sizes(&self) -> Result<(), String> {
        if self.agenda.len().max(self.observers.len()) > limits::GAME_DAY_ITEMS {
            let most = limits::GAME_DAY_ITEMS;
            return Err(format!(
                "A game day has at most {most} drills and {most} observers."
            ));
        }
        [
            &self.title,
            &self.purpose,
            &self.zone,
            &self.facilitator,
            &self.stop_holder,
        ]
        .into_iter()
        .chain(self.scribe.iter().chain(&self.repeats))
        .chain(
            self.observers
                .iter()
                .flat_map(|observer| [&observer.name, &observer.watches]),
        )
        .try_for_each(|text| check_length(text))
    }

    fn check_time(&self) -> Result<(), String> {
        if self.zone.parse::<Tz>().is_err() {
            let zone = &self.zone;
            return Err(format!(
                "`{zone}` is not a time zone. Use a name such as Europe/Berlin."
            ));
        }
        if !(2000..=9000).contains(&chrono::Datelike::year(&self.starts)) {
            return Err("Give the date and time that the game day starts.".into());
        }
        if !(1..=24 * 60).contains(&self.minutes) {
            return Err("A game day lasts from 1 minute to 24 hours.".into());
        }
        self.repeats
            .iter()
            .try_for_each(|text| text.parse::<Cadence>().map(drop))
    }

    fn check_observers(&self) -> Result<(), String> {
        if self.observers.is_empty() {
            return Err("Name at least one observer.".into());
        }
        for (index, Watcher { name, .. }) in self.observers.iter().enumerate() {
            if name.trim().is_empty() {
                return Err(format!("Observer {} has no name.", index + 1));
            }
            if self.observers[..index]
                .iter()
                .any(|earlier| earlier.name == *name)
            {
                return Err(format!("Two observers are named {name}. Tell them apart."));
            }
        }
        Ok(())
    }
}

pub(super) fn check_length(text: &str) -> Result<(), String> {
    if text.len() > limits::NOTE_BYTES {
        return Err(format!(
            "Shorten the text to at most {} bytes.",
            limits::NOTE_BYTES
        ));
    }
    Ok(())
}
