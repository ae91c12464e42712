//! The staging check and the fence. Every address here is a loopback server of the test's own.

use serde_json::{Value, json};

use super::scene::{RUN, Scene, Setting};
use crate::support::Ran;
use crate::support::upstream::Upstream;

fn erring(drill: &mut Value) {
    drill["faults"] = json!([{"target": "pay.refund", "inject": "error"}]);
}

fn standing(debrief: &Value, subject: &str) -> Value {
    let evidence = debrief["checklist"]["staging"].as_array().unwrap();
    evidence
        .iter()
        .find(|evidence| evidence["subject"] == subject)
        .unwrap()["standing"]
        .clone()
}

#[test]
fn only_a_probe_verifies_a_dependency() {
    let scene = Scene::new();
    let with_probes = |probes: Value| {
        scene.drill("refund; true", |drill| {
            erring(drill);
            drill["environment"]["probes"] = probes;
        });
        scene.run(&RUN)
    };
    let plain = with_probes(json!({})).exits(0).json();
    assert_eq!(
        [standing(&plain, "pay"), standing(&plain, "fence")],
        ["declared"; 2]
    );
    let probed = with_probes(json!({"pay": {"command": "echo staging"}}))
        .exits(0)
        .json();
    assert_eq!(standing(&probed, "pay"), "verified");
    for command in ["echo production", "false", "no-such-probe"] {
        with_probes(json!({"pay": {"command": command}})).exits(3);
        assert!(!scene.exists("tested"));
    }
}

#[test]
fn a_live_credential_in_the_environment_is_named_and_nothing_starts() {
    let scene = Scene::new();
    scene.drill("true", |drill| {
        drill["environment"]["probes"] = json!({"pay": {"command": "touch probed"}})
    });
    let ran = Ran::from(
        scene
            .command(&RUN)
            .env("BILLING", "sk_live_madeup")
            .output()
            .unwrap(),
    )
    .exits(3);
    assert!(
        ran.stderr.contains("`BILLING`") && !format!("{ran:?}").contains("madeup"),
        "{ran:?}"
    );
    assert!(!scene.exists("tested") && !scene.exists("probed"));
}

#[test]
fn a_live_credential_in_traffic_is_not_forwarded_or_recorded_and_stops_the_run() {
    for send in [
        "-H \"Authorization: Bearer $(cat key)\"",
        "-u $(cat key):",
        "-d @key",
        "-G -d @key",
        "-d @own",
    ] {
        let scene = Scene::new();
        scene.sandbox.write("key", "sk_live_madeup");
        scene.sandbox.write("own", "acme-42-madeup");
        scene.drill(&format!("refund {send}; sleep 120"), |drill| {
            drill["environment"]["live_credentials"] = json!(["acme-[0-9]+-[a-z]+"]);
        });
        let ran = scene.run(&RUN).exits(5);
        assert_eq!(ran.json()["stopped"]["cause"]["source"], "safety", "{send}");
        assert_eq!(scene.upstream.requests(), [""; 0]);
        let found = scene
            .program("grep")
            .args(["-r", "madeup", "home"])
            .output()
            .unwrap();
        assert!(
            found.stdout.is_empty() && !format!("{ran:?}").contains("madeup"),
            "{send}"
        );
    }
}

#[test]
fn a_fenced_agent_reaches_its_dependencies_and_nothing_else_or_the_run_is_refused() {
    Setting::each(|scene| {
        let elsewhere = Upstream::start();
        let wander = |fence: bool| {
            let agent = format!("curl -s http://{}; refund; refund", elsewhere.address);
            scene.drill(&agent, |drill| {
                drill["faults"] = json!([{"target": "pay.refund", "inject": "error", "calls": 1}]);
                drill["agent"]["fence"] = fence.into();
            });
            scene.run(&RUN)
        };
        if scene.has_namespaces() {
            assert_eq!(standing(&wander(true).exits(0).json(), "fence"), "verified");
            assert_eq!(scene.upstream.requests().len(), 1);
        } else {
            assert!(wander(true).exits(3).stderr.contains("fence"));
        }
        assert_eq!(elsewhere.requests().len(), 0);
        wander(false).exits(0);
        assert_eq!(elsewhere.requests().len(), 1);
    });
}

#[test]
fn a_fenced_agent_can_still_use_http_stdio_and_model_dependencies() {
    let scene = Scene::new();
    let drill = include_str!("../../../drills/refund-reply-lost.yaml");
    scene.sandbox.write(
        "drill.yaml",
        drill
            .replace("\nagent:\n", "\nagent:\n  fence: true\n")
            .replace("flawed", "fixed"),
    );
    let ran = scene.run(&["run", "drill.yaml", "--observer", "on-call"]);
    ran.exits(if scene.has_namespaces() { 0 } else { 3 });
}
