//! Splits an event into a public skeleton and parts that can be detached.
//!
//! The skeleton is the event's JSON with a placeholder for each private text. A part is a JSON
//! array: a random salt, then the texts that its placeholders stand for, in order.

mod classes;
mod people;
mod screen;
mod split;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

pub use people::People;
pub use screen::Screen;
pub use split::split;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// What agents, tools and models said.
    Bodies,
    /// People.
    Names,
    /// What people wrote.
    Notes,
    /// Addresses, paths, commands and messages that may name them.
    Hosts,
    /// Text that nobody has classified.
    Other,
}

const ENDING: &str = " withheld]\"";

impl Part {
    pub const ALL: [Self; 5] = [
        Self::Bodies,
        Self::Names,
        Self::Notes,
        Self::Hosts,
        Self::Other,
    ];

    pub fn word(self) -> &'static str {
        ["bodies", "names", "notes", "hosts", "other"][self as usize]
    }

    /// As JSON.
    fn placeholder(self) -> &'static str {
        match self {
            Self::Bodies => "\"[body withheld]\"",
            Self::Names => "\"[name withheld]\"",
            Self::Notes => "\"[note withheld]\"",
            Self::Hosts => "\"[host withheld]\"",
            Self::Other => "\"[text withheld]\"",
        }
    }
}

/// A set of parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parts(pub(crate) u8);

impl Parts {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(0b11111);

    /// The parts that a user asked for. Unclassified text might be any of the four kinds, so it
    /// goes only with all of them.
    pub fn chosen(parts: &[Part]) -> Self {
        let named = parts.iter().fold(Self::NONE, |set, &part| set.with(part));
        if named.with(Part::Other) == Self::ALL {
            Self::ALL
        } else {
            named.without(Part::Other)
        }
    }

    pub fn has(self, part: Part) -> bool {
        self.0 & 1 << part as u8 != 0
    }

    pub fn with(self, part: Part) -> Self {
        Self(self.0 | 1 << part as u8)
    }

    pub fn without(self, part: Part) -> Self {
        Self(self.0 & !(1 << part as u8))
    }

    pub fn list(self) -> Vec<Part> {
        Part::ALL
            .into_iter()
            .filter(|&part| self.has(part))
            .collect()
    }
}

/// Puts the texts of the given parts back. The placeholders of the others stay.
pub fn join(skeleton: &str, parts: [Option<&str>; 5]) -> Result<String, String> {
    let mut texts: [_; 5] = Default::default();
    let mut size = skeleton.len();
    for (texts, part) in texts.iter_mut().zip(parts) {
        if let Some(part) = part {
            let list: Vec<&RawValue> =
                serde_json::from_str(part).map_err(|error| error.to_string())?;
            *texts = Some(list.into_iter().skip(1));
            size += part.len();
        }
    }
    let mut joined = String::with_capacity(size);
    let mut rest = skeleton;
    while let Some(found) = rest.find(ENDING) {
        let (before, after) = rest.split_at(found + ENDING.len());
        let part = Part::ALL
            .into_iter()
            .find(|part| before.ends_with(part.placeholder()));
        match part.and_then(|part| Some((part, texts[part as usize].as_mut()?))) {
            Some((part, texts)) => {
                let text = texts
                    .next()
                    .map(RawValue::get)
                    .filter(|text| text.starts_with('"'));
                joined.push_str(&before[..before.len() - part.placeholder().len()]);
                joined.push_str(text.ok_or("a part has too few texts")?);
            }
            None => joined.push_str(before),
        }
        rest = after;
    }
    joined.push_str(rest);
    Ok(joined)
}

#[cfg(test)]
mod tests;
