//! Lets a reader skip a topic that has not changed.

use crate::{Result, Store};

impl Store {
    /// Differs whenever [`Self::entries`] of the topic would, within one [`Self::epoch`].
    pub async fn topic_mark(&self, topic: &str) -> Result<String> {
        let query = "SELECT format('%d %d %d %s', count(*), max(batches.n), sum(withheld),
                (SELECT group_concat(key ORDER BY key) FROM trusted_keys))
            FROM chains JOIN batches ON batches.chain = chains.n WHERE topic = ?";
        Ok(sqlx::query_scalar(query)
            .bind(topic)
            .fetch_one(&self.reading)
            .await?)
    }
}
