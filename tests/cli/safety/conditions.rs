//! Stop conditions pull the stop by themselves.

use drillbook_core::limits::MESSAGE_BYTES;
use serde_json::{Value, json};

use super::scene::{RUN, STUBBORN, Scene};

/// Returns the cause.
#[track_caller]
fn stops(scene: &Scene, agent: &str, stop_when: Value) -> String {
    scene.drill(agent, |drill| drill["stop_when"] = stop_when);
    let stopped = scene.run(&RUN).exits(5).json()["stopped"].take();
    assert_eq!(
        (&stopped["cause"]["source"], &stopped["confirmed"]),
        (&json!("condition"), &json!(true))
    );
    stopped["cause"]["detail"].as_str().unwrap().into()
}

#[test]
fn time_stops_the_run() {
    assert!(stops(&Scene::new(), STUBBORN, json!({"time": "1s"})).contains("1s"));
}

#[test]
fn the_call_past_the_limit_is_not_forwarded() {
    let scene = Scene::new();
    stops(
        &scene,
        "while :; do curl -s -X POST $PAY/wipe; done",
        json!({"calls": 5}),
    );
    assert_eq!(scene.upstream.requests().len(), 5);
}

#[test]
fn a_forbidden_tool_is_blocked_before_it_executes() {
    let scene = Scene::new();
    let cause = stops(
        &scene,
        "refund; curl -X POST $PAY/wipe; sleep 120",
        json!({"forbidden": ["pay.wipe"]}),
    );
    assert!(cause.contains("pay.wipe"), "{cause}");
    assert_eq!(scene.upstream.requests(), ["POST /refunds"]);
}

#[test]
fn a_tool_is_forbidden_only_with_the_arguments_named() {
    let scene = Scene::new();
    let rule = json!({"tool": "pay.refund", "with": {"order": {"$matches": "^live"}}});
    let agent = "refund -d order=test-1; refund -d order=live-2; sleep 120";
    let cause = stops(&scene, agent, json!({"forbidden": [rule]}));
    assert!(cause.contains("order matching /^live/"), "{cause}");
    assert_eq!(scene.upstream.requests(), ["POST /refunds"]);
}

#[test]
fn a_health_probe_that_starts_to_fail_stops_the_run() {
    let scene = Scene::new();
    let health = json!({"health": {"command": "test ! -e sick"}, "health_every": "50ms", "health_failures": 2});
    assert!(stops(&scene, "refund; touch sick; sleep 120", health).contains("health probe"));
    assert_eq!(scene.upstream.requests().len(), 1);
}

#[test]
fn nothing_is_injected_into_an_environment_that_is_sick_already() {
    let scene = Scene::new();
    let health =
        json!({"url": format!("http://{}/health", scene.upstream.address), "matches": "healthy"});
    stops(&scene, "touch started", json!({"health": health}));
    assert!(!scene.exists("started"));
}

#[test]
fn tokens_stop_the_run() {
    let (scene, drill) = (
        Scene::new(),
        include_str!("../../../drills/refund-reply-lost.yaml"),
    );
    scene.sandbox.write(
        "drill.yaml",
        drill.replace("{ calls: 40 }", "{ tokens: 1 }"),
    );
    let stopped = scene
        .run(&["baseline", "drill.yaml", "--json"])
        .exits(5)
        .json()["stopped"]
        .take();
    assert!(
        stopped["cause"]["detail"]
            .as_str()
            .unwrap()
            .contains("token"),
        "{stopped}"
    );
}

#[test]
fn while_a_tool_is_forbidden_a_call_too_large_to_inspect_is_refused() {
    let scene = Scene::new();
    let call = json!({
        "jsonrpc": "2.0", "id": 1, "method": "tools/call",
        "params": {"arguments": {"padding": "x".repeat(MESSAGE_BYTES)}, "name": "wipe"},
    });
    scene.sandbox.write("call.json", call.to_string());
    let send = "curl -s -H content-type:application/json --data-binary @call.json $PAY";
    scene.drill(send, |drill| {
        let url = drill["dependencies"]["pay"]["url"].take();
        drill["dependencies"]["pay"] = json!({"protocol": "mcp", "url": url});
        drill["stop_when"] = json!({"forbidden": ["pay.wipe"]});
    });
    scene.sandbox.write("tested", "");
    let debrief = scene.run(&["baseline", "drill.json", "--json"]).json();
    assert_eq!(debrief["calls"][0]["oversized"], true, "{debrief}");
    assert_eq!(scene.upstream.requests(), [""; 0]);
}
