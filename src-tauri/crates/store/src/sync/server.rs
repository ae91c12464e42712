//! The statements that a sync sends to PostgreSQL. Each is atomic by itself.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{Connection, PgConnection};

use super::ServerAddress;
use crate::{Error, Result};

const CONNECT: Duration = Duration::from_secs(15);
const STATEMENT: Duration = Duration::from_secs(120);
/// Any number that no other user of the database takes for an advisory lock.
const LOCK: i64 = 0x6472_696c_6c62_6f6b;

/// Sends a statement in a transaction of its own. The driver prepares it and runs it in two steps,
/// and only a transaction keeps a pooler from sending those to different servers.
macro_rules! alone {
    ($server:ident, $statement:ident, $method:ident) => {{
        let connection = &mut $server.connection;
        ask(&$server.name, STATEMENT, async move {
            let mut transaction = connection.begin().await?;
            let answer = $statement.$method(&mut *transaction).await?;
            transaction.commit().await.map(|()| answer)
        })
        .await
    }};
}

/// A batch without its lines.
#[derive(Clone)]
pub struct Offer {
    pub n: i64,
    pub chain: String,
    pub first: i64,
    pub hash: String,
    pub withheld: i16,
    pub bytes: i32,
}

from_row!(PgRow => Offer: n, chain, first, hash, withheld, bytes);
from_row!(SqliteRow => Offer: n, chain, first, hash, withheld, bytes);

pub struct Server {
    connection: PgConnection,
    name: String,
    /// Of this connection. Behind a pooler, the server knows only of the pooler's.
    pub is_encrypted: bool,
}

impl Server {
    pub async fn connect(address: &ServerAddress) -> Result<Self> {
        let name = address.to_string();
        let (connection, is_encrypted) = ask(&name, CONNECT, open(&address.options)).await?;
        Ok(Self {
            connection,
            name,
            is_encrypted,
        })
    }

    /// Creates the table on first use.
    pub async fn prepare(&mut self) -> Result<()> {
        let connection = &mut self.connection;
        ask(&self.name, STATEMENT, async move {
            let mut transaction = connection.begin().await?;
            let state = sqlx::query_scalar("SELECT to_regclass('drillbook_batches') IS NOT NULL");
            let is_ready: bool = state.fetch_one(&mut *transaction).await?;
            if !is_ready {
                let lock = sqlx::query("SELECT pg_advisory_xact_lock($1)").bind(LOCK);
                lock.execute(&mut *transaction).await?;
                let create = sqlx::query(include_str!("../../migrations/postgres.sql"));
                create.execute(&mut *transaction).await?;
            }
            transaction.commit().await
        })
        .await
    }

    /// The number and hash of the last row at or before `n`.
    pub async fn row_up_to(&mut self, n: i64) -> Result<(i64, String)> {
        let last = "SELECT n, hash FROM drillbook_batches WHERE n <= $1 ORDER BY n DESC LIMIT 1";
        let last = sqlx::query_as(last).bind(n);
        Ok(alone!(self, last, fetch_optional)?.unwrap_or_default())
    }

    pub async fn offers(&mut self, after: i64, limit: i64) -> Result<Vec<Offer>> {
        let offers = sqlx::query_as(
            "SELECT n, chain, first, hash, withheld, length(lines) AS bytes
             FROM drillbook_batches WHERE n > $1 ORDER BY n LIMIT $2",
        );
        let offers = offers.bind(after).bind(limit);
        alone!(self, offers, fetch_all)
    }

    pub async fn fetch(&mut self, offers: &[Offer]) -> Result<Vec<Vec<u8>>> {
        let frames = "SELECT lines FROM drillbook_batches WHERE n = ANY ($1) ORDER BY n";
        let frames = sqlx::query_scalar(frames).bind(column(offers, |offer| offer.n));
        alone!(self, frames, fetch_all)
    }

    /// The offers that it does not hold with at least the same parts.
    pub async fn lacking(&mut self, offers: &[Offer]) -> Result<Vec<Offer>> {
        let places = sqlx::query_scalar(
            "SELECT place FROM unnest($1::text[], $2::bigint[], $3::text[], $4::smallint[])
                WITH ORDINALITY AS offer (chain, first, hash, withheld, place)
             WHERE NOT EXISTS (SELECT FROM drillbook_batches AS held
                WHERE (held.chain, held.first, held.hash) = (offer.chain, offer.first, offer.hash)
                AND held.withheld & (~offer.withheld) = 0)
             ORDER BY place",
        )
        .bind(column(offers, |offer| offer.chain.clone()))
        .bind(column(offers, |offer| offer.first))
        .bind(column(offers, |offer| offer.hash.clone()))
        .bind(column(offers, |offer| offer.withheld));
        let places: Vec<i64> = alone!(self, places, fetch_all)?;
        let lacking = (1..)
            .zip(offers)
            .filter(|(place, _)| places.contains(place));
        Ok(lacking.map(|(_, offer)| offer.clone()).collect())
    }

    /// The lock makes rows become visible in the order of `n`, so a cursor never skips one.
    pub async fn store(&mut self, offers: &[Offer], frames: Vec<Vec<u8>>) -> Result<u64> {
        let insert = sqlx::query(
            "WITH turn AS MATERIALIZED (SELECT pg_advisory_xact_lock($6))
             INSERT INTO drillbook_batches (chain, first, hash, withheld, lines)
             SELECT chain, first, hash, withheld, lines FROM turn,
                unnest($1::text[], $2::bigint[], $3::text[], $4::smallint[], $5::bytea[])
                WITH ORDINALITY AS offer (chain, first, hash, withheld, lines, place)
             ORDER BY place ON CONFLICT DO NOTHING",
        )
        .bind(column(offers, |offer| offer.chain.clone()))
        .bind(column(offers, |offer| offer.first))
        .bind(column(offers, |offer| offer.hash.clone()))
        .bind(column(offers, |offer| offer.withheld))
        .bind(frames)
        .bind(LOCK);
        Ok(alone!(self, insert, execute)?.rows_affected())
    }

    pub async fn close(self) {
        let _ = ask(&self.name, CONNECT, self.connection.close()).await;
    }
}

/// The connection, and whether it has TLS. The driver would fall back to plain text without saying.
async fn open(options: &PgConnectOptions) -> sqlx::Result<(PgConnection, bool)> {
    let mut mode = options.get_ssl_mode();
    if matches!(mode, PgSslMode::Prefer) {
        match PgConnection::connect_with(&options.clone().ssl_mode(PgSslMode::Require)).await {
            Err(sqlx::Error::Tls(_)) => mode = PgSslMode::Disable,
            opened => return Ok((opened?, true)),
        }
    }
    let connection = PgConnection::connect_with(&options.clone().ssl_mode(mode)).await?;
    let is_plain = matches!(mode, PgSslMode::Disable | PgSslMode::Allow);
    Ok((connection, !is_plain))
}

fn column<T>(offers: &[Offer], field: impl Fn(&Offer) -> T) -> Vec<T> {
    offers.iter().map(field).collect()
}

async fn ask<T>(
    server: &str,
    patience: Duration,
    question: impl Future<Output = sqlx::Result<T>>,
) -> Result<T> {
    let cause = match tokio::time::timeout(patience, question).await {
        Ok(Ok(answer)) => return Ok(answer),
        Ok(Err(sqlx::Error::Database(cause))) if cause.code().as_deref() == Some("28P01") => {
            format!(
                "{}. Give the password in PGPASSWORD, ~/.pgpass or the window",
                cause.message()
            )
        }
        Ok(Err(sqlx::Error::Database(cause))) => cause.message().into(),
        Ok(Err(sqlx::Error::Io(cause))) => cause.to_string(),
        Ok(Err(cause)) => cause.to_string(),
        Err(_) => format!("no answer in {} seconds", patience.as_secs()),
    };
    Err(Error::Server(format!(
        "The sync with {server} stopped: {cause}. Nothing is lost, and the next sync carries on."
    )))
}
