//! One pass of the agent's task. Everything that a fault holds is tied to one, and ends with it.

use std::collections::{BTreeMap, HashSet};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};
use std::time::Duration;

use drillbook_core::run::RunEvent;
use tokio::sync::Notify;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::trigger::Triggers;
use super::{Outbox, RunState};
use crate::exchange::{Exchange, LateRequests};
use crate::functions::Functions;
use crate::model::Background;
use crate::{Mode, lock};

/// How long the calls of an agent that has just ended get to record their own endings.
const WIND_DOWN: Duration = Duration::from_millis(200);

/// The two steps of a `crash-agent` fault.
#[derive(Default)]
pub struct Crash {
    /// A call is held for it.
    pub due: CancellationToken,
    /// The agent is dead.
    pub done: CancellationToken,
}

pub struct Pass {
    pub number: u32,
    pub is_canary: bool,
    pub over: CancellationToken,
    pub crash: Crash,
    pub next_turn: Notify,
    pub calls: AtomicU64,
    pub tokens: AtomicU64,
    pub functions: Functions,
    pub background: Background,
    pub late: LateRequests,
    /// By dependency.
    pub played: Mutex<BTreeMap<String, crate::stand_in::Played>>,
    /// The tasks that keep a dependency down, and bring it back.
    pub outages: TaskTracker,
    is_recorded: bool,
    began: Instant,
    triggers: Mutex<Triggers>,
    open: Mutex<BTreeMap<u64, Weak<Exchange>>>,
    /// When each call went out of sight, and whether it turned out to have been answered.
    lost_sight: Mutex<Vec<(Instant, Arc<OnceLock<bool>>)>>,
    contacted: Mutex<HashSet<String>>,
    troubled: Mutex<HashSet<String>>,
    outbox: Arc<Outbox>,
    stopped: CancellationToken,
}

impl Pass {
    pub fn unrecorded(outbox: &Arc<Outbox>, stopped: &CancellationToken) -> Self {
        Self {
            number: 0,
            is_canary: false,
            over: stopped.child_token(),
            crash: Crash::default(),
            next_turn: Notify::new(),
            calls: AtomicU64::new(0),
            tokens: AtomicU64::new(0),
            functions: Functions::default(),
            background: Background::default(),
            late: LateRequests::default(),
            played: Mutex::default(),
            outages: TaskTracker::new(),
            is_recorded: false,
            began: Instant::now(),
            triggers: Mutex::default(),
            open: Mutex::default(),
            lost_sight: Mutex::default(),
            contacted: Mutex::default(),
            troubled: Mutex::default(),
            outbox: outbox.clone(),
            stopped: stopped.clone(),
        }
    }

    /// The time between `last` and the next pass. It keeps the clock of `last` running.
    pub fn idle(last: &Self) -> Self {
        Self {
            number: last.number,
            began: last.began,
            ..Self::unrecorded(&last.outbox, &last.stopped)
        }
    }

    pub fn new(run: &RunState, number: u32, mode: &Mode) -> Self {
        if let Mode::Inject { unlock, .. } = mode {
            run.keep_what_is_named(unlock.drill());
        }
        let triggers = match mode {
            Mode::Inject { unlock, seed } => Triggers::new(
                &unlock.drill().faults,
                *seed,
                number,
                run.switches.subscribe(),
            ),
            Mode::Clear | Mode::Canary => Triggers::default(),
        };
        Self {
            number,
            is_canary: matches!(mode, Mode::Canary),
            is_recorded: true,
            triggers: Mutex::new(triggers),
            ..Self::unrecorded(&run.outbox, &run.stopped)
        }
    }

    pub fn is_recorded(&self) -> bool {
        self.is_recorded
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn elapsed_ms(&self) -> f64 {
        self.elapsed().as_micros() as f64 / 1000.0
    }

    pub fn triggers(&self) -> MutexGuard<'_, Triggers> {
        lock(&self.triggers)
    }

    /// Waits, unless the pass ends first. Returns whether it is still on.
    pub async fn sleep(&self, length: Duration) -> bool {
        self.over
            .run_until_cancelled(tokio::time::sleep(length))
            .await;
        !self.over.is_cancelled()
    }

    /// Never resolves for a fault that names no turn.
    pub async fn turn_is_over(&self, fault: u32) {
        loop {
            let next_turn = self.next_turn.notified();
            if self.triggers().is_out_of_turn(fault) {
                return;
            }
            next_turn.await;
        }
    }

    pub fn record(&self, event: RunEvent) {
        if self.is_recorded {
            self.outbox.send(event);
        }
    }

    pub fn contact(&self, dependency: &str) {
        let mut contacted = lock(&self.contacted);
        if !contacted.contains(dependency) {
            contacted.insert(dependency.into());
            self.record(RunEvent::Contacted {
                pass: self.number,
                dependency: dependency.into(),
            });
        }
    }

    /// Reports a failed set-up, once for each dependency. An outage that the drill's own command
    /// causes is no such thing.
    pub fn trouble(&self, dependency: &str, message: String) {
        let is_meant = self.over.is_cancelled() || self.triggers().has_command_for(dependency);
        if !is_meant && lock(&self.troubled).insert(dependency.into()) {
            self.record(RunEvent::Trouble {
                pass: Some(self.number),
                message,
            });
        }
    }

    pub fn opened(&self, id: u64, exchange: &Arc<Exchange>) {
        lock(&self.open).insert(id, Arc::downgrade(exchange));
    }

    pub fn closed(&self, id: u64) {
        lock(&self.open).remove(&id);
    }

    fn open_calls(&self) -> Vec<Arc<Exchange>> {
        lock(&self.open)
            .values()
            .filter_map(Weak::upgrade)
            .collect()
    }

    pub fn calls_in_progress(&self) -> Vec<String> {
        let open = self.open_calls();
        open.iter().filter_map(|call| call.in_progress()).collect()
    }

    /// A tool may be working on a call, and will not say when it is done.
    pub fn lose_sight_of(&self, was_answered: Arc<OnceLock<bool>>) {
        lock(&self.lost_sight).push((Instant::now(), was_answered));
    }

    pub fn out_of_sight_for(&self) -> Option<Duration> {
        let lost = lock(&self.lost_sight);
        let latest = lost
            .iter()
            .rfind(|(_, was_answered)| was_answered.get() == Some(&false));
        latest.map(|(since, _)| since.elapsed())
    }

    pub fn show_open_calls(&self) {
        self.open_calls()
            .iter()
            .for_each(|exchange| exchange.show());
    }

    pub fn close_calls(&self) {
        self.functions.forget();
        self.background.forget();
        self.open_calls()
            .iter()
            .for_each(|exchange| exchange.close());
    }

    pub async fn wind_down(&self) {
        self.functions.forget();
        self.background.forget();
        let deadline = Instant::now() + WIND_DOWN;
        loop {
            if Instant::now() >= deadline {
                self.close_calls();
            }
            // A call that is being dropped on another thread is still listed.
            if lock(&self.open).is_empty() {
                break;
            }
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        self.outages.close();
        self.outages.wait().await;
    }
}
