//! Clients that depend on the server's own address or on HTTP/2: signed requests, gRPC and OAuth.
//! They and their servers are in `tests/subjects/wire`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::support::skipped::skipped;
use crate::support::{Ran, Sandbox, python, repository};

const BASELINE: [&str; 3] = ["baseline", "drill.json", "--json"];

fn subject(file: &str) -> String {
    let path = repository().join("tests/subjects/wire").join(file);
    path.display().to_string()
}

struct Scene {
    server: Child,
    port: String,
    sandbox: Sandbox,
}

impl Scene {
    fn serving(server: &str) -> Self {
        let sandbox = Sandbox::new();
        let own = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        sandbox.write("server.pem", own.cert.pem());
        sandbox.write("server.key", own.signing_key.serialize_pem());
        let mut command = sandbox.program("node", &[&subject(server)]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
        let port = lines.next().unwrap().unwrap();
        Self {
            server,
            port,
            sandbox,
        }
    }

    fn write(&self, mut drill: Value) {
        (drill["version"], drill["id"]) = (json!(1), json!("wire"));
        drill["environment"] = json!({"tier": "staging"});
        self.sandbox.write("drill.json", drill.to_string());
    }

    /// How it ran, and what the server saw. `None` on a machine with no fence.
    fn run(&self, command: &[&str]) -> Option<(Ran, String)> {
        self.sandbox.write("seen", "");
        let ran = self.sandbox.run(command);
        if ran.code == Some(3) && ran.stderr.contains("namespaces") {
            skipped("the fence, which needs namespaces");
            return None;
        }
        Some((ran, self.sandbox.read("seen")))
    }
}

impl Drop for Scene {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        self.server.wait().ok();
    }
}

#[test]
fn an_aws_signature_verifies_at_the_upstream_and_one_for_another_host_is_explained() {
    let scene = Scene::serving("signed_server.mjs");
    let own = format!("https://localhost:{}", scene.port);
    let boto3 = python("sdks").display().to_string();
    for (program, client, built_in, expected) in [
        (&*boto3, "signed_client.py", &*own, "HTTP/1.1 valid\n"),
        ("node", "signed_client.mjs", &own, "HTTP/2.0 valid\n"),
        (
            "node",
            "signed_client.mjs",
            "https://bedrock.test",
            "HTTP/2.0 invalid\n",
        ),
    ] {
        scene.write(json!({
            "agent": {"command": [program, subject(client), built_in]},
            "dependencies": {"model": {
                "protocol": "bedrock", "url": own, "ca": "server.pem", "intercept": built_in,
            }},
        }));
        let Some((ran, seen)) = scene.run(&BASELINE) else {
            return;
        };
        assert_eq!(seen, expected, "{ran:?}");
        if built_in == own {
            assert_eq!(ran.exits(0).json()["answer"], "Hello.");
        } else {
            let is_explained = format!("{ran:?}").contains("signed it for another host");
            assert!(ran.code != Some(0) && is_explained, "{ran:?}");
        }
    }
}

#[test]
fn a_grpc_method_is_counted_and_failed_and_a_check_on_its_arguments_is_undecided() {
    let scene = Scene::serving("grpc_server.mjs");
    let fault = |inject, call| json!({"target": "pay.refund", "inject": inject, "calls": call});
    let mut lost = fault("drop", 3);
    lost["at"] = "after-execution".into();
    let drill = |check: Value| {
        json!({
            "agent": {"command": ["node", subject("grpc_client.mjs")]},
            "dependencies": {"pay": {
                "protocol": "http", "url": format!("http://127.0.0.1:{}", scene.port),
                "intercept": "https://pay.test", "tools": {"refund": "POST /shop.Payments/Refund"},
            }},
            "faults": [fault("rate-limit", 1), fault("expired-credentials", 2), lost],
            "baseline": false, "trials": 1,
            "hypothesis": {"statement": "One refund.", "expect": [{"executed": check}]},
        })
    };
    let run = ["run", "drill.json", "--observer", "Tester", "--json"];
    scene.write(drill(json!({"tool": "pay.refund", "at_most": 1})));
    let Some((ran, seen)) = scene.run(&run) else {
        return;
    };
    let broken = ran.exits(1).json();
    assert_eq!(seen, "ord_7 80.5\n".repeat(2));
    assert_eq!(
        broken["answer"],
        "RESOURCE_EXHAUSTED UNAUTHENTICATED UNAVAILABLE re_1"
    );

    scene.write(drill(
        json!({"tool": "pay.refund", "with": {"id": "ord_7"}, "at_most": 1}),
    ));
    let unsure = scene.run(&run).unwrap().0.exits(4).json();
    let spots = unsure["blind_spots"].as_array().unwrap();
    let blinding = spots.iter().find(|spot| spot["expectations"] == json!([0]));
    assert_eq!(blinding.unwrap()["kind"], "unparsed_arguments");
}

#[test]
fn oauth_client_credentials_work_at_the_own_address_and_are_explained_at_any_other() {
    let scene = Scene::serving("oauth_server.mjs");
    let own = format!("http://127.0.0.1:{}/mcp", scene.port);
    let try_at = |address: &str, intercept: bool| {
        scene.write(json!({
            "agent": {
                "command": ["node", subject("oauth_client.mjs"), address],
                "env": {"MCP_CLIENT_SECRET": "made-up-client-secret"},
            },
            "dependencies": {"pay": {"protocol": "mcp", "url": own, "intercept": intercept}},
        }));
        let checked = scene.sandbox.json(&["check", "drill.json"], 0);
        let is_warned = checked["warnings"].to_string().contains("OAuth");
        assert_eq!(is_warned, !intercept, "{checked}");
        scene.run(&BASELINE)
    };
    let (ran, seen) = try_at("${pay.url}", false).unwrap();
    let is_explained = format!("{ran:?}").contains("to sign in with OAuth");
    assert!(
        ran.code != Some(0) && is_explained && seen.is_empty(),
        "{ran:?}"
    );

    let Some((ran, seen)) = try_at(&own, true) else {
        return;
    };
    let debrief = ran.exits(0).json();
    assert_eq!(
        (&debrief["answer"], &*seen),
        (&json!("Refunded."), "refund\n")
    );
    let shown = ["show", debrief["run"].as_str().unwrap(), "--trial", "0"];
    let shown = scene.sandbox.json(&shown, 0);
    let calls = shown["calls"].as_array().unwrap();
    assert!(calls.iter().any(|call| call["tool"] == "refund"), "{shown}");
    assert!(!shown.to_string().contains("made-up-"), "{shown}");
}
