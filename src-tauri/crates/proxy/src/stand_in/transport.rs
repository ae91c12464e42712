//! Brings a stand-in's replies back by the way that a real one's come. Nothing leaves the process.

use std::convert::Infallible;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use http::{Method, StatusCode};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;

use super::StandIn;
use crate::exchange::Exchange;
use crate::form::Reply;
use crate::http::{Request, body, respond::response};
use crate::link::Link;
use crate::{Control, Process, mcp};

const PIPE_BYTES: usize = 64 * 1024;

/// Executes the `calls` in a request. `None` if they were discarded first.
pub async fn respond(
    stand_in: &StandIn,
    link: &Link,
    request: Request,
    calls: &[Arc<Exchange>],
) -> Option<http::Response<Incoming>> {
    if !calls.iter().all(|call| call.forward()) {
        return None;
    }
    let reply = match calls {
        [] => Reply {
            // An MCP notification, the end of a session, or a wish for a stream.
            status: match request.head.method {
                Method::POST => StatusCode::ACCEPTED,
                Method::DELETE => StatusCode::OK,
                _ => StatusCode::METHOD_NOT_ALLOWED,
            },
            ..Reply::default()
        },
        [call] if !matches!(call.form, crate::form::Form::Mcp(_)) => stand_in.answer(call),
        _ => mcp::played(stand_in, request.content.as_ref()?, calls)?,
    };
    let (near, far) = tokio::io::duplex(PIPE_BYTES);
    let service = service_fn(move |_: http::Request<Incoming>| {
        let Reply {
            status,
            headers,
            body,
        } = reply.clone();
        std::future::ready(Ok::<_, Infallible>(response(
            status,
            headers,
            body::whole(body),
        )))
    });
    let mut server = hyper::server::conn::http1::Builder::new();
    let serving = server
        .auto_date_header(false)
        .serve_connection(TokioIo::new(far), service);
    let (mut sender, driver) = hyper::client::conn::http1::handshake(TokioIo::new(near))
        .await
        .ok()?;
    link.spawn_connection(async move {
        let _ = tokio::join!(serving, driver);
    });
    let asking = http::Request::new(body::whole(Default::default()));
    sender.send_request(asking).await.ok()
}

/// Stands where a server on stdio would. The session writes the stand-in's replies into it.
pub fn echo_process() -> Process {
    let (stdin, stdout) = tokio::io::duplex(PIPE_BYTES);
    Process {
        stdin: Box::new(stdin),
        stdout: Box::new(stdout),
        stderr: Box::new(tokio::io::empty()),
        control: Arc::new(NoProcess),
    }
}

/// An outage cuts or holds the session itself, so there is nothing more to act on.
struct NoProcess;

impl Control for NoProcess {
    fn kill(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn freeze(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn thaw(&self) -> BoxFuture<'_, ()> {
        Box::pin(async {})
    }

    fn exited(&self) -> BoxFuture<'_, String> {
        Box::pin(async { "it is a stand-in".into() })
    }
}
