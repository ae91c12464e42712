//! Passes a reply on untouched, chunk by chunk, and reads a copy for the record.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use futures_util::stream::unfold;
use http::response::Parts;
use http_body_util::BodyExt;
use hyper::body::{Body as _, Frame, Incoming};

use super::Response;
use super::body::{self, Collected};
use crate::exchange::{Exchange, Fate};
use crate::form::Reader;
use crate::wire::Decoder;

/// A reply that would have more than this held back is judged on what has come.
const WITHHELD_BYTES: usize = 64 * 1024 * 1024;

struct Tap {
    call: Arc<Exchange>,
    /// What was read before the tap was set.
    ahead: Bytes,
    rest: Option<Incoming>,
    decoder: Decoder,
    /// `None` once the reply is recorded.
    reader: Option<Reader>,
    /// The reply may be asking for a forbidden call, so the agent gets no more until it is whole.
    is_in_doubt: bool,
    withheld: Withheld,
}

#[derive(Default)]
struct Withheld {
    frames: VecDeque<io::Result<Frame<Bytes>>>,
    bytes: usize,
    /// Nothing comes after `frames`.
    is_last: bool,
}

pub fn watch(call: Arc<Exchange>, head: Parts, body: Collected) -> Response {
    let mut tap = Tap {
        reader: Some(Reader::new(&call.form, head.status, &head.headers)),
        decoder: Decoder::of(&head.headers),
        ahead: body.bytes,
        rest: body.rest,
        is_in_doubt: false,
        withheld: Withheld::default(),
        call,
    };
    if tap.is_at_end() {
        tap.record(true);
        return Response::from_parts(head, body::whole(Bytes::new()));
    }
    let frames = unfold(Box::new(tap), async |mut tap| {
        Some((tap.next_cleared().await?, tap))
    });
    Response::from_parts(head, body::streamed(frames))
}

impl Tap {
    fn is_at_end(&self) -> bool {
        self.ahead.is_empty() && self.rest.as_ref().is_none_or(Incoming::is_end_stream)
    }

    /// The next frame that the agent may have.
    async fn next_cleared(&mut self) -> Option<io::Result<Frame<Bytes>>> {
        if self.withheld.frames.is_empty() && !self.withheld.is_last {
            let frame = self.next().await?;
            if !self.is_in_doubt {
                return Some(frame);
            }
            self.withheld.frames.push_back(frame);
            while self.reader.is_some() {
                let frame = self.next().await;
                self.withheld.is_last = frame.is_none();
                self.withheld.frames.extend(frame);
            }
            self.is_in_doubt = false;
            if self.call.link.run.stopped.is_cancelled() {
                self.withheld.frames.clear();
                return Some(Err(body::broken().await));
            }
        }
        self.withheld.frames.pop_front()
    }

    async fn next(&mut self) -> Option<io::Result<Frame<Bytes>>> {
        let frame = match &mut self.rest {
            _ if !self.ahead.is_empty() => Some(Ok(Frame::data(std::mem::take(&mut self.ahead)))),
            Some(rest) => rest.frame().await,
            None => None,
        };
        let is_cut_off = self.call.link.outage().is_some()
            && !matches!(self.call.meet_outage().await, Fate::Pass);
        match frame {
            Some(Ok(frame)) if !is_cut_off => {
                if let Some(chunk) = frame.data_ref() {
                    self.read(chunk);
                } else if let Some((reader, trailers)) =
                    self.reader.as_mut().zip(frame.trailers_ref())
                {
                    reader.read_trailers(trailers);
                    self.record(true);
                }
                Some(Ok(frame))
            }
            None if !is_cut_off => {
                self.record(true);
                None
            }
            _ => {
                self.observe(false);
                self.call.link.lets_stream_flow().await;
                self.call.disconnected();
                Some(Err(body::broken().await))
            }
        }
    }

    /// The record is made before the last chunk goes on, so that a stop condition can hold it back.
    fn read(&mut self, chunk: &Bytes) {
        let Some(reader) = &mut self.reader else {
            return;
        };
        match self.decoder.feed(chunk) {
            Some(decoded) => reader.feed(decoded),
            None => reader.skip(),
        }
        let functions = &self.call.pass.functions;
        let is_decided = reader.said_so_far().is_some_and(|said| {
            self.is_in_doubt = functions.may_see_forbidden(&self.call, said);
            if self.is_in_doubt {
                self.withheld.bytes += chunk.len();
                return said.is_complete || self.withheld.bytes > WITHHELD_BYTES;
            }
            let is_decided = said.is_complete || functions.sees_forbidden(&self.call, said);
            if !is_decided {
                functions.asked_for_so_far(&self.call, said);
            }
            is_decided
        });
        if is_decided || self.is_at_end() {
            self.record(self.is_at_end());
        }
    }

    fn observe(&mut self, has_ended: bool) -> bool {
        self.reader
            .take()
            .map(|reader| self.call.observe(reader.finish(has_ended)))
            .is_some()
    }

    fn record(&mut self, has_ended: bool) {
        if self.observe(has_ended) {
            self.call.delivered();
        }
    }
}

/// The agent hung up with part of the reply, or an outage cut its connection.
impl Drop for Tap {
    fn drop(&mut self) {
        if self.observe(false) && self.call.link.outage().is_none() {
            self.call.delivered();
        }
    }
}
