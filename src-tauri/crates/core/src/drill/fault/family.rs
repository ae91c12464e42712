//! The families of faults. Each kind names its own in the catalogue.

use serde::Serialize;

use super::Fault;

/// Kinds of fault, grouped by what the agent has to cope with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FaultFamily {
    Down,
    Error,
    Slow,
    LostReply,
    WrongData,
    RateLimit,
}

impl FaultFamily {
    pub const ALL: [Self; 6] = [
        Self::Down,
        Self::Error,
        Self::Slow,
        Self::LostReply,
        Self::WrongData,
        Self::RateLimit,
    ];

    /// `None` for a command of the user's own, which could do anything, and for a crash of the
    /// agent, in which no dependency fails.
    pub fn of(fault: &Fault) -> Option<Self> {
        (fault.inject.definition().family)(fault)
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Down => "Down",
            Self::Error => "Error",
            Self::Slow => "Slow",
            Self::LostReply => "Lost reply",
            Self::WrongData => "Wrong data",
            Self::RateLimit => "Rate limit",
        }
    }
}
