//! Bodies: reading one up to the limit, and making one.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use drillbook_core::limits::MESSAGE_BYTES;
use futures_util::Stream;
use futures_util::stream::unfold;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Body as _, Frame, Incoming};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::HangUp;
use crate::outlet::Piece;

pub type Body = UnsyncBoxBody<Bytes, io::Error>;

pub fn whole(bytes: Bytes) -> Body {
    Full::new(bytes)
        .map_err(|never| match never {})
        .boxed_unsync()
}

pub fn streamed(frames: impl Stream<Item = io::Result<Frame<Bytes>>> + Send + 'static) -> Body {
    StreamBody::new(frames).boxed_unsync()
}

pub fn from_pieces(pieces: mpsc::Receiver<Piece>) -> Body {
    streamed(unfold(pieces, async |mut pieces| {
        let frame = match pieces.recv().await? {
            Piece::Data(bytes) => Ok(Frame::data(bytes)),
            Piece::Break => Err(broken().await),
        };
        Some((frame, pieces))
    }))
}

/// hyper flushes only while a body is not ready, and discards what it holds on an error.
pub async fn broken() -> io::Error {
    tokio::task::yield_now().await;
    io::ErrorKind::ConnectionAborted.into()
}

pub async fn next_chunk(body: &mut Incoming) -> Result<Option<Bytes>, HangUp> {
    while !body.is_end_stream() {
        let Some(frame) = body.frame().await else {
            break;
        };
        if let Ok(chunk) = frame.map_err(|_| HangUp)?.into_data() {
            return Ok(Some(chunk));
        }
    }
    Ok(None)
}

/// The start of a body, and the rest if there is more.
pub struct Collected {
    pub bytes: Bytes,
    pub rest: Option<Incoming>,
}

impl Collected {
    pub fn is_oversized(&self) -> bool {
        self.bytes.len() > MESSAGE_BYTES
    }
}

/// Reads until the body ends, passes the limit, or has flowed for `patience`.
pub async fn collect(mut body: Incoming, patience: Option<Duration>) -> Result<Collected, HangUp> {
    let first = next_chunk(&mut body).await?.unwrap_or_default();
    if body.is_end_stream() {
        return Ok(Collected {
            bytes: first,
            rest: None,
        });
    }
    let deadline = patience.map(|patience| Instant::now() + patience);
    let to_come = body.size_hint().lower().min(MESSAGE_BYTES as u64) as usize;
    let mut bytes = Vec::with_capacity(first.len() + to_come);
    bytes.extend(&first[..]);
    while bytes.len() <= MESSAGE_BYTES {
        let next = match deadline {
            Some(deadline) => timeout_at(deadline, next_chunk(&mut body)).await,
            None => Ok(next_chunk(&mut body).await),
        };
        let Ok(next) = next else { break };
        match next? {
            Some(chunk) => bytes.extend(&chunk[..]),
            None => {
                return Ok(Collected {
                    bytes: bytes.into(),
                    rest: None,
                });
            }
        }
    }
    Ok(Collected {
        bytes: bytes.into(),
        rest: Some(body),
    })
}
