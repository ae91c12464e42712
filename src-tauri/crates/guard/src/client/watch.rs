//! The engine's thread that watches the guard, and finishes the stop if the guard cannot.

use std::collections::HashMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Instant;

use super::Shared;
use super::start::Registration;
use crate::abort::{AbortListener, Caller};
use crate::message::{FromGuard, FromKeeper, ToGuard};
use crate::stop::{Requester, StopReport, StopRequest};
use crate::system::{self, Handle, Process, Signal, System};
use crate::watchdog::{TICK, Ticking, Watchdog};
use crate::{command, lock, sweep};

pub enum Input {
    Guard(FromGuard, Vec<Handle>),
    GuardClosed,
    Abort(Caller),
    Dropped(Option<Registration>),
}

pub struct Watcher {
    shared: Arc<Shared>,
    guard: Process,
    keepers: HashMap<u64, Process>,
    _abort_listener: AbortListener,
}

impl Watcher {
    pub(super) fn new(shared: Arc<Shared>, guard: Process, abort_listener: AbortListener) -> Self {
        Self {
            shared,
            guard,
            keepers: HashMap::new(),
            _abort_listener: abort_listener,
        }
    }

    pub fn watch(mut self, queue: mpsc::Receiver<Input>) {
        let (mut inputs, mut watchdog) = (Ticking::new(queue), Watchdog::new(self.guard));
        let (mut callers, mut dropped) = (Vec::new(), None);
        let left = loop {
            match inputs.wait() {
                Some(Input::Guard(FromGuard::Stopped(report), _)) => break report.left,
                Some(Input::Guard(message, handles)) => {
                    watchdog.heard();
                    self.hear(message, handles);
                }
                Some(Input::GuardClosed) => break self.take_over("was killed"),
                Some(Input::Abort(caller)) => {
                    self.shared.pull(Some(caller.request.clone()));
                    callers.push(caller);
                }
                Some(Input::Dropped(registration)) => dropped = Some(registration),
                None => match watchdog.tick() {
                    Some(fate) => break self.take_over(fate),
                    None => {
                        let beat = ToGuard::Beat(self.shared.now_ms());
                        lock(&self.shared.state).send(beat, Vec::new());
                    }
                },
            }
        };
        let began = lock(&self.shared.state).began;
        let report = StopReport::new(began.unwrap_or_else(Instant::now), left);
        // First, since what follows sets the engine to work on the record.
        callers
            .into_iter()
            .for_each(|caller| caller.answer(&report));
        self.conclude(&report);
        while dropped.is_none() {
            match inputs.wait() {
                Some(Input::Abort(caller)) => caller.answer(&report),
                Some(Input::Dropped(registration)) => dropped = Some(registration),
                _ => {}
            }
        }
    }

    fn hear(&mut self, message: FromGuard, handles: Vec<Handle>) {
        match message {
            FromGuard::Beat(sent) => self.shared.answered.store(sent, Ordering::SeqCst),
            FromGuard::Stopping(request) => self.shared.pull(Some(request)),
            FromGuard::Keeper(id, keeper) => {
                self.keepers.insert(id, keeper);
                if let Some(reporter) = lock(&self.shared.state).trees.get(&id) {
                    reporter.held_by(keeper);
                }
            }
            // Once the stop has begun, an exit is not the agent's own doing.
            FromGuard::Tree(_, FromKeeper::Exited(_))
                if self.shared.stopping.load(Ordering::SeqCst) => {}
            FromGuard::Tree(id, message) => {
                if let Some(reporter) = lock(&self.shared.state).trees.get_mut(&id) {
                    reporter.hear(message, handles);
                }
            }
            FromGuard::Gone(id) => {
                self.keepers.remove(&id);
                if let Some(reporter) = lock(&self.shared.state).trees.remove(&id) {
                    reporter.gone();
                }
            }
            FromGuard::Ready { .. } | FromGuard::Stopped(_) => {}
        }
    }

    /// Does what the guard would have done, and names what is left.
    fn take_over(&self, fate: &str) -> Vec<String> {
        let request = StopRequest::new(Requester::GuardLost, format!("The guard {fate}"));
        self.shared.pull(Some(request));
        let keepers: Vec<_> = self.keepers.values().copied().collect();

        // A frozen guard may hold orphans, which its death would set loose.
        let mut orphans = sweep::descendants(&[self.guard]);
        orphans.retain(|seen| !keepers.contains(&seen.process));
        sweep::kill(&orphans);
        self.guard.signal(Signal::Kill);

        // With their lines closed the keepers end their trees, and exit when those are empty.
        let began = Instant::now();
        keepers
            .iter()
            .for_each(|keeper| keeper.signal(Signal::Thaw));
        while keepers.iter().any(|keeper| keeper.is_running()) && began.elapsed() < 10 * TICK {
            thread::sleep(sweep::PAUSE);
        }
        let (armed, watched) = {
            let state = lock(&self.shared.state);
            (state.armed.clone(), state.watched.clone())
        };
        let folder = &self.shared.folder;
        let mut left = sweep::end_with_descendants(&[keepers, watched].concat());
        left.extend(sweep::end(|| system::marked(&folder.mark())));
        // They are not this process's children, so it cannot tell an exit from a kill.
        if !self.keepers.is_empty() {
            left.extend(System::HERE.left_by_a_lost_keeper());
        }
        left.extend(command::run_all(&armed, |id| folder.forget_undo(id)));
        left.dedup();
        left
    }

    fn conclude(&self, report: &StopReport) {
        let mut state = lock(&self.shared.state);
        // The guard exits when its line closes.
        state.send(ToGuard::Farewell, Vec::new());
        state.line = None;
        for (_, reporter) in state.trees.drain() {
            if report.confirmed {
                reporter.gone();
            }
        }
        self.shared.report.send_replace(Some(report.clone()));
    }
}
