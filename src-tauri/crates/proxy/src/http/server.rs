//! Serves one of the agent's connections, in HTTP/1.1 or HTTP/2 as its first bytes say.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::Version;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use hyper_util::server::conn::auto::Builder;
use tokio_util::sync::CancellationToken;

use super::http2::{self, CONNECTION_WINDOW, HEADER_BYTES, Tasks};
use super::{HangUp, Response};
use crate::control::RunState;
use crate::link::Socket;

/// Far more than servers allow, so that calls which a fault holds keep no other waiting.
const OPEN_STREAMS: u32 = 1024;

pub type Answer = BoxFuture<'static, Result<Response, HangUp>>;

pub fn serve(
    run: &Arc<RunState>,
    socket: Socket,
    answer: Box<dyn Fn(http::Request<Incoming>) -> Answer + Send>,
) -> BoxFuture<'static, ()> {
    let end = CancellationToken::new();
    let mut server = Builder::new(Tasks::until(run, end.clone()));
    (server.http1().preserve_header_case(true)).auto_date_header(false);
    server
        .http2()
        .auto_date_header(false)
        .max_concurrent_streams(OPEN_STREAMS)
        .max_header_list_size(HEADER_BYTES)
        .initial_connection_window_size(CONNECTION_WINDOW);
    let service = service_fn(move |mut request: http::Request<Incoming>| {
        if request.version() == Version::HTTP_2 {
            http2::name_host(&mut request);
        }
        answer(request)
    });
    let serving = server.serve_connection_with_upgrades(TokioIo::new(socket), service);
    let streams = end.drop_guard();
    Box::pin(serving.into_owned().map(move |ended| {
        drop(streams);
        tracing::trace!(?ended, "a connection from the agent ended");
    }))
}
