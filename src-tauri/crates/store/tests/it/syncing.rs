use std::collections::HashMap;
use std::time::Duration;

use drillbook_store::{Parts, Result, ServerAddress, Store, Synced};
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};
use sqlx::{Connection, PgConnection};

use crate::postgres::{PASSWORD, Postgres};
use crate::support::*;

fn sync(store: &Store, server: &Postgres) -> tokio::task::JoinHandle<Result<Synced>> {
    let address = ServerAddress::parse(&server.url(), Some(PASSWORD)).unwrap();
    let store = store.clone();
    tokio::spawn(async move { store.sync(&address, false).await })
}

async fn synced(store: &Store, server: &Postgres) -> Synced {
    sync(store, server).await.unwrap().unwrap()
}

#[tokio::test(flavor = "multi_thread", worker_threads = 3)]
async fn three_folders_agree_although_the_server_dies_halfway() {
    let mut server = Postgres::start();
    let team = [open().await, open().await, open().await];
    assert!(synced(&team[0].1, &server).await.encrypted);
    for (number, (_, store)) in team.iter().enumerate() {
        store
            .append("F-1", comment(&format!("offline edit {number}")))
            .await
            .unwrap();
        // Large enough to need several statements.
        record(store, &format!("run-{number}"), run(4000)).await;
        store.append("F-2", comment("last")).await.unwrap();
    }
    // Holds each folder's last batch, so that the crash finds every sync under way.
    server.sql(
        "CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NEW; END';
         CREATE TRIGGER hold BEFORE INSERT ON drillbook_batches FOR EACH ROW
            WHEN (NEW.first > 3490) EXECUTE FUNCTION hold()",
    );
    let url = server.url().replace("team@", &format!("team:{PASSWORD}@"));
    let mut holder = PgConnection::connect(&url).await.unwrap();
    sqlx::query("SELECT pg_advisory_lock(1)")
        .execute(&mut holder)
        .await
        .unwrap();

    let syncs = team.each_ref().map(|(_, store)| sync(store, &server));
    while server.sql("SELECT count(*) FROM pg_locks WHERE NOT granted") != "3" {
        assert!(!syncs.iter().any(|sync| sync.is_finished()));
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    server.crash();
    for sync in syncs {
        assert_eq!(sync.await.unwrap().unwrap_err().code(), "sync_failed");
    }
    server.recover();
    assert_ne!(
        server.sql("SELECT count(*) FROM drillbook_batches"),
        "0",
        "it died halfway"
    );

    for _round in 0..2 {
        for sync in team.each_ref().map(|(_, store)| sync(store, &server)) {
            assert_eq!(sync.await.unwrap().unwrap().received.rejected, 0);
        }
    }
    let agreed = contents(&team[0].1).await;
    assert_eq!(agreed.lines().count(), 1 + 3 * 4011);
    for (_, store) in &team {
        assert!(contents(store).await == agreed);
        let idle = synced(store, &server).await;
        assert_eq!((idle.sent, idle.received), (0, Default::default()));
    }
}

/// A chain's first line with the hash that fits its entry, which anyone can work out.
fn hashed_again(line: &str) -> String {
    let fields: HashMap<&str, &RawValue> = serde_json::from_str(line).unwrap();
    let hash = hex::encode(Sha256::digest(fields["entry"].get()));
    line.replace(fields["hash"].get(), &format!("\"{hash}\""))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn the_server_is_not_trusted() {
    let server = Postgres::start();
    let [(_a, ours), (_b, reader), (_c, theirs)] = [open().await, open().await, open().await];
    record(&ours, "r", run(2)).await;

    // Whoever syncs first has only the published parts; the rest follows.
    reader
        .import(file(exported(&ours.showing(Parts::NONE)).await).path(), &[])
        .await
        .unwrap();
    synced(&reader, &server).await;
    assert_eq!(synced(&theirs, &server).await.untrusted, [ours.signer()]);
    synced(&ours, &server).await;
    synced(&theirs, &server).await;
    assert!(replayed(&theirs, "r").await == run(2));
    assert!(
        !theirs.run("r").await.unwrap().unwrap().trusted,
        "a sync grants no trust"
    );

    ours.append("F-1", comment("honest")).await.unwrap();
    synced(&ours, &server).await;
    let honest = exported(&ours).await.lines().nth(1).unwrap().to_owned();
    let reworded = honest.replace("commented", "accepted");
    for (lines, cause) in [
        (honest.replace("honest", "forged"), "had its notes changed"),
        (reworded.clone(), "does not match its hash"),
        (hashed_again(&reworded), "has a false signature"),
    ] {
        let frame = hex::encode(zstd::bulk::compress(lines.as_bytes(), 1).unwrap());
        // A new number, so that the row is offered again.
        let forge = format!("UPDATE drillbook_batches SET n = DEFAULT, lines = '\\x{frame}'");
        server.sql(&format!("{forge} WHERE chain != 'r'"));
        let received = synced(&theirs, &server).await.received;
        assert_eq!((received.entries, received.rejected), (0, 1), "{cause}");
        assert!(received.problems[0].contains(cause), "{received:?}");
    }

    // A server that lost its history is filled again.
    server.sql("TRUNCATE drillbook_batches RESTART IDENTITY");
    assert!(synced(&ours, &server).await.sent >= 2);
    synced(&theirs, &server).await;
    assert!(contents(&theirs).await == contents(&ours).await);

    let unknown_root = server
        .url()
        .split_once("&sslrootcert")
        .unwrap()
        .0
        .to_owned();
    for (url, password, cause) in [
        (server.url(), "wrong", "PGPASSWORD"),
        (unknown_root, PASSWORD, "certificate"),
    ] {
        let address = ServerAddress::parse(&url, Some(password)).unwrap();
        let error = ours.sync(&address, false).await.unwrap_err().to_string();
        assert!(
            error.contains(cause) && !error.contains(password),
            "{error}"
        );
    }
}

async fn sync_with(store: &Store, url: &str) -> Result<Synced> {
    store
        .sync(&ServerAddress::parse(url, Some(PASSWORD))?, false)
        .await
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn tls_settings_mean_what_they_do_in_libpq() {
    let (server, (folder, store)) = (Postgres::start(), open().await);
    let url = server.url();
    let (plain, root) = (
        url.split_once('?').unwrap().0,
        url.rsplit_once('=').unwrap().1,
    );
    let stranger = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let other = folder.path().join("other.crt");
    std::fs::write(&other, stranger.cert.pem()).unwrap();
    let other = other.display();
    for (settings, expected) in [
        (String::new(), Ok(true)),
        ("sslmode=disable".into(), Ok(false)),
        ("sslmode=require".into(), Ok(true)),
        (format!("sslmode=require&sslrootcert={root}"), Ok(true)),
        (
            format!("sslmode=require&sslrootcert={other}"),
            Err("certificate"),
        ),
        ("sslrootcert=system".into(), Err("UnknownIssuer")),
        (
            "sslrootcert=system&sslmode=require".into(),
            Err("verify-full"),
        ),
    ] {
        match (
            sync_with(&store, &format!("{plain}?{settings}")).await,
            expected,
        ) {
            (Ok(synced), Ok(encrypted)) => assert_eq!(synced.encrypted, encrypted, "{settings}"),
            (Err(error), Err(cause)) => assert!(error.to_string().contains(cause), "{error}"),
            (synced, _) => panic!("{settings}: {synced:?}"),
        }
    }
}

/// The pooler speaks TLS to the server and plain text to its clients, who share its connections.
#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_sync_works_through_a_pooler_and_says_that_its_own_connection_is_plain() {
    let server = Postgres::start();
    let Some(pooler) = server.pooler() else {
        return crate::skipped::skipped("PgBouncer is not installed");
    };
    let team = [open().await, open().await];
    for (number, (_, store)) in team.iter().enumerate() {
        record(store, &format!("run-{number}"), run(20)).await;
    }
    for _round in 0..3 {
        let [one, other] = team
            .each_ref()
            .map(|(_, store)| sync_with(store, &pooler.url));
        let (one, other) = tokio::join!(one, other);
        assert!(!one.unwrap().encrypted && !other.unwrap().encrypted);
    }
    assert!(contents(&team[0].1).await == contents(&team[1].1).await);
}
