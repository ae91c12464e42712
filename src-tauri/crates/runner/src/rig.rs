//! What a run stands on: the proxy, the tool servers, and the drill with its addresses filled in.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};

use drillbook_core::connect::Secrets;
use drillbook_core::drill::placeholder::{Placeholder, fill_all};
use drillbook_core::drill::{Agent, Drill, Section};
use drillbook_core::redact::Redactor;
use drillbook_core::run::{Counterpart, RunEvent, Stopped};
use drillbook_proxy::{Mode, Proxy, ProxyConfig};
use futures_util::future::join_all;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::baselines::Sharing;
use crate::control::RunControl;
use crate::fence::{Furnishing, furnish};
use crate::launcher::GuardedLauncher;
use crate::mcp_config::hand_over;
use crate::port::Port;
use crate::scratch::Scratch;
use crate::staging::Reach;
use crate::staging::probe::Prober;
use crate::{Error, EventSink, Recorder, Result, RigSetup};

/// Events that may wait for the record before the proxy has to wait too.
const BACKLOG: usize = 1024;

pub struct Rig {
    pub control: Arc<RunControl>,
    pub(crate) proxy: Proxy,
    /// With every placeholder filled.
    pub(crate) drill: Drill,
    /// The drill file's. Commands run in [`Self::folder_of`].
    pub(crate) folder: PathBuf,
    pub(crate) sharing: Option<Arc<Sharing>>,
    pub(crate) furnishing: OnceLock<Furnishing>,
    secrets: Secrets,
    events: mpsc::Sender<RunEvent>,
    pub(crate) scratch: Scratch,
    /// What `${pass.id}` is in the latest pass.
    pub(crate) pass_id: Mutex<String>,
    /// The rigs of the run's other jobs, which the first one holds.
    pub(crate) beside: Vec<Rig>,
    /// Empty in the first.
    pub(crate) counterparts: Vec<Counterpart>,
    _ports: Vec<Port>,
}

impl Rig {
    /// Starts the proxy and the drill's servers. The receiver must be drained from then on.
    pub async fn build(
        control: Arc<RunControl>,
        setup: &RigSetup,
    ) -> Result<(Self, mpsc::Receiver<RunEvent>)> {
        let _ = control.setup.set(setup.clone());
        let (events, receiver) = mpsc::channel(BACKLOG);
        let built = Self::assemble(control, setup, events, None).await;
        Ok((built.map_err(|error| setup.redacted(error))?, receiver))
    }

    /// `first` is the proxy of the run's first job, if this is another's.
    pub(crate) async fn assemble(
        control: Arc<RunControl>,
        setup: &RigSetup,
        events: mpsc::Sender<RunEvent>,
        first: Option<&Proxy>,
    ) -> Result<Self> {
        let (drill, folder) = (&setup.drill, setup.folder.as_path());
        let scratch = Scratch::new();
        let scratch =
            scratch.map_err(|error| Error::io("write in", &std::env::temp_dir(), error))?;
        let (mut drill, ports) = place(drill, scratch.path())?;
        let stopper = Arc::downgrade(&control);
        let entrances = Arc::new(OnceLock::new());
        let config = ProxyConfig {
            dependencies: drill.dependencies.clone(),
            stop_when: drill.stop_when.clone(),
            folder: drill.folder_of(Section::Dependencies, folder),
            events: events.clone(),
            launcher: Arc::new(GuardedLauncher {
                guard: control.guard.clone(),
                folder: drill.folder_of(Section::Dependencies, folder),
                entrances: entrances.clone(),
                dependencies: drill.dependencies.clone(),
            }),
            gate: crate::staging::gate(&drill, Arc::downgrade(&control)),
            on_stop: Arc::new(move |cause| {
                if let Some(control) = stopper.upgrade() {
                    control.pull(cause);
                }
            }),
        };
        let first = first.cloned();
        let proxy = crate::traffic::begin(async move {
            match first {
                Some(first) => first.start_beside(config).await,
                None => Proxy::start(config).await,
            }
        })
        .await?;
        let _ = entrances.set(proxy.entrances());
        proxy.keep_what_is_named(&drill);
        crate::lock(&control.proxies).push(proxy.clone());
        let lifted = proxy.clone();
        control.guard.when_stopping(move || lifted.stop());
        let ready = control.unless_stopped(async { proxy.preflight().await.map_err(Error::setup) });
        let wired = ready.await.and_then(|()| wire(&drill.agent, &proxy));
        let agents_folder = drill.folder_of(Section::Agent, folder);
        match wired.and_then(|agent| hand_over(agent, &proxy, &agents_folder, scratch.path())) {
            Ok(agent) => drill.agent = agent,
            Err(error) => {
                control.finish().await;
                proxy.shutdown().await;
                return Err(error);
            }
        }
        let rig = Self {
            control,
            proxy,
            drill,
            folder: folder.into(),
            secrets: setup.secrets.clone(),
            events,
            sharing: None,
            furnishing: OnceLock::new(),
            scratch,
            pass_id: Mutex::new(crate::pass::new_id()),
            beside: Vec::new(),
            counterparts: Vec::new(),
            _ports: ports,
        };
        if let Err(error) = rig
            .control
            .unless_stopped(async {
                furnish(&rig).await?;
                crate::service::take_charge(&rig).await
            })
            .await
        {
            let left = rig
                .close()
                .await
                .map_or_else(Vec::new, |stopped| stopped.left);
            return Err(if left.is_empty() {
                error
            } else {
                Error::unconfirmed(&left)
            });
        }
        Ok(rig)
    }

    /// One pass: the reset, then the agent's task. An error means that the set-up failed, so the pass
    /// says nothing about the agent.
    pub async fn play(&self, pass: u32, mode: Mode) -> Result<()> {
        crate::pass::make(self, pass, mode).await
    }

    /// Asks the drill's probes and model judges about the pass that has just ended.
    pub async fn gather_evidence(&self, pass: u32, recorder: &Recorder<impl EventSink>) {
        if self.needs_evidence() {
            crate::evidence::gather(self, pass, &recorder.transcript(pass).await).await;
        }
    }

    pub(crate) fn needs_evidence(&self) -> bool {
        let mut expectations = self.drill.expectations().iter();
        expectations.any(|expectation| expectation.source().is_some())
    }

    /// Puts what the real dependencies answer on `tape`, from now on.
    pub fn record_onto(&self, tape: drillbook_core::stand_in::Tape) {
        self.proxy.record_onto(tape);
    }

    /// Probes `stop_when.health` until what this returns is dropped.
    pub async fn watch_health(&self) -> Option<AbortOnDropHandle<()>> {
        crate::health::watch(self).await
    }

    /// Ends everything that the rig started. `None` if that went well and nobody pulled the stop.
    pub async fn close(&self) -> Option<Stopped> {
        let stopped = self.control.finish().await;
        join_all(self.jobs().map(|job| job.proxy.shutdown())).await;
        stopped
    }

    /// Adds to the run's record, in order with the proxy's events.
    pub async fn emit(&self, event: RunEvent) {
        // The receiver outlives the rig, unless it panicked.
        let _ = self.events.send(event).await;
    }

    /// A part of the drill with `${pass.id}` filled in.
    pub(crate) fn in_this_pass<T: Serialize + DeserializeOwned + Clone>(&self, part: &T) -> T {
        let id = crate::lock(&self.pass_id).clone();
        let filled = fill_all(part, &mut |name| {
            (name == Placeholder::PassId).then(|| id.clone())
        });
        filled.unwrap_or_else(|_| part.clone())
    }

    /// Where this part of the drill runs its commands and finds its files.
    pub(crate) fn folder_of(&self, section: Section) -> PathBuf {
        self.drill.folder_of(section, &self.folder)
    }

    /// The last step of `${scratch}`, which reads the same however the path is escaped.
    pub(crate) fn scratch_name(&self) -> String {
        let name = self.scratch.path().file_name().unwrap_or_default();
        name.to_string_lossy().into()
    }

    /// For probes of the agent and its surroundings.
    pub(crate) fn prober(&self) -> Prober {
        Prober {
            reach: Reach::new(&self.drill.environment),
            folder: self.folder_of(Section::Agent),
            env: self.drill.agent.env.clone(),
            guard: Some(self.control.guard.clone()),
        }
    }

    pub(crate) fn redactor(&self) -> Redactor {
        crate::redactor(&self.drill, &self.secrets)
    }

    /// What `${env.NAME}` would be in this drill.
    pub(crate) fn variable(&self, name: &str) -> Option<String> {
        self.secrets
            .0
            .get(name)
            .cloned()
            .or_else(|| std::env::var(name).ok())
    }

    pub(crate) fn events(&self) -> mpsc::Sender<RunEvent> {
        self.events.clone()
    }
}

/// Fills `${drillbook}`, `${scratch}` and each dependency's `${port}`.
fn place(drill: &Drill, scratch: &Path) -> Result<(Drill, Vec<Port>)> {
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
        .filter(|dependency| dependency.command.is_some())
    {
        let port = Port::claim().map_err(Error::setup)?;
        let mut fill = |placeholder: Placeholder| {
            (placeholder == Placeholder::Port).then(|| port.number.to_string())
        };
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
        proxy.route(dependency)?.part(part)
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
