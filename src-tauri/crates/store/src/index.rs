//! Stores a batch, and keeps the tables that index it in step.

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::Event;
use drillbook_core::run::{Did, Got, RunEvent, RunSummary};
use sqlx::SqliteConnection;

use crate::chain::{Batch, Head, compress};
use crate::{Error, Result};

/// An event with its place in the chain.
pub type Placed<'a> = (i64, Timestamp, &'a Event);

pub async fn head(database: &mut SqliteConnection, chain: &str) -> Result<Option<Head>> {
    let query = sqlx::query_as("SELECT * FROM chains WHERE id = ?").bind(chain);
    Ok(query.fetch_optional(database).await?)
}

/// `head` is the chain's, after this batch.
pub async fn insert(
    database: &mut SqliteConnection,
    head: &Head,
    batch: &Batch,
    events: &[Placed<'_>],
) -> Result<()> {
    let chain: i64 = sqlx::query_scalar(
        "INSERT INTO chains (id, topic, subject, signer, length, hash, last_at, sealed)
         VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
         ON CONFLICT (id) DO UPDATE SET length = ?5, hash = ?6, last_at = ?7, sealed = ?8
         RETURNING n",
    )
    .bind(&head.id)
    .bind(&head.topic)
    .bind(&head.subject)
    .bind(&head.signer)
    .bind(head.length)
    .bind(&head.hash)
    .bind(head.last_at)
    .bind(head.sealed)
    .fetch_one(&mut *database)
    .await?;
    let stored = sqlx::query(
        "INSERT INTO batches (chain, first, hash, layers, withheld, lines) VALUES (?, ?, ?, ?, ?, ?)",
    )
    .bind(chain)
    .bind(batch.first)
    .bind(&head.hash)
    .bind(batch.layers)
    .bind(batch.withheld.0)
    .bind(compress(&batch.lines))
    .execute(&mut *database)
    .await?;
    if head.is_run() {
        index_calls(database, chain, stored.last_insert_rowid(), events).await?;
        summarise(database, chain, events).await?;
    }
    Ok(())
}

fn run_events<'a>(events: &[Placed<'a>]) -> impl Iterator<Item = (i64, Timestamp, &'a RunEvent)> {
    events
        .iter()
        .filter_map(|&(seq, at, event)| Some((seq, at, event.as_run()?)))
}

async fn index_calls(
    database: &mut SqliteConnection,
    chain: i64,
    batch: i64,
    events: &[Placed<'_>],
) -> Result<()> {
    let mut rows = std::collections::BTreeMap::new();
    for (seq, _, event) in run_events(events) {
        if let RunEvent::Call(call) = event {
            let unanswered = matches!(call.got, Got::Error | Got::Disconnected)
                || (call.got == Got::Nothing && call.ended_ms.is_some());
            // Nobody waits for the reply to Drillbook's own copy.
            let failed = call.did == Did::Failed || (unanswered && !call.duplicate);
            // Filed under no dependency, so that counts take the action once.
            let dependency = if call.is_counted_at_the_wire() {
                ""
            } else {
                &call.dependency
            };
            let faulted = !call.faults.is_empty();
            let id = call.id.cast_signed();
            let (began, ended) = (call.began_ms, call.ended_ms);
            rows.insert(
                id,
                (
                    id, seq, call.pass, dependency, faulted, failed, began, ended,
                ),
            );
        }
    }
    if rows.is_empty() {
        return Ok(());
    }
    // One statement for the whole batch: each costs a round trip to SQLite's thread.
    sqlx::query(
        "INSERT OR REPLACE INTO calls
         SELECT ?, value->>0, value->>1, ?, value->>2, value->>3, value->>4, value->>5,
            coalesce(value->>6, 0), value->>7
         FROM jsonb_each(?)",
    )
    .bind(chain)
    .bind(batch)
    .bind(serde_json::to_string(&rows.values().collect::<Vec<_>>()).map_err(Error::damaged)?)
    .execute(database)
    .await?;
    Ok(())
}

pub async fn summarise(
    database: &mut SqliteConnection,
    chain: i64,
    events: &[Placed<'_>],
) -> Result<()> {
    if !run_events(events).any(|(.., event)| RunSummary::is_changed_by(event)) {
        return Ok(());
    }
    let stored = sqlx::query_scalar("SELECT summary FROM runs WHERE chain = ?").bind(chain);
    let stored: Option<String> = stored.fetch_optional(&mut *database).await?;
    let mut summary: RunSummary =
        serde_json::from_str(stored.as_deref().unwrap_or("{}")).map_err(Error::damaged)?;
    run_events(events).for_each(|(_, at, event)| summary.observe(at, event));
    sqlx::query(
        "INSERT OR REPLACE INTO runs
         VALUES (?, ?, ?, ?, ?, ?, (SELECT revision FROM installation), ?)",
    )
    .bind(chain)
    .bind(&summary.opened.drill)
    .bind(&summary.opened.game_day)
    .bind(summary.opened.practice)
    .bind(summary.started.timestamp_micros())
    .bind(summary.ended.is_some())
    .bind(serde_json::to_string(&summary).map_err(Error::damaged)?)
    .execute(database)
    .await?;
    Ok(())
}
