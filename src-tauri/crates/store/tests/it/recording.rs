use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use drillbook_core::clock::SystemClock;
use drillbook_core::entry::Event;
use drillbook_core::run::{Call, Did, RunEvent};
use drillbook_store::{CallQuery, RunFilter, Store};

use crate::support::*;

#[tokio::test]
async fn a_run_reads_back_after_a_restart() {
    let (home, store) = open().await;
    record(&store, "run-1", run(1200)).await;
    store.close().await;

    let store = Store::open(home.path(), Arc::new(SystemClock))
        .await
        .unwrap();
    assert!(replayed(&store, "run-1").await == run(1200));
    let mut tail = Vec::new();
    store
        .replay("run-1", 1207, |entry| tail.push(entry.seq))
        .await
        .unwrap();
    assert_eq!(tail, [1207, 1208]);
    assert_eq!(store.outline("run-1").await.unwrap().len(), 7);
    assert_eq!(
        store.output("run-1", 1).await.unwrap()[0].text,
        "private-body"
    );
    let summary = store
        .run(&store.find_run("ru").await.unwrap())
        .await
        .unwrap()
        .unwrap();
    assert!(summary.local && summary.trusted && summary.ended.is_some());
    assert_eq!(summary.drill.unwrap().environment.hosts, ["private-host"]);
    for file in ["signing.key", "record.db"] {
        assert_eq!(
            home.path()
                .join(file)
                .metadata()
                .unwrap()
                .permissions()
                .mode()
                & 0o077,
            0
        );
    }
}

#[tokio::test]
async fn calls_are_paged_by_their_latest_snapshot() {
    let (_home, store) = open().await;
    record(&store, "r", run(700)).await;
    let page = async |query| store.calls("r", &query).await.unwrap();
    let middle = page(CallQuery {
        offset: Some(500),
        limit: Some(20),
        ..Default::default()
    })
    .await;
    assert_eq!(
        (middle.total, &middle.calls),
        (700, &(500..520).map(call).collect())
    );

    let failed = Call {
        did: Did::Failed,
        reply: "Déclined \"X\"".into(),
        ..call(3)
    };
    store
        .amend_run("r", vec![RunEvent::Call(failed.clone().into())])
        .await
        .unwrap();
    for query in [
        CallQuery {
            since: Some(middle.cursor),
            ..Default::default()
        },
        CallQuery {
            failed: Some(true),
            ..Default::default()
        },
        CallQuery {
            search: Some("DÉCLINED \"x".into()),
            ..Default::default()
        },
        CallQuery {
            from_ms: Some(2.5),
            until_ms: Some(3.5),
            ..Default::default()
        },
    ] {
        assert_eq!(page(query).await.calls, std::slice::from_ref(&failed));
    }
    let trial = CallQuery {
        pass: Some(1),
        ..CallQuery::default()
    };
    let buckets = store.call_buckets("r", &trial, 400.0).await.unwrap();
    let counts: Vec<_> = buckets
        .iter()
        .map(|bucket| (bucket.calls, bucket.failed))
        .collect();
    assert_eq!(counts, [(400, 1), (300, 0)]);
}

#[tokio::test]
async fn a_dead_run_is_closed_once() {
    let (_home, store) = open().await;
    let mut events = run(1);
    let verdict = events.split_off(events.len() - 1);
    record(&store, "r", events).await;
    assert_eq!(store.unfinished().await.unwrap(), ["r"]);
    let changed_since = Some(store.revision().await.unwrap());
    let changed = RunFilter {
        changed_since,
        ..RunFilter::default()
    };
    assert!(store.runs(&changed).await.unwrap().is_empty());

    assert!(store.close_run("r", verdict.clone()).await.unwrap());
    assert!(!store.close_run("r", verdict).await.unwrap());
    assert!(store.unfinished().await.unwrap().is_empty());
    assert_eq!(store.runs(&changed).await.unwrap().len(), 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn many_may_open_a_new_folder_and_write_to_it_at_once() {
    let home = tempfile::tempdir().unwrap();
    let writers = [0, 1, 2, 3].map(|number| {
        let home = home.path().to_owned();
        tokio::spawn(async move {
            let store = Store::open(home, Arc::new(SystemClock)).await.unwrap();
            let id = format!("run-{number}");
            record(&store, &id, run(50)).await;
            store
                .append(&id, Event::Run(note("token=hunter22")))
                .await
                .unwrap();
            store.amend_run(&id, vec![note("later")]).await.unwrap();
            assert_eq!(
                store.calls(&id, &CallQuery::default()).await.unwrap().total,
                50
            );
            assert!(
                replayed(&store, &id)
                    .await
                    .contains(&note("token=<redacted>"))
            );
            store
                .runs(&RunFilter::default())
                .await
                .unwrap()
                .iter()
                .all(|run| run.local)
        })
    });
    for writer in writers {
        assert!(writer.await.unwrap(), "they share one key");
    }
}

#[tokio::test]
async fn a_finished_run_leaves_the_write_ahead_log_empty_while_the_record_stays_open() {
    let (home, store) = open().await;
    record(&store, "run-1", run(100)).await;
    let log = home.path().join("record.db-wal").metadata().unwrap();
    assert_eq!(log.len(), 0);
    assert!(replayed(&store, "run-1").await == run(100));
}

#[tokio::test]
async fn a_call_that_an_ended_run_left_open_is_not_said_to_be_going_on() {
    let (_home, store) = open().await;
    let mut events = run(1);
    let verdict = events.pop().unwrap();
    for (id, did) in [(1, Did::Unknown), (2, Did::NotForwarded)] {
        let (ended_ms, got) = Default::default();
        let open = Call {
            ended_ms,
            did,
            got,
            ..call(id)
        };
        events.push(RunEvent::Call(open.into()));
    }
    record(&store, "run-1", events).await;
    let said = async || {
        let page = store.calls("run-1", &CallQuery::default()).await.unwrap();
        let words = page.calls.iter().map(Call::words);
        Vec::from_iter(words.map(|words| format!("{} / {}", words.outcome, words.got)))
    };
    assert_eq!(
        said().await,
        [
            "Succeeded / The same",
            "Working… / Waiting…",
            "Not reached yet / Waiting…"
        ]
    );

    assert!(store.close_run("run-1", vec![verdict]).await.unwrap());
    assert_eq!(
        said().await,
        [
            "Succeeded / The same",
            "Reached; its outcome is unknown / Not recorded",
            "Not known whether it was reached / Not recorded"
        ]
    );
}
