//! Copies the record, and brings a copy back, while other processes have it open.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use drillbook_core::clock::Clock;
use serde::Serialize;
use sqlx::{Connection, SqliteConnection};

use crate::chain::decompress;
use crate::database::{self, FILE, MIGRATIONS};
use crate::{BoxFuture, Error, Merged, Result, Store};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Restored {
    pub entries: u64,
    pub runs: u64,
    /// Where the record that was replaced is kept.
    pub previous: PathBuf,
}

impl Store {
    /// The signing key is left out, so a backup cannot be used to sign.
    pub fn backup<'a>(&'a self, to: &'a Path) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            if to.symlink_metadata().is_ok() {
                let to = to.display();
                return Err(Error::Refused(format!(
                    "{to} exists already; name a new file"
                )));
            }
            database::copy(&self.reading, to).await
        })
    }

    /// Replaces the record in `home` with the backup's, even if it is too damaged to open.
    pub fn restore<'a>(
        home: &'a Path,
        from: &'a Path,
        clock: Arc<dyn Clock>,
    ) -> BoxFuture<'a, Result<Restored>> {
        Box::pin(async move {
            let mut backup = open_backup(home, from).await?;
            let previous = database::spare_path(home, "before-restore")?;
            let store = match open_and_copy(home, &previous, clock.clone()).await {
                Err(Error::Damaged(_)) => {
                    set_aside(home, &previous)?;
                    Store::open(home, clock).await?
                }
                other => other?,
            };
            let merged = store
                .replace_with(&mut backup)
                .await
                .map_err(|error| match error {
                    Error::Damaged(cause) | Error::Unverified(cause) => Error::Unverified(format!(
                        "{} does not verify, so nothing was restored: {cause}",
                        from.display()
                    )),
                    other => other,
                })?;
            store.close().await;
            Ok(Restored {
                entries: merged.entries,
                runs: merged.runs,
                previous,
            })
        })
    }

    /// One transaction. Each batch is verified and indexed afresh, as if it were imported.
    async fn replace_with(&self, backup: &mut SqliteConnection) -> Result<Merged> {
        let mut transaction = self.begin().await?;
        // Teammates may hold later entries of the old chains, so those are never extended again.
        let clear = sqlx::query(
            "DELETE FROM calls; DELETE FROM runs; DELETE FROM batches; DELETE FROM chains;
             DELETE FROM servers; UPDATE installation SET log = lower(hex(randomblob(16)));",
        );
        clear.execute(&mut *transaction).await?;
        let (mut merged, mut after) = (Merged::default(), 0);
        loop {
            let page =
                sqlx::query_as("SELECT n, lines FROM batches WHERE n > ? ORDER BY n LIMIT 16");
            let page: Vec<(i64, Vec<u8>)> = page.bind(after).fetch_all(&mut *backup).await?;
            let Some((last, _)) = page.last() else { break };
            after = *last;
            for (_, frame) in page {
                merged.take(&mut transaction, decompress(&frame)?).await?;
            }
            if let Some(problem) = merged.problems.first() {
                return Err(Error::Unverified(problem.clone()));
            }
        }
        for (select, insert) in [
            (
                "SELECT key, label FROM trusted_keys",
                "INSERT OR IGNORE INTO trusted_keys VALUES (?, ?)",
            ),
            (
                "SELECT id, hash FROM chains WHERE pruned",
                "UPDATE chains SET pruned = 1 WHERE id = ? AND hash = ?",
            ),
        ] {
            let rows: Vec<(String, String)> =
                sqlx::query_as(select).fetch_all(&mut *backup).await?;
            for (one, other) in rows {
                sqlx::query(insert)
                    .bind(one)
                    .bind(other)
                    .execute(&mut *transaction)
                    .await?;
            }
        }
        transaction.commit().await?;
        Ok(merged)
    }
}

async fn open_backup(home: &Path, path: &Path) -> Result<SqliteConnection> {
    let real = path.canonicalize().map_err(Error::at(path))?;
    let not_one = || {
        Error::Refused(format!(
            "{} is not a backup; make one with `drillbook backup`, or use `import` for an export",
            path.display()
        ))
    };
    if !real.is_file() || home.join(FILE).canonicalize().is_ok_and(|own| own == real) {
        return Err(not_one());
    }
    match database::version(path, MIGRATIONS).await {
        Ok(0) | Err(Error::Damaged(_)) => Err(not_one()),
        Ok(_) => {
            Ok(SqliteConnection::connect_with(&database::options(path).read_only(true)).await?)
        }
        Err(other) => Err(other),
    }
}

async fn open_and_copy(home: &Path, to: &Path, clock: Arc<dyn Clock>) -> Result<Store> {
    let store = Store::open(home, clock).await?;
    if let Err(error) = store.backup(to).await {
        store.close().await;
        return Err(error);
    }
    Ok(store)
}

fn set_aside(home: &Path, to: &Path) -> Result<()> {
    for ending in ["db-wal", "db-shm", "db"] {
        let file = home.join(FILE).with_extension(ending);
        if file.exists() {
            fs::rename(&file, to.with_extension(ending)).map_err(Error::at(&file))?;
        }
    }
    Ok(())
}
