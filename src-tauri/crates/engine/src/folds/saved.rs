//! Keeps a reading on disk, so that a large record opens without parsing every run again.
//!
//! The file is only a cache: if it is missing, damaged or from another version, it is rebuilt.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use drillbook_core::facts::{Facts, Plan, Plans, Run};
use serde::{Deserialize, Serialize};

use super::{Reading, Topic};
use crate::files;

/// Fewer runs and entries than this are read faster than the file is written.
pub const WORTH_SAVING: usize = 200;
const FILE: &str = "folds.cache";
/// Raise the first part when the same record would reduce to other facts.
const VERSION: &str = concat!("1 ", env!("CARGO_PKG_VERSION"));

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    version: String,
    epoch: String,
    revision: u64,
    plans: Vec<Arc<Plan>>,
    /// Each with its place in `plans`.
    runs: Vec<(usize, Cow<'a, Facts>)>,
    topics: BTreeMap<String, Topic>,
}

pub fn load(home: &Path, epoch: &str, revision: u64) -> Option<Reading> {
    let saved: Saved =
        serde_json::from_str(&std::fs::read_to_string(home.join(FILE)).ok()?).ok()?;
    if saved.version != VERSION || saved.epoch != epoch || saved.revision > revision {
        return None;
    }
    let mut plans = Plans::default();
    saved.plans.iter().for_each(|plan| plans.remember(plan.clone()));
    let run = |(plan, facts): (usize, Cow<Facts>)| {
        Some(Run { plan: saved.plans.get(plan)?.clone(), facts: facts.into_owned() })
    };
    let runs = Arc::new(saved.runs.into_iter().map(run).collect::<Option<_>>()?);
    let (epoch, revision, topics) = (saved.epoch, Some(saved.revision), saved.topics);
    Some(Reading { epoch, revision, plans, runs, topics })
}

pub fn save(home: &Path, reading: &Reading) {
    let (mut plans, mut places) = (vec![], HashMap::new());
    let mut place = |plan: &Arc<Plan>| {
        *places.entry(Arc::as_ptr(plan)).or_insert_with(|| {
            plans.push(plan.clone());
            plans.len() - 1
        })
    };
    let runs =
        reading.runs.iter().map(|run| (place(&run.plan), Cow::Borrowed(&run.facts))).collect();
    let saved = Saved {
        version: VERSION.into(),
        epoch: reading.epoch.clone(),
        revision: reading.revision.unwrap_or_default(),
        plans,
        runs,
        topics: reading.topics.clone(),
    };
    let text = serde_json::to_vec(&saved).unwrap_or_default();
    if let Err(error) = files::replace(&home.join(FILE), text) {
        tracing::warn!(%error, "the folds were not cached");
    }
}
