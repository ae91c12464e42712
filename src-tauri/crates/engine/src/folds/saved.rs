//! Keeps a reading on disk, so that a large record opens without parsing every run again.
//!
//! The file is only a cache: if it is missing, damaged or from another version, it is rebuilt.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use drillbook_core::facts::{Facts, JudgedRun, SealedDrill, SealedDrills};
use serde::{Deserialize, Serialize};

use super::{FoldState, ListedTools, Topic};
use crate::files;

/// Fewer runs and entries than this are read faster than the file is written.
pub const WORTH_SAVING: usize = 200;
const FILE: &str = "folds.cache";
/// Raise the first part when the same record would reduce to other facts.
const VERSION: &str = concat!("6 ", env!("CARGO_PKG_VERSION"));

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    version: String,
    epoch: String,
    revision: u64,
    /// [`Described`], as JSON.
    described: &'a str,
    /// Each with its place among the plans.
    runs: Vec<(usize, Cow<'a, Facts>)>,
}

/// Runs are most of the file, and Postcard reads them fastest. These need a format with keys.
#[derive(Serialize, Deserialize)]
struct Described {
    plans: Vec<Arc<SealedDrill>>,
    listed_tools: Arc<ListedTools>,
    topics: BTreeMap<String, Topic>,
}

pub fn load(home: &Path, epoch: &str, revision: u64) -> Option<FoldState> {
    let bytes = std::fs::read(home.join(FILE)).ok()?;
    let saved: Saved = postcard::from_bytes(&bytes).ok()?;
    if saved.version != VERSION || saved.epoch != epoch || saved.revision > revision {
        return None;
    }
    let Described {
        plans: listed,
        listed_tools,
        topics,
    } = serde_json::from_str(saved.described).ok()?;
    let mut plans = SealedDrills::default();
    listed.iter().for_each(|plan| plans.remember(plan.clone()));
    let run = |(plan, facts): (usize, Cow<Facts>)| {
        Some(JudgedRun {
            plan: listed.get(plan)?.clone(),
            facts: facts.into_owned(),
        })
    };
    let runs = Arc::new(saved.runs.into_iter().map(run).collect::<Option<_>>()?);
    Some(FoldState {
        epoch: saved.epoch,
        revision: Some(saved.revision),
        plans,
        runs,
        listed_tools,
        topics,
    })
}

pub fn save(home: &Path, reading: &FoldState) {
    let (mut plans, mut places) = (vec![], HashMap::new());
    let mut place = |plan: &Arc<SealedDrill>| {
        *places.entry(Arc::as_ptr(plan)).or_insert_with(|| {
            plans.push(plan.clone());
            plans.len() - 1
        })
    };
    let runs = reading
        .runs
        .iter()
        .map(|run| (place(&run.plan), Cow::Borrowed(&run.facts)))
        .collect();
    let described = Described {
        plans,
        listed_tools: reading.listed_tools.clone(),
        topics: reading.topics.clone(),
    };
    let saved = Saved {
        version: VERSION.into(),
        epoch: reading.epoch.clone(),
        revision: reading.revision.unwrap_or_default(),
        described: &serde_json::to_string(&described).unwrap_or_default(),
        runs,
    };
    let bytes = postcard::to_allocvec(&saved).unwrap_or_default();
    if let Err(error) = files::replace(&home.join(FILE), bytes) {
        tracing::warn!(%error, "the folds were not cached");
    }
}
