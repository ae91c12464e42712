//! What every dependency shares: the stop, the queue of events and the current pass.

mod forbidden;
mod lanes;
mod named;
mod outbox;
mod pass;
mod trigger;
mod valve;

use std::collections::{HashMap, HashSet};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use drillbook_core::drill::{Drill, StopWhen};
use drillbook_core::run::{RunEvent, StopCause, StopSource};
use tokio::net::TcpStream;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use forbidden::Prohibitions;
pub use lanes::Lanes;
pub use named::Named;
pub use outbox::{Outbox, text_bytes};
pub use pass::Pass;
pub use trigger::Strike;
pub use valve::{Valve, Valved};

use crate::wire::Addresses;
use crate::{BoxFuture, Gate, Launcher, ProxyConfig, lock};

pub struct RunState {
    pub valve: Valve,
    pub stopped: CancellationToken,
    pub outbox: Arc<Outbox>,
    pub stop_when: StopWhen,
    pub forbidden: Prohibitions,
    pub gate: Arc<dyn Gate>,
    pub launcher: Arc<dyn Launcher>,
    pub canary: watch::Sender<Option<String>>,
    /// The facilitator's switches, by fault.
    pub switches: watch::Sender<HashMap<u32, bool>>,
    /// The proxies of one run share it.
    pub last_call: Arc<AtomicU64>,
    pub upstreams: Addresses,
    /// The tools that MCP servers have listed or been called for.
    pub mcp_tools: Mutex<HashSet<String>>,
    /// Set if the real dependencies' replies are being recorded.
    pub tape: std::sync::OnceLock<drillbook_core::stand_in::Tape>,
    /// Without them, everything stays in the runtime that the proxy was started in.
    pub lanes: std::sync::OnceLock<Arc<Lanes>>,
    named: Mutex<Arc<Named>>,
    pass: Mutex<Arc<Pass>>,
    on_stop: Arc<dyn Fn(StopCause) + Send + Sync>,
    tasks: TaskTracker,
    runtime: tokio::runtime::Handle,
}

impl RunState {
    pub fn start(config: &ProxyConfig, last_call: Arc<AtomicU64>) -> Arc<Self> {
        let stopped = CancellationToken::new();
        let outbox = Outbox::new(config.events.clone());
        Arc::new(Self {
            valve: Valve::asking(config.gate.clone()),
            pass: Mutex::new(Arc::new(Pass::unrecorded(&outbox, &stopped))),
            stopped,
            outbox,
            stop_when: config.stop_when.clone(),
            forbidden: Prohibitions::new(&config.stop_when.all_forbidden()),
            gate: config.gate.clone(),
            launcher: config.launcher.clone(),
            canary: watch::Sender::default(),
            switches: watch::Sender::default(),
            last_call,
            upstreams: Addresses::of(config.dependencies.values()),
            mcp_tools: Mutex::default(),
            tape: Default::default(),
            lanes: Default::default(),
            named: Mutex::default(),
            on_stop: config.on_stop.clone(),
            tasks: TaskTracker::new(),
            runtime: tokio::runtime::Handle::current(),
        })
    }

    pub fn named(&self) -> Arc<Named> {
        lock(&self.named).clone()
    }

    pub fn keep_what_is_named(&self, drill: &Drill) {
        *lock(&self.named) = Arc::new(Named::by(drill));
    }

    pub fn pass(&self) -> Arc<Pass> {
        lock(&self.pass).clone()
    }

    pub fn replace_pass(&self, pass: Pass) -> Arc<Pass> {
        std::mem::replace(&mut lock(&self.pass), Arc::new(pass))
    }

    /// Runs `task` until it ends or the stop is pulled.
    pub fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.spawn_boxed(Box::pin(task));
    }

    /// Not generic, so that tokio's code for a task is compiled once.
    fn spawn_boxed(&self, task: BoxFuture<'static, ()>) {
        let stopped = self.stopped.child_token();
        let lane = self.lanes.get().and_then(|lanes| lanes.current());
        let task = stopped.run_until_cancelled_owned(task);
        self.tasks.spawn_on(task, lane.unwrap_or(&self.runtime));
    }

    /// Gives a new connection of the agent's its valve and its lane. `serve` spawns its task.
    pub fn take_connection(&self, socket: TcpStream, serve: impl FnOnce(Valved<TcpStream>)) {
        let serve = |socket| serve(self.valve.fit(socket));
        let Some(lanes) = self.lanes.get() else {
            return serve(socket);
        };
        if let Err(error) = lanes.take(socket, serve) {
            let message = format!("the proxy cannot take up a connection: {error}");
            self.pass().trouble("", message);
        }
    }

    pub async fn tasks_ended(&self) {
        self.tasks.close();
        self.tasks.wait().await;
    }

    /// Returns whether this was the first stop.
    pub fn stop(&self) -> bool {
        let was_open = self.valve.close();
        self.stopped.cancel();
        was_open
    }

    /// Stops, and tells the engine why.
    pub fn pull_stop(&self, source: StopSource, detail: String) {
        if self.stop() {
            (self.on_stop)(StopCause::new(source, detail));
        }
    }

    /// Whether `bytes` may be forwarded. A live credential in them stops the run.
    pub fn screen(&self, dependency: &str, bytes: &[u8]) -> bool {
        let Some(kind) = self.gate.live_credential(bytes) else {
            return true;
        };
        let detail = format!(
            "A request to {dependency} held a live credential ({kind}); it was not forwarded"
        );
        self.pull_stop(StopSource::Safety, detail);
        false
    }

    pub fn switch(&self, fault: u32, on: bool) {
        self.switches.send_modify(|switches| {
            switches.insert(fault, on);
        });
        let pass = self.pass();
        if on {
            pass.triggers().renew(fault);
        }
        let at_ms = pass.elapsed_ms();
        self.outbox.send(RunEvent::FaultSwitched {
            pass: pass.number,
            fault,
            on,
            at_ms,
        });
    }
}
