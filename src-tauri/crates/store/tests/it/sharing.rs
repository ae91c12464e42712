use drillbook_core::entry::Event;
use drillbook_core::finding::FindingEvent;
use drillbook_core::judge::Verdict;
use drillbook_core::limits::BATCH_BYTES;
use drillbook_core::run::{Call, Got, RunEvent};
use drillbook_store::{CallQuery, Error, Part, Parts, Recomputed, Scope, Verification, verify};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::*;

const HEADER: &str = "{\"format\":\"drillbook-record\",\"version\":1}\n";

async fn verified(text: impl AsRef<[u8]>) -> Result<Verification, Error> {
    verify(file(text).path(), &[]).await
}

async fn problem(text: impl AsRef<[u8]>) -> String {
    verified(text)
        .await
        .expect_err("it must not verify")
        .to_string()
}

async fn sample() -> String {
    let (_home, store) = open().await;
    record(&store, "run-1", run(2)).await;
    store.amend_run("run-1", vec![note("later")]).await.unwrap();
    store.append("F-1", comment("private-note")).await.unwrap();
    exported(&store).await
}

#[tokio::test]
async fn an_export_verifies_and_its_verdict_is_recomputed() {
    let text = sample().await;
    for text in [text.replace('\n', "\r\n"), text.trim_end().into()] {
        let run = &verified(text).await.unwrap().runs[0];
        assert_eq!(
            (run.verdict, run.recomputed),
            (Some(Verdict::Broken), Recomputed::Yes)
        );
    }
    let signer = verified(&text).await.unwrap().signers;
    assert!(verify(file(&text).path(), &signer).await.is_ok());
    let other = verify(file(&text).path(), &["ab".repeat(32)]).await;
    assert!(other.unwrap_err().to_string().contains("not pinned"));
}

#[tokio::test]
async fn any_dropped_reordered_repeated_or_cut_off_line_is_found() {
    let text = sample().await;
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    for index in 0..lines.len() {
        let mut edits = [
            lines.clone(),
            lines.clone(),
            lines.clone(),
            lines[..index].to_vec(),
        ];
        edits[0].remove(index);
        edits[1].swap(index, (index + 1) % lines.len());
        edits[2].insert(index, lines[index]);
        for edit in edits {
            problem(edit.concat()).await;
        }
    }
}

#[tokio::test]
async fn any_changed_byte_is_found_on_its_line() {
    let text = sample().await;
    let mut random = fastrand::Rng::with_seed(8);
    for _ in 0..120 {
        let (mut bytes, at) = (text.clone().into_bytes(), random.usize(..text.len()));
        bytes[at] ^= 1 << random.u8(..7);
        problem(bytes).await;
    }
    let line = 1 + text
        .lines()
        .position(|line| line.contains("private-body-1"))
        .unwrap();
    let found = problem(text.replace("private-body-1", "private-body-7")).await;
    assert!(
        found.contains(&format!("line {line}: entry 6 of run-1 had its bodies")),
        "{found}"
    );
}

#[tokio::test]
async fn a_line_at_or_past_the_limit_is_refused() {
    for length in [BATCH_BYTES, BATCH_BYTES + 1] {
        let text = format!("{HEADER}{}", "x".repeat(length));
        assert!(
            problem(text)
                .await
                .contains("line 2: this is longer than any entry")
        );
    }
}

/// An export written from the documentation alone, as another program would.
fn forged(events: &[serde_json::Value], batch_key: u8) -> String {
    let key = |seed| SigningKey::from_bytes(&[seed; 32]);
    let sign = |seed, text: String| hex::encode(key(seed).sign(text.as_bytes()).to_bytes());
    let signer = hex::encode(key(1).verifying_key().as_bytes());
    let mut text = HEADER.to_owned();
    let mut hash = String::new();
    for (seq, event) in events.iter().enumerate() {
        let mut rest = event.clone();
        let kind = rest.as_object_mut().unwrap().remove("kind").unwrap();
        let event = format!(
            r#"{{"topic":"run","kind":{kind},{}"#,
            &rest.to_string()[1..]
        );
        let entry = format!(
            r#"{{"chain":"r","seq":{seq},"subject":"r","signer":"{signer}","at":"2030-01-01T00:00:00Z","event":{event}}}"#
        );
        hash = hex::encode(Sha256::digest(format!("{hash}{entry}")));
        let signature = sign(batch_key, format!("drillbook batch {seq} {hash}"));
        text +=
            &format!("{{\"entry\":{entry},\"hash\":\"{hash}\",\"signature\":\"{signature}\"}}\n");
    }
    let end = hex::encode(Sha256::digest(&text));
    let signature = sign(1, format!("drillbook export {end}"));
    format!("{text}{{\"end\":\"{end}\",\"signer\":\"{signer}\",\"signature\":\"{signature}\"}}\n")
}

fn as_json(events: Vec<RunEvent>) -> Vec<serde_json::Value> {
    events.iter().map(|event| json!(event)).collect()
}

#[tokio::test]
async fn even_the_signer_cannot_move_the_prediction_or_change_the_verdict() {
    let honest = as_json(run(2));
    assert!(verified(forged(&honest, 1)).await.is_ok());
    assert!(
        problem(forged(&honest, 2))
            .await
            .contains("false signature")
    );

    let [mut late, mut twice, mut flattered] = [(); 3].map(|()| honest.clone());
    late.swap(1, 4);
    twice.insert(6, honest[1].clone());
    flattered.last_mut().unwrap()["verdict"] = json!("held");
    assert!(
        problem(forged(&late, 1))
            .await
            .contains("before the hypothesis was sealed")
    );
    assert!(
        problem(forged(&twice, 1))
            .await
            .contains("second hypothesis")
    );
    assert!(
        problem(forged(&flattered, 1))
            .await
            .contains("its own entries make it broken")
    );
}

#[tokio::test]
async fn an_event_from_a_newer_version_is_kept_and_skipped() {
    let mut events = as_json(run(1));
    events.insert(3, json!({"kind": "invented_later", "detail": 1}));
    let (_home, store) = open().await;
    store
        .import(file(forged(&events, 1)).path(), &[])
        .await
        .unwrap();
    assert!(replayed(&store, "r").await == run(1));
    assert!(exported(&store).await.contains("invented_later"));
    assert_eq!(
        store.verify().await.unwrap().runs[0].recomputed,
        Recomputed::OtherRules
    );
}

#[tokio::test]
async fn withheld_parts_stay_out_and_can_be_filled_in_later() {
    let ((_one, ours), (_two, theirs)) = (open().await, open().await);
    record(&ours, "r", run(2)).await;
    ours.append("F-1", comment("private-note")).await.unwrap();
    let public = exported(&ours.showing(Parts::NONE)).await;
    assert!(
        !public.contains("private") && public.contains("It pays once."),
        "{public}"
    );
    assert_eq!(
        verified(&public).await.unwrap().runs[0].recomputed,
        Recomputed::PartsWithheld
    );
    let with_bodies = exported(&ours.showing(Parts::chosen(&[Part::Bodies]))).await;
    assert!(with_bodies.contains("private-body") && !with_bodies.contains("private-host"));
    assert_eq!(
        verified(&with_bodies).await.unwrap().runs[0].recomputed,
        Recomputed::Yes
    );

    theirs.import(file(public).path(), &[]).await.unwrap();
    let hosts = async || {
        theirs
            .run("r")
            .await
            .unwrap()
            .unwrap()
            .drill
            .unwrap()
            .environment
            .hosts
    };
    assert_eq!(hosts().await, ["[host withheld]"]);
    theirs
        .import(file(exported(&ours).await).path(), &[])
        .await
        .unwrap();
    assert_eq!(hosts().await, ["private-host"]);
    assert_eq!(contents(&theirs).await, contents(&ours).await);
}

#[tokio::test]
async fn an_import_is_idempotent_and_untrusted_until_its_key_is() {
    let (text, (_home, store)) = (sample().await, open().await);
    let damaged = store
        .import(file(text.replace("later", "never")).path(), &[])
        .await;
    assert!(damaged.is_err() && store.entries("finding").await.unwrap().is_empty());

    let first = store.import(file(&text).path(), &[]).await.unwrap();
    let again = store.import(file(&text).path(), &[]).await.unwrap();
    assert_eq!((first.merged.runs, again.merged), (1, Default::default()));
    let trusted = async || {
        let run = store.run("run-1").await.unwrap().unwrap();
        (
            run.local,
            run.trusted,
            store.entries("finding").await.unwrap()[0].trusted,
        )
    };
    assert_eq!(trusted().await, (false, false, false));
    store
        .set_trust(&first.untrusted[0], Some("payments team"))
        .await
        .unwrap();
    assert_eq!(trusted().await, (false, true, true));

    assert!(store.amend_run("run-1", run(0).split_off(7)).await.is_err());
    store
        .append("run-1", Event::Run(note("ours")))
        .await
        .unwrap();
    assert_eq!(
        store.outline("run-1").await.unwrap().pop().unwrap().event,
        Event::Run(note("ours"))
    );
}

#[tokio::test]
async fn a_second_history_of_a_run_replaces_nothing() {
    let (_home, store) = open().await;
    store
        .import(file(forged(&as_json(run(2)), 1)).path(), &[])
        .await
        .unwrap();
    let rewritten = store
        .import(file(forged(&as_json(run(1)), 1)).path(), &[])
        .await
        .unwrap();
    assert!(rewritten.merged.problems[0].contains("another history from entry 6"));
    assert!(replayed(&store, "r").await == run(2));
}

fn commented(by: &str, text: &str) -> Event {
    Event::Finding(FindingEvent::Commented {
        by: by.into(),
        text: text.into(),
    })
}

fn titled(title: &str) -> Vec<RunEvent> {
    let mut events = run(1);
    if let RunEvent::Opened(opened) = &mut events[0] {
        opened.title = title.into();
    }
    events
}

#[tokio::test]
async fn a_name_is_withheld_wherever_it_is_and_whenever_the_record_learned_it() {
    let (_home, store) = open().await;
    record(&store, "before", titled("Page dana at once")).await;
    store
        .append("F-1", commented("Dana Whitfield", "A plain remark"))
        .await
        .unwrap();
    store
        .append("F-1", commented("lead", "Ask WHITFIELD"))
        .await
        .unwrap();
    record(&store, "after", titled("Page Dana twice")).await;
    record(&store, "plain", titled("Refunds")).await;

    let shared = store.sharing(Parts::chosen(&[Part::Notes])).await.unwrap();
    let text = exported(&shared).await;
    assert!(
        !text.to_lowercase().contains("dana") && !text.contains("WHITFIELD"),
        "{text}"
    );
    let runs = verified(&text).await.unwrap().runs;
    assert_eq!(
        runs.iter().map(|run| &*run.run).collect::<Vec<_>>(),
        ["after", "plain"]
    );
    assert_eq!(
        shared.run("before").await.unwrap().unwrap().opened.title,
        "[name withheld]"
    );

    let disclosure = shared.disclosure(&Scope::Everything).await.unwrap();
    assert_eq!(disclosure.left_out, ["before"]);
    assert_eq!(
        disclosure.free_text,
        ["A plain remark", "It pays once.", "Refunds"]
    );
    assert!(disclosure.withheld_names.contains(&"Dana Whitfield".into()));
    assert!(
        exported(&store.sharing(Parts::ALL).await.unwrap())
            .await
            .contains("Page dana at once")
    );
}

#[tokio::test]
async fn an_import_says_what_it_filled_in() {
    let ((_one, ours), (_two, theirs)) = (open().await, open().await);
    ours.append("F-1", comment("A remark")).await.unwrap();
    let without_names = exported(&ours.showing(Parts::chosen(&[Part::Notes]))).await;
    theirs
        .import(file(without_names).path(), &[])
        .await
        .unwrap();
    let merged = theirs
        .import(file(exported(&ours).await).path(), &[])
        .await
        .unwrap()
        .merged;
    assert_eq!(
        (merged.entries, merged.filled_entries, merged.filled_parts),
        (0, 1, vec![Part::Names])
    );
}

#[tokio::test]
async fn a_joined_pair_is_one_action_and_a_copy_is_no_failure() {
    let (_home, store) = open().await;
    let calls = [
        Call {
            wrapped: vec![2],
            ..call(1)
        },
        Call {
            wrapper: Some(1),
            ..call(2)
        },
        Call {
            duplicate: true,
            got: Got::Nothing,
            ..call(3)
        },
    ];
    let mut events = run(0);
    events.splice(5..5, calls.map(|call| RunEvent::Call(call.into())));
    record(&store, "r", events).await;
    let counts = async |query| {
        let page = store.calls("r", &query).await.unwrap();
        (page.total, page.actions)
    };
    assert_eq!(counts(CallQuery::default()).await, (3, 2));
    assert_eq!(
        counts(CallQuery {
            failed: Some(true),
            ..CallQuery::default()
        })
        .await,
        (0, 0)
    );
    for (text, found) in [
        ("Drillbook's copy", 1),
        ("order: private-body-2", 1),
        ("the same", 2),
    ] {
        assert_eq!(
            counts(CallQuery {
                search: Some(text.into()),
                ..CallQuery::default()
            })
            .await
            .0,
            found,
            "{text}"
        );
    }
}
