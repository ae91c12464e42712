//! The fence: the agent's own network, with the proxy listening in it at its usual addresses.

use std::net::TcpListener;

use drillbook_guard::Spawn;
use tokio_util::sync::DropGuard;

use crate::rig::Rig;
use crate::{Error, Result};

/// The dependencies that get a listener. A stdio server is reached through a file, and needs none.
pub(super) struct Fence<'a>(Vec<&'a str>);

impl<'a> Fence<'a> {
    /// Adds the fence to `spawn`, if the drill asks for one.
    pub fn around(rig: &'a Rig, spawn: &mut Spawn) -> Result<Self> {
        let mut names = Vec::new();
        if rig.drill.agent.fence {
            let addresses = spawn.fence.insert(Vec::new());
            for name in rig.drill.dependencies.keys() {
                if let Some(address) = rig.proxy.route(name).and_then(|it| it.address) {
                    addresses.push(address.parse().map_err(Error::setup)?);
                    names.push(name.as_str());
                }
            }
        }
        Ok(Self(names))
    }

    /// Each pass has a new network, so its listeners close when what this returns is dropped.
    pub fn open(self, rig: &Rig, listeners: Vec<TcpListener>) -> Result<Vec<DropGuard>> {
        let serve = |(name, listener)| rig.proxy.serve_on(name, listener).map(|it| it.drop_guard());
        self.0
            .into_iter()
            .zip(listeners)
            .map(serve)
            .collect::<Result<_, _>>()
            .map_err(Error::setup)
    }
}
