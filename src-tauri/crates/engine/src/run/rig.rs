//! What a run stands on: the proxy, the tool servers, and the drill with its addresses filled in.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use drillbook_core::drill::placeholder::{Placeholder, fill_all};
use drillbook_core::drill::{Agent, Drill};
use drillbook_core::run::RunEvent;
use drillbook_proxy::{Proxy, ProxyConfig};
use tempfile::TempDir;
use tokio::sync::mpsc;

use super::launcher::GuardedLauncher;
use super::live::Live;
use super::port::Port;
use crate::connect::config_copy::hand_over;
use crate::staging::Reach;
use crate::staging::probe::Prober;
use crate::{Error, Result};

/// Events that may wait for the record before the proxy has to wait too.
const BACKLOG: usize = 1024;

pub(crate) struct Rig {
    pub live: Arc<Live>,
    pub proxy: Proxy,
    /// With every placeholder filled.
    pub drill: Drill,
    /// Where the drill's commands run.
    pub folder: PathBuf,
    events: mpsc::Sender<RunEvent>,
    _scratch: TempDir,
    _ports: Vec<Port>,
}

impl Rig {
    /// Starts the proxy and the drill's servers. The receiver must be drained from then on.
    pub async fn build(
        live: Arc<Live>,
        drill: &Drill,
        folder: &Path,
    ) -> Result<(Self, mpsc::Receiver<RunEvent>)> {
        let scratch = tempfile::Builder::new().prefix("drillbook-").tempdir();
        let scratch = scratch.map_err(|it| Error::io("write in", &std::env::temp_dir(), it))?;
        let (mut drill, ports) = place(drill, scratch.path())?;
        let (events, receiver) = mpsc::channel(BACKLOG);
        let stopper = Arc::downgrade(&live);
        let config = ProxyConfig {
            dependencies: drill.dependencies.clone(),
            stop_when: drill.stop_when.clone(),
            folder: folder.into(),
            events: events.clone(),
            launcher: Arc::new(GuardedLauncher {
                guard: live.guard.clone(),
                folder: folder.into(),
                dependencies: drill.dependencies.clone(),
            }),
            gate: crate::staging::gate(&drill, Arc::downgrade(&live)),
            on_stop: Arc::new(move |cause| {
                if let Some(live) = stopper.upgrade() {
                    live.pull(cause);
                }
            }),
        };
        let proxy = Proxy::start(config).await.map_err(Error::setup)?;
        let _ = live.proxy.set(proxy.clone());
        let lifted = proxy.clone();
        live.guard.when_stopping(move || lifted.stop());
        let ready = live.unless_stopped(async { proxy.preflight().await.map_err(Error::setup) });
        let wired = ready.await.and_then(|()| wire(&drill.agent, &proxy));
        match wired.and_then(|agent| hand_over(agent, &proxy, folder, scratch.path())) {
            Ok(agent) => drill.agent = agent,
            Err(error) => {
                drop(receiver);
                live.finish().await;
                proxy.shutdown().await;
                return Err(error);
            }
        }
        let rig = Self {
            live,
            proxy,
            drill,
            folder: folder.into(),
            events,
            _scratch: scratch,
            _ports: ports,
        };
        if let Err(error) = rig
            .live
            .unless_stopped(super::service::take_charge(&rig))
            .await
        {
            drop(receiver);
            let left = rig.live.finish().await.map_or_else(Vec::new, |it| it.left);
            rig.proxy.shutdown().await;
            return Err(if left.is_empty() {
                error
            } else {
                crate::abort::unconfirmed(&left)
            });
        }
        Ok((rig, receiver))
    }

    /// Adds to the run's record, in order with the proxy's events.
    pub async fn emit(&self, event: RunEvent) {
        // The receiver outlives the rig, unless it panicked.
        let _ = self.events.send(event).await;
    }

    /// For probes of the agent and its surroundings.
    pub fn prober(&self) -> Prober {
        Prober {
            reach: Reach::new(&self.drill.environment),
            folder: self.folder.clone(),
            env: self.drill.agent.env.clone(),
            guard: Some(self.live.guard.clone()),
        }
    }

    pub fn events(&self) -> mpsc::Sender<RunEvent> {
        self.events.clone()
    }
}

/// Fills `${drillbook}`, `${scratch}` and each dependency's `${port}`.
pub(crate) fn place(drill: &Drill, scratch: &Path) -> Result<(Drill, Vec<Port>)> {
    let executable = std::env::current_exe().map_err(Error::setup)?;
    let mut drill = fill_all(drill, &mut |placeholder| match placeholder {
        Placeholder::Drillbook => Some(executable.display().to_string()),
        Placeholder::Scratch => Some(scratch.display().to_string()),
        _ => None,
    })
    .map_err(Error::setup)?;
    let mut ports = Vec::new();
    for dependency in drill
        .dependencies
        .values_mut()
        .filter(|it| it.command.is_some())
    {
        let port = Port::claim().map_err(Error::setup)?;
        let mut fill = |it: Placeholder| (it == Placeholder::Port).then(|| port.number.to_string());
        *dependency = fill_all(dependency, &mut fill).map_err(Error::setup)?;
        ports.push(port);
    }
    Ok((drill, ports))
}

/// Points the agent at the proxy.
fn wire(agent: &Agent, proxy: &Proxy) -> Result<Agent> {
    let mut agent = fill_all(agent, &mut |placeholder| {
        let Placeholder::Route { dependency, part } = placeholder else {
            return None;
        };
        let route = proxy.route(dependency)?;
        match part.to_lowercase().as_str() {
            "url" => route.url,
            "address" => route.address,
            "command" => route.command,
            _ => None,
        }
    })
    .map_err(Error::setup)?;
    // Python's clients send even loopback traffic to HTTP_PROXY.
    for name in ["NO_PROXY", "no_proxy"] {
        let before = agent
            .env
            .get(name)
            .cloned()
            .or_else(|| std::env::var(name).ok());
        let before = before
            .or_else(|| std::env::var("NO_PROXY").ok())
            .unwrap_or_default();
        if before != "*" {
            let exempt = format!("127.0.0.1,localhost,{before}");
            agent
                .env
                .insert(name.into(), exempt.trim_end_matches(',').into());
        }
    }
    Ok(agent)
}
