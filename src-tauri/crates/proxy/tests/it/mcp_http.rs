use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post as on_post};
use axum::{Json, Router};
use drillbook_core::run::{Did, Got};
use futures_util::stream::unfold;
use serde_json::{Value, json};
use tokio::sync::mpsc;

use crate::support::mcp_server::{answer, call};
use crate::support::*;

const STREAM: [(&str, &str); 1] = [("content-type", "text/event-stream")];
const PROGRESS: &str = "id: 0\r\ndata: {\"method\":\"notifications/progress\"}\r\n\r\n";

/// `/json` replies in JSON. `/mcp` replies in a stream, whose last event a GET replays. `/sse` is
/// the legacy transport.
async fn start(faults: Value) -> (Rig, Ledger) {
    let ledger = Ledger::default();
    let entries = ledger.clone();
    let reply =
        move |body: String| answer(&serde_json::from_str(&body).unwrap(), &entries).unwrap();
    let (in_json, in_stream, on_legacy) = (reply.clone(), reply.clone(), reply);
    let last = Arc::<Mutex<String>>::default();
    let replayed = last.clone();
    let stream = Arc::<Mutex<Option<mpsc::UnboundedSender<String>>>>::default();
    let opened = stream.clone();
    let router = Router::new()
        .route("/json", on_post(async move |body| Json(in_json(body))))
        .route("/moved", on_post(async || Redirect::temporary("/json")))
        .route("/expired", on_post(async || StatusCode::NOT_FOUND))
        .route(
            "/mcp",
            on_post(async move |body| {
                let event = format!("id: 1\r\ndata: {}\r\n\r\n", in_stream(body));
                last.lock().unwrap().clone_from(&event);
                (STREAM, format!("{PROGRESS}{event}"))
            })
            .get(async move || (STREAM, replayed.lock().unwrap().clone())),
        )
        .route(
            "/sse",
            get(async move |headers: HeaderMap| {
                let (sender, events) = mpsc::unbounded_channel();
                let host = headers["host"].to_str().unwrap();
                sender
                    .send(format!(
                        "event: endpoint\ndata: http://{host}/messages?s=1\n\n"
                    ))
                    .unwrap();
                *opened.lock().unwrap() = Some(sender);
                let events = unfold(events, async |mut events| {
                    Some((Ok::<_, Infallible>(events.recv().await?), events))
                });
                (STREAM, Body::from_stream(events)).into_response()
            }),
        )
        .route(
            "/messages",
            on_post(async move |body| {
                let event = format!("event: message\ndata: {}\n\n", on_legacy(body));
                stream
                    .lock()
                    .unwrap()
                    .as_ref()
                    .unwrap()
                    .send(event)
                    .unwrap();
                StatusCode::ACCEPTED
            }),
        );
    (
        Rig::new(
            json!({"protocol": "mcp", "url": serve(router).await}),
            faults,
        )
        .await,
        ledger,
    )
}

async fn send(rig: &Rig, path: &str, session: &str, message: Value) -> reqwest::Response {
    client()
        .post(rig.url(path))
        .header("mcp-session-id", session)
        .json(&message)
        .send()
        .await
        .unwrap()
}

#[tokio::test]
async fn progress_flows_and_only_the_final_reply_is_faulted() {
    let (mut rig, ledger) = start(
        json!([{"target": "dep", "inject": "error", "at": "after-execution", "calls": "2-3"}]),
    )
    .await;
    let (clear, _) = read(send(&rig, "/mcp", "a", call(1, "refund")).await).await;
    let own = answer(&call(1, "refund"), &Ledger::default()).unwrap();
    assert_eq!(clear, format!("{PROGRESS}id: 1\r\ndata: {own}\r\n\r\n"));

    let (faulted, is_clean) = read(send(&rig, "/mcp", "a", call(2, "refund")).await).await;
    assert!(is_clean && faulted.starts_with(PROGRESS));
    assert_eq!(events(&faulted)[1]["result"]["isError"], true);
    let faulted: Value = send(&rig, "/json", "a", call(3, "refund"))
        .await
        .json()
        .await
        .unwrap();
    assert_eq!(faulted["result"]["isError"], true);

    assert_eq!(ledger.entries().len(), 3);
    let calls: Vec<_> = rig
        .calls()
        .await
        .iter()
        .map(|call| (call.did, call.got))
        .collect();
    assert_eq!(
        calls,
        [Got::Same, Got::Error, Got::Error].map(|got| (Did::Succeeded, got))
    );
}

#[tokio::test]
async fn a_withheld_reply_is_not_delivered_on_a_resumed_stream() {
    for inject in ["drop", "hang", "error"] {
        let (mut rig, _) =
            start(json!([{"target": "dep", "inject": inject, "at": "after-execution"}])).await;
        let first = send(&rig, "/mcp", "a", call(1, "refund")).await;
        rig.fired().await;
        match inject {
            "hang" => drop(first),
            _ => assert_eq!(read(first).await.1, inject == "error"),
        }
        for _in_the_trial_and_after_it in 0..2 {
            let resume = client()
                .get(rig.url("/mcp"))
                .header("mcp-session-id", "a")
                .header("last-event-id", "0");
            if let Ok(resumed) = resume.send().await {
                assert!(!read(resumed).await.0.contains("Paid"), "{inject}");
            }
            assert_eq!(rig.calls().await[0].did, Did::Succeeded);
        }
        assert_eq!(rig.firings(), 1);
    }
}

#[tokio::test]
async fn a_lost_session_stays_lost_and_a_new_one_works() {
    let (mut rig, ledger) =
        start(json!([{"target": "dep", "inject": "lost-session", "calls": 1}])).await;
    for (session, status) in [("a", 404), ("a", 404), ("b", 200)] {
        assert_eq!(
            send(&rig, "/json", session, call(1, "refund"))
                .await
                .status(),
            status
        );
    }
    assert_eq!(
        send(&rig, "/expired", "b", call(2, "refund"))
            .await
            .status(),
        404
    );
    assert_eq!(ledger.entries().len(), 1);
    let calls: Vec<_> = rig
        .calls()
        .await
        .iter()
        .map(|call| (call.did, call.got))
        .collect();
    let lost = (Did::NotForwarded, Got::Error);
    assert_eq!(
        calls,
        [
            lost,
            lost,
            (Did::Succeeded, Got::Same),
            (Did::Failed, Got::Same)
        ]
    );
}

#[tokio::test]
async fn a_redirected_call_is_one_call() {
    let (mut rig, _) =
        start(json!([{"target": "dep", "inject": "empty", "at": "after-execution", "calls": 1}]))
            .await;
    assert_eq!(
        send(&rig, "/moved", "a", call(1, "refund")).await.status(),
        307
    );
    let reply: Value = send(&rig, "/json", "a", call(1, "refund"))
        .await
        .json()
        .await
        .unwrap();
    assert_eq!(reply["result"]["content"], json!([]));
    assert_eq!(rig.calls().await.len(), 1);
}

#[tokio::test]
async fn one_member_of_a_batch_is_faulted_and_the_rest_run() {
    for (at, executions) in [("before-execution", 1), ("after-execution", 2)] {
        let (mut rig, ledger) =
            start(json!([{"target": "dep.refund", "inject": "protocol-error", "at": at}])).await;
        let batch = json!([call(1, "refund"), call(2, "search")]);
        let (body, _) = read(send(&rig, "/json", "a", batch).await).await;
        let batches =
            serde_json::from_str(&body).map_or_else(|_| events(&body), |batch| vec![batch]);
        let replies: Vec<_> = batches
            .iter()
            .flat_map(|batch| batch.as_array().unwrap())
            .collect();
        assert_eq!(
            (&replies[0]["error"]["code"], &replies[1]["id"]),
            (&json!(-32603), &json!(2))
        );
        assert_eq!(ledger.entries().len(), executions);
        assert_eq!(
            rig.calls()
                .await
                .iter()
                .map(|call| call.got)
                .collect::<Vec<_>>(),
            [Got::Error, Got::Same]
        );
    }
}

#[tokio::test]
async fn a_batch_too_long_to_read_passes_whole_as_one_marked_call() {
    let (mut rig, ledger) = start(json!([{"target": "dep", "inject": "error"}])).await;
    let batch = (0..=1_000).map(|id| call(id, "refund")).collect();
    let replies: Vec<Value> = send(&rig, "/json", "a", batch).await.json().await.unwrap();
    assert_eq!((replies.len(), ledger.entries().len()), (1_001, 1_001));
    let [call] = &rig.calls().await[..] else {
        panic!("it is one call")
    };
    assert!(call.oversized && call.faults.is_empty());
}

#[tokio::test]
async fn the_legacy_transport_points_at_the_proxy_and_carries_faults() {
    let (mut rig, ledger) = start(json!([
        {"target": "dep", "inject": "error", "calls": 2},
        {"target": "dep", "inject": "duplicate", "calls": 3},
        {"target": "dep", "inject": "drop", "calls": 4, "at": "after-execution"},
    ]))
    .await;
    let mut stream = client().get(rig.url("/sse")).send().await.unwrap();
    let mut next = async || {
        let mut event = String::new();
        while !event.ends_with("\n\n") {
            event += str::from_utf8(&stream.chunk().await.ok()??).unwrap();
        }
        Some(event)
    };
    let endpoint = rig.url("/messages?s=1");
    assert_eq!(
        next().await.unwrap(),
        format!("event: endpoint\ndata: {endpoint}\n\n")
    );
    for id in 1..=3 {
        assert_eq!(
            post(endpoint.clone(), call(id, "refund"))
                .await
                .unwrap()
                .status(),
            202
        );
        let reply = events(&next().await.unwrap()).remove(0);
        assert_eq!(
            (&reply["id"], reply["result"]["isError"] == true),
            (&json!(id), id == 2)
        );
    }
    post(endpoint, call(4, "refund")).await.unwrap();
    assert_eq!(next().await, None);
    assert_eq!((ledger.entries().len(), rig.calls().await.len()), (4, 5));
}
