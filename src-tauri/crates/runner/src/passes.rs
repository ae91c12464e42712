//! The passes of an ordinary run: the baseline, then the trials.

use std::sync::Arc;

use drillbook_core::checklist::Unlock;
use drillbook_core::run::{BASELINE, RunEvent};
use drillbook_proxy::Mode;

use crate::{EventSink, Recorder, Rig};

pub struct Passes {
    pub baseline: bool,
    pub trials: u32,
    pub seed: u32,
    /// Without one, no pass meets a fault.
    pub unlock: Option<Arc<Unlock>>,
}

impl Passes {
    fn mode(&self, pass: u32) -> Mode {
        match &self.unlock {
            Some(unlock) if pass != BASELINE => Mode::Inject {
                unlock: unlock.clone(),
                seed: self.seed,
            },
            _ => Mode::Clear,
        }
    }
}

/// Returns early if the stop is pulled, the set-up fails, or the baseline is not healthy.
pub async fn run_passes(rig: &Rig, passes: &Passes, recorder: &Recorder<impl EventSink>) {
    let first = if passes.baseline { BASELINE } else { 1 };
    let _health = rig.watch_health().await;
    for pass in first..=passes.trials {
        let played = match pass == BASELINE && rig.repeat_baseline().await {
            true => Ok(()),
            false => rig.play(pass, passes.mode(pass)).await,
        };
        if rig.control.cause().is_some() {
            return;
        }
        if let Err(error) = played {
            let (pass, message) = (Some(pass), error.message);
            return rig.emit(RunEvent::Trouble { pass, message }).await;
        }
        if pass != BASELINE {
            rig.gather_evidence(pass, recorder).await;
        } else if recorder.baseline_is_healthy().await {
            rig.offer_baseline();
        } else {
            // Faults would show nothing about an agent that fails without them.
            return;
        }
    }
}
