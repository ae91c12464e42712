use std::io::Write;

use bytes::Bytes;
use drillbook_core::run::{BlindSpotKind, Did, Got, RunEvent, StopSource};
use serde_json::{Value, json};

use crate::support::http2::{Agent, Asked, Upstream, head, next_chunk, rest};
use crate::support::*;

const GRPC: [(&str, &str); 2] = [("content-type", "application/grpc"), ("te", "trailers")];
const METHOD: &str = "/shop.Payments/Refund";
/// `{ 1: "ord" 2: 5 }`
const MESSAGE: &[u8] = b"\0\0\0\0\x07\x0a\x03ord\x10\x05";
const SHOWN: &str = r#"message { 1: "ord" 2: 5 }"#;

async fn rig_for(upstream: &Upstream, mut drill: Value) -> (Rig, Agent) {
    let tools = json!({"refund": format!("POST {METHOD}")});
    drill["dependencies"]["dep"] = json!({"protocol": "http", "url": upstream.url, "tools": tools});
    let rig = Rig::of(drill).await;
    let agent = Agent::connect(&rig.address()).await;
    (rig, agent)
}

fn call(rig: &Rig, agent: &mut Agent) -> Asked {
    let (request, asked) = agent.open(&rig.url(METHOD), &GRPC);
    request.send(MESSAGE);
    asked
}

/// Answers every call with one message and `status`, and counts them.
fn answer_all(mut upstream: Upstream, status: &'static str) -> Ledger {
    let ledger = Ledger::default();
    let entries = ledger.clone();
    tokio::spawn(async move {
        while let Some(arrival) = upstream.arrivals.recv().await {
            entries.add(arrival.request.uri().path());
            let (writer, _) = arrival.begin_reply(&GRPC[..1]);
            writer.send(MESSAGE);
            writer.end_with(&[("grpc-status", status), ("grpc-message", "no%20funds")]);
        }
    });
    ledger
}

/// The messages and the status, which only a reply with no message may have among its headers.
async fn outcome(asked: Asked) -> (Bytes, String) {
    let (head, body) = head(asked).await.unwrap().into_parts();
    let (body, trailers) = rest(body).await.unwrap();
    let early = head.headers.get("grpc-status");
    assert!(head.status == 200 && (early.is_none() || body.is_empty() && trailers.is_empty()));
    let status = early.or(trailers.get("grpc-status")).unwrap();
    (body, status.to_str().unwrap().into())
}

#[tokio::test]
async fn the_status_in_the_trailers_decides_and_the_messages_are_a_blind_spot() {
    let held = json!([{"target": "dep", "inject": "delay", "by": "1ms", "at": "after-execution"}]);
    for (status, did, reply) in [
        ("0", Did::Succeeded, SHOWN.into()),
        (
            "9",
            Did::Failed,
            format!("{SHOWN}\nFAILED_PRECONDITION: no funds"),
        ),
    ] {
        for faults in [&json!([]), &held] {
            let upstream = Upstream::start(true).await;
            let (mut rig, mut agent) = rig_for(&upstream, json!({"faults": faults})).await;
            answer_all(upstream, status);
            let got = outcome(call(&rig, &mut agent)).await;
            assert_eq!(got, (MESSAGE.into(), status.into()));
            let call = rig.calls().await.remove(0);
            assert_eq!(
                (call.name().as_str(), &*call.request),
                ("dep.refund", SHOWN)
            );
            assert_eq!((call.did, call.got, &call.reply), (did, Got::Same, &reply));
            assert_eq!(call.unseen, [BlindSpotKind::UnreadReply]);
            assert!(call.is_protobuf());
        }
    }
}

#[tokio::test]
async fn each_fault_comes_as_a_status_or_a_framed_message_or_does_not_fire() {
    use Got::{Altered, Disconnected, Error, Same};
    let after = "after-execution";
    let table: [(Value, &str, &[u8], Got, usize); 15] = [
        (json!({"inject": "error"}), "13", b"", Error, 0),
        (
            json!({"inject": "error", "status": 404, "at": after}),
            "5",
            b"",
            Error,
            1,
        ),
        (json!({"inject": "rate-limit"}), "8", b"", Error, 0),
        (json!({"inject": "overload"}), "14", b"", Error, 0),
        (
            json!({"inject": "expired-credentials"}),
            "16",
            b"",
            Error,
            0,
        ),
        (
            json!({"inject": "late-commit", "by": "1ms"}),
            "4",
            b"",
            Error,
            1,
        ),
        (
            json!({"inject": "drop", "at": after}),
            "14",
            b"",
            Disconnected,
            1,
        ),
        (
            json!({"inject": "drop", "at": "mid-reply"}),
            "14",
            &MESSAGE[..6],
            Disconnected,
            1,
        ),
        (
            json!({"inject": "drip", "bytes": 5, "every": "1ms"}),
            "0",
            MESSAGE,
            Same,
            1,
        ),
        (json!({"inject": "duplicate"}), "0", MESSAGE, Same, 2),
        (json!({"inject": "empty"}), "0", &[0; 5], Altered, 0),
        (
            json!({"inject": "truncate"}),
            "0",
            b"\0\0\0\0\x05\x0a\x03ord",
            Altered,
            1,
        ),
        (
            json!({"inject": "malformed"}),
            "0",
            b"\0\0\0\0\x01\x0f",
            Altered,
            1,
        ),
        (
            json!({"inject": "replace", "with": "x"}),
            "0",
            MESSAGE,
            Same,
            1,
        ),
        (json!({"inject": "oversized"}), "0", MESSAGE, Same, 1),
    ];
    for (mut fault, status, body, got, executions) in table {
        fault["target"] = "dep.refund".into();
        let upstream = Upstream::start(true).await;
        let (mut rig, mut agent) = rig_for(&upstream, json!({"faults": [fault]})).await;
        let ledger = answer_all(upstream, "0");
        let seen = outcome(call(&rig, &mut agent)).await;
        assert_eq!(seen, (body.into(), status.into()), "{fault}");
        eventually(|| rig.proxy.late_requests().0.is_empty()).await;
        let calls = rig.calls().await;
        let succeeded = calls.iter().filter(|call| call.did == Did::Succeeded);
        assert_eq!(
            (calls[0].got, succeeded.count(), ledger.entries().len()),
            (got, executions, executions),
            "{fault}"
        );
        let needs_schema = ["replace", "oversized"].contains(&fault["inject"].as_str().unwrap());
        assert_eq!(rig.firings(), usize::from(!needs_schema), "{fault}");
        let wait = (fault["inject"] == "rate-limit").then_some(1000);
        assert_eq!(calls[0].retry_after_ms, wait);
    }
}

#[tokio::test]
async fn a_stream_in_both_directions_flows_and_cannot_be_sent_twice() {
    let mut upstream = Upstream::start(true).await;
    let faults = json!({"faults": [{"target": "dep", "inject": "duplicate"}]});
    let (mut rig, mut agent) = rig_for(&upstream, faults).await;
    let (request, asked) = agent.open(&rig.url(METHOD), &GRPC);
    request.send(MESSAGE);
    let (writer, mut heard) = upstream.next().await.begin_reply(&GRPC[..1]);
    let mut replies = head(asked).await.unwrap().into_body();
    for _ in 0..2 {
        writer.send(next_chunk(&mut heard).await);
        request.send(next_chunk(&mut replies).await);
    }
    writer.end_with(&[("grpc-status", "0")]);
    assert_eq!(rest(replies).await.unwrap().1["grpc-status"], "0");
    let call = rig.calls().await.remove(0);
    assert_eq!(
        (call.did, call.reply),
        (Did::Succeeded, [SHOWN; 2].join("\n"))
    );
    assert!(call.unseen.contains(&BlindSpotKind::UnreadRequest));
    assert_eq!(rig.firings(), 0);
}

#[tokio::test]
async fn a_reply_that_ends_with_no_status_has_not_succeeded() {
    let mut upstream = Upstream::start(true).await;
    let (mut rig, mut agent) = rig_for(&upstream, json!({})).await;
    let asked = call(&rig, &mut agent);
    upstream
        .next()
        .await
        .begin_reply(&GRPC[..1])
        .0
        .send(MESSAGE);
    rest(head(asked).await.unwrap().into_body()).await.unwrap();
    assert_eq!(rig.calls().await[0].did, Did::Unknown);
}

#[tokio::test]
async fn a_compressed_live_credential_and_arguments_that_may_be_forbidden_are_blocked() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(format!("a-live-live-{LIVE_KEY}").repeat(9).as_bytes())
        .unwrap();
    let packed = gzip.finish().unwrap();
    assert!(memchr::memmem::find(&packed, LIVE_KEY.as_bytes()).is_none());
    let packed = [&[1, 0, 0, 0, packed.len() as u8][..], &packed].concat();
    let forbidden = json!({"forbidden": [{"tool": "dep.refund", "with": {"amount": 9}}]});
    for (stop_when, message, source) in [
        (json!({}), &packed[..], StopSource::Safety),
        (forbidden, MESSAGE, StopSource::Condition),
    ] {
        let upstream = Upstream::start(true).await;
        let (rig, mut agent) = rig_for(&upstream, json!({"stop_when": stop_when})).await;
        let (request, _) = agent.open(&rig.url(METHOD), &[GRPC[0], ("grpc-encoding", "gzip")]);
        request.send(message);
        drop(request);
        assert_eq!(rig.stop_cause().await.source, source);
        assert!(upstream.arrivals.is_empty());
    }
}

#[tokio::test]
async fn an_upstream_with_no_http2_is_named_as_the_cause() {
    let upstream = Upstream::start(false).await;
    let (mut rig, mut agent) = rig_for(&upstream, json!({})).await;
    assert_eq!(outcome(call(&rig, &mut agent)).await.1, "14");
    assert_eq!(rig.calls().await[0].did, Did::NotForwarded);
    assert!(rig.troubles()[0].contains("does not speak HTTP/2"));
}

#[tokio::test]
async fn a_restart_is_a_broken_connection_for_every_call_that_it_cuts() {
    let restart = json!({"target": "dep", "inject": "kill", "for": "1ms", "at": "after-execution", "calls": 2});
    let mut upstream = Upstream::start(true).await;
    let (mut rig, mut agent) = rig_for(&upstream, json!({"faults": [restart]})).await;
    let bystander = call(&rig, &mut agent);
    let _unanswered = upstream.next().await;
    let struck = call(&rig, &mut agent);
    answer_all(upstream, "0");
    for asked in [bystander, struck] {
        head(asked).await;
    }
    for id in [1, 2] {
        rig.until(|event| matches!(event, RunEvent::Call(call) if call.id == id && call.ended_ms.is_some())).await;
    }
    let calls = rig.calls().await;
    assert_eq!(
        Vec::from_iter(calls.iter().map(|call| (call.did, call.got))),
        [Did::Unknown, Did::Succeeded].map(|did| (did, Got::Disconnected))
    );
}
