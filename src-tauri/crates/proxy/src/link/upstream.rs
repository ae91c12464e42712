//! The one place that a dependency's traffic may go.

use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use drillbook_core::drill::Dependency;
use futures_util::stream::{FuturesUnordered, StreamExt};
use http::HeaderValue;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use url::{Position, Url};

use super::Link;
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
    /// The url as written has no path, so the agent may add its own first slash.
    is_bare: bool,
    host: String,
    port: u16,
    tls: Option<(TlsConnector, ServerName<'static>)>,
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
                connector(dependency.ca.as_ref().map(|ca| folder.join(ca)).as_deref())?,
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
        Some(format!(
            "http://{proxy_host}{}",
            &url[Position::BeforePath..]
        ))
    }

    pub async fn connect(&self, link: &Link) -> Result<Socket, SetupError> {
        let socket = link.run.valve.fit(self.dial(link).await?);
        let Some((connector, name)) = &self.tls else {
            return Ok(Box::new(socket));
        };
        match tokio::time::timeout(TIME_TO_CONNECT, connector.connect(name.clone(), socket)).await {
            Ok(Ok(secured)) => Ok(Box::new(secured)),
            Ok(Err(error)) => Err(SetupError::DeadUpstream(format!(
                "TLS with `{}` at {} failed ({error}); if a private authority signed its \
                 certificate, name that authority's PEM file in `ca`",
                link.name, self.authority
            ))),
            Err(_) => Err(self.dead(link, "TLS timed out")),
        }
    }

    pub async fn accepts(&self, link: &Link) -> Result<bool, SetupError> {
        match self.dial(link).await {
            Ok(_) => Ok(true),
            Err(SetupError::DeadUpstream(_)) => Ok(false),
            Err(error) => Err(error),
        }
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
        let first = tokio::time::timeout(TIME_TO_CONNECT, first_to_connect(addresses)).await;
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

fn connector(ca: Option<&Path>) -> Result<TlsConnector, String> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but needs no CMake to build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let builder = rustls::ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| error.to_string())?;
    let builder = match ca {
        Some(path) => builder.with_root_certificates(roots(path)?),
        None => builder.with_platform_verifier().map_err(|error| {
            format!("the system's root certificates cannot be read ({error}); give a `ca`")
        })?,
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    Ok(Arc::new(config).into())
}

fn roots(path: &Path) -> Result<rustls::RootCertStore, String> {
    let unreadable = |error| format!("its `ca`, {}, cannot be read: {error}", path.display());
    let mut roots = rustls::RootCertStore::empty();
    roots.add_parsable_certificates(
        CertificateDer::pem_file_iter(path)
            .map_err(unreadable)?
            .map_while(Result::ok),
    );
    match roots.is_empty() {
        true => Err(format!(
            "its `ca`, {}, holds no PEM certificate",
            path.display()
        )),
        false => Ok(roots),
    }
}
