//! The one way from a name to addresses that may be contacted.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use drillbook_core::drill::Environment;
use drillbook_core::staging::{Boundary, Endpoint, Use};
use futures_util::future::BoxFuture;
use reqwest::{Method, RequestBuilder};

const LOOKUP_WITHIN: Duration = Duration::from_secs(10);

pub type Resolver = dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> + Send + Sync;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Unreached {
    #[error("{0}")]
    Refused(String),
    #[error("{0}")]
    Unresolved(String),
}

#[derive(Clone)]
pub struct Reach {
    boundary: Arc<Boundary>,
    resolver: Arc<Resolver>,
}

impl Reach {
    pub fn new(environment: &Environment) -> Self {
        Self::with_resolver(environment, Arc::new(look_up))
    }

    pub fn with_resolver(environment: &Environment, resolver: Arc<Resolver>) -> Self {
        Self {
            boundary: Arc::new(Boundary::new(environment)),
            resolver,
        }
    }

    /// Connect to these very addresses: a second lookup could give others.
    pub async fn addresses(
        &self,
        to: &Endpoint,
        purpose: Use,
    ) -> Result<Vec<SocketAddr>, Unreached> {
        self.boundary
            .by_name(to, purpose)
            .map_err(Unreached::Refused)?;
        let found = match to.fixed_addresses() {
            Some(fixed) => fixed,
            None => tokio::time::timeout(LOOKUP_WITHIN, (self.resolver)(to.host.clone()))
                .await
                .unwrap_or_else(|late| Err(late.into()))
                .map_err(|error| {
                    Unreached::Unresolved(format!("{} does not resolve ({error})", to.host))
                })?,
        };
        self.boundary
            .by_address(to, &found)
            .map_err(Unreached::Refused)?;
        Ok(found
            .into_iter()
            .map(|address| SocketAddr::new(address, to.port))
            .collect())
    }

    /// A request that goes to checked addresses only: through no proxy, and after no redirect.
    pub async fn request(
        &self,
        method: Method,
        url: &str,
        purpose: Use,
    ) -> Result<RequestBuilder, Unreached> {
        let unusable = || Unreached::Refused("Its address names no host.".into());
        let url = url::Url::parse(url).map_err(|_| unusable())?;
        let endpoint = Endpoint::parse(url.as_str()).ok_or_else(unusable)?;
        let addresses = self.addresses(&endpoint, purpose).await?;
        let mut client = crate::http::client()
            .no_proxy()
            .resolve_to_addrs(url.host_str().unwrap_or_default(), &addresses);
        if url.scheme() == "http" {
            // Spares it reading the system's roots.
            client = client.tls_certs_only([]);
        }
        let client = client
            .build()
            .map_err(|error| Unreached::Unresolved(error.to_string()))?;
        Ok(client.request(method, url))
    }
}

fn look_up(host: String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> {
    Box::pin(async move {
        Ok(tokio::net::lookup_host((host, 0))
            .await?
            .map(|address| address.ip())
            .collect())
    })
}
