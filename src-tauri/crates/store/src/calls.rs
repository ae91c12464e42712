//! Pages through the latest snapshot of each of a run's calls.

use std::collections::{BTreeMap, BTreeSet};

use drillbook_core::entry::Event;
use drillbook_core::run::{Call, RunEvent};
use serde::{Deserialize, Serialize};
use sqlx::{QueryBuilder, Sqlite};

use crate::chain::{Layer, Line, decompress};
use crate::history::{Histories, Holding};
use crate::shown::Shown;
use crate::{BoxFuture, Error, Result, Store};

const DEFAULT_PAGE: u32 = 200;
const LARGEST_PAGE: u32 = 5_000;
const NARROWEST_BUCKET_MS: f64 = 0.01;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct CallQuery {
    pub pass: Option<u32>,
    pub dependency: Option<String>,
    /// A fault fired on it.
    pub faulted: Option<bool>,
    /// The tool failed, or the agent got an error or nothing.
    pub failed: Option<bool>,
    /// Text in its bodies, or in the words that tell it, in any case.
    pub search: Option<String>,
    /// Only calls that changed after the page that gave this `cursor`.
    pub since: Option<u64>,
    /// Only calls that were going in this part of their pass.
    pub from_ms: Option<f64>,
    pub until_ms: Option<f64>,
    pub ids: Option<Vec<u64>>,
    /// Only calls that began before, or after, the call with this id.
    pub before: Option<u64>,
    pub after: Option<u64>,
    /// Gives each call as it stood at this moment of its pass.
    pub as_of_ms: Option<f64>,
    /// Leaves out the request and the prompts of each model call, which repeat its whole history.
    pub without_history: Option<bool>,
    pub offset: Option<u32>,
    /// The default is 200, and the most is 5,000.
    pub limit: Option<u32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CallPage {
    /// In the order that they began.
    pub calls: Vec<Call>,
    /// How many match, on all pages.
    pub total: u64,
    /// The same, with a function in the agent and its calls on the wire counted once.
    #[serde(default)]
    pub actions: u64,
    pub cursor: u64,
}

/// How many calls to one dependency began in one slice of time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CallBucket {
    pub dependency: String,
    /// It starts at this many widths into the pass.
    pub slice: u32,
    pub calls: u32,
    pub faulted: u32,
    pub failed: u32,
}

from_row!(SqliteRow => CallBucket: dependency, slice, calls, faulted, failed);

impl Store {
    /// For a timeline with too many calls to draw one by one. Empty slices are left out.
    pub fn call_buckets<'a>(
        &'a self,
        run: &'a str,
        query: &'a CallQuery,
        width_ms: f64,
    ) -> BoxFuture<'a, Result<Vec<CallBucket>>> {
        Box::pin(async move {
            let ids = self.wanted_ids(run, query).await?;
            let chain = sqlx::query_scalar("SELECT n FROM chains WHERE id = ?").bind(run);
            let Some(chain) = chain.fetch_optional(&self.reading).await? else {
                return Ok(vec![]);
            };
            let mut buckets = QueryBuilder::new("SELECT dependency, CAST(began_ms / ");
            buckets.push_bind(width_ms.max(NARROWEST_BUCKET_MS)).push(
                " AS INTEGER) AS slice, count(*) AS calls,
                    sum(faulted) AS faulted, sum(failed) AS failed",
            );
            let mut buckets = matching(buckets, chain, query, ids.as_deref());
            Ok(buckets
                .push(" AND dependency != '' GROUP BY 1, 2")
                .build_query_as()
                .fetch_all(&self.reading)
                .await?)
        })
    }

    async fn wanted_ids(&self, run: &str, query: &CallQuery) -> Result<Option<Vec<u64>>> {
        Ok(
            match query.search.as_deref().filter(|text| !text.is_empty()) {
                Some(text) => Some(self.search(run, text, query.ids.as_deref()).await?),
                None => query.ids.clone(),
            },
        )
    }

    pub fn calls<'a>(
        &'a self,
        run: &'a str,
        query: &'a CallQuery,
    ) -> BoxFuture<'a, Result<CallPage>> {
        Box::pin(async move {
            let ids = self.wanted_ids(run, query).await?;
            // One transaction, so that the page, the total and the cursor agree.
            let mut snapshot = self.reading.begin().await?;
            let chain = "SELECT n, length, coalesce(judged, 0)
                FROM chains LEFT JOIN runs ON chain = n WHERE id = ?";
            let chain = sqlx::query_as::<_, (i64, u64, bool)>(chain).bind(run);
            let Some((chain, cursor, is_over)) = chain.fetch_optional(&mut *snapshot).await? else {
                return Ok(CallPage::default());
            };
            let mut count = matching(
                QueryBuilder::new("SELECT count(*), count(nullif(dependency, ''))"),
                chain,
                query,
                ids.as_deref(),
            );
            let (total, actions) = count.build_query_as().fetch_one(&mut *snapshot).await?;
            let mut page = matching(
                QueryBuilder::new("SELECT batch, seq"),
                chain,
                query,
                ids.as_deref(),
            );
            page.push(" ORDER BY id LIMIT ");
            page.push_bind(query.limit.unwrap_or(DEFAULT_PAGE).min(LARGEST_PAGE));
            page.push(" OFFSET ").push_bind(query.offset.unwrap_or(0));
            let mut wanted = BTreeMap::<i64, Vec<i64>>::new();
            for (batch, seq) in page.build_query_as().fetch_all(&mut *snapshot).await? {
                wanted.entry(batch).or_default().push(seq);
            }
            let mut stored_calls = Vec::new();
            for (batch, seqs) in wanted {
                let stored =
                    sqlx::query_as("SELECT first, lines FROM batches WHERE n = ?").bind(batch);
                let (first, frame): (i64, Vec<u8>) = stored.fetch_one(&mut *snapshot).await?;
                for (seq, text) in (first..).zip(decompress(&frame)?.lines()) {
                    if seqs.contains(&seq) {
                        stored_calls.extend(call_in(text, &self.shown)?.map(|call| (seq, call)));
                    }
                }
            }
            drop(snapshot);
            stored_calls.sort_by_key(|(seq, _)| *seq);
            let (mut calls, mut histories) = (Vec::new(), Histories::default());
            for (seq, (mut call, holding)) in stored_calls {
                if query.without_history != Some(true) {
                    self.make_whole(run, &mut histories, seq, &mut call, &holding)
                        .await?;
                } else if let Some(model) = &mut call.model {
                    (call.request, model.prompts) = Default::default();
                }
                call.is_cut_off = is_over && call.ended_ms.is_none();
                calls.push(call);
            }
            calls.sort_by_key(|call| call.id);
            if let Some(moment) = query.as_of_ms {
                calls = calls.into_iter().map(|call| call.as_of(moment)).collect();
            }
            Ok(CallPage {
                calls,
                total,
                actions,
                cursor,
            })
        })
    }

    async fn search(&self, run: &str, text: &str, among: Option<&[u64]>) -> Result<Vec<u64>> {
        let text = text.to_lowercase();
        // A line that lacks a figure of the text need not be parsed. Words may be Drillbook's own.
        let piece = text
            .split(|letter: char| !letter.is_ascii_alphanumeric())
            .filter(|piece| piece.contains(|letter: char| letter.is_ascii_digit()))
            .max_by_key(|piece| piece.len());
        let (mut ids, mut from, mut histories) = (BTreeSet::new(), 0, Histories::default());
        loop {
            let batches = self.page(run, Some(Layer::Traffic), &mut from).await?;
            if batches.is_empty() {
                return Ok(ids.into_iter().collect());
            }
            for batch in batches {
                for (seq, line) in (batch.first..).zip(decompress(&batch.lines)?.lines()) {
                    // A model call may hold the text in what it repeats, or be repeated itself.
                    let may_hold = line.contains(r#""model":{"#)
                        || line
                            .to_ascii_lowercase()
                            .contains(piece.unwrap_or_default());
                    if !may_hold {
                        continue;
                    }
                    let Some((mut call, holding)) = call_in(line, &self.shown)? else {
                        continue;
                    };
                    histories.restore(seq, &mut call, &holding);
                    if among.is_none_or(|ids| ids.contains(&call.id)) {
                        // A later snapshot of the call replaces an earlier one.
                        if call.mentions(&text) {
                            ids.insert(call.id);
                        } else {
                            ids.remove(&call.id);
                        }
                    }
                }
            }
        }
    }
}

fn matching(
    mut query: QueryBuilder<Sqlite>,
    chain: i64,
    by: &CallQuery,
    ids: Option<&[u64]>,
) -> QueryBuilder<Sqlite> {
    query.push(" FROM calls WHERE chain = ").push_bind(chain);
    if let Some(pass) = by.pass {
        query.push(" AND pass = ").push_bind(pass);
    }
    if let Some(dependency) = &by.dependency {
        query.push(" AND dependency = ").push_bind(dependency);
    }
    if let Some(faulted) = by.faulted {
        query.push(" AND faulted = ").push_bind(faulted);
    }
    if let Some(failed) = by.failed {
        query.push(" AND failed = ").push_bind(failed);
    }
    if let Some(from_ms) = by.from_ms {
        query
            .push(" AND coalesce(ended_ms, 1e18) > ")
            .push_bind(from_ms);
    }
    if let Some(until_ms) = by.until_ms {
        query.push(" AND began_ms <= ").push_bind(until_ms);
    }
    if let Some(id) = by.before {
        query.push(" AND id < ").push_bind(id.cast_signed());
    }
    if let Some(id) = by.after {
        query.push(" AND id > ").push_bind(id.cast_signed());
    }
    if let Some(cursor) = by.since {
        query.push(" AND seq >= ").push_bind(cursor.cast_signed());
    }
    if let Some(ids) = ids {
        let ids = serde_json::Value::from(ids).to_string();
        query
            .push(" AND id IN (SELECT value FROM json_each(")
            .push_bind(ids)
            .push("))");
    }
    query
}

/// The call as it is stored.
pub fn call_in(text: &str, shown: &Shown) -> Result<Option<(Call, Holding)>> {
    let (line, chained) = Line::parse(text).map_err(Error::damaged)?;
    Ok(match shown.event(&line, &chained) {
        Some(Event::Run(RunEvent::Call(call))) => Some((*call, shown.holding(&line, &chained))),
        _ => None,
    })
}
