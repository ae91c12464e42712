//! What leads the agent to the proxy and keeps it from anything else: a network of its own, with
//! the proxy listening in it. A drill that intercepts and has no fence gets the proxy variables.

mod bundles;
mod furnishing;
mod server;

use std::collections::BTreeMap;
use std::net::{SocketAddr, TcpListener};

use drillbook_core::drill::Protocol;
use drillbook_guard::{Spawn, Taps};
use drillbook_proxy::Interception;
use tokio_util::sync::DropGuard;

pub(crate) use self::furnishing::{Furnishing, furnish};
pub(crate) use self::server::ServerFence;
use crate::rig::Rig;
use crate::{Error, Result};

const PROXY_VARIABLES: [&str; 3] = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

/// For one start of the agent. Drop it when the agent has ended, and before the pass does.
#[derive(Default)]
pub(super) struct Fence {
    /// The dependencies that get a listener. A stdio server is reached through a file, and needs none.
    names: Vec<String>,
    listeners: Vec<DropGuard>,
    _interception: Option<Interception>,
}

impl Fence {
    /// Adds to `spawn` what the drill asks for.
    pub fn around(rig: &Rig, spawn: &mut Spawn) -> Result<Self> {
        let mut fence = Self::default();
        let Some(furnishing) = rig.furnishing.get() else {
            return Ok(fence);
        };
        spawn.env.extend(furnishing.variables.clone());
        if !rig.drill.agent.fence {
            check_variables_can_work(rig)?;
            let served = rig.proxy.intercepts().serve_forward();
            let (interception, address) = served.map_err(Error::setup)?;
            spawn.env.extend(proxy_variables(address));
            fence._interception = Some(interception);
            return Ok(fence);
        }
        hide_machines_proxy(spawn);
        spawn.covers.clone_from(&furnishing.covers);
        let addresses = spawn.fence.insert(Vec::new());
        for name in rig.drill.dependencies.keys() {
            if let Some(address) = rig.proxy.route(name).and_then(|route| route.address) {
                addresses.push(address.parse().map_err(Error::setup)?);
                fence.names.push(name.clone());
            }
        }
        addresses.extend(rig.proxy.intercepts().addresses());
        Ok(fence)
    }

    /// Serves inside the network that the agent was started in.
    pub fn open(
        mut self,
        rig: &Rig,
        listeners: Vec<TcpListener>,
        taps: Option<Taps>,
    ) -> Result<Self> {
        let mut listeners = listeners.into_iter();
        for (name, listener) in self.names.iter().zip(&mut listeners) {
            let closer = rig.proxy.serve_on(name, listener).map_err(Error::setup)?;
            self.listeners.push(closer.drop_guard());
        }
        if let Some(Taps { names, handshakes }) = taps {
            let intercepts = rig.proxy.intercepts();
            let served = intercepts.serve_fence(listeners.collect(), names, handshakes);
            self._interception = Some(served.map_err(Error::setup)?);
        }
        Ok(self)
    }
}

/// It is out of reach, and would hide where a fenced program meant to go.
fn hide_machines_proxy(spawn: &mut Spawn) {
    for name in PROXY_VARIABLES.into_iter().flat_map(in_both_cases) {
        if std::env::var_os(&name).is_some() {
            spawn.env.entry(name).or_default();
        }
    }
}

fn in_both_cases(name: &str) -> [String; 2] {
    [name.into(), name.to_lowercase()]
}

fn proxy_variables(proxy: SocketAddr) -> BTreeMap<String, String> {
    let names = PROXY_VARIABLES.into_iter().flat_map(in_both_cases);
    let proxies = names.map(|name| (name, format!("http://{proxy}")));
    // Any other exemption might cover a built-in name.
    let exempt = in_both_cases("NO_PROXY").map(|name| (name, "127.0.0.1,localhost".into()));
    let for_node = ("NODE_USE_ENV_PROXY".into(), "1".into());
    proxies.chain(exempt).chain([for_node]).collect()
}

fn check_variables_can_work(rig: &Rig) -> Result<()> {
    for (name, dependency) in &rig.drill.dependencies {
        if let Some(built_in) = dependency.built_in()
            && (built_in.endpoint.is_loopback() || dependency.protocol == Protocol::Tcp)
        {
            return Err(Error::setup(format!(
                "The `intercept` of `{name}` needs the fence, which needs Linux: clients send neither loopback traffic nor raw TCP to a proxy. Set `agent.fence: true`, or give the agent the proxy's address in a variable."
            )));
        }
    }
    Ok(())
}
