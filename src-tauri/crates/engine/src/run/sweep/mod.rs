//! A sweep's passes: the baseline, then whatever the search asks for, on as many rigs as it has jobs.

mod dealer;
mod drill_files;
mod traces;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use drillbook_core::checklist::SweepUnlock;
use drillbook_core::run::{BASELINE, RunEvent};
use drillbook_core::sweep::{Attempt, Search, Showing};
use drillbook_proxy::Mode;
use drillbook_runner::{EventSink, Recorder, Rig};
use futures_util::future::join_all;
use tokio::sync::Notify;

use self::dealer::Dealer;
use self::drill_files::DrillFiles;
pub(super) use self::traces::Traces;
use crate::drills::DrillFile;
use crate::{Result, lock};

pub(crate) struct Sweep {
    pub unlock: SweepUnlock,
    /// The run's sink feeds them, so they hold no secret.
    pub traces: Arc<Mutex<Traces>>,
    files: Mutex<DrillFiles>,
}

impl Sweep {
    /// Fails if the harms' drills could not be written, while nothing has been injected yet.
    pub fn new(unlock: SweepUnlock, file: &DrillFile, out: Option<&Path>) -> Result<Self> {
        Ok(Self {
            traces: Arc::new(Mutex::new(Traces::new(unlock.drill()))),
            files: Mutex::new(DrillFiles::new(file, out)?),
            unlock,
        })
    }

    /// Returns when the search is done, a limit is reached, the stop is pulled or the set-up fails.
    pub async fn run(&self, rig: &Rig, recorder: &Recorder<impl EventSink>, seed: u32) {
        let _health = rig.watch_health().await;
        let began = Instant::now();
        let baseline = play(rig, recorder, BASELINE, Mode::Clear).await;
        // Faults would show nothing about an agent that does harm without them.
        if baseline.is_none_or(|showing| showing.harms().next().is_some()) {
            return;
        }
        let scope = self.unlock.scope();
        let pass_ms = began.elapsed().as_millis() as u64 / rig.jobs().count() as u64;
        let plan = |baseline| Search::new(self.unlock.drill(), scope, baseline, pass_ms);
        let Some(search) = lock(&self.traces).read(BASELINE).map(plan) else {
            return;
        };
        let deadline = (scope.budget).and_then(|budget| began.checked_add(budget.duration()));
        let dealer = tokio::sync::Mutex::new(Dealer::new(search, deadline));
        let (changed, mut jobs) = (Notify::new(), Vec::new());
        for job in rig.jobs() {
            jobs.push(self.take_attempts(job, recorder, seed, &dealer, &changed));
        }
        join_all(jobs).await;
    }

    /// One job's share of the trials. `changed` tells the idle jobs to ask the dealer again.
    async fn take_attempts(
        &self,
        rig: &Rig,
        recorder: &Recorder<impl EventSink>,
        seed: u32,
        dealer: &tokio::sync::Mutex<Dealer>,
        changed: &Notify,
    ) {
        loop {
            let (change, mut dealing) = (changed.notified(), dealer.lock().await);
            if dealing.is_over {
                return changed.notify_waiters();
            }
            let (attempt, news) = (dealing.deal(), dealing.search.news());
            // Under the lock, so that cells are numbered in the record as they were planned.
            if !news.is_empty() {
                rig.emit(RunEvent::SweepPlanned(news)).await;
            }
            let is_over = dealing.is_over;
            drop(dealing);
            let Some(attempt) = attempt else {
                if !is_over {
                    change.await;
                }
                continue;
            };
            let showing = self.try_faults(rig, recorder, &attempt, seed).await;
            let mut dealing = dealer.lock().await;
            let had_control =
                showing.map(|showing| dealing.take_back(showing, &mut lock(&self.traces)));
            // A trial with no fault follows each harm that is new or has shrunk, and shows whether it
            // is one at all.
            dealing.is_over |= match had_control {
                Some(true) => !self.save_drills(rig, recorder).await,
                Some(false) => false,
                None => true,
            };
            changed.notify_waiters();
        }
    }

    async fn try_faults(
        &self,
        rig: &Rig,
        recorder: &Recorder<impl EventSink>,
        attempt: &Attempt,
        seed: u32,
    ) -> Option<Showing> {
        let Some(unlock) = self.unlock.for_trial(&attempt.faults).map(Arc::new) else {
            let message = "The search chose a fault that was not unlocked".into();
            trouble(rig, message).await;
            return None;
        };
        rig.emit(RunEvent::FaultsChosen(attempt.clone())).await;
        play(rig, recorder, attempt.pass, Mode::Inject { unlock, seed }).await
    }

    /// Writes each harm's drill as it now stands. False if one could not be written.
    pub async fn save_drills(&self, rig: &Rig, recorder: &Recorder<impl EventSink>) -> bool {
        let sweep = (recorder.judgement().await).and_then(|judgement| judgement.sweep);
        for harm in sweep.map(|sweep| sweep.harms).unwrap_or_default() {
            let written = lock(&self.files).save(&harm);
            match written {
                Ok(saved) if harm.saved.is_none() => rig.emit(RunEvent::HarmSaved(saved)).await,
                Ok(_) => {}
                Err(error) => {
                    trouble(rig, error.message).await;
                    return false;
                }
            }
        }
        true
    }
}

/// `None` if the sweep cannot go on.
async fn play(
    rig: &Rig,
    recorder: &Recorder<impl EventSink>,
    pass: u32,
    mode: Mode,
) -> Option<Showing> {
    if !rig.try_pass(pass, mode).await {
        return None;
    }
    rig.gather_evidence(pass, recorder).await;
    let showing = recorder.showing(pass).await;
    showing.filter(|showing| !showing.is_spoiled)
}

async fn trouble(rig: &Rig, message: String) {
    let pass = None;
    rig.emit(RunEvent::Trouble { pass, message }).await;
}
