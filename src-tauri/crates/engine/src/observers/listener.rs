//! Accepts observers' connections, within limits that can never keep a stop out.

use std::collections::VecDeque;
use std::time::Duration;

use axum::Router;
use drillbook_core::limits::{OBSERVER_CONNECTIONS, OBSERVER_REQUEST_BYTES};
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;
use tokio_util::sync::CancellationToken;

const GREETING_WITHIN: Duration = Duration::from_secs(15);

pub(super) async fn serve(
    socket: TcpListener,
    tls: Option<TlsAcceptor>,
    router: Router,
    closed: CancellationToken,
) {
    let mut open: VecDeque<JoinHandle<()>> = VecDeque::new();
    while let Some(accepted) = closed.run_until_cancelled(socket.accept()).await {
        let Ok((stream, _)) = accepted else {
            // Out of descriptors, most likely; trying again at once would spin.
            sleep(Duration::from_millis(50)).await;
            continue;
        };
        open.retain(|connection| !connection.is_finished());
        // The newest connection may carry the stop, so it is the oldest that goes.
        if open.len() >= OBSERVER_CONNECTIONS
            && let Some(oldest) = open.pop_front()
        {
            oldest.abort();
        }
        open.push_back(tokio::spawn(greet(stream, tls.clone(), router.clone())));
    }
    open.iter().for_each(JoinHandle::abort);
}

async fn greet(stream: TcpStream, tls: Option<TlsAcceptor>, router: Router) {
    let _ = stream.set_nodelay(true);
    let Some(tls) = tls else {
        return converse(stream, router).await;
    };
    if let Ok(Ok(stream)) = timeout(GREETING_WITHIN, tls.accept(stream)).await {
        converse(stream, router).await;
    }
}

async fn converse(stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static, router: Router) {
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(GREETING_WITHIN)
        .max_buf_size(OBSERVER_REQUEST_BYTES)
        .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router));
    // A page that goes away is noticed by its silence.
    let _ = connection.await;
}
