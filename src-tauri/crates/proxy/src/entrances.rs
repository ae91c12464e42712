//! The ways into the proxy. A server that the drill starts has ways of its own to the dependencies
//! that it calls, which is how the record knows who made each call.

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use drillbook_core::drill::Protocol;
use tempfile::TempDir;
use tokio_util::sync::CancellationToken;

use crate::link::{Link, listener};
use crate::{Intercepts, Route, SetupError, mcp};

/// The stdio shims and their sockets.
#[derive(Default)]
pub(crate) struct Shims {
    folder: Option<TempDir>,
    count: usize,
}

impl Shims {
    fn add(&mut self, link: &Arc<Link>) -> Result<Route, SetupError> {
        self.count += 1;
        mcp::shim::listen(link, &mut self.folder, self.count - 1)
    }
}

/// Listens for the calls of the link's caller.
pub(crate) fn open(link: &Arc<Link>, shims: &mut Shims) -> Result<Route, SetupError> {
    let mut route = match &link.upstream {
        Some(upstream) => upstream.route(listener::listen(link)?),
        None => shims.add(link)?,
    };
    // A played MCP server may be reached in either way.
    let is_played_mcp = link.stand_in.is_some() && link.dependency.protocol == Protocol::Mcp;
    if is_played_mcp && route.command.is_none() && cfg!(unix) {
        route.command = shims.add(link)?.command;
    }
    Ok(route)
}

/// One server's.
pub struct Entrances {
    pub(crate) links: BTreeMap<String, (Arc<Link>, Route)>,
    pub(crate) intercepts: Intercepts,
}

impl Entrances {
    pub fn route(&self, name: &str) -> Option<Route> {
        self.links.get(name).map(|(_, route)| route.clone())
    }

    /// The built-in addresses, as its fence serves them.
    pub fn intercepts(&self) -> &Intercepts {
        &self.intercepts
    }

    /// Where its fence must listen for the dependencies that it is given.
    pub fn addresses(&self) -> Vec<SocketAddr> {
        self.listening().map(|(_, address)| address).collect()
    }

    /// Takes one of `listeners` for each of [`Self::addresses`]. Each token closes one.
    pub fn serve_on(
        &self,
        listeners: &mut dyn Iterator<Item = TcpListener>,
    ) -> Result<Vec<CancellationToken>, SetupError> {
        let pairs = self.listening().zip(listeners);
        pairs
            .map(|((link, _), inside)| listener::serve_on(link, inside))
            .collect()
    }

    fn listening(&self) -> impl Iterator<Item = (&Arc<Link>, SocketAddr)> {
        let links = self.links.values();
        links.filter_map(|(link, route)| Some((link, route.address.as_ref()?.parse().ok()?)))
    }
}
