//! One entry as a line of JSON, read without copying, since hashes cover the bytes as written.

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::Event;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::history::Repeats;
use crate::parts::{Part, Parts, join};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Line<'a> {
    /// A [`ChainedEntry`].
    #[serde(borrow)]
    pub entry: &'a RawValue,
    pub hash: &'a str,
    #[serde(borrow)]
    pub signature: Option<&'a str>,
    #[serde(borrow, default)]
    pub parts: ByPart<&'a RawValue>,
}

/// What the chain's hash covers.
#[derive(Serialize, Deserialize)]
pub struct ChainedEntry<'a> {
    pub chain: &'a str,
    pub seq: i64,
    /// These two are given once, in the chain's first entry.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub subject: Option<&'a str>,
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub signer: Option<&'a str>,
    pub at: Timestamp,
    #[serde(borrow)]
    pub event: &'a RawValue,
    #[serde(borrow, default, skip_serializing_if = "ByPart::is_empty")]
    pub digests: ByPart<&'a str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repeats: Option<Repeats>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ByPart<T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    bodies: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    names: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hosts: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    other: Option<T>,
}

impl<T: Copy> ByPart<T> {
    pub fn from_fn(value: impl FnMut(Part) -> Option<T>) -> Self {
        let [bodies, names, notes, hosts, other] = Part::ALL.map(value);
        Self {
            bodies,
            names,
            notes,
            hosts,
            other,
        }
    }

    pub fn get(&self, part: Part) -> Option<T> {
        [self.bodies, self.names, self.notes, self.hosts, self.other][part as usize]
    }

    pub fn only(&self, kept: Parts) -> Self {
        Self::from_fn(|part| self.get(part).filter(|_| kept.has(part)))
    }

    fn is_empty(&self) -> bool {
        Part::ALL.iter().all(|&part| self.get(part).is_none())
    }
}

impl<T: Copy> Default for ByPart<T> {
    fn default() -> Self {
        Self::from_fn(|_| None)
    }
}

/// Lets a reader skip the bulk of a run. The values are bits in the `batches` table.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layer {
    Outline = 1,
    Traffic = 2,
    Output = 4,
}

impl<'a> Line<'a> {
    pub fn parse(text: &'a str) -> serde_json::Result<(Self, ChainedEntry<'a>)> {
        let line: Self = serde_json::from_str(text)?;
        let chained = serde_json::from_str(line.entry.get())?;
        Ok((line, chained))
    }

    pub fn write(&self, lines: &mut String) {
        let parts = ByPart::from_fn(|part| self.parts.get(part).map(RawValue::get));
        write_line(lines, self.entry.get(), self.hash, self.signature, parts);
    }

    /// The event with the given parts put back. `None` if this version does not know it.
    pub fn event(&self, chained: &ChainedEntry, shown: Parts) -> Option<Event> {
        let parts = self.parts.only(shown);
        let texts = Part::ALL.map(|part| parts.get(part).map(RawValue::get));
        serde_json::from_str(&join(chained.event.get(), texts).ok()?).ok()
    }
}

/// `entry` and `parts` are JSON already, which serde would read again before it wrote them. Nothing
/// in `hash` or `signature` needs an escape.
pub fn write_line(
    lines: &mut String,
    entry: &str,
    hash: &str,
    signature: Option<&str>,
    parts: ByPart<&str>,
) {
    lines.extend([r#"{"entry":"#, entry, r#","hash":""#, hash, "\""]);
    if let Some(signature) = signature {
        lines.extend([r#","signature":""#, signature, "\""]);
    }
    let mut lead = r#","parts":{""#;
    for part in Part::ALL {
        if let Some(texts) = parts.get(part) {
            lines.extend([lead, part.word(), "\":", texts]);
            lead = ",\"";
        }
    }
    lines.push_str(if parts.is_empty() { "}\n" } else { "}}\n" });
}

impl ChainedEntry<'_> {
    /// The event's topic and kind, which the format puts first.
    pub fn tags(&self) -> (&str, &str) {
        tags(self.event.get())
    }

    pub fn layer(&self) -> Layer {
        match self.tags() {
            ("run", "call" | "fault_fired") => Layer::Traffic,
            ("run", "output") => Layer::Output,
            _ => Layer::Outline,
        }
    }
}

fn tags(event: &str) -> (&str, &str) {
    fn after<'a>(text: &'a str, key: &str) -> (&'a str, &'a str) {
        text.strip_prefix(key)
            .and_then(|rest| rest.split_once('"'))
            .unwrap_or_default()
    }
    let (topic, rest) = after(event, "{\"topic\":\"");
    (topic, after(rest, ",\"kind\":\"").0)
}
