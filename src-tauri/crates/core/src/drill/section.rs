//! Where each part of a drill runs its commands and finds its files.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Drill;

/// A top-level key that can hold a command or a path.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Section {
    Environment,
    Agent,
    Dependencies,
    Reset,
    StopWhen,
    Faults,
    Hypothesis,
}

impl Section {
    pub const ALL: [Self; 7] = [
        Self::Environment,
        Self::Agent,
        Self::Dependencies,
        Self::Reset,
        Self::StopWhen,
        Self::Faults,
        Self::Hypothesis,
    ];

    pub fn key(self) -> &'static str {
        match self {
            Self::Environment => "environment",
            Self::Agent => "agent",
            Self::Dependencies => "dependencies",
            Self::Reset => "reset",
            Self::StopWhen => "stop_when",
            Self::Faults => "faults",
            Self::Hypothesis => "hypothesis",
        }
    }
}

impl Drill {
    /// Where the section's commands run and its paths begin. `own` is the drill file's folder.
    pub fn folder_of(&self, section: Section, own: &Path) -> PathBuf {
        let other = self.folders.as_ref().and_then(|all| all.get(&section));
        other.map_or_else(|| own.into(), |other| own.join(other))
    }
}
