//! The append-only, signed record.
//!
//! Entries form hash chains, each with one signer and one subject. A chain grows by signed
//! batches, which are stored, exported and synced as the same lines of JSON.

#[macro_use]
mod row;

mod backup;
mod calls;
mod chain;
mod database;
mod error;
mod file;
mod history;
mod index;
mod key;
mod mark;
mod merge;
mod parts;
mod prune;
mod read;
mod shown;
mod sync;
mod trust;
mod verify;
mod waiting;
mod write;
mod writer;

use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::{Arc, LazyLock};

use drillbook_core::clock::Clock;
use drillbook_core::redact::Redactor;
use sqlx::SqlitePool;

pub use backup::Restored;
pub use calls::{CallBucket, CallPage, CallQuery};
pub use database::is_data_folder;
pub use error::{Error, Result};
pub use file::{Exported, Hashing, Imported, MANIFEST, Manifest, Scope, hash_file};
pub use merge::Merged;
pub use parts::{Part, Parts};
pub use prune::Pruned;
pub use read::{OutputChunk, RunFilter};
pub use shown::Disclosure;
pub use sync::{ServerAddress, Synced};
pub use trust::KnownKey;
pub use verify::{Recomputed, Verification, VerifiedRun, verify};
pub use waiting::on_long_wait;
pub use writer::RunWriter;

use key::Key;
use shown::Shown;

/// An `async fn` is compiled again in every crate that awaits it, with all of sqlx that it reaches.
/// The large ones return this instead, and are compiled once.
type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// The record in one data folder. Any number of processes may have it open.
#[derive(Clone)]
pub struct Store {
    home: PathBuf,
    /// One connection, so that this process's writers queue here and not in SQLite's busy loop.
    writing: SqlitePool,
    reading: SqlitePool,
    key: Arc<Key>,
    clock: Arc<dyn Clock>,
    /// For what is appended outside a run, such as a comment with a key pasted into it.
    redactor: Arc<LazyLock<Redactor>>,
    shown: Shown,
}

impl Store {
    pub async fn open(home: impl AsRef<Path>, clock: Arc<dyn Clock>) -> Result<Self> {
        Self::open_at(home.as_ref().to_owned(), clock).await
    }

    fn open_at(home: PathBuf, clock: Arc<dyn Clock>) -> BoxFuture<'static, Result<Self>> {
        Box::pin(async move {
            let _opening = database::lock(&home).await?;
            let (writing, reading) = database::open(&home, database::MIGRATIONS).await?;
            let key = Arc::new(Key::load_or_create(&home)?);
            let redactor = Arc::new(LazyLock::new(Redactor::for_this_process as fn() -> _));
            let store = Self {
                home,
                writing,
                reading,
                key,
                clock,
                redactor,
                shown: Parts::ALL.into(),
            };
            store.trust_own_key().await?;
            Ok(store)
        })
    }

    /// Waits for the connections to close, which folds the write-ahead log into the database.
    pub async fn close(&self) {
        self.reading.close().await;
        self.writing.close().await;
    }

    /// The record as an outsider would see it: every read and export leaves out the other parts.
    pub fn showing(&self, shown: Parts) -> Self {
        Self {
            shown: shown.into(),
            ..self.clone()
        }
    }

    /// Changes at a restore, the one time that entries can disappear.
    pub async fn epoch(&self) -> Result<String> {
        Ok(sqlx::query_scalar("SELECT log FROM installation")
            .fetch_one(&self.reading)
            .await?)
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// This installation's public key, in hex.
    pub fn signer(&self) -> &str {
        self.key.public()
    }

    /// A secret of this installation, for digests of values that hold secrets.
    pub fn digest_key(&self) -> [u8; 32] {
        self.key.derive("digests")
    }

    /// Kept in the table so that a backup restored under another key still trusts its own past.
    async fn trust_own_key(&self) -> Result<()> {
        let known = sqlx::query("SELECT 1 FROM trusted_keys WHERE key = ?").bind(self.signer());
        if known.fetch_optional(&self.reading).await?.is_none() {
            let insert = sqlx::query("INSERT OR IGNORE INTO trusted_keys VALUES (?, '')");
            let insert = insert.bind(self.signer()).execute(&self.writing);
            waiting::for_lock(&self.home, insert).await?;
        }
        Ok(())
    }
}
