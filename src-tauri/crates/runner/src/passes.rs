//! The passes of an ordinary run: the baseline, then the trials.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use drillbook_core::checklist::Unlock;
use drillbook_core::run::{BASELINE, RunEvent};
use drillbook_proxy::Mode;
use futures_util::future::join_all;

use crate::{EventSink, Recorder, Rig, lock};

pub struct Passes {
    pub baseline: bool,
    pub trials: u32,
    pub seed: u32,
    /// Without one, no pass meets a fault.
    pub unlock: Option<Arc<Unlock>>,
}

impl Passes {
    fn trial_mode(&self) -> Mode {
        match &self.unlock {
            Some(unlock) => Mode::Inject {
                unlock: unlock.clone(),
                seed: self.seed,
            },
            None => Mode::Clear,
        }
    }
}

/// Returns early if the stop is pulled, the set-up fails, or the baseline is not healthy.
pub async fn run_passes(rig: &Rig, passes: &Passes, recorder: &Recorder<impl EventSink>) {
    let _health = rig.watch_health().await;
    if passes.baseline {
        let is_played = rig.repeat_baseline().await || rig.try_pass(BASELINE, Mode::Clear).await;
        // Faults would show nothing about an agent that fails without them.
        if !is_played || rig.control.cause().is_some() || !recorder.baseline_is_healthy().await {
            return;
        }
        rig.offer_baseline();
    }
    let waiting = Mutex::new(1..passes.trials + 1);
    let mut jobs = Vec::new();
    for job in rig.jobs() {
        jobs.push(take_trials(job, passes, &waiting, recorder));
    }
    join_all(jobs).await;
}

/// Once one trial fails to be made, no other begins. Those that have begun go on to their end.
async fn take_trials(
    rig: &Rig,
    passes: &Passes,
    waiting: &Mutex<Range<u32>>,
    recorder: &Recorder<impl EventSink>,
) {
    let next = || lock(waiting).next();
    while let Some(pass) = next() {
        if !rig.try_pass(pass, passes.trial_mode()).await {
            *lock(waiting) = 0..0;
            return;
        }
        rig.gather_evidence(pass, recorder).await;
    }
}

impl Rig {
    /// Plays a pass. False if the stop was pulled, or if the set-up failed, which is recorded.
    pub async fn try_pass(&self, pass: u32, mode: Mode) -> bool {
        match self.play(pass, mode).await {
            _ if self.control.cause().is_some() => false,
            Ok(()) => true,
            Err(error) => {
                let (pass, message) = (Some(pass), error.message);
                self.emit(RunEvent::Trouble { pass, message }).await;
                false
            }
        }
    }
}
