//! The record, folded into findings and game days. Only what has changed is read again.

mod listed_tools;
mod saved;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use chrono::NaiveDate;
use drillbook_core::entry::Entry;
use drillbook_core::facts::{JudgedRun, SealedDrills};
use drillbook_core::finding::{Finding, Findings};
use drillbook_core::game_day::GameDay;
use drillbook_store::{RunFilter, Store};
use serde::{Deserialize, Serialize};
use tokio::sync::Mutex;

use self::listed_tools::ListedTools;
use crate::{Engine, Error, Result};

const TOPICS: [&str; 3] = ["finding", "program", "game_day"];

pub struct Folded {
    pub runs: Arc<Vec<JudgedRun>>,
    pub findings: Findings,
    pub days: Vec<GameDay>,
    /// The entries of the topic `program`.
    pub program: Arc<Vec<Entry>>,
    pub(crate) listed_tools: Arc<ListedTools>,
    /// Due dates and expiries make a fold good for one day.
    day: NaiveDate,
}

#[derive(Default)]
pub(crate) struct Folds(Mutex<(FoldState, Option<Arc<Folded>>)>);

/// What has been read of the record so far.
#[derive(Default)]
struct FoldState {
    epoch: String,
    revision: Option<u64>,
    plans: SealedDrills,
    runs: Arc<Vec<JudgedRun>>,
    listed_tools: Arc<ListedTools>,
    topics: BTreeMap<String, Topic>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Topic {
    mark: String,
    entries: Arc<Vec<Entry>>,
}

impl Engine {
    /// The whole record as it now stands, practice included.
    pub async fn folded(&self) -> Result<Arc<Folded>> {
        let (store, now) = (self.store(), self.now());
        let mut guard = self.0.folds.0.lock().await;
        let (reading, folded) = &mut *guard;
        let (epoch, revision) = (store.epoch().await?, store.revision().await?);
        let first = reading.epoch != epoch;
        if first {
            *folded = None;
            *reading = saved::load(self.home(), &epoch, revision).unwrap_or(FoldState {
                epoch,
                ..FoldState::default()
            });
        }
        if reading.revision != Some(revision) {
            // Taken out first, so that a read that fails halfway leaves no stale fold behind.
            let before = folded.take();
            match reading.catch_up(store, revision).await? {
                None => *folded = before,
                Some(read) if first && read >= saved::WORTH_SAVING => {
                    saved::save(self.home(), reading)
                }
                Some(_) => {}
            }
        }
        folded.take_if(|folded| folded.day != now.date_naive());
        let fold = || {
            let entries = |topic| {
                reading
                    .topics
                    .get(topic)
                    .cloned()
                    .unwrap_or_default()
                    .entries
            };
            Arc::new(Folded {
                findings: Findings::of(reading.runs.iter(), &entries("finding"), now),
                days: GameDay::fold(entries("game_day").iter()),
                program: entries("program"),
                runs: reading.runs.clone(),
                listed_tools: reading.listed_tools.clone(),
                day: now.date_naive(),
            })
        };
        Ok(folded.get_or_insert_with(fold).clone())
    }
}

impl FoldState {
    /// How many runs and entries it had to read; `None` if nothing that is folded has changed.
    async fn catch_up(&mut self, store: &Store, revision: u64) -> Result<Option<usize>> {
        let filter = RunFilter {
            changed_since: self.revision,
            ..RunFilter::default()
        };
        let changed = store.runs(&filter).await?;
        let changed: Vec<_> = (changed.iter().rev())
            .flat_map(|summary| self.plans.reduce_with_harms(summary))
            .collect();
        let mut read = (!changed.is_empty()).then_some(changed.len());
        if read.is_some() {
            let runs = Arc::make_mut(&mut self.runs);
            let ids: HashSet<_> = changed.iter().map(|run| run.id.clone()).collect();
            runs.retain(|run| !ids.contains(&run.id));
            runs.extend(changed);
            runs.sort_by(|one, other| (one.ended, &one.id).cmp(&(other.ended, &other.id)));
            self.listed_tools = Arc::new(self.listed_tools.caught_up(store, runs, &ids).await);
        }
        for name in TOPICS {
            let mark = store.topic_mark(name).await?;
            let topic = self.topics.entry(name.into()).or_default();
            if topic.mark != mark {
                *topic = Topic {
                    entries: Arc::new(store.entries(name).await?),
                    mark,
                };
                *read.get_or_insert(0) += topic.entries.len();
            }
        }
        self.revision = Some(revision);
        Ok(read)
    }
}

impl Folded {
    /// By its id, or enough of the start of that.
    pub fn finding(&self, id: &str) -> Result<&Finding> {
        self.findings.find(id).map_err(Error::not_found)
    }

    /// The finding with this id, or all those of the problem that has it.
    pub fn named(&self, id: &str) -> Result<Vec<&Finding>> {
        self.findings.named(id).map_err(Error::not_found)
    }

    pub fn run(&self, id: &str) -> Option<&JudgedRun> {
        self.runs.iter().rfind(|run| run.id == id)
    }
}
