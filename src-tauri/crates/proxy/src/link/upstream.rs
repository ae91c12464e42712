//! The one place that a dependency's traffic may go.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

use drillbook_core::drill::Dependency;
use futures_util::stream::{FuturesUnordered, StreamExt};
use http::HeaderValue;
use rustls::pki_types::ServerName;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use url::{Position, Url};

use super::egress::Egress;
use super::{Link, tls};
use crate::{GateError, Route, SetupError};

const TIME_TO_CONNECT: Duration = Duration::from_secs(10);
/// The head start of each address over the next, as in RFC 8305.
const HEAD_START: Duration = Duration::from_millis(250);

pub trait Duplex: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Duplex for T {}
pub type Socket = Box<dyn Duplex>;

pub struct Upstream {
    /// The host, and the port unless it is the scheme's own.
    pub authority: String,
    pub host_header: HeaderValue,
    pub url: Url,
    /// Whether it takes HTTP/2 with no TLS, once it has been asked.
    pub speaks_plain_http2: OnceLock<bool>,
    /// The url as written has no path, so the agent may add its own first slash.
    is_bare: bool,
    host: String,
    port: u16,
    tls: Option<(TlsConnector, ServerName<'static>)>,
    egress: Option<Egress>,
    /// The address that is built into the agent.
    built_in: Option<Url>,
}

impl Upstream {
    pub fn of(dependency: &Dependency, folder: &Path) -> Result<Option<Self>, String> {
        let written = match (&dependency.url, &dependency.address) {
            (Some(url), _) => url.trim().to_owned(),
            (None, Some(address)) => format!("tcp://{}", address.trim()),
            (None, None) if !dependency.is_stdio() => "http://stand-in.invalid".into(),
            (None, None) => return Ok(None),
        };
        let url = Url::parse(&written).map_err(|error| format!("its address is wrong: {error}"))?;
        let host = url.host_str().ok_or("its address has no host")?;
        let host = host.trim_matches(['[', ']']).to_owned();
        let authority = url[Position::BeforeHost..Position::AfterPort].to_owned();
        let tls = match url.scheme() {
            "https" if !dependency.is_stand_in() => Some((
                tls::connector(dependency, folder)?,
                ServerName::try_from(host.clone()).map_err(|error| error.to_string())?,
            )),
            _ => None,
        };
        Ok(Some(Self {
            host_header: authority.parse().map_err(|_| "its host is not valid")?,
            port: url
                .port_or_known_default()
                .ok_or("its address has no port")?,
            is_bare: &url[Position::BeforePath..] == "/" && !written.ends_with('/'),
            egress: Egress::to(&url),
            built_in: dependency.built_in().map(|built_in| built_in.url),
            speaks_plain_http2: OnceLock::new(),
            authority,
            url,
            host,
            tls,
        }))
    }

    /// The same address, but at the proxy.
    pub fn route(&self, mut listening: SocketAddr) -> Route {
        if listening.ip().is_unspecified() {
            listening.set_ip([127, 0, 0, 1].into());
        }
        let user = &self.url[Position::BeforeUsername..Position::BeforeHost];
        let path = if self.is_bare {
            ""
        } else {
            &self.url[Position::BeforePath..]
        };
        let scheme = if self.url.scheme() == "tcp" {
            "tcp"
        } else {
            "http"
        };
        Route {
            url: Some(format!("{scheme}://{user}{listening}{path}")),
            address: Some(listening.to_string()),
            command: None,
        }
    }

    /// `address` at the proxy, if it is an absolute address at this upstream.
    pub fn readdress(&self, address: &str, proxy_host: &str) -> Option<String> {
        let url = Url::parse(address)
            .ok()
            .filter(|url| url.origin() == self.url.origin())?;
        Some(self.origin_at_proxy(proxy_host) + &url[Position::BeforePath..])
    }

    /// The scheme, host and port by which an agent that named `proxy_host` knows the proxy.
    pub fn origin_at_proxy(&self, proxy_host: &str) -> String {
        let scheme = self.built_in_at(proxy_host).map_or("http", Url::scheme);
        format!("{scheme}://{proxy_host}")
    }

    /// Whether an agent that named `host` has this very upstream built in.
    pub fn is_own_host(&self, host: &str) -> bool {
        self.built_in_at(host)
            .is_some_and(|built_in| built_in.origin() == self.url.origin())
    }

    fn built_in_at(&self, host: &str) -> Option<&Url> {
        self.built_in.as_ref().filter(|built_in| {
            Url::parse(&format!("{}://{host}", built_in.scheme()))
                .is_ok_and(|named| named.origin() == built_in.origin())
        })
    }

    /// Offers the `versions` of HTTP if it has TLS. Returns too whether HTTP/2 was agreed on.
    pub async fn connect(
        &self,
        link: &Link,
        versions: &[&[u8]],
    ) -> Result<(Socket, bool), SetupError> {
        let socket = self.open(link).await?;
        let Some((connector, name)) = &self.tls else {
            return Ok((socket, false));
        };
        let connector = connector.with_alpn(tls::offer(versions));
        match tokio::time::timeout(TIME_TO_CONNECT, connector.connect(name.clone(), socket)).await {
            Ok(Ok(secured)) => {
                let is_http2 = secured.get_ref().1.alpn_protocol() == Some(tls::HTTP2);
                Ok((Box::new(secured), is_http2))
            }
            Ok(Err(error)) => Err(SetupError::DeadUpstream(format!(
                "TLS with `{}` at {} failed ({error}); if a private authority signed its \
                 certificate, name that authority's PEM file in `ca`",
                link.name, self.authority
            ))),
            Err(_) => Err(self.dead(link, "TLS timed out")),
        }
    }

    /// A process that wakes from a freeze must not connect, nor blame the upstream for the stop.
    async fn open(&self, link: &Link) -> Result<Socket, SetupError> {
        let run = &link.run;
        if !run.gate.still_on().await {
            return Err(SetupError::Stopped);
        }
        let opened = match &self.egress {
            Some(egress) => self.tunnel(link, egress).await,
            None => match run.valve.fit_upstream(self.dial(link).await?).await {
                Ok(socket) => Ok(Box::new(socket) as Socket),
                Err(error) => Err(self.dead(link, &error.to_string())),
            },
        };
        match opened {
            Err(SetupError::DeadUpstream(_)) if !run.gate.still_on().await => {
                Err(SetupError::Stopped)
            }
            opened => opened,
        }
    }

    pub async fn accepts(&self, link: &Link) -> Result<bool, SetupError> {
        match self.dial(link).await {
            Ok(_) => Ok(true),
            Err(SetupError::DeadUpstream(_)) => Ok(false),
            Err(error) => Err(error),
        }
    }

    async fn tunnel(&self, link: &Link, egress: &Egress) -> Result<Socket, SetupError> {
        let gate = &link.run.gate;
        match gate.resolve(&link.name, &self.host, self.port).await {
            Err(GateError::Refused(reason)) => return Err(SetupError::Refused(reason)),
            Err(GateError::Unresolved(reason)) if !gate.allows_unresolved() => {
                let cause = format!("{reason}, so it cannot be held to the addresses in `never`");
                return Err(self.dead(link, &cause));
            }
            _ => {}
        }
        let cause =
            match tokio::time::timeout(TIME_TO_CONNECT, egress.tunnel(&link.run.valve)).await {
                Ok(Ok(socket)) => return Ok(socket),
                Ok(Err(error)) => error.to_string(),
                Err(_) => "timed out".into(),
            };
        Err(SetupError::DeadUpstream(format!(
            "`{}` cannot be reached at {} through the proxy in HTTPS_PROXY ({cause}); \
             correct that, or list the host in NO_PROXY",
            link.name, self.authority
        )))
    }

    async fn dial(&self, link: &Link) -> Result<TcpStream, SetupError> {
        let addresses = match link
            .run
            .gate
            .resolve(&link.name, &self.host, self.port)
            .await
        {
            Ok(addresses) => addresses,
            Err(GateError::Refused(reason)) => return Err(SetupError::Refused(reason)),
            Err(GateError::Unresolved(reason)) => return Err(self.dead(link, &reason)),
        };
        let connecting = async {
            match link.dependency.fence {
                true => link.servers.dial_inside(&addresses).await,
                false => first_to_connect(addresses).await,
            }
        };
        let first = tokio::time::timeout(TIME_TO_CONNECT, connecting).await;
        let socket = first
            .unwrap_or(Err("timed out".into()))
            .map_err(|cause| self.dead(link, &cause))?;
        socket.set_nodelay(true).ok();
        Ok(socket)
    }

    fn dead(&self, link: &Link, cause: &str) -> SetupError {
        SetupError::DeadUpstream(format!(
            "`{}` cannot be reached at {} ({cause}); start it, or correct its address",
            link.name, self.authority
        ))
    }
}

async fn first_to_connect(addresses: Vec<SocketAddr>) -> Result<TcpStream, String> {
    let mut addresses = addresses.into_iter();
    let mut attempts = FuturesUnordered::new();
    let mut failure = "it has no address".to_owned();
    loop {
        attempts.extend(addresses.next().map(TcpStream::connect));
        match tokio::time::timeout(HEAD_START, attempts.next()).await {
            Ok(Some(Ok(socket))) => return Ok(socket),
            Ok(Some(Err(error))) => failure = error.to_string(),
            Ok(None) => return Err(failure),
            Err(_) => {}
        }
    }
}
