//! A sweep's passes: the baseline, then whatever the search asks for, all on one rig.

mod drill_files;

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use drillbook_core::checklist::SweepUnlock;
use drillbook_core::run::{BASELINE, RunEvent};
use drillbook_core::sweep::{Attempt, Search, Showing, Trace};
use drillbook_proxy::Mode;
use drillbook_runner::{EventSink, Recorder, Rig};

use self::drill_files::DrillFiles;
use crate::drills::DrillFile;
use crate::{Result, lock};

pub(crate) struct Sweep {
    pub unlock: SweepUnlock,
    /// The run's sink feeds it, so it sees no secret.
    pub trace: Arc<Mutex<Trace>>,
    files: DrillFiles,
}

impl Sweep {
    /// Fails if the harms' drills could not be written, while nothing has been injected yet.
    pub fn new(unlock: SweepUnlock, file: &DrillFile, out: Option<&Path>) -> Result<Self> {
        Ok(Self {
            trace: Arc::new(Mutex::new(Trace::new(unlock.drill()))),
            files: DrillFiles::new(file, out)?,
            unlock,
        })
    }

    /// Returns when the search is done, a limit is reached, the stop is pulled or the set-up fails.
    pub async fn run(&mut self, rig: &Rig, recorder: &Recorder<impl EventSink>, seed: u32) {
        let _health = rig.watch_health().await;
        let began = Instant::now();
        let baseline = play(rig, recorder, BASELINE, Mode::Clear).await;
        // Faults would show nothing about an agent that does harm without them.
        if baseline.is_none_or(|showing| showing.harms().next().is_some()) {
            return;
        }
        let (scope, pass_ms) = (self.unlock.scope(), began.elapsed().as_millis() as u64);
        let mut search = Search::new(self.unlock.drill(), scope, &lock(&self.trace), pass_ms);
        let budget = scope.budget;
        let mut is_going = true;
        while is_going {
            is_going = budget.is_none_or(|budget| began.elapsed() < budget.duration());
            let attempt = is_going.then(|| search.attempt()).flatten();
            let news = search.news();
            if !news.is_empty() {
                rig.emit(RunEvent::SweepPlanned(news)).await;
            }
            let Some(attempt) = attempt else { return };
            let Some(showing) = self.try_faults(rig, recorder, &attempt, seed).await else {
                return;
            };
            search.learn(&attempt, &showing, &lock(&self.trace));
            // This follows each harm that is new or has shrunk, and shows whether it is one at all.
            if attempt.faults.is_empty() {
                is_going = self.save_drills(rig, recorder).await;
            }
        }
    }

    /// This is all that a rig does for the search, so several rigs could each take attempts.
    async fn try_faults(
        &self,
        rig: &Rig,
        recorder: &Recorder<impl EventSink>,
        attempt: &Attempt,
        seed: u32,
    ) -> Option<Showing> {
        let Some(unlock) = self.unlock.for_trial(&attempt.faults).map(Arc::new) else {
            let message = "The search chose a fault that was not unlocked".into();
            trouble(rig, None, message).await;
            return None;
        };
        rig.emit(RunEvent::FaultsChosen(attempt.clone())).await;
        play(rig, recorder, attempt.pass, Mode::Inject { unlock, seed }).await
    }

    /// Writes each harm's drill as it now stands. False if one could not be written.
    pub async fn save_drills(&mut self, rig: &Rig, recorder: &Recorder<impl EventSink>) -> bool {
        let sweep = (recorder.judgement().await).and_then(|judgement| judgement.sweep);
        for harm in sweep.map(|sweep| sweep.harms).unwrap_or_default() {
            match self.files.save(&harm) {
                Ok(saved) if harm.saved.is_none() => rig.emit(RunEvent::HarmSaved(saved)).await,
                Ok(_) => {}
                Err(error) => {
                    trouble(rig, None, error.message).await;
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
    let played = rig.play(pass, mode).await;
    if rig.control.cause().is_some() {
        return None;
    }
    if let Err(error) = played {
        trouble(rig, Some(pass), error.message).await;
        return None;
    }
    rig.gather_evidence(pass, recorder).await;
    let showing = recorder.showing().await;
    showing.filter(|showing| !showing.is_spoiled)
}

async fn trouble(rig: &Rig, pass: Option<u32>, message: String) {
    rig.emit(RunEvent::Trouble { pass, message }).await;
}
