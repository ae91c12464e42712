//! Detaches the bodies of old runs. Their digests stay, so every chain still verifies.

use drillbook_core::clock::Timestamp;
use serde::Serialize;
use sqlx::SqliteConnection;

use crate::chain::{ChainedEntry, compress, decompress, without_parts};
use crate::{BoxFuture, Part, Parts, Result, Store};

/// Values of `chains.pruned`. A prune that was interrupted is taken up again.
const BEGUN: u8 = 1;
const DONE: u8 = 2;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Pruned {
    pub runs: u64,
    /// Of compressed bodies.
    pub bytes: u64,
}

/// The sealed drill and the judgement stay whole, because findings are folded from them.
fn kept(chained: &ChainedEntry) -> Parts {
    match chained.tags().1 {
        "call" | "output" | "pass_ended" => Parts::ALL.without(Part::Bodies),
        _ => Parts::ALL,
    }
}

/// For a chain that has got parts back, so that the next prune looks at it again.
pub async fn reopen(database: &mut SqliteConnection, chain: i64) -> Result<()> {
    let mark = sqlx::query("UPDATE chains SET pruned = ? WHERE n = ? AND pruned");
    mark.bind(BEGUN).bind(chain).execute(database).await?;
    Ok(())
}

impl Store {
    /// Prunes each run that has a verdict and no entry since `before`, or with `dry_run` only
    /// measures what would go.
    pub fn prune(&self, before: Timestamp, dry_run: bool) -> BoxFuture<'_, Result<Pruned>> {
        Box::pin(async move {
            let old = sqlx::query_as(
                "SELECT n, id FROM chains JOIN runs ON chain = n
                 WHERE judged AND pruned < ? AND last_at < ?",
            );
            let old = old.bind(DONE).bind(before.timestamp_micros());
            let old: Vec<(i64, String)> = old.fetch_all(&self.reading).await?;
            let mut pruned = Pruned {
                runs: old.len() as u64,
                bytes: 0,
            };
            for (chain, id) in old {
                let mut from = 0;
                loop {
                    let mut smaller = Vec::new();
                    let batches = self.page(&id, None, &mut from).await?;
                    for batch in &batches {
                        let lines = decompress(&batch.lines)?;
                        let fewer = without_parts(&lines, |_, chained| kept(chained))?;
                        if fewer.len() < lines.len() {
                            let frame = compress(&fewer);
                            pruned.bytes += batch.lines.len().saturating_sub(frame.len()) as u64;
                            smaller.push((batch.first, frame));
                        }
                    }
                    if !dry_run {
                        self.rewrite(
                            chain,
                            smaller,
                            if batches.is_empty() { DONE } else { BEGUN },
                        )
                        .await?;
                    }
                    if batches.is_empty() {
                        break;
                    }
                }
            }
            if !dry_run {
                for give_back in [
                    "PRAGMA incremental_vacuum",
                    "PRAGMA wal_checkpoint(TRUNCATE)",
                ] {
                    sqlx::query(give_back).execute(&self.writing).await?;
                }
            }
            Ok(pruned)
        })
    }

    async fn rewrite(&self, chain: i64, batches: Vec<(i64, Vec<u8>)>, state: u8) -> Result<()> {
        let mut transaction = self.begin().await?;
        for (first, frame) in batches {
            let update = sqlx::query(
                "UPDATE batches SET lines = ?, withheld = withheld | ? WHERE chain = ? AND first = ?",
            );
            let update = update.bind(frame).bind(Parts::NONE.with(Part::Bodies).0);
            update
                .bind(chain)
                .bind(first)
                .execute(&mut *transaction)
                .await?;
        }
        let mark = sqlx::query("UPDATE chains SET pruned = ? WHERE n = ?")
            .bind(state)
            .bind(chain);
        mark.execute(&mut *transaction).await?;
        Ok(transaction.commit().await?)
    }
}
