//! A run without its calls: all that findings and the program are folded from.

use serde::{Deserialize, Serialize};

use super::{Opened, RunEvent, Stopped};
use crate::checklist::ChecklistReport;
use crate::clock::Timestamp;
use crate::drill::Drill;
use crate::judge::{Judgement, Verdict};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct RunSummary {
    pub id: String,
    pub opened: Opened,
    pub started: Timestamp,
    /// When it was first judged. `None` while it is live, or if Drillbook died in it.
    pub ended: Option<Timestamp>,
    /// When its latest judgement was made.
    pub judged: Option<Timestamp>,
    /// The drill as it was sealed, with secrets removed.
    pub drill: Option<Drill>,
    /// The seal's keyed digest. It is comparable only between runs of one signer.
    pub digest: Option<String>,
    pub checklist: Option<ChecklistReport>,
    /// The latest one.
    pub judgement: Option<Judgement>,
    pub stopped: Option<Stopped>,
    /// The first trouble with the set-up.
    pub trouble: Option<String>,
    /// The public key that signed it, in hex.
    pub signer: String,
    /// It was run by this installation. Only then does `opened.path` name a file to trust.
    pub local: bool,
    /// False if it came from a key that this installation does not trust.
    pub trusted: bool,
}

impl RunSummary {
    /// Whether [`Self::observe`] could change anything for this event.
    pub fn is_changed_by(event: &RunEvent) -> bool {
        use RunEvent::{Judged, Opened, Sealed, Stopped, Trouble};
        matches!(
            event,
            Opened(_) | Sealed(_) | Stopped(_) | Trouble { .. } | Judged(_)
        )
    }

    pub fn observe(&mut self, at: Timestamp, event: &RunEvent) {
        match event {
            RunEvent::Opened(opened) => {
                self.opened = opened.clone();
                self.started = at;
            }
            // Only the first seal counts: a prediction cannot be replaced afterwards.
            RunEvent::Sealed(sealed) if self.digest.is_none() => {
                self.drill = Some(sealed.drill.clone());
                self.digest = Some(sealed.digest.clone());
                self.checklist = sealed.checklist.clone();
            }
            RunEvent::Stopped(stopped) => self.stopped = Some(stopped.clone()),
            RunEvent::Trouble { message, .. } => {
                self.trouble.get_or_insert_with(|| message.clone());
            }
            RunEvent::Judged(judgement) => {
                self.ended.get_or_insert(at);
                self.judged = Some(at);
                self.judgement = Some((**judgement).clone());
            }
            _ => {}
        }
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.judgement.as_ref().map(|judgement| judgement.verdict)
    }
}
