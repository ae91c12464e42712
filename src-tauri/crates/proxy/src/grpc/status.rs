//! The status of a call, as its trailers give it.

use std::time::Duration;

use http::{HeaderMap, HeaderValue};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, utf8_percent_encode};

use crate::form::ErrorReply;
use crate::wire::google_code;

const STATUS: &str = "grpc-status";
const MESSAGE: &str = "grpc-message";
const WAIT: &str = "grpc-retry-pushback-ms";
const ALL: [&str; 4] = [STATUS, MESSAGE, WAIT, "grpc-status-details-bin"];
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');

/// In the order of their numbers.
const NAMES: [&str; 17] = [
    "OK",
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
];
const UNKNOWN: usize = 2;

pub enum Status {
    Ok,
    Failed {
        /// `UNAVAILABLE: try later`
        words: String,
        retry_after_ms: Option<u64>,
    },
}

impl Status {
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<u64>().ok();
        headers.get(STATUS)?;
        let name = match number(STATUS) {
            Some(0) => return Some(Self::Ok),
            code => code.and_then(|code| NAMES.get(code as usize)),
        };
        let name = name.unwrap_or(&NAMES[UNKNOWN]);
        let message = headers.get(MESSAGE).map(HeaderValue::as_bytes);
        let message = percent_decode(message.unwrap_or_default()).decode_utf8_lossy();
        Some(Self::Failed {
            words: match message.is_empty() {
                true => name.to_string(),
                false => format!("{name}: {message}"),
            },
            retry_after_ms: number(WAIT),
        })
    }
}

pub fn write_success(headers: &mut HeaderMap) {
    take(headers);
    headers.insert(STATUS, 0.into());
}

/// With the code that Google's APIs pair with the failure's HTTP status.
pub fn write_failure(headers: &mut HeaderMap, failure: &ErrorReply) {
    let name = google_code(failure.status);
    let code = NAMES.iter().position(|known| *known == name);
    headers.insert(STATUS, code.unwrap_or(UNKNOWN).into());
    let message = utf8_percent_encode(failure.message.trim(), ESCAPED).to_string();
    if let Ok(message) = message.parse() {
        headers.insert(MESSAGE, message);
    }
    if let Some(wait) = failure.retry_after.as_ref().map(Duration::as_millis) {
        headers.insert(WAIT, (wait as u64).into());
    }
}

pub fn copy(from: &HeaderMap, to: &mut HeaderMap) {
    for name in ALL {
        if let Some(value) = from.get(name) {
            to.insert(name, value.clone());
        }
    }
}

pub fn take(headers: &mut HeaderMap) -> Option<HeaderMap> {
    let mut status = HeaderMap::new();
    copy(headers, &mut status);
    for name in ALL {
        headers.remove(name);
    }
    status.contains_key(STATUS).then_some(status)
}

pub fn is_same(one: &HeaderMap, other: &HeaderMap) -> bool {
    one.get(STATUS) == other.get(STATUS)
}
