//! Takes in batches from an export, a backup or a server. Each is verified first, and none is run.

use serde::Serialize;
use sqlx::SqliteConnection;

use crate::chain::{ByPart, Checked, Line, check, check_parts, compress, decompress, start_of};
use crate::read::StoredBatch;
use crate::{Error, Part, Parts, Result, index, prune};

/// So that a server full of rubbish cannot fill the report.
const LISTED: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Merged {
    pub entries: u64,
    pub runs: u64,
    /// Batches that were here already, but lacked parts that have now arrived.
    pub completed: u64,
    /// How many entries in those gained parts, and which parts.
    pub filled_entries: u64,
    pub filled_parts: Vec<Part>,
    pub rejected: u64,
    /// Why, for the first few.
    pub problems: Vec<String>,
}

impl Merged {
    pub(crate) fn reject(&mut self, problem: String) {
        self.rejected += 1;
        if self.problems.len() < LISTED {
            self.problems.push(problem);
        }
    }

    pub(crate) async fn take(
        &mut self,
        database: &mut SqliteConnection,
        lines: String,
    ) -> Result<()> {
        match self.try_to_take(database, lines).await {
            Err(Error::Unverified(problem)) => self.reject(problem),
            other => other?,
        }
        Ok(())
    }

    async fn try_to_take(&mut self, database: &mut SqliteConnection, lines: String) -> Result<()> {
        let (chain, first) =
            start_of(&lines).map_err(|problem| Error::Unverified(problem.cause))?;
        let head = index::head(database, &chain).await?;
        if let Some(head) = head.as_ref().filter(|head| first < head.length) {
            return self.complete(database, &head.id, first, &lines).await;
        }
        let Checked {
            head,
            batch,
            events,
        } = check(head, lines).map_err(|problem| Error::Unverified(problem.cause))?;
        let known = (first..)
            .zip(&events)
            .filter_map(|(seq, event)| Some((seq, event.0, event.1.as_ref()?)));
        index::insert(database, &head, &batch, &known.collect::<Vec<_>>()).await?;
        self.entries += events.len() as u64;
        self.runs += u64::from(first == 0 && head.is_run());
        Ok(())
    }

    /// For a batch that is already here: it must be the same one, and may bring more parts.
    async fn complete(
        &mut self,
        database: &mut SqliteConnection,
        chain: &str,
        first: i64,
        lines: &str,
    ) -> Result<()> {
        let fork = || {
            Error::Unverified(format!(
                "{chain} has another history from entry {first}; the one that was here is kept"
            ))
        };
        let stored = sqlx::query_as(
            "SELECT batches.n, chains.n, lines FROM chains JOIN batches ON chain = chains.n
             WHERE id = ? AND first = ?",
        );
        let stored = stored
            .bind(chain)
            .bind(first)
            .fetch_optional(&mut *database)
            .await?;
        let (batch, chain, frame): (i64, i64, Vec<u8>) = stored.ok_or_else(fork)?;
        let before = decompress(&frame)?;
        if before == lines {
            return Ok(());
        }
        let (after, withheld, gains) = united(&before, lines).ok_or_else(fork)?;
        if after.len() > before.len() {
            let update = sqlx::query("UPDATE batches SET lines = ?, withheld = ? WHERE n = ?");
            let update = update.bind(compress(&after)).bind(withheld.0).bind(batch);
            update.execute(&mut *database).await?;
            prune::reopen(database, chain).await?;
            summarise_again(database, chain).await?;
            self.completed += 1;
            self.filled_entries += gains.len() as u64;
            self.filled_parts.extend(gains.into_iter().flatten());
            self.filled_parts.sort();
            self.filled_parts.dedup();
        }
        Ok(())
    }
}

/// Our entries with the parts of both, what is still missing, and the parts of each entry that
/// gained some. `None` if the entries differ.
fn united(ours: &str, theirs: &str) -> Option<(String, Parts, Vec<Vec<Part>>)> {
    let mut gains = Vec::new();
    let (mut lines, mut withheld) = (String::new(), Parts::NONE);
    let mut theirs = theirs.lines();
    for ours in ours.lines() {
        let (mut line, chained) = Line::parse(ours).ok()?;
        let (other, _) = Line::parse(theirs.next()?).ok()?;
        if other.entry.get() != line.entry.get() {
            return None;
        }
        let is_new =
            |part: &Part| line.parts.get(*part).is_none() && other.parts.get(*part).is_some();
        let gained: Vec<_> = Part::ALL.into_iter().filter(is_new).collect();
        gains.extend((!gained.is_empty()).then_some(gained));
        line.parts = ByPart::from_fn(|part| line.parts.get(part).or(other.parts.get(part)));
        withheld.0 |= check_parts(&line, &chained).ok()?.0;
        line.write(&mut lines);
    }
    Some((lines, withheld, gains))
}

async fn summarise_again(database: &mut SqliteConnection, chain: i64) -> Result<()> {
    let delete = sqlx::query("DELETE FROM runs WHERE chain = ?").bind(chain);
    if delete.execute(&mut *database).await?.rows_affected() == 0 {
        return Ok(());
    }
    let outline: Vec<StoredBatch> = sqlx::query_as(
        "SELECT id, subject, false AS trusted, first, lines FROM chains
         JOIN batches ON chain = chains.n WHERE chains.n = ? AND layers & 1 ORDER BY first",
    )
    .bind(chain)
    .fetch_all(&mut *database)
    .await?;
    for batch in outline {
        let mut entries = Vec::new();
        batch.visit(None, &Parts::ALL.into(), |entry| entries.push(entry))?;
        let placed: Vec<_> = entries
            .iter()
            .map(|entry| (0, entry.at, &entry.event))
            .collect();
        index::summarise(database, chain, &placed).await?;
    }
    Ok(())
}
