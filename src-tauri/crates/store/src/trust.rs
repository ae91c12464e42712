//! Whose entries count. Trust is this installation's own choice, and is never synced.

use serde::Serialize;

use crate::key::from_hex;
use crate::{BoxFuture, Error, Result, Store};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct KnownKey {
    pub key: String,
    pub label: String,
    pub trusted: bool,
    pub own: bool,
    pub runs: u32,
    pub entries: u64,
}

from_row!(SqliteRow => KnownKey: key, label, trusted, own, runs, entries);

impl Store {
    /// This installation's key, then every other that has signed something or is trusted.
    pub async fn keys(&self) -> Result<Vec<KnownKey>> {
        let keys = sqlx::query_as(
            "SELECT key, max(label) AS label, max(trusted) AS trusted, key = ? AS own,
                sum(runs) AS runs, sum(length) AS entries
             FROM (SELECT key, label, true AS trusted, 0 AS runs, 0 AS length FROM trusted_keys
                UNION ALL SELECT signer, '', false, id = subject, length FROM chains)
             GROUP BY key ORDER BY own DESC, key",
        );
        Ok(keys.bind(self.signer()).fetch_all(&self.reading).await?)
    }

    /// Takes effect on what the key has signed already, too.
    pub fn set_trust<'a>(
        &'a self,
        key: &'a str,
        label: Option<&'a str>,
    ) -> BoxFuture<'a, Result<()>> {
        Box::pin(async move {
            let key = parse_key(key)?;
            let change = match label {
                Some(label) => sqlx::query("INSERT OR REPLACE INTO trusted_keys VALUES (?, ?)")
                    .bind(&key)
                    .bind(label),
                None if key == self.signer() => {
                    return Err(Error::Refused(
                        "this installation always trusts its own key".into(),
                    ));
                }
                None => sqlx::query("DELETE FROM trusted_keys WHERE key = ?").bind(&key),
            };
            let mut transaction = self.begin().await?;
            change.execute(&mut *transaction).await?;
            let touch = sqlx::query(
                "UPDATE runs SET revision = (SELECT revision FROM installation)
                 WHERE chain IN (SELECT n FROM chains WHERE signer = ?)",
            );
            touch.bind(&key).execute(&mut *transaction).await?;
            Ok(transaction.commit().await?)
        })
    }
}

pub fn parse_key(text: &str) -> Result<String> {
    let key = text.trim().to_lowercase();
    from_hex::<32>(&key).map(|_| key).ok_or_else(|| {
        Error::Refused(format!(
            "`{text}` is not a key; give all 64 digits that `drillbook keys` shows to its owner"
        ))
    })
}
