//! What both sides of HTTP/2 share. Inside the proxy, a request names its host in `Host`.

use std::sync::Arc;

use futures_util::FutureExt;
use http::header::{COOKIE, HOST};
use http::{HeaderValue, Uri, Version};
use hyper::rt::Executor;
use tokio_util::sync::CancellationToken;

use crate::control::RunState;

/// So wide that only a stream's own window counts, and one that a fault holds stalls no other.
pub const CONNECTION_WINDOW: u32 = 1 << 30;
/// About what HTTP/1.1 is allowed.
pub const HEADER_BYTES: u32 = 400 * 1024;

/// Runs a connection's streams until the connection ends or the stop is pulled.
#[derive(Clone)]
pub struct Tasks {
    run: Arc<RunState>,
    end: CancellationToken,
}

impl Tasks {
    pub fn until(run: &Arc<RunState>, end: CancellationToken) -> Self {
        let run = run.clone();
        Self { run, end }
    }
}

impl<F: Future<Output = ()> + Send + 'static> Executor<F> for Tasks {
    fn execute(&self, task: F) {
        let task = self.end.child_token().run_until_cancelled_owned(task);
        self.run.spawn(task.map(drop));
    }
}

/// Gives a request the `Host` that its `:authority` stands for.
pub fn name_host<B>(request: &mut http::Request<B>) {
    let authority = request.uri().authority();
    if let Some(Ok(host)) = authority.map(|authority| HeaderValue::from_str(authority.as_str())) {
        request.headers_mut().insert(HOST, host);
    }
}

/// The reverse of [`name_host`].
pub fn name_authority<B>(request: &mut http::Request<B>, scheme: &str) -> Option<()> {
    let host = request.headers_mut().remove(HOST)?;
    let target = Uri::builder().scheme(scheme).authority(host.as_bytes());
    let target = target.path_and_query(request.uri().path_and_query()?.clone());
    *request.uri_mut() = target.build().ok()?;
    Some(())
}

/// For an upstream that speaks only HTTP/1.1, which takes all cookies on one line.
pub fn downgrade<B>(request: &mut http::Request<B>) {
    *request.version_mut() = Version::HTTP_11;
    let cookies = request.headers().get_all(COOKIE).iter();
    let line = Vec::from_iter(cookies.map(HeaderValue::as_bytes)).join(&b"; "[..]);
    if let Some(line) = (HeaderValue::from_bytes(&line).ok()).filter(|line| !line.is_empty()) {
        request.headers_mut().insert(COOKIE, line);
    }
}
