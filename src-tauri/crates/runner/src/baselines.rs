//! One baseline for several runs of the same set-up.
//!
//! The first run keeps its baseline's events as they came, in memory only. A later run takes them
//! in place of its own pass, so it judges, redacts and signs them by its own drill.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex};

use drillbook_core::digest::digest;
use drillbook_core::drill::{Drill, Section, Tier};
use drillbook_core::run::{Call, RunEvent};
use drillbook_proxy::Named;

use crate::{Rig, RigSetup, lock};

/// A baseline with more traffic than this is not kept.
const KEPT_BYTES: usize = 16 * 1024 * 1024;

/// The healthy baselines so far, by their set-up.
#[derive(Clone, Default)]
pub struct Baselines(Arc<Mutex<HashMap<String, Arc<Baseline>>>>);

struct Baseline {
    run: String,
    events: Vec<RunEvent>,
}

/// One run's part in the sharing.
pub(crate) struct Sharing {
    baselines: Baselines,
    setup: String,
    scratch: String,
    earlier: Option<Arc<Baseline>>,
    /// `None` once the baseline is over, or has proved unfit to share.
    draft: Mutex<Option<Draft>>,
}

#[derive(Default)]
struct Draft {
    events: Vec<RunEvent>,
    bytes: usize,
    unfinished: BTreeSet<u64>,
}

impl Rig {
    /// Takes the baseline from `baselines` if its set-up is there, and otherwise will add its own.
    /// Returns the run whose baseline it takes. Call it before the [`crate::Recorder`] opens.
    pub fn share_baseline(&mut self, baselines: &Baselines, setup: &RigSetup) -> Option<String> {
        let setup = identity(&setup.drill, &setup.folder)?;
        let earlier = lock(&baselines.0).get(&setup).cloned();
        self.sharing = Some(Arc::new(Sharing {
            baselines: baselines.clone(),
            setup,
            scratch: self.scratch_name(),
            draft: Mutex::new(earlier.is_none().then(Draft::default)),
            earlier: earlier.clone(),
        }));
        earlier.map(|baseline| baseline.run.clone())
    }

    /// Returns whether there was an earlier baseline to repeat.
    pub(crate) async fn repeat_baseline(&self) -> bool {
        let sharing = self.sharing.as_ref();
        let Some(baseline) = sharing.and_then(|sharing| sharing.earlier.as_ref()) else {
            return false;
        };
        for event in &baseline.events {
            if let RunEvent::Call(call) = event {
                self.proxy.number_calls_after(call.id);
            }
            self.emit(event.clone()).await;
        }
        true
    }

    /// The baseline that has just been recorded was healthy.
    pub(crate) fn offer_baseline(&self) {
        let Some(sharing) = &self.sharing else { return };
        let draft = lock(&sharing.draft).take();
        if let Some(Draft { events, .. }) = draft.filter(|draft| draft.unfinished.is_empty()) {
            let run = self.control.id.clone();
            let baseline = Arc::new(Baseline { run, events });
            lock(&sharing.baselines.0).insert(sharing.setup.clone(), baseline);
        }
    }
}

impl Sharing {
    pub fn observe(&self, event: &RunEvent) {
        use RunEvent::{FaultSwitched, Note, Opened, Sealed};
        let mut kept = lock(&self.draft);
        let Some(draft) = kept.as_mut() else { return };
        match event {
            Opened(_) | Sealed(_) | Note(_) | FaultSwitched { .. } => return,
            RunEvent::Call(call) => {
                draft.bytes += call.request.len() + call.reply.len();
                match call.ended_ms {
                    Some(_) => draft.unfinished.remove(&call.id),
                    None => draft.unfinished.insert(call.id),
                };
                if draft.bytes > KEPT_BYTES || self.is_of_this_run_alone(call) {
                    *kept = None;
                    return;
                }
            }
            _ => {}
        }
        draft.events.push(event.clone());
    }

    /// Another run has other ports and another scratch folder, so its agent would seem to have
    /// changed its arguments.
    fn is_of_this_run_alone(&self, call: &Call) -> bool {
        let texts = [
            Some(&call.request),
            call.query.as_ref(),
            call.route.as_ref(),
        ];
        let mut texts = texts.into_iter().flatten();
        texts.any(|text| text.contains(&self.scratch) || text.contains("127.0.0.1"))
    }
}

/// All that could make one baseline differ from another. `None` if each run must make its own.
fn identity(drill: &Drill, folder: &Path) -> Option<String> {
    // A service carries what a trial did to it into the next run.
    if !drill.baseline || drill.environment.tier != Tier::Staging || drill.agent.service.is_some() {
        return None;
    }
    // Whatever is not cleared here counts, so a new key errs on the side of not sharing.
    let setup = Drill {
        id: String::new(),
        title: None,
        about: None,
        owner: None,
        cadence: None,
        unattended: false,
        live_observer: false,
        trials: 0,
        faults: Vec::new(),
        hypothesis: None,
        folders: None,
        ..drill.clone()
    };
    let recorded = Named::by(drill).effect_on_record(drill);
    // Not the setup's own digest, to which a `false` and a value left out are alike.
    let setup = serde_json::to_string(&setup).ok()?;
    let reset = drill.reset.as_ref().map(|_| Section::Reset);
    let sections = [Section::Agent, Section::Dependencies]
        .into_iter()
        .chain(reset);
    let real = |section| {
        Some(format!(
            "{:?}",
            drill.folder_of(section, folder).canonicalize().ok()?
        ))
    };
    let folders: Option<Vec<_>> = sections.map(real).collect();
    Some(digest(&(setup, folders?, recorded)))
}
