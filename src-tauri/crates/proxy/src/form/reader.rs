//! Reads an HTTP reply for the record, a chunk at a time.

use std::collections::BTreeSet;
use std::time::SystemTime;

use bytes::Bytes;
use drillbook_core::limits::MESSAGE_BYTES;
use drillbook_core::run::{BlindSpotKind, Did};
use http::header::{CONTENT_LOCATION, CONTENT_TYPE, LINK, LOCATION, REFRESH};
use http::{HeaderMap, StatusCode};

use super::Form;
use crate::a2a::A2aForm;
use crate::grpc::{self, GrpcForm};
use crate::model::{ModelReader, Said};
use crate::wire::{Framing, text};

const MEDIA: [&str; 4] = ["image/", "audio/", "video/", "application/pdf"];

/// What the record keeps of a reply.
#[derive(Default)]
pub struct ReplyNotes {
    pub outcome: Did,
    pub text: String,
    pub status: Option<u16>,
    pub retry_after_ms: Option<u64>,
    pub is_replayed: bool,
    /// The headers that lead somewhere, a line each.
    pub links: String,
    pub said: Option<Said>,
    /// The id of the A2A task that it tells of.
    pub task: Option<String>,
    /// A model's reply as it came, unless it was streamed.
    pub body: Option<Bytes>,
    /// It was not read whole.
    pub is_oversized: bool,
    pub unseen: BTreeSet<BlindSpotKind>,
}

impl ReplyNotes {
    /// As much as the status and headers tell.
    pub fn of_head(status: StatusCode, headers: &HeaderMap) -> Self {
        let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
        let number = |name| header(name)?.parse::<f64>().ok();
        let date = |name| httpdate::parse_http_date(header(name)?).ok();
        // The server's own clock is the one that its date goes by.
        let until_date = || {
            let wait =
                date("retry-after")?.duration_since(date("date").unwrap_or_else(SystemTime::now));
            Some(wait.unwrap_or_default().as_secs_f64())
        };
        let wait = || {
            number("retry-after-ms")
                .or_else(|| Some(number("retry-after").or_else(until_date)? * 1e3))
        };
        // A 307 or 308 asks for the same request again, elsewhere.
        let has_failed = matches!(status.as_u16(), 307 | 308 | 400..);
        let links = [LOCATION, CONTENT_LOCATION, LINK, REFRESH]
            .into_iter()
            .flat_map(|name| headers.get_all(name));
        let is_upgrade = status == StatusCode::SWITCHING_PROTOCOLS;
        Self {
            outcome: if has_failed {
                Did::Failed
            } else {
                Did::Succeeded
            },
            status: Some(status.as_u16()),
            retry_after_ms: has_failed.then(wait).flatten().map(|ms| ms as u64),
            is_replayed: header("idempotent-replayed")
                .is_some_and(|said| said.eq_ignore_ascii_case("true")),
            links: links.map(|link| text(link.as_bytes()) + "\n").collect(),
            unseen: is_upgrade
                .then_some(BlindSpotKind::RawBytes)
                .into_iter()
                .collect(),
            ..Self::default()
        }
    }

    /// It is a model's stream.
    pub fn is_stream(&self) -> bool {
        self.said.is_some() && self.body.is_none()
    }
}

pub struct Reader {
    reading: ReplyNotes,
    model: Option<Box<ModelReader>>,
    a2a: Option<Box<(A2aForm, Framing)>>,
    /// The headers of a gRPC reply, and its status once that has come.
    grpc: Option<Box<HeaderMap>>,
    kept: Vec<u8>,
    is_media: bool,
}

impl Reader {
    pub fn new(form: &Form, status: StatusCode, headers: &HeaderMap) -> Self {
        let model = match form {
            Form::Model(form) if status.is_success() => {
                Some(ModelReader::new(form.api, form.streams(headers)).into())
            }
            _ => None,
        };
        let a2a = match form {
            Form::A2a(form) if status.is_success() => Some((form.clone(), Framing::of(headers))),
            _ => None,
        };
        let kind = headers
            .get(CONTENT_TYPE)
            .map_or(&[][..], |kind| kind.as_bytes());
        Self {
            reading: ReplyNotes::of_head(status, headers),
            model,
            a2a: a2a.map(Box::new),
            grpc: matches!(form, Form::Grpc(_)).then(|| headers.clone().into()),
            kept: Vec::new(),
            is_media: MEDIA.iter().any(|media| kind.starts_with(media.as_bytes())),
        }
    }

    pub fn feed(&mut self, chunk: Bytes) {
        if let Some(model) = &mut self.model {
            return model.feed(chunk);
        }
        let room = MESSAGE_BYTES - self.kept.len();
        self.reading.is_oversized |= chunk.len() > room;
        self.kept.extend(&chunk[..chunk.len().min(room)]);
    }

    pub fn read_trailers(&mut self, trailers: &HeaderMap) {
        if let Some(headers) = &mut self.grpc {
            grpc::copy_status(trailers, headers);
        }
    }

    /// Some of the body could not be decoded.
    pub fn skip(&mut self) {
        self.reading.is_oversized = true;
    }

    pub fn said_so_far(&mut self) -> Option<&mut Said> {
        self.model.as_mut().map(|model| &mut model.said)
    }

    pub fn finish(self, has_ended: bool) -> ReplyNotes {
        let Self {
            mut reading,
            model,
            a2a,
            grpc,
            kept,
            is_media,
        } = self;
        match (model, grpc) {
            (Some(model), _) => model.finish(&mut reading, has_ended),
            (_, Some(headers)) => GrpcForm::read(&mut reading, &headers, kept.into()),
            (None, None) => {
                if (is_media && !kept.is_empty()) || memchr::memchr(0, &kept).is_some() {
                    reading.unseen.insert(BlindSpotKind::UnreadSource);
                }
                reading.text = String::from_utf8(kept)
                    .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into());
            }
        }
        if let Some((form, framing)) = a2a.as_deref() {
            form.read(&mut reading, *framing, has_ended);
        }
        reading
    }
}
