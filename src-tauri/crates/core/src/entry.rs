//! One fact in the record, as readers see it. The store adds the chain and the signature.

use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
use crate::finding::FindingEvent;
use crate::game_day::GameDayEvent;
use crate::program::ProgramEvent;
use crate::run::RunEvent;

/// Everything that can be recorded. Each variant's own `kind` tag is unique across all of them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "topic", rename_all = "snake_case")]
pub enum Event {
    Run(RunEvent),
    Finding(FindingEvent),
    GameDay(GameDayEvent),
    Program(ProgramEvent),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Entry {
    /// The chain that holds it. A run's own chain has the run's id.
    pub chain: String,
    /// Its place in the chain, from 0. With `chain`, this is its global id.
    pub seq: u64,
    /// The run, finding or game day that it is about.
    pub subject: String,
    pub at: Timestamp,
    /// False if it came from a key that this installation does not trust.
    pub trusted: bool,
    pub event: Event,
}

impl Event {
    pub fn as_run(&self) -> Option<&RunEvent> {
        match self {
            Self::Run(event) => Some(event),
            _ => None,
        }
    }
}

/// Whether the text stands for one in a part that this copy of the record lacks.
pub fn is_withheld(text: &str) -> bool {
    text.starts_with('[') && text.ends_with(" withheld]")
}
