//! Finds the way to the upstream for an agent's HTTP/2 streams: one connection for them all, if the
//! upstream speaks HTTP/2 too.

use std::error::Error;
use std::time::Duration;

use h2::Reason;
use hyper::client::conn::TrySendError;
use hyper::client::conn::http2::{Builder, SendRequest};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::sync::Mutex;

use super::body::Body;
use super::http2::{CONNECTION_WINDOW, HEADER_BYTES, Tasks};
use crate::link::{Link, Socket, Upstream};

/// What a client says first: the preface, and a SETTINGS frame with nothing in it.
const GREETING: &[u8] = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\x04\0\0\0\0\0";
const SETTINGS: u8 = 4;
const TIME_TO_GREET: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Multiplex(Mutex<Known>);

#[derive(Default)]
enum Known {
    #[default]
    Nothing,
    Http2(SendRequest<Body>),
    OnlyHttp1,
}

pub enum Carrier {
    Http2(SendRequest<Body>),
    /// With the socket on which that was agreed, the first time.
    Http1(Option<Socket>),
}

impl Multiplex {
    /// With no TLS there is no agreeing on a version, so HTTP/2 is tried only if `is_expected`.
    pub async fn carrier(&self, link: &Link, is_expected: bool) -> Option<Carrier> {
        let (upstream, mut known) = (link.upstream.as_ref()?, self.0.lock().await);
        match &*known {
            Known::OnlyHttp1 => return Some(Carrier::Http1(None)),
            Known::Http2(sender) if !sender.is_closed() => {
                return Some(Carrier::Http2(sender.clone()));
            }
            Known::Http2(_) | Known::Nothing => {}
        }
        let is_secure = upstream.url.scheme() == "https";
        if !(is_secure || (is_expected && answers_greeting(link, upstream).await?)) {
            return Some(Carrier::Http1(None));
        }
        let (socket, is_agreed) = link.connect_for_http2().await?;
        if is_secure && !is_agreed {
            *known = Known::OnlyHttp1;
            return Some(Carrier::Http1(Some(socket)));
        }
        let (sender, driver) = Builder::new(Tasks::until(&link.run, link.next_cut()))
            .max_header_list_size(HEADER_BYTES)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .handshake(TokioIo::new(socket))
            .await
            .ok()?;
        link.spawn_connection(async move {
            if let Err(error) = driver.await {
                tracing::trace!(%error, "a connection to an upstream ended");
            }
        });
        *known = Known::Http2(sender.clone());
        Some(Carrier::Http2(sender))
    }

    /// The next stream gets a new connection. Those under way keep theirs.
    pub async fn forget(&self) {
        *self.0.lock().await = Known::Nothing;
    }
}

/// Whether the upstream is known to have done nothing with the request (RFC 9113, 8.7).
pub fn was_not_taken<T>(failure: &TrySendError<T>) -> bool {
    let cause = failure.error().source();
    let is_turned_away = |error: &h2::Error| match error.reason() {
        Some(Reason::NO_ERROR) => error.is_remote() && error.is_go_away(),
        Some(Reason::REFUSED_STREAM) => error.is_remote() && error.is_reset(),
        _ => false,
    };
    failure.message().is_some()
        || (cause.and_then(|cause| cause.downcast_ref())).is_some_and(is_turned_away)
}

/// Asks on a connection of its own, so that no call is lost on a server that does not understand.
async fn answers_greeting(link: &Link, upstream: &Upstream) -> Option<bool> {
    if let Some(answers) = upstream.speaks_plain_http2.get() {
        return Some(*answers);
    }
    let (mut socket, mut start) = (link.connect().await?, [0; 4]);
    let asking = async {
        socket.write_all(GREETING).await?;
        socket.read_exact(&mut start).await
    };
    // Silence is not remembered, since a server that is being killed is silent too.
    let has_answered = matches!(tokio::time::timeout(TIME_TO_GREET, asking).await, Ok(Ok(_)));
    let speaks = || start[3] == SETTINGS;
    Some(has_answered && *upstream.speaks_plain_http2.get_or_init(speaks))
}
