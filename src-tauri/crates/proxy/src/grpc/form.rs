//! A gRPC reply, read or forged. A whole one has its status among its headers.

use bytes::Bytes;
use drillbook_core::run::{BlindSpotKind, Did};
use http::HeaderMap;

use super::status::{self, Status};
use super::{CONTENT, is_named_in, messages, protobuf};
use crate::form::{ErrorReply, Reply, ReplyNotes};
use crate::wire::text;

/// A field of a type that protobuf does not have.
const NO_MESSAGE: &[u8] = b"\x0f";

#[derive(Clone, Default)]
pub struct GrpcForm {
    /// The agent was still sending when the call went on, so there is no whole request to copy.
    pub is_open: bool,
}

impl GrpcForm {
    pub fn read(reading: &mut ReplyNotes, headers: &HeaderMap, body: Bytes) {
        let status = Status::of(headers);
        // A gateway's page, which a client takes for a failure whatever its HTTP status.
        if status.is_none() && !is_named_in(headers) {
            (reading.outcome, reading.text) = (Did::Failed, text(&body));
            return;
        }
        reading.text = messages::describe(headers, &body);
        if !body.is_empty() {
            reading.unseen.insert(BlindSpotKind::UnreadReply);
        }
        match status {
            Some(Status::Ok) => reading.outcome = Did::Succeeded,
            Some(Status::Failed {
                words,
                retry_after_ms,
            }) => {
                (reading.outcome, reading.retry_after_ms) = (Did::Failed, retry_after_ms);
                reading.text = format!("{}\n{words}", reading.text).trim_start().into();
            }
            None if reading.outcome == Did::Failed => {}
            None => reading.outcome = Did::Unknown,
        }
    }

    pub fn read_partial(head: &Bytes) -> String {
        messages::describe(&HeaderMap::new(), head)
    }

    pub fn fail(failure: &ErrorReply) -> Reply {
        let mut reply = Reply::of_kind(CONTENT, Bytes::new());
        status::write_failure(&mut reply.headers, failure);
        reply
    }

    /// One message, with every field at its default.
    pub fn empty() -> Reply {
        succeed(&Reply::of_kind(CONTENT, Bytes::new()), messages::frame(&[]))
    }

    /// The first half of its messages, or of the fields of its only one.
    pub fn truncate(reply: &Reply) -> Option<Reply> {
        let ends = Vec::from_iter(messages::ends(carried(reply)?));
        let body = match ends.len() {
            0 | 1 => {
                let only = messages::contents(&reply.headers, &reply.body).next()?;
                messages::frame(protobuf::first_half(&only)?)
            }
            count => reply.body.slice(..ends[count / 2 - 1]),
        };
        Some(succeed(reply, body))
    }

    pub fn garble(reply: &Reply) -> Option<Reply> {
        carried(reply).map(|_| succeed(reply, messages::frame(NO_MESSAGE)))
    }
}

/// The messages of a reply that has some, and has not failed.
fn carried(reply: &Reply) -> Option<&Bytes> {
    let has_failed = matches!(Status::of(&reply.headers), Some(Status::Failed { .. }));
    Some(&reply.body).filter(|body| is_named_in(&reply.headers) && !has_failed && !body.is_empty())
}

fn succeed(original: &Reply, body: Bytes) -> Reply {
    let mut reply = original.with_body(body);
    status::write_success(&mut reply.headers);
    reply
}
