//! Reads runs and entries. Only what is committed can be seen here.

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::{Entry, Event};
use drillbook_core::run::{OutputStream, RunEvent, RunSummary};
use serde::{Deserialize, Serialize};
use sqlx::{QueryBuilder, Sqlite};

use crate::chain::{Layer, Line, decompress};
use crate::history::{Histories, Holding};
use crate::shown::Shown;
use crate::{BoxFuture, Error, Parts, Result, Store};

/// Batches unpacked for each query, which bounds a reader's memory.
const PAGE: i64 = 16;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct RunFilter {
    pub drill: Option<String>,
    pub game_day: Option<String>,
    pub practice: Option<bool>,
    /// Only runs whose summary or trust changed after this [`Store::revision`].
    pub changed_since: Option<u64>,
    pub limit: Option<u32>,
    /// Each must be in the run's id, title, drill, agent, owner or the reason for its verdict.
    pub words: Option<String>,
    pub agent: Option<String>,
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// Only these runs.
    pub among: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct OutputChunk {
    pub stream: OutputStream,
    pub at_ms: f64,
    pub text: String,
}

pub struct StoredBatch {
    pub id: String,
    pub subject: String,
    pub trusted: bool,
    pub first: i64,
    pub lines: Vec<u8>,
}

from_row!(SqliteRow => StoredBatch: id, subject, trusted, first, lines);

const RUNS: &str = "SELECT id, signer, signer IN (SELECT key FROM trusted_keys), summary
    FROM runs JOIN chains ON chains.n = runs.chain WHERE true";
const SEARCHED: &str = "concat_ws(' ', id, drill, summary ->> '$.opened.title',
    summary ->> '$.opened.agent', summary ->> '$.opened.owner', summary ->> '$.judgement.reason')";
const BATCHES: &str = "SELECT id, subject, signer IN (SELECT key FROM trusted_keys) AS trusted,
    first, lines FROM chains JOIN batches ON batches.chain = chains.n WHERE ";

impl StoredBatch {
    /// Skips the events that this version does not know. Calls come as they are stored.
    pub fn visit(
        &self,
        layer: Option<Layer>,
        shown: &Shown,
        mut visit: impl FnMut(Entry),
    ) -> Result<()> {
        self.visit_with_holding(layer, shown, |entry, _| visit(entry))
    }

    fn visit_with_holding(
        &self,
        layer: Option<Layer>,
        shown: &Shown,
        mut visit: impl FnMut(Entry, Holding),
    ) -> Result<()> {
        for text in decompress(&self.lines)?.lines() {
            let (line, chained) = Line::parse(text).map_err(Error::damaged)?;
            if layer.is_none_or(|layer| layer == chained.layer())
                && let Some(event) = shown.event(&line, &chained)
            {
                let (chain, subject) = (self.id.clone(), self.subject.clone());
                let seq = chained.seq.cast_unsigned();
                let entry = Entry {
                    chain,
                    seq,
                    subject,
                    at: chained.at,
                    trusted: self.trusted,
                    event,
                };
                visit(entry, shown.holding(&line, &chained));
            }
        }
        Ok(())
    }
}

impl Store {
    /// Changes with every commit, by any process.
    pub async fn revision(&self) -> Result<u64> {
        let revision = sqlx::query_scalar("SELECT revision FROM installation");
        Ok(revision.fetch_one(&self.reading).await?)
    }

    /// Newest first.
    pub async fn runs(&self, filter: &RunFilter) -> Result<Vec<RunSummary>> {
        let mut query = QueryBuilder::new(RUNS);
        if let Some(drill) = &filter.drill {
            query.push(" AND drill = ").push_bind(drill);
        }
        if let Some(game_day) = &filter.game_day {
            query.push(" AND game_day = ").push_bind(game_day);
        }
        if let Some(practice) = filter.practice {
            query.push(" AND practice = ").push_bind(practice);
        }
        if let Some(revision) = filter.changed_since {
            query
                .push(" AND revision > ")
                .push_bind(revision.cast_signed());
        }
        if let Some(agent) = &filter.agent {
            query
                .push(" AND summary ->> '$.opened.agent' = ")
                .push_bind(agent);
        }
        for (sign, bound) in [(">=", filter.since), ("<=", filter.until)] {
            if let Some(bound) = bound {
                query.push(format!(" AND started {sign} "));
                query.push_bind(bound.timestamp_micros());
            }
        }
        if let Some(among) = &filter.among {
            query.push(" AND chains.id IN (SELECT value FROM json_each(");
            query
                .push_bind(serde_json::json!(among).to_string())
                .push("))");
        }
        for word in filter
            .words
            .iter()
            .flat_map(|words| words.split_whitespace())
        {
            query.push(format!(" AND instr(lower({SEARCHED}), lower("));
            query.push_bind(word).push("))");
        }
        // The order of `runs_by_start`, so that a short list reads only its own rows.
        query.push(" ORDER BY started DESC, runs.chain DESC LIMIT ");
        query.push_bind(filter.limit.map_or(-1, i64::from));
        self.summaries(query).await
    }

    pub async fn run(&self, id: &str) -> Result<Option<RunSummary>> {
        let mut query = QueryBuilder::new(RUNS);
        query.push(" AND id = ").push_bind(id);
        Ok(self.summaries(query).await?.pop())
    }

    /// The id of the one run that is, or begins with, `prefix`.
    pub async fn find_run(&self, prefix: &str) -> Result<String> {
        let mut ids: Vec<String> = sqlx::query_scalar(
            "SELECT id FROM chains JOIN runs ON runs.chain = chains.n
             WHERE id >= ?1 AND id < ?1 || '~' AND ?1 != '' ORDER BY id LIMIT 2",
        )
        .bind(prefix)
        .fetch_all(&self.reading)
        .await?;
        match &ids[..] {
            [] => Err(no_such_run(prefix)),
            [one, other] if one != prefix => Err(Error::Refused(format!(
                "`{prefix}` could be run {one} or {other}; give more of the id"
            ))),
            _ => Ok(ids.swap_remove(0)),
        }
    }

    /// Every entry about a run but its calls, firings and output. Others' notes come last.
    pub async fn outline(&self, run: &str) -> Result<Vec<Entry>> {
        let mut entries = Vec::new();
        self.walk(run, Some(Layer::Outline), 0, |entry| entries.push(entry))
            .await?;
        // Not by topic too: SQLite would take that index, and pass over every run.
        let is_note = |entry: &Entry| matches!(entry.event.as_run(), Some(RunEvent::Note(_)));
        entries.extend(self.about(run).await?.into_iter().filter(is_note));
        Ok(entries)
    }

    pub async fn output(&self, run: &str, pass: u32) -> Result<Vec<OutputChunk>> {
        let mut chunks = Vec::new();
        self.walk(run, Some(Layer::Output), 0, |entry| {
            if let Some(RunEvent::Output {
                pass: of,
                stream,
                at_ms,
                text,
            }) = entry.event.as_run()
                && *of == pass
            {
                chunks.push(OutputChunk {
                    stream: *stream,
                    at_ms: *at_ms,
                    text: text.clone(),
                });
            }
        })
        .await?;
        Ok(chunks)
    }

    /// The run's own chain from entry `from`, in order and in bounded memory.
    pub async fn replay(&self, run: &str, from: u64, mut visit: impl FnMut(&Entry)) -> Result<()> {
        let first: Option<i64> = sqlx::query_scalar(
            "SELECT max(first) FROM batches
             WHERE chain = (SELECT n FROM chains WHERE id = ?1 AND length > ?2) AND first <= ?2",
        )
        .bind(run)
        .bind(from.cast_signed())
        .fetch_one(&self.reading)
        .await?;
        let Some(mut first) = first else {
            return Ok(());
        };
        let mut histories = Histories::default();
        loop {
            let batches = self.page(run, None, &mut first).await?;
            for batch in &batches {
                let mut entries = Vec::new();
                batch.visit_with_holding(None, &self.shown, |entry, holding| {
                    entries.extend((entry.seq >= from).then_some((entry, holding)));
                })?;
                for (mut entry, holding) in entries {
                    if let Event::Run(RunEvent::Call(call)) = &mut entry.event {
                        let seq = entry.seq.cast_signed();
                        match from {
                            0 => histories.restore(seq, call, &holding),
                            _ => {
                                self.make_whole(run, &mut histories, seq, call, &holding)
                                    .await?
                            }
                        };
                    }
                    visit(&entry);
                }
            }
            if batches.len() < PAGE as usize {
                return Ok(());
            }
        }
    }

    /// This installation's runs that have no verdict: they are live, or their engine died.
    pub async fn unfinished(&self) -> Result<Vec<String>> {
        let query = "SELECT id FROM runs CROSS JOIN chains ON chains.n = runs.chain
            WHERE NOT judged AND signer = ?";
        Ok(sqlx::query_scalar(query)
            .bind(self.signer())
            .fetch_all(&self.reading)
            .await?)
    }

    /// Every entry of a topic, such as `finding`, in the same order on every machine.
    pub async fn entries(&self, topic: &str) -> Result<Vec<Entry>> {
        let mut query = QueryBuilder::new(BATCHES);
        query.push("topic = ").push_bind(topic);
        self.in_order(query).await
    }

    /// Every entry about a subject, apart from a run's own chain.
    pub async fn about(&self, subject: &str) -> Result<Vec<Entry>> {
        let mut query = QueryBuilder::new(BATCHES);
        query
            .push("id != subject AND subject = ")
            .push_bind(subject);
        self.in_order(query).await
    }

    fn summaries(&self, mut query: QueryBuilder<Sqlite>) -> BoxFuture<'_, Result<Vec<RunSummary>>> {
        Box::pin(async move {
            let rows: Vec<(String, String, bool, String)> =
                query.build_query_as().fetch_all(&self.reading).await?;
            let summary = |(id, signer, trusted, summary): (String, String, bool, String)| {
                let summary = serde_json::from_str(&summary).map_err(|cause| {
                    // A newer version that shares this folder may know more keys of a drill.
                    let is_newer = cause.to_string().starts_with("unknown ");
                    if is_newer {
                        Error::Newer(format!("run {id}"))
                    } else {
                        Error::damaged(cause)
                    }
                })?;
                Ok(RunSummary {
                    id,
                    local: signer == self.signer(),
                    signer,
                    trusted,
                    ..summary
                })
            };
            let mut runs = rows.into_iter().map(summary).collect::<Result<Vec<_>>>()?;
            if self.shown.parts != Parts::ALL {
                for run in &mut runs {
                    *run = self.summarise_what_shows(run).await?;
                }
            }
            Ok(runs)
        })
    }

    async fn summarise_what_shows(&self, whole: &RunSummary) -> Result<RunSummary> {
        let (id, signer, trusted) = (whole.id.clone(), whole.signer.clone(), whole.trusted);
        let mut summary = RunSummary {
            id,
            signer,
            trusted,
            ..RunSummary::default()
        };
        self.walk(&whole.id, Some(Layer::Outline), 0, |entry| {
            entry
                .event
                .as_run()
                .into_iter()
                .for_each(|event| summary.observe(entry.at, event));
        })
        .await?;
        Ok(summary)
    }

    fn in_order(&self, mut query: QueryBuilder<Sqlite>) -> BoxFuture<'_, Result<Vec<Entry>>> {
        Box::pin(async move {
            let batches: Vec<StoredBatch> = query.build_query_as().fetch_all(&self.reading).await?;
            let mut entries = Vec::with_capacity(batches.len());
            for batch in batches {
                batch.visit(None, &self.shown, |entry| entries.push(entry))?;
            }
            sort_entries(&mut entries);
            Ok(entries)
        })
    }

    pub(crate) async fn walk(
        &self,
        chain: &str,
        layer: Option<Layer>,
        mut from: i64,
        mut visit: impl FnMut(Entry),
    ) -> Result<()> {
        loop {
            let batches = self.page(chain, layer, &mut from).await?;
            batches
                .iter()
                .try_for_each(|batch| batch.visit(layer, &self.shown, &mut visit))?;
            if batches.len() < PAGE as usize {
                return Ok(());
            }
        }
    }

    /// The next few batches of a chain, from entry `from`, which is moved past them.
    pub(crate) fn page<'a>(
        &'a self,
        chain: &'a str,
        layer: Option<Layer>,
        from: &'a mut i64,
    ) -> BoxFuture<'a, Result<Vec<StoredBatch>>> {
        Box::pin(async move {
            let mut query = QueryBuilder::new(BATCHES);
            query
                .push("id = ")
                .push_bind(chain)
                .push(" AND first >= ")
                .push_bind(*from);
            if let Some(layer) = layer {
                query.push(format_args!(" AND layers & {}", layer as u8));
            }
            query.push(" ORDER BY first LIMIT ").push_bind(PAGE);
            let batches: Vec<StoredBatch> = query.build_query_as().fetch_all(&self.reading).await?;
            *from = batches.last().map_or(*from, |last| last.first + 1);
            Ok(batches)
        })
    }
}

/// The order that every machine agrees on.
fn sort_entries(entries: &mut [Entry]) {
    fn place(entry: &Entry) -> (i64, &str, u64) {
        (entry.at.timestamp_micros(), &entry.chain, entry.seq)
    }
    entries.sort_by(|one, other| place(one).cmp(&place(other)));
}

pub fn no_such_run(id: &str) -> Error {
    Error::NotFound(format!(
        "there is no run `{id}`; `drillbook runs` lists them"
    ))
}
