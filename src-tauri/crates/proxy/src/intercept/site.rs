//! One built-in host and port, and the dependencies behind it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use drillbook_core::drill::BuiltIn;
use drillbook_core::staging::Endpoint;
use rustls::server::Acceptor;
use rustls::{AlertDescription, ServerConfig};
use tokio::net::TcpListener;
use tokio_rustls::LazyConfigAcceptor;

use super::visit::Visit;
use crate::SetupError;
use crate::link::{Link, Socket, listener};

const IF_IT_PINS: &str = "It pins its certificate, or has roots of its own: name their PEM file in \
    `agent.ca_bundles` (which needs the fence), or turn the pinning off for staging";

pub struct Site {
    pub endpoint: Endpoint,
    pub tls: Option<Arc<ServerConfig>>,
    /// Never empty. The longest path comes first.
    links: Vec<(BuiltIn, Arc<Link>)>,
    has_shown_certificate: AtomicBool,
    has_had_request: AtomicBool,
}

impl Site {
    pub fn all<'a>(links: impl Iterator<Item = &'a Arc<Link>>) -> Result<Vec<Self>, SetupError> {
        let mut sites: Vec<Self> = Vec::new();
        for link in links.filter(|link| link.dependency.is_intercepted()) {
            let built_in = link.dependency.built_in().ok_or_else(|| {
                let name = &link.name;
                SetupError::Invalid(format!("the `intercept` of `{name}` is not an address"))
            })?;
            let endpoint = built_in.endpoint.clone();
            match sites.iter_mut().find(|site| site.endpoint == endpoint) {
                Some(site) => {
                    site.links.push((built_in, link.clone()));
                    let length = |built_in: &BuiltIn| std::cmp::Reverse(built_in.path().len());
                    site.links.sort_by_key(|(built_in, _)| length(built_in));
                }
                None => sites.push(Self {
                    endpoint,
                    tls: None,
                    links: vec![(built_in, link.clone())],
                    has_shown_certificate: AtomicBool::new(false),
                    has_had_request: AtomicBool::new(false),
                }),
            }
        }
        Ok(sites)
    }

    pub fn is_secure(&self) -> bool {
        self.links[0].0.url.scheme() == "https"
    }

    pub fn is_shared(&self) -> bool {
        self.links.len() > 1
    }

    /// The dependency that a request is for, and the path that it has there. A path that none of
    /// them covers, such as a well-known one, goes unchanged to the one that covers most.
    pub fn route(&self, path: &str) -> (&Arc<Link>, String) {
        self.has_had_request.store(true, Ordering::Relaxed);
        for (built_in, link) in &self.links {
            if let Some(rest) = below(path, built_in.path()) {
                // A stand-in may have no `url`, and so no other path.
                let upstream = link.dependency.url.as_ref().and(link.upstream.as_ref());
                let base = upstream.map_or(built_in.path(), |upstream| upstream.url.path());
                return (link, moved(path, built_in.path(), rest, base));
            }
        }
        (&self.links[self.links.len() - 1].1, path.into())
    }

    pub async fn accept(self: Arc<Self>, listener: TcpListener) {
        let (built_in, link) = &self.links[0];
        if built_in.url.scheme() == "tcp" {
            return listener::accept(link, &listener).await;
        }
        loop {
            let socket = listener::next(&listener, |error| {
                self.trouble(format!("cannot be heard ({error})"));
            });
            link.run.take_connection(socket.await, |socket| {
                link.run.spawn(self.clone().serve(Box::new(socket)));
            });
        }
    }

    /// Serves one of the agent's connections.
    pub async fn serve(self: Arc<Self>, socket: Socket) {
        let secured = self.secure(socket).await;
        match secured {
            Ok(socket) => {
                let run = self.links[0].1.run.clone();
                let answer = move |visit: Arc<Visit>, request| visit.answer(self.clone(), request);
                Visit::serve(&run, socket, answer).await;
            }
            Err(error) => self.report_failed_handshake(&error),
        }
    }

    async fn secure(&self, socket: Socket) -> io::Result<Socket> {
        let Some(config) = &self.tls else {
            return Ok(socket);
        };
        let hello = LazyConfigAcceptor::new(Acceptor::default(), socket).await?;
        self.has_shown_certificate.store(true, Ordering::Relaxed);
        Ok(Box::new(hello.into_stream(config.clone()).await?))
    }

    fn report_failed_handshake(&self, error: &io::Error) {
        use rustls::Error::{AlertReceived, DecryptError, NoApplicationProtocol};
        let cause = error
            .get_ref()
            .and_then(|cause| cause.downcast_ref::<rustls::Error>());
        match cause {
            // The agent only hung up, which an impatient one may do at any moment.
            None
            | Some(AlertReceived(AlertDescription::CloseNotify | AlertDescription::UserCanceled)) =>
                {}
            Some(AlertReceived(_) | DecryptError) => {
                self.trouble(format!("rejected the run's certificate. {IF_IT_PINS}"));
            }
            Some(NoApplicationProtocol) => self.trouble(
                "speaks neither HTTP/1.1 nor HTTP/2. `protocol: tcp` passes its bytes on unread"
                    .into(),
            ),
            Some(other) => self.trouble(format!(
                "could not agree on TLS ({other}). Check the scheme of `intercept`"
            )),
        }
    }

    /// Some clients check a certificate after the handshake, and then hang up without a word.
    pub fn report_silent_rejection(&self) {
        let is_needed = self.links.iter().any(|(_, link)| !link.dependency.unused);
        if self.has_shown_certificate.swap(false, Ordering::Relaxed)
            && !self.has_had_request.load(Ordering::Relaxed)
            && is_needed
        {
            self.trouble(format!(
                "was shown the run's certificate and sent no request, so it seems to have rejected it. {IF_IT_PINS}"
            ));
        }
    }

    fn trouble(&self, what: String) {
        let (link, host) = (&self.links[0].1, &self.endpoint.host);
        let name = &link.name;
        link.trouble(format!("the agent's client for `{name}` at {host} {what}"));
    }
}

/// What follows `base` in `path`, if `base` is whole steps of it.
fn below<'a>(path: &'a str, base: &str) -> Option<&'a str> {
    let rest = path.strip_prefix(base)?;
    (rest.is_empty() || rest.starts_with('/')).then_some(rest)
}

/// `path`, which is `from` and then `rest`, with `to` in the place of `from`.
fn moved(path: &str, from: &str, rest: &str, to: &str) -> String {
    let base = to.trim_end_matches('/');
    // A built-in address with no path says nothing of the paths that the agent adds.
    if from == base || (from.is_empty() && below(path, base).is_some()) {
        path.into()
    } else if rest.is_empty() || path == "/" {
        to.into()
    } else {
        format!("{base}{rest}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_built_in_path_gives_way_to_that_of_the_url() {
        for (path, from, to, expected) in [
            ("/v1/refunds", "", "/", Some("/v1/refunds")),
            ("/v1/refunds", "", "/v1", Some("/v1/refunds")),
            ("/v1/refunds", "", "/pay/", Some("/pay/v1/refunds")),
            ("/v1/refunds", "/v1", "/v2", Some("/v2/refunds")),
            ("/v1//a%2Fb/", "/v1", "/v1/", Some("/v1//a%2Fb/")),
            ("/v1", "/v1", "/", Some("/")),
            ("/", "", "/mcp", Some("/mcp")),
            ("/v10/refunds", "/v1", "/v2", None),
        ] {
            let at_upstream = below(path, from).map(|rest| moved(path, from, rest, to));
            assert_eq!(at_upstream.as_deref(), expected, "{path} {from} {to}");
        }
    }
}
