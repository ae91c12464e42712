//! gRPC. A call is a POST over HTTP/2, whose outcome is a status in its trailers.

mod form;
mod messages;
mod protobuf;
mod status;

use std::sync::Arc;

use drillbook_core::drill::Protocol;
use drillbook_core::run::{BlindSpotKind, CallRole};
use futures_util::StreamExt;
use futures_util::stream::iter;
use http::HeaderMap;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http_body_util::BodyStream;
use hyper::body::{Body as _, Frame};

pub use form::GrpcForm;
pub use messages::{are_whole, contents};
pub use status::{copy as copy_status, is_same as is_same_status};

use crate::exchange::{Attempt, Exchange};
use crate::form::{ErrorReply, Form};
use crate::http::{HangUp, Request, Response, body, respond};
use crate::link::Link;

const CONTENT: &str = "application/grpc";

/// Whether a body with these headers is gRPC's. That of gRPC-Web is not.
pub fn is_named_in(headers: &HeaderMap) -> bool {
    let kind = headers.get(CONTENT_TYPE).map(|kind| kind.as_bytes());
    let rest = kind.and_then(|kind| kind.strip_prefix(CONTENT.as_bytes()));
    matches!(rest, Some([] | [b'+' | b';', ..]))
}

pub async fn admit(link: &Arc<Link>, request: &Request) -> Arc<Exchange> {
    let (protocol, head) = (link.dependency.protocol, &request.head);
    let form = GrpcForm {
        is_open: request.is_open(),
    };
    let mut attempt = Attempt {
        tool: link.routes.tool(&head.method, request.path()),
        route: Some(format!("{} {}", head.method, request.path())),
        request: messages::describe(&head.headers, &request.raw),
        headers: request.kept_headers(link),
        credentials: request.credentials(),
        is_sdk_retry: request.header("grpc-previous-rpc-attempts").is_some(),
        is_unread: request.content.is_none(),
        ..Attempt::default()
    };
    if form.is_open {
        attempt.unseen.insert(BlindSpotKind::UnreadRequest);
    }
    // The tools of these protocols are named inside their messages.
    if protocol.is_model() {
        (attempt.role, attempt.is_opaque) = (CallRole::Model, true);
    } else if protocol != Protocol::Http {
        attempt.unseen.insert(BlindSpotKind::RawBytes);
    }
    Exchange::admit(link, Form::Grpc(form), attempt).await
}

/// Ends a reply with its status. A break ends it as `UNAVAILABLE`, which is how a client's library
/// reports a broken connection; it would take a reset stream for `INTERNAL`, and not try again.
pub fn conclude(answered: Result<Response, HangUp>) -> Response {
    let broken = || GrpcForm::fail(&ErrorReply::new(503, "Connection dropped"));
    let Ok(response) = answered else {
        let reply = broken();
        return respond::response(reply.status, reply.headers, body::whole(reply.body));
    };
    let (mut head, body) = response.into_parts();
    if !is_named_in(&head.headers) {
        return Response::from_parts(head, body);
    }
    head.headers.remove(CONTENT_LENGTH);
    if body.is_end_stream() {
        return Response::from_parts(head, body);
    }
    // A reply that a fault has made has its status among its headers.
    let forged = status::take(&mut head.headers).map(Frame::trailers);
    let frames = BodyStream::new(body).map(move |frame| {
        let ending = || status::take(&mut broken().headers).unwrap_or_default();
        frame.unwrap_or_else(|_| Frame::trailers(ending()))
    });
    Response::from_parts(head, body::streamed(frames.chain(iter(forged)).map(Ok)))
}
