//! Why a run was stopped, and whether the stop was confirmed.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum StopSource {
    Button,
    Shortcut,
    Tray,
    WindowClosed,
    Signal,
    /// `drillbook abort`.
    Command,
    Observer,
    /// One of the drill's stop conditions.
    Condition,
    /// A live credential or a refused address was seen.
    Safety,
    GuardLost,
    EngineLost,
    RecordFailed,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct StopCause {
    pub source: StopSource,
    /// A sentence for people, such as "The agent made more than 200 calls".
    #[serde(default)]
    pub detail: String,
}

impl StopCause {
    pub fn new(source: StopSource, detail: impl Into<String>) -> Self {
        Self {
            source,
            detail: detail.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Stopped {
    pub cause: StopCause,
    /// The agent is known to be gone and no fault is live.
    pub confirmed: bool,
    pub took_ms: Option<f64>,
    /// What may still be running or changed, when not confirmed.
    #[serde(default)]
    pub left: Vec<String>,
}
