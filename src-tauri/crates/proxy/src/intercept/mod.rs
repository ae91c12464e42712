//! Built-in addresses. Each leads to a `site`: through the fence's own names and addresses, or with
//! no fence, through a `forward` proxy. No built-in address is ever looked up or contacted here.

mod authority;
mod forward;
mod handshakes;
mod names;
mod refusals;
mod site;
mod visit;

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::sync::Arc;

use futures_util::FutureExt;
use tokio_util::sync::CancellationToken;

use self::handshakes::Handshakes;
use self::names::Names;
use self::refusals::Refusals;
use self::site::Site;
use crate::SetupError;
use crate::control::RunState;
use crate::link::Link;

/// All of a run's built-in addresses.
#[derive(Clone)]
pub struct Intercepts {
    run: Arc<RunState>,
    sites: Vec<Arc<Site>>,
    authority: Option<String>,
    tenant: Tenant,
}

/// Who is inside a fence.
#[derive(Clone, Copy)]
enum Tenant {
    /// For one pass.
    Agent,
    /// Perhaps for many, and perhaps listening on a port.
    Server { port: Option<u16> },
}

/// Serves one start of the agent. Drop it before the pass ends: that records the last that was seen.
pub struct Interception {
    intercepts: Intercepts,
    closer: CancellationToken,
    handshakes: Option<Arc<Handshakes>>,
}

impl Intercepts {
    pub(crate) fn new<'a>(
        run: &Arc<RunState>,
        links: impl Iterator<Item = &'a Arc<Link>>,
    ) -> Result<Self, SetupError> {
        let mut sites = Site::all(links)?;
        let authority = authority::certify(&mut sites).map_err(|error| {
            SetupError::Invalid(format!("the run's certificates cannot be made: {error}"))
        })?;
        Ok(Self {
            run: run.clone(),
            sites: sites.into_iter().map(Arc::new).collect(),
            authority,
            tenant: Tenant::Agent,
        })
    }

    /// The same addresses and certificates, for a server that reaches `links` and listens on `port`.
    pub(crate) fn for_server(
        &self,
        links: &[Arc<Link>],
        port: Option<u16>,
    ) -> Result<Self, SetupError> {
        let mut sites = Site::all(links.iter())?;
        for site in &mut sites {
            let same = self.sites.iter().find(|own| own.endpoint == site.endpoint);
            site.tls = same.and_then(|same| same.tls.clone());
        }
        Ok(Self {
            sites: sites.into_iter().map(Arc::new).collect(),
            tenant: Tenant::Server { port },
            ..self.clone()
        })
    }

    /// The certificate that the agent must trust, as PEM. `None` if no built-in address has TLS.
    pub fn authority(&self) -> Option<&str> {
        self.authority.as_deref()
    }

    /// Where the fence must listen.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.names().1
    }

    fn names(&self) -> (Names, Vec<SocketAddr>) {
        let names = Names::default();
        let place = |site: &Arc<Site>| {
            SocketAddr::from((names.address_of(&site.endpoint), site.endpoint.port))
        };
        let addresses = self.sites.iter().map(place).collect();
        (names, addresses)
    }

    /// Answers inside a fence. `listeners` are at [`Self::addresses`]; `queries` gets its DNS
    /// queries, and `packets` its TCP handshakes.
    pub fn serve_fence(
        &self,
        listeners: Vec<TcpListener>,
        queries: UdpSocket,
        packets: UdpSocket,
    ) -> io::Result<Interception> {
        let (mut interception, names) = (self.interception(), Arc::new(self.names().0));
        for (site, listener) in self.sites.iter().zip(listeners) {
            interception.spawn(site.clone().accept(for_tokio(listener)?));
        }
        interception.spawn(names.clone().serve(queries)?);
        let refusals = Refusals::new(&self.run, self.tenant);
        let handshakes = Handshakes::new(packets, names, refusals, self.tenant)?;
        interception.spawn(handshakes.clone().watch()?);
        interception.handshakes = Some(handshakes);
        Ok(interception)
    }

    /// Listens as the proxy that `HTTPS_PROXY` names, for an agent with no fence.
    pub fn serve_forward(&self) -> io::Result<(Interception, SocketAddr)> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let (interception, address) = (self.interception(), listener.local_addr()?);
        interception.spawn(forward::accept(self.clone(), for_tokio(listener)?));
        Ok((interception, address))
    }

    fn interception(&self) -> Interception {
        Interception {
            intercepts: self.clone(),
            closer: CancellationToken::new(),
            handshakes: None,
        }
    }
}

impl Interception {
    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        let task = self.closer.clone().run_until_cancelled_owned(task);
        self.intercepts.run.spawn(task.map(drop));
    }
}

impl Drop for Interception {
    fn drop(&mut self) {
        if let Some(handshakes) = &self.handshakes {
            handshakes.finish();
        }
        self.closer.cancel();
        for site in &self.intercepts.sites {
            site.report_silent_rejection();
        }
    }
}

fn for_tokio(listener: TcpListener) -> io::Result<tokio::net::TcpListener> {
    listener.set_nonblocking(true)?;
    tokio::net::TcpListener::from_std(listener)
}
