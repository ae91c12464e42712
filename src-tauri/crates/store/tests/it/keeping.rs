use std::sync::Arc;

use chrono::{TimeDelta, Utc};
use drillbook_core::clock::SystemClock;
use drillbook_store::{CallQuery, Recomputed, Store};

use crate::support::*;

#[tokio::test]
async fn pruning_drops_bodies_and_changes_no_verdict() {
    let (_home, store) = open().await;
    record(&store, "old", run(600)).await;
    let between = Utc::now();
    record(&store, "new", run(2)).await;
    let (whole, summary) = (contents(&store).await, store.run("old").await.unwrap());

    let planned = store.prune(between, true).await.unwrap();
    assert!(planned.runs == 1 && planned.bytes > 0 && contents(&store).await == whole);
    assert_eq!(store.prune(between, false).await.unwrap(), planned);
    assert_eq!(store.prune(between, false).await.unwrap().runs, 0);

    let first_body = async |run| {
        store
            .calls(run, &CallQuery::default())
            .await
            .unwrap()
            .calls
            .swap_remove(0)
            .request
    };
    assert_eq!(first_body("old").await, "[body withheld]");
    assert_eq!(first_body("new").await, call(0).request);
    assert_eq!(store.run("old").await.unwrap(), summary);
    let runs = store.verify().await.unwrap().runs;
    let recomputed: Vec<_> = runs.iter().map(|run| run.recomputed).collect();
    assert_eq!(recomputed, [Recomputed::Yes, Recomputed::PartsWithheld]);
    let new_verdict = run(0).split_off(8);
    assert!(
        store
            .amend_run("old", new_verdict)
            .await
            .unwrap_err()
            .to_string()
            .contains("pruned")
    );
}

#[tokio::test]
async fn bodies_that_an_import_brings_back_can_be_pruned_again() {
    let (_home, store) = open().await;
    record(&store, "old", run(2)).await;
    let (whole, later) = (
        file(exported(&store).await),
        Utc::now() + TimeDelta::days(1),
    );
    for _ in 0..2 {
        assert!(contents(&store).await.contains("private-body"));
        assert_eq!(store.prune(later, false).await.unwrap().runs, 1);
        assert!(!contents(&store).await.contains("private-body"));
        store.import(whole.path(), &[]).await.unwrap();
    }
}

#[tokio::test]
async fn a_backup_is_taken_and_restored_while_the_record_is_open() {
    let (home, app) = open().await;
    record(&app, "kept", run(2)).await;
    let before = app.append("F-1", comment("before")).await.unwrap();
    let (backup, then) = (home.path().join("copy.db"), contents(&app).await);
    app.backup(&backup).await.unwrap();
    assert!(app.backup(&backup).await.is_err(), "it overwrites nothing");
    record(&app, "later", run(1)).await;
    let (now, revision) = (contents(&app).await, app.revision().await.unwrap());

    let restored = Store::restore(home.path(), &backup, Arc::new(SystemClock))
        .await
        .unwrap();
    assert!(contents(&app).await == then && app.revision().await.unwrap() > revision);
    let after = app.append("F-1", comment("after")).await.unwrap();
    assert_ne!(
        after.chain, before.chain,
        "a teammate may hold more of the old chain"
    );

    Store::restore(home.path(), &restored.previous, Arc::new(SystemClock))
        .await
        .unwrap();
    assert!(contents(&app).await == now);
}

#[tokio::test]
async fn a_damaged_record_is_set_aside_and_a_damaged_backup_is_refused() {
    let (home, store) = open().await;
    record(&store, "r", run(2)).await;
    let backup = home.path().join("copy.db");
    store.backup(&backup).await.unwrap();
    store.close().await;
    let restore = async |from| Store::restore(home.path(), from, Arc::new(SystemClock)).await;

    std::fs::write(home.path().join("record.db"), [7; 5000]).unwrap();
    let refusal = Store::open(home.path(), Arc::new(SystemClock))
        .await
        .err()
        .unwrap();
    assert!(
        refusal.to_string().contains("drillbook restore"),
        "{refusal}"
    );
    assert_eq!(
        std::fs::read(restore(&backup).await.unwrap().previous).unwrap(),
        [7; 5000]
    );

    let mut bytes = std::fs::read(&backup).unwrap();
    let frame = bytes
        .windows(4)
        .position(|bytes| bytes == [0x28, 0xb5, 0x2f, 0xfd])
        .unwrap();
    bytes[frame + 60] ^= 1;
    let (damaged, other) = (
        file(bytes),
        file("not a database, but long enough to look like one"),
    );
    assert_eq!(
        restore(damaged.path()).await.unwrap_err().code(),
        "unverified"
    );
    assert!(
        restore(other.path())
            .await
            .unwrap_err()
            .to_string()
            .contains("not a backup")
    );
    let store = Store::open(home.path(), Arc::new(SystemClock))
        .await
        .unwrap();
    assert!(replayed(&store, "r").await == run(2));
}

#[tokio::test]
async fn a_reply_sorts_after_what_it_answers_although_its_clock_is_behind() {
    let (_home, ahead) = open().await;
    let home = tempfile::tempdir().unwrap();
    let behind = Store::open(&home, Arc::new(|| Utc::now() - TimeDelta::minutes(5)))
        .await
        .unwrap();
    ahead.append("F-1", comment("question")).await.unwrap();
    behind
        .import(file(exported(&ahead).await).path(), &[])
        .await
        .unwrap();
    behind.append("F-1", comment("answer")).await.unwrap();
    let events: Vec<_> = behind
        .about("F-1")
        .await
        .unwrap()
        .into_iter()
        .map(|entry| entry.event)
        .collect();
    assert_eq!(events, [comment("question"), comment("answer")]);
}
