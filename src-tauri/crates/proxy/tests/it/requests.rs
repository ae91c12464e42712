//! What is kept of a request beside its body, and what tells a failure from a success.

use drillbook_core::run::{Did, Got};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn keys_named_headers_and_the_query_are_kept_and_pick_calls() {
    let request = mcp_request("tools/call", json!({"name": "t"}));
    for protocol in ["http", "mcp"] {
        let replayed = [("idempotent-replayed", "true")];
        let (dependency, _) = scripted_with(protocol, &[mcp_result(json!({}))], &replayed).await;
        let fault = json!({"target": "dep", "inject": "duplicate", "when": {"header:X-Team": {"$not": "a"}}});
        let mut rig = Rig::new(dependency, json!([fault])).await;
        for team in ["a", "b"] {
            let sending = client()
                .post(rig.url("/?dry=1"))
                .json(&request)
                .header("X-Team", team);
            let sending = sending
                .header("Idempotency-Key", "k")
                .header("Authorization", "secret");
            read(sending.send().await.unwrap()).await;
        }
        let calls = rig.calls().await;
        let headers: Vec<_> = calls.iter().map(|call| json!(call.headers)).collect();
        assert_eq!(
            headers,
            ["a", "b", "b"].map(|team| json!({"idempotency-key": "k", "x-team": team}))
        );
        assert!(calls[2].duplicate && calls[0].replayed);
        assert_eq!(
            calls[2].query.as_deref(),
            (protocol == "http").then_some("dry=1")
        );
    }
}

#[tokio::test]
async fn a_reply_that_fits_failed_when_is_a_failure_whoever_made_it() {
    let in_mcp = |text: &str| mcp_result(json!({"content": [{"type": "text", "text": text}]}));
    let request = mcp_request("tools/call", json!({"name": "t"}));
    let bodies = [r#"{"ok": false}"#, r#"{"ok": true}"#];
    for (protocol, bodies) in [
        ("http", bodies.map(String::from)),
        ("mcp", bodies.map(in_mcp)),
    ] {
        let (mut dependency, _) = scripted(protocol, &bodies).await;
        dependency["failed_when"] = json!({"$.ok": false});
        let fault = json!({"target": "dep", "inject": "set-field", "path": "ok", "value": false, "calls": 3});
        let mut rig = Rig::new(dependency, json!([fault])).await;
        for _ in 0..3 {
            rig.send("dep", "/", &request).await;
        }
        let outcomes: Vec<_> = rig
            .calls()
            .await
            .iter()
            .map(|call| (call.did, call.got))
            .collect();
        assert_eq!(
            outcomes,
            [
                (Did::Failed, Got::Same),
                (Did::Succeeded, Got::Same),
                (Did::Succeeded, Got::Error)
            ]
        );
    }
}

#[tokio::test]
async fn a_wait_may_be_asked_for_with_a_date() {
    let headers = [
        ("date", "Sun, 06 Nov 1994 08:49:37 GMT"),
        ("retry-after", "Sun, 06 Nov 1994 08:49:40 GMT"),
    ];
    let limited = async move || (http::StatusCode::TOO_MANY_REQUESTS, headers);
    let url = serve(axum::Router::new().fallback(limited)).await;
    let mut rig = Rig::new(json!({"protocol": "http", "url": url}), json!([])).await;
    rig.send("dep", "/", "").await;
    assert_eq!(rig.calls().await[0].retry_after_ms, Some(3_000));
}
