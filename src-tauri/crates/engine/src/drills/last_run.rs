//! What the record says of each listed drill. A verdict belongs to the drill as it was run.

use std::collections::HashMap;

use drillbook_core::clock::Timestamp;
use drillbook_core::drill::Drill;
use drillbook_core::facts::JudgedRun;
use drillbook_core::judge::Verdict;
use drillbook_core::program::archived_on;
use drillbook_core::redact::REDACTED;
use serde::Serialize;
use serde_json::{Value, json};

use super::ListedDrill;
use crate::folds::Folded;

/// The latest run of the drill as it now is or, if there is none, of its file.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LastRun {
    pub run: String,
    pub started: Timestamp,
    /// `None` if the drill has changed since, so that the verdict says nothing of it.
    pub verdict: Option<Verdict>,
}

pub(super) fn fill_in(drills: &mut [ListedDrill], folded: &Folded) {
    let mut by_drill = HashMap::<&str, Vec<&JudgedRun>>::new();
    for run in folded.runs.iter().filter(|run| run.trusted) {
        by_drill.entry(&run.plan.drill.id).or_default().push(run);
    }
    for listed in drills {
        let Some(view) = &listed.view else { continue };
        let mut runs = by_drill.get(&*view.drill.id).cloned().unwrap_or_default();
        let counted = runs.iter().filter(|run| !run.practice);
        let ended = counted.map(|run| run.ended).max();
        listed.archived = archived_on(&folded.program, &view.drill.id, ended).is_some();

        runs.retain(|run| run.path.as_deref() == listed.path.to_str());
        // Of runs in a row that share a plan, only the latest can be the answer.
        runs.reverse();
        runs.dedup_by_key(|run| std::sync::Arc::as_ptr(&run.plan));
        let written = what_is_tested(&view.drill);
        let is_same = |run: &&&JudgedRun| fits(&written, &what_is_tested(&run.plan.drill));
        let same = runs.iter().find(is_same);
        listed.last_run = same.or(runs.first()).map(|run| LastRun {
            run: run.id.clone(),
            started: run.started,
            verdict: same.map(|run| run.verdict),
        });
    }
}

/// The drill less its labels, which cannot change a verdict.
fn what_is_tested(drill: &Drill) -> Value {
    let mut drill = drill.clone();
    (drill.title, drill.about, drill.owner, drill.cadence) = (None, None, None, None);
    if let Some(hypothesis) = &mut drill.hypothesis {
        hypothesis.statement.clear();
    }
    json!(drill)
}

/// The file has its variables unread, and the record has its secrets removed.
fn fits(written: &Value, ran: &Value) -> bool {
    match (written, ran) {
        (Value::String(written), Value::String(ran)) => {
            written == ran || written.contains("${env.") || ran.contains(REDACTED)
        }
        (Value::Array(written), Value::Array(ran)) => {
            written.len() == ran.len() && written.iter().zip(ran).all(|(one, two)| fits(one, two))
        }
        (Value::Object(written), Value::Object(ran)) => {
            written.keys().eq(ran.keys())
                && (written.values().zip(ran.values())).all(|(one, two)| fits(one, two))
        }
        _ => written == ran,
    }
}
