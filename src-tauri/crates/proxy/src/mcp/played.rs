//! A stand-in's reply to one message or batch.

use std::sync::Arc;

use bytes::Bytes;

use super::message::{self, Message};
use crate::exchange::Exchange;
use crate::form::Reply;
use crate::stand_in::StandIn;

/// Executes the `calls` that `content` carries. `None` if it carries none.
pub fn played(stand_in: &StandIn, content: &Bytes, calls: &[Arc<Exchange>]) -> Option<Reply> {
    let replies: Vec<_> = calls.iter().map(|call| stand_in.answer(call)).collect();
    let first = replies.first()?;
    let bodies: Vec<_> = replies.iter().map(|reply| reply.body.clone()).collect();
    // A copy of a request has an id of its own.
    Some(first.with_body(
        match Message::parse(content).and_then(|message| message.id) {
            Some(id) => message::with_id(&first.body, &id),
            None => message::join(&bodies, message::batch(content).is_some()),
        },
    ))
}

/// The arguments in a request to call a tool.
pub fn arguments_in(request: &Bytes) -> Option<String> {
    Some(Message::with_params(request)?.1.arguments?.get().into())
}
