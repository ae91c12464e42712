//! The fence of a server that the drill starts. It is the agent's kind, with a way in for the proxy.

use std::io;
use std::net::TcpListener;

use drillbook_core::drill::{Agent, Argv};
use drillbook_guard::{Spawn, Taps};
use drillbook_proxy::{Entrances, Interception};
use tokio_util::sync::DropGuard;

use super::{Furnishing, hide_machines_proxy};

/// For one start of the server.
pub(crate) struct ServerFence {
    _furnishing: Furnishing,
    listeners: Vec<DropGuard>,
    _interception: Option<Interception>,
}

impl ServerFence {
    pub async fn around(entrances: &Entrances, spawn: &mut Spawn) -> io::Result<Self> {
        let program = Agent {
            command: Some(Argv(spawn.argv.clone())),
            env: spawn.env.clone(),
            fence: true,
            ..Agent::default()
        };
        let (folder, intercepts) = (spawn.cwd.clone(), entrances.intercepts());
        let authority = intercepts.authority().map(str::to_owned);
        let write = move || Furnishing::new(&program, &folder, authority.as_deref());
        let furnishing = tokio::task::spawn_blocking(write).await??;
        spawn.env.extend(furnishing.variables.clone());
        hide_machines_proxy(spawn);
        spawn.covers.clone_from(&furnishing.covers);
        spawn.fence = Some([entrances.addresses(), intercepts.addresses()].concat());
        Ok(Self {
            _furnishing: furnishing,
            listeners: Vec::new(),
            _interception: None,
        })
    }

    /// Serves inside the network that the server was started in.
    pub fn open(
        &mut self,
        entrances: &Entrances,
        listeners: Vec<TcpListener>,
        taps: Option<Taps>,
    ) -> io::Result<()> {
        let mut listeners = listeners.into_iter();
        for closer in entrances
            .serve_on(&mut listeners)
            .map_err(io::Error::other)?
        {
            self.listeners.push(closer.drop_guard());
        }
        if let Some(Taps { names, handshakes }) = taps {
            let intercepts = entrances.intercepts();
            let served = intercepts.serve_fence(listeners.collect(), names, handshakes)?;
            self._interception = Some(served);
        }
        Ok(())
    }
}
