//! Who asked for a stop, and what came of it.

use std::time::Instant;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Requester {
    /// [`abort_all`](crate::abort_all), from any process.
    Command,
    GuardLost,
    EngineLost,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StopRequest {
    pub source: Requester,
    /// A sentence for people.
    pub detail: String,
}

impl StopRequest {
    pub fn new(source: Requester, detail: impl Into<String>) -> Self {
        Self {
            source,
            detail: detail.into(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StopReport {
    /// Every process is known to be gone, and every stop and undo command succeeded.
    pub confirmed: bool,
    pub took_ms: f64,
    /// What may still be running or changed.
    pub left: Vec<String>,
}

impl StopReport {
    pub(crate) fn new(began: Instant, left: Vec<String>) -> Self {
        Self {
            confirmed: left.is_empty(),
            took_ms: began.elapsed().as_secs_f64() * 1e3,
            left,
        }
    }
}
