//! One of the agent's HTTP/2 streams. Whatever would break a connection breaks the stream alone,
//! since the others may carry calls that no fault has picked, even to another dependency.

use std::sync::Arc;

use futures_util::stream::unfold;
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use tokio_util::sync::CancellationToken;

use super::body::{self, Body};
use super::{Connection, HangUp, Response};
use crate::grpc;

pub async fn handle(
    connection: Arc<Connection>,
    request: http::Request<Incoming>,
) -> Result<Response, HangUp> {
    let (cut, is_grpc) = (
        connection.link.next_cut(),
        grpc::is_named_in(request.headers()),
    );
    let answered = tokio::select! {
        biased;
        () = cut.cancelled() => Err(HangUp),
        answered = super::answer(connection, request) => answered,
    };
    let answered = answered.map(|response| response.map(|body| until(cut, body)));
    match is_grpc {
        true => Ok(grpc::conclude(answered)),
        false => answered,
    }
}

fn until(cut: CancellationToken, body: Body) -> Body {
    if body.is_end_stream() {
        return body;
    }
    body::streamed(unfold((cut, body), async |(cut, mut body)| {
        let frame = tokio::select! {
            biased;
            () = cut.cancelled(), if !body.is_end_stream() => Err(body::broken().await),
            frame = body.frame() => frame?,
        };
        Some((frame, (cut, body)))
    }))
}
