//! Reads an HTTP reply for the record, a chunk at a time.

use bytes::Bytes;
use drillbook_core::limits::BODY_BYTES;
use drillbook_core::run::Did;
use http::{HeaderMap, StatusCode};

use super::Form;
use crate::model::{Listener, Said};
use crate::wire::Framing;

/// What the record keeps of a reply.
#[derive(Default)]
pub struct Reading {
    pub outcome: Did,
    pub text: String,
    pub status: Option<u16>,
    pub retry_after_ms: Option<u64>,
    pub said: Option<Said>,
    pub is_oversized: bool,
}

impl Reading {
    /// As much as the status and headers tell.
    pub fn of_head(status: StatusCode, headers: &HeaderMap) -> Self {
        let number = |name: &str| headers.get(name)?.to_str().ok()?.trim().parse::<f64>().ok();
        // A 307 or 308 asks for the same request again, elsewhere.
        let has_failed = matches!(status.as_u16(), 307 | 308 | 400..);
        let wait = || number("retry-after-ms").or_else(|| Some(number("retry-after")? * 1e3));
        Self {
            outcome: if has_failed {
                Did::Failed
            } else {
                Did::Succeeded
            },
            status: Some(status.as_u16()),
            retry_after_ms: has_failed.then(wait).flatten().map(|ms| ms as u64),
            ..Self::default()
        }
    }
}

pub struct Reader {
    reading: Reading,
    model: Option<Box<Listener>>,
    kept: Vec<u8>,
}

impl Reader {
    pub fn new(form: &Form, status: StatusCode, headers: &HeaderMap) -> Self {
        let model = match form {
            Form::Model(form) if status.is_success() => {
                Some(Listener::new(form.api, Framing::of(headers) == Framing::Events).into())
            }
            _ => None,
        };
        Self {
            reading: Reading::of_head(status, headers),
            model,
            kept: Vec::new(),
        }
    }

    pub fn feed(&mut self, chunk: Bytes) {
        if let Some(model) = &mut self.model {
            return model.feed(chunk);
        }
        let room = BODY_BYTES - self.kept.len();
        self.reading.is_oversized |= chunk.len() > room;
        self.kept.extend(&chunk[..chunk.len().min(room)]);
    }

    /// Some of the body could not be decoded.
    pub fn skip(&mut self) {
        self.reading.is_oversized = true;
    }

    pub fn said_so_far(&self) -> Option<&Said> {
        self.model.as_ref().map(|model| &model.said)
    }

    pub fn finish(self, has_ended: bool) -> Reading {
        let Self {
            mut reading,
            model,
            kept,
        } = self;
        match model {
            Some(model) => model.finish(&mut reading, has_ended),
            None => {
                reading.text = String::from_utf8(kept)
                    .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
            }
        }
        reading
    }
}
