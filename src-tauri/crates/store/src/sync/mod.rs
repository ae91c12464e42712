//! Exchanges batches with a team's PostgreSQL server.
//!
//! Chains only grow and each has one writer, so a sync is a union and its order cannot matter.
//! The cursors only save work: from zero, a sync gives the same result.

mod address;
mod server;

use drillbook_core::limits::BATCH_BYTES;
use serde::Serialize;

pub use address::ServerAddress;

use crate::chain::decompress;
use crate::{BoxFuture, Merged, Result, Store};
use server::{Offer, Server};

const OFFERS: i64 = 256;
/// Compressed bytes in one statement, and so in one local transaction.
const PARCEL_BYTES: i64 = 256 * 1024;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Synced {
    /// Without its password.
    pub server: String,
    pub encrypted: bool,
    /// Batches.
    pub sent: u64,
    pub received: Merged,
    /// Keys with entries here that this installation does not trust. Listed only if some came.
    pub untrusted: Vec<String>,
}

#[derive(Clone, Default)]
struct Cursors {
    address: String,
    pushed: i64,
    pulled: i64,
    anchor: i64,
    anchor_hash: String,
}

from_row!(SqliteRow => Cursors: address, pushed, pulled, anchor, anchor_hash);

impl Store {
    /// With `again`, everything is compared, as on a first sync.
    pub fn sync<'a>(
        &'a self,
        address: &'a ServerAddress,
        again: bool,
    ) -> BoxFuture<'a, Result<Synced>> {
        Box::pin(async move {
            let mut server = Server::connect(address).await?;
            server.prepare().await?;
            let mut synced = Synced {
                server: address.to_string(),
                encrypted: server.is_encrypted,
                ..Synced::default()
            };
            let stored =
                sqlx::query_as("SELECT * FROM servers WHERE address = ?").bind(&synced.server);
            let mut cursors: Cursors = stored
                .fetch_optional(&self.reading)
                .await?
                .unwrap_or_default();
            let (anchor, hash) = server.row_up_to(cursors.anchor).await?;
            if again || (anchor, &hash) != (cursors.anchor, &cursors.anchor_hash) {
                cursors = Cursors::default();
            }
            cursors.address.clone_from(&synced.server);

            synced.sent = self.push(&mut server, &mut cursors).await?;
            synced.received = self.pull(&mut server, &mut cursors).await?;
            if synced.received.entries > 0 {
                // Moves the cursor past what just came, so the next sync has nothing to compare.
                synced.sent += self.push(&mut server, &mut cursors).await?;
                let untrusted = self.keys().await?.into_iter().filter(|key| !key.trusted);
                synced.untrusted = untrusted.map(|key| key.key).collect();
            }
            server.close().await;
            Ok(synced)
        })
    }

    async fn push(&self, server: &mut Server, cursors: &mut Cursors) -> Result<u64> {
        let mut sent = 0;
        loop {
            let offers = sqlx::query_as(
                "SELECT batches.n, id AS chain, first, batches.hash, withheld, length(lines) AS bytes
                 FROM batches JOIN chains ON chains.n = batches.chain
                 WHERE batches.n > ? ORDER BY batches.n LIMIT ?",
            );
            let offers = offers.bind(cursors.pushed).bind(OFFERS);
            let offers: Vec<Offer> = offers.fetch_all(&self.reading).await?;
            let Some(last) = offers.last() else {
                return Ok(sent);
            };
            for parcel in parcels(server.lacking(&offers).await?) {
                let mut frames = Vec::new();
                for offer in &parcel {
                    let frame = sqlx::query_scalar("SELECT lines FROM batches WHERE n = ?");
                    frames.push(frame.bind(offer.n).fetch_one(&self.reading).await?);
                }
                sent += server.store(&parcel, frames).await?;
            }
            cursors.pushed = last.n;
            self.save(server, cursors).await?;
        }
    }

    async fn pull(&self, server: &mut Server, cursors: &mut Cursors) -> Result<Merged> {
        let mut merged = Merged::default();
        loop {
            let offers = server.offers(cursors.pulled, OFFERS).await?;
            let Some(last) = offers.last().map(|offer| offer.n) else {
                return Ok(merged);
            };
            let mut wanted = Vec::new();
            for offer in offers {
                if offer.bytes as usize > BATCH_BYTES {
                    merged.reject(format!("row {} on the server is too large", offer.n));
                } else if !self.holds(&offer).await? {
                    wanted.push(offer);
                }
            }
            for parcel in parcels(wanted) {
                let frames = server.fetch(&parcel).await?;
                let mut transaction = self.begin().await?;
                for (offer, frame) in parcel.iter().zip(frames) {
                    match decompress(&frame) {
                        Ok(lines) => merged.take(&mut transaction, lines).await?,
                        Err(_) => {
                            merged.reject(format!("row {} on the server is damaged", offer.n))
                        }
                    }
                }
                transaction.commit().await?;
            }
            cursors.pulled = last;
            self.save(server, cursors).await?;
        }
    }

    /// Bodies that were pruned here are not fetched again.
    async fn holds(&self, offer: &Offer) -> Result<bool> {
        let held = sqlx::query(
            "SELECT 1 FROM chains JOIN batches ON chain = chains.n
             WHERE id = ? AND first = ? AND batches.hash = ? AND (pruned OR withheld & ~? = 0)",
        );
        let held = held
            .bind(&offer.chain)
            .bind(offer.first)
            .bind(&offer.hash)
            .bind(offer.withheld);
        Ok(held.fetch_optional(&self.reading).await?.is_some())
    }

    async fn save(&self, server: &mut Server, cursors: &mut Cursors) -> Result<()> {
        (cursors.anchor, cursors.anchor_hash) = server.row_up_to(i64::MAX).await?;
        sqlx::query("INSERT OR REPLACE INTO servers VALUES (?, ?, ?, ?, ?)")
            .bind(&cursors.address)
            .bind(cursors.pushed)
            .bind(cursors.pulled)
            .bind(cursors.anchor)
            .bind(&cursors.anchor_hash)
            .execute(&self.writing)
            .await?;
        Ok(())
    }
}

fn parcels(offers: Vec<Offer>) -> Vec<Vec<Offer>> {
    let (mut parcels, mut room) = (Vec::<Vec<_>>::new(), 0);
    for offer in offers {
        if room <= 0 {
            parcels.push(Vec::new());
            room = PARCEL_BYTES;
        }
        room -= i64::from(offer.bytes);
        parcels.last_mut().expect("one was added").push(offer);
    }
    parcels
}
