//! What the agent gets over HTTP when a fault has a hand in it.

use std::sync::Arc;

use http::header::{CONTENT_ENCODING, CONTENT_LENGTH, ETAG, TRANSFER_ENCODING};
use http::{HeaderMap, StatusCode};
use hyper::body::Incoming;

use super::body::{self, Body, next_chunk_noting};
use super::{HangUp, Response};
use crate::exchange::{Exchange, Fate, deliver_together};
use crate::form::Reply;
use crate::link::{Link, OutageKind};
use crate::outlet::Outlet;
use crate::wire::Framing;

/// Carries out a step that keeps the tool's own reply from the agent.
pub async fn instead(link: &Link, calls: &[Arc<Exchange>], step: Fate) -> Result<Response, HangUp> {
    match step {
        Fate::Answer(reply) => return Ok(with(link, calls, *reply, None)),
        Fate::Silence => match calls.first() {
            Some(call) => call.pass.over.cancelled().await,
            None => link.until_out(OutageKind::BlackHole, false).await,
        },
        Fate::Pass | Fate::Disconnect => calls.iter().for_each(|call| call.disconnected()),
    }
    Err(HangUp)
}

/// Delivers `reply`, and then the `rest` of its stream.
pub fn with(
    link: &Link,
    calls: &[Arc<Exchange>],
    reply: Reply,
    rest: Option<Incoming>,
) -> Response {
    let Reply {
        status,
        mut headers,
        body,
    } = reply;
    if !calls.iter().any(|call| call.is_raw()) {
        forget_encoding(&mut headers);
    }
    // A stream has no length, and botocore takes one that falls short of it for whole.
    let is_stream =
        Framing::of(&headers) == Framing::Events || calls.iter().any(|call| call.is_stream());
    if !is_stream && rest.is_none() {
        headers.insert(CONTENT_LENGTH, body.len().into());
    }
    // hyper never asks for an empty body, and a client may hang up once it has a failure's status.
    // Either way, nothing would see the reply delivered.
    let is_told_by_status =
        status.as_u16() >= 400 && calls.iter().all(|call| call.is_delivered_at_once());
    if (body.is_empty() || is_told_by_status) && rest.is_none() {
        calls.iter().for_each(|call| call.delivered());
        return response(status, headers, body::whole(body));
    }
    let (calls, (outlet, pieces)) = (calls.to_vec(), Outlet::new());
    link.spawn_connection(async move {
        if deliver_together(&calls, body, &outlet).await
            && let Some(rest) = rest
        {
            tokio::select! {
                () = pass_on(rest, &outlet) => {}
                () = outlet.closed() => {}
            }
        }
    });
    response(status, headers, body::from_pieces(pieces))
}

async fn pass_on(mut rest: Incoming, outlet: &Outlet) {
    let mut trailers = None;
    while let Some(chunk) = (next_chunk_noting(&mut rest, &mut trailers).await).transpose() {
        let Ok(chunk) = chunk else {
            return outlet.sever().await;
        };
        outlet.send(chunk).await;
    }
    if let Some(trailers) = trailers {
        outlet.end_with(trailers).await;
    }
}

/// Drops the headers that described the body as the upstream sent it.
pub fn forget_encoding(headers: &mut HeaderMap) {
    for name in [CONTENT_ENCODING, CONTENT_LENGTH, TRANSFER_ENCODING, ETAG] {
        headers.remove(name);
    }
}

pub fn response(status: StatusCode, headers: HeaderMap, body: Body) -> Response {
    let mut response = Response::new(body);
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}
