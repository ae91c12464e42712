//! Bodies: reading one up to the limit, and making one.

use std::io;
use std::time::Duration;

use bytes::Bytes;
use drillbook_core::limits::MESSAGE_BYTES;
use futures_util::stream::{iter, unfold};
use futures_util::{Stream, StreamExt};
use http::HeaderMap;
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, BodyStream, Full, StreamBody};
use hyper::body::{Body as _, Frame, Incoming};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use super::HangUp;
use crate::outlet::Piece;

pub type Body = UnsyncBoxBody<Bytes, io::Error>;
/// Boxed, since few messages have any.
pub type Trailers = Box<HeaderMap>;

pub fn whole(bytes: Bytes) -> Body {
    Full::new(bytes)
        .map_err(|never| match never {})
        .boxed_unsync()
}

pub fn streamed(frames: impl Stream<Item = io::Result<Frame<Bytes>>> + Send + 'static) -> Body {
    StreamBody::new(frames).boxed_unsync()
}

pub fn followed_by(body: Body, trailers: Option<Trailers>) -> Body {
    match trailers {
        Some(trailers) => {
            streamed(BodyStream::new(body).chain(iter([Ok(Frame::trailers(*trailers))])))
        }
        None => body,
    }
}

pub fn from_pieces(pieces: mpsc::Receiver<Piece>) -> Body {
    streamed(unfold(pieces, async |mut pieces| {
        let frame = match pieces.recv().await? {
            Piece::Data(bytes) => Ok(Frame::data(bytes)),
            Piece::Trailers(trailers) => Ok(Frame::trailers(*trailers)),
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
    next_chunk_noting(body, &mut None).await
}

/// The same, and it keeps the trailers that it comes to.
pub async fn next_chunk_noting(
    body: &mut Incoming,
    trailers: &mut Option<Trailers>,
) -> Result<Option<Bytes>, HangUp> {
    while !body.is_end_stream() {
        let Some(frame) = body.frame().await else {
            break;
        };
        match frame.map_err(|_| HangUp)?.into_data() {
            Ok(chunk) => return Ok(Some(chunk)),
            Err(frame) => *trailers = frame.into_trailers().ok().map(Box::new),
        }
    }
    Ok(None)
}

/// The start of a body, and the rest if there is more.
#[derive(Default)]
pub struct Collected {
    pub bytes: Bytes,
    pub rest: Option<Incoming>,
    pub trailers: Option<Trailers>,
}

impl Collected {
    pub fn unread(body: Incoming) -> Self {
        Self {
            rest: Some(body),
            ..Self::default()
        }
    }

    pub fn whole(bytes: Bytes) -> Self {
        Self {
            bytes,
            ..Self::default()
        }
    }

    pub fn is_oversized(&self) -> bool {
        self.bytes.len() > MESSAGE_BYTES
    }
}

/// Reads until the body ends, passes the limit, or has flowed for `patience`.
pub async fn collect(mut body: Incoming, patience: Option<Duration>) -> Result<Collected, HangUp> {
    let mut trailers = None;
    let first = next_chunk_noting(&mut body, &mut trailers).await?;
    let Some(first) = first else {
        return Ok(Collected {
            trailers,
            ..Collected::default()
        });
    };
    if body.is_end_stream() {
        return Ok(Collected::whole(first));
    }
    let deadline = patience.map(|patience| Instant::now() + patience);
    let to_come = body.size_hint().lower().min(MESSAGE_BYTES as u64) as usize;
    let mut bytes = Vec::with_capacity(first.len() + to_come);
    bytes.extend(&first[..]);
    collect_on(bytes, body, |_| deadline).await
}

/// Adds to `bytes` until the body ends or passes the limit, or until the `deadline` for what has
/// come so far.
pub async fn collect_on(
    mut bytes: Vec<u8>,
    mut body: Incoming,
    deadline: impl Fn(&[u8]) -> Option<Instant>,
) -> Result<Collected, HangUp> {
    let mut trailers = None;
    while bytes.len() <= MESSAGE_BYTES {
        let next = next_chunk_noting(&mut body, &mut trailers);
        let next = match deadline(&bytes) {
            Some(deadline) => timeout_at(deadline, next).await,
            None => Ok(next.await),
        };
        let Ok(next) = next else { break };
        match next? {
            Some(chunk) => bytes.extend(&chunk[..]),
            None => {
                return Ok(Collected {
                    bytes: bytes.into(),
                    rest: None,
                    trailers,
                });
            }
        }
    }
    Ok(Collected {
        bytes: bytes.into(),
        ..Collected::unread(body)
    })
}
