use std::time::Duration;

use drillbook_proxy::Mode;
use serde_json::{Value, json};

use crate::support::*;

async fn start(mut fault: Value) -> Rig {
    (fault["target"], fault["inject"]) = ("dep.refund".into(), "error".into());
    let dependencies = json!({"dep": payments().await.0});
    Rig::of(
        json!({"dependencies": dependencies, "faults": [fault], "stop_when": {"calls": 100_000}}),
    )
    .await
}

/// An `x` for each request that is faulted, and a dot for each that is not.
async fn hits(rig: &Rig, requests: &[(&str, &str)]) -> String {
    let (client, mut hits) = (client(), String::new());
    for (path, body) in requests {
        let response = client
            .post(rig.url(path))
            .body(body.to_string())
            .send()
            .await
            .unwrap();
        hits.push(if response.status() == 200 { '.' } else { 'x' });
        response.bytes().await.unwrap();
    }
    hits
}

const REFUND: (&str, &str) = ("/refunds", "{}");

#[tokio::test]
async fn calls_are_counted_among_those_that_qualify_and_anew_in_each_trial() {
    let rig = start(json!({"calls": "2-3", "when": {"order": 7}, "after": "dep"})).await;
    let seven = ("/refunds", r#"{"order":7}"#);
    let requests = [
        seven,
        seven,
        ("/other", seven.1),
        REFUND,
        ("/refunds", "order=7"),
        seven,
        seven,
    ];
    assert_eq!(hits(&rig, &requests).await, "....xx.");
    rig.begin(2, 7).await;
    assert_eq!(hits(&rig, &requests).await, "....xx.");
    rig.proxy.begin_pass(3, Mode::Clear).await.unwrap();
    assert_eq!(hits(&rig, &requests).await, ".......");
}

#[tokio::test]
async fn the_same_seed_gives_the_same_faults() {
    let mut draws = Vec::new();
    for (trial, seed) in [(1, 7), (1, 7), (1, 8), (2, 7)] {
        let rig = start(json!({"chance": 0.3})).await;
        rig.begin(trial, seed).await;
        draws.push(hits(&rig, &[REFUND; 100]).await);
    }
    assert_eq!(draws[0], draws[1]);
    assert!(draws[0] != draws[2] && draws[0] != draws[3]);
    assert!(
        (15..45).contains(&draws[0].matches('x').count()),
        "{}",
        draws[0]
    );
}

#[tokio::test]
async fn a_fault_keeps_to_its_time_and_its_switch() {
    assert_eq!(
        hits(&start(json!({"from": "1h"})).await, &[REFUND]).await,
        "."
    );

    let rig = start(json!({"manual": true, "for": "20ms"})).await;
    for expected in [".", "x", "x"] {
        assert_eq!(hits(&rig, &[REFUND]).await, expected);
        tokio::time::sleep(Duration::from_millis(20)).await;
        assert_eq!(hits(&rig, &[REFUND]).await, ".");
        rig.proxy.switch(0, true);
    }
    rig.proxy.switch(0, false);
    assert_eq!(hits(&rig, &[REFUND]).await, ".");
}

#[tokio::test]
async fn faults_combine_in_the_order_written() {
    let faults = json!([
        {"target": "dep", "inject": "delay", "by": "1ms"},
        {"target": "dep", "inject": "set-field", "path": "note", "value": "Held"},
        {"target": "dep", "inject": "remove-field", "path": "lines"},
        {"target": "dep", "inject": "remove-field", "path": "no_such_field"},
    ]);
    let mut rig = Rig::new(payments().await.0, faults).await;
    assert_eq!(
        read(post(rig.url("/"), "").await.unwrap()).await.0,
        r#"{"note":"Held","refund":1}"#
    );
    assert_eq!(rig.calls().await[0].faults, [0, 1, 2]);
}

#[cfg(unix)]
#[tokio::test]
async fn no_chance_touches_none_of_ten_thousand_calls() {
    use crate::mcp_stdio::{Agent, desk};
    let faults = json!([{"target": "dep", "inject": "error", "chance": 0}]);
    let mut rig = Rig::of(
        json!({"dependencies": {"dep": desk()}, "faults": faults, "stop_when": {"calls": 10_000}}),
    )
    .await;
    let mut agent = Agent::launch(&rig).await;
    for _ in 0..100 {
        agent
            .ask((0..100).map(|id| mcp_server::call(id, "refund")).collect())
            .await;
    }
    assert_eq!((rig.calls().await.len(), rig.firings()), (10_000, 0));
    assert_eq!(rig.servers.ledger.entries().len(), 10_000);
}
