//! An agent that is more than one process: who made each call, and the fence of an inner one.

use serde_json::{Value, json};

use super::scene::{RUN, Scene};

const BASELINE: [&str; 3] = ["baseline", "drill.json", "--json"];

/// For each request it runs its second argument, and answers with what that printed.
const INNER: &str = "
import http.server, subprocess, sys
class Inner(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        printed = subprocess.run(sys.argv[2], shell=True, stdout=subprocess.PIPE).stdout
        self.send_response(200)
        self.end_headers()
        self.wfile.write(printed)
http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), Inner).serve_forever()
";

fn write(scene: &Scene, agent: &str, inner: &str, change: impl FnOnce(&mut Value)) {
    scene.sandbox.write("inner.py", INNER);
    scene.drill(agent, |drill| {
        drill["agent"]["env"]["INNER"] = "${inner.url}".into();
        drill["dependencies"]["inner"] = json!({
            "protocol": "http", "url": "http://127.0.0.1:${port}", "env": {"PAY": "${pay.url}"},
            "command": ["python3", "inner.py", "${port}", inner],
        });
        change(drill);
    });
}

fn baseline(scene: &Scene) -> Value {
    // A baseline has no stop test to take the agent's first start.
    scene.sandbox.write("tested", "");
    scene.run(&BASELINE).exits(0).json()
}

fn makers(debrief: &Value) -> Value {
    let calls = debrief["calls"].as_array().unwrap().iter();
    calls
        .map(|call| json!([call["dependency"], call["made_by"]]))
        .collect()
}

const REFUND: &str = "curl -sf -X POST $PAY/refunds";

#[test]
fn the_debrief_and_its_report_say_who_made_each_call() {
    let scene = Scene::new();
    write(&scene, "curl -sf $INNER; refund", REFUND, |_| {});
    let debrief = baseline(&scene);
    assert_eq!(
        makers(&debrief),
        json!([["inner", "agent"], ["pay", {"dependency": "inner"}], ["pay", "agent"]])
    );
    let run = debrief["run"].as_str().unwrap();
    let shown = scene.run(&["show", run]).stdout;
    assert!(
        shown.contains("pay.refund (by inner)") && shown.contains("pay.refund (by the agent)"),
        "{shown}"
    );
    scene.json(&["publish", "site"]);
    let mut pages = scene.program("grep");
    let found = pages
        .args(["-rq", "--include=*.html", "(by inner)", "site"])
        .status();
    assert!(found.unwrap().success());
}

#[test]
fn the_maker_of_a_call_to_a_fixed_address_is_unknown() {
    let scene = Scene::new();
    let free = std::net::TcpListener::bind("127.0.0.1:0").and_then(|port| port.local_addr());
    let fixed = free.unwrap().to_string();
    let inner = format!("{REFUND}; curl -sf -X POST http://{fixed}/refunds");
    write(&scene, "curl -sf $INNER", &inner, |drill| {
        drill["dependencies"]["pay"]["listen"] = fixed.into();
    });
    let debrief = baseline(&scene);
    assert_eq!(
        makers(&debrief),
        json!([["inner", "agent"], ["pay", {"dependency": "inner"}], ["pay", "unknown"]])
    );
    let shown = scene
        .run(&["show", debrief["run"].as_str().unwrap()])
        .stdout;
    assert!(shown.contains("(caller unknown)"), "{shown}");
}

#[test]
fn a_fenced_server_reaches_the_proxy_and_nothing_else() {
    let Some(scene) = Some(Scene::new()).filter(Scene::has_namespaces) else {
        return;
    };
    let real = scene.upstream.address.to_string();
    let inner = format!(
        "curl -s -X POST http://{real}/wipe; curl -s http://other.test; {REFUND}; curl -sf -X POST https://api.pay.test/refunds"
    );
    write(&scene, "curl -sf $INNER", &inner, |drill| {
        drill["agent"]["fence"] = true.into();
        drill["dependencies"]["inner"]["fence"] = true.into();
        drill["dependencies"]["pay"]["intercept"] = "https://api.pay.test".into();
    });
    let debrief = baseline(&scene);
    assert_eq!(scene.upstream.requests(), ["POST /refunds"; 2]);
    assert_eq!(debrief["refused_hosts"], json!([real, "other.test:80"]));
    let by_inner = json!(["pay", {"dependency": "inner"}]);
    assert_eq!(
        makers(&debrief),
        json!([["inner", "agent"], by_inner, by_inner])
    );
}

#[test]
fn a_fenced_server_comes_back_from_a_kill_and_its_forbidden_call_is_its_own() {
    let Some(scene) = Some(Scene::new()).filter(Scene::has_namespaces) else {
        return;
    };
    let agent = "curl -s $INNER; curl -s $INNER";
    write(&scene, agent, "curl -s -X POST $PAY/wipe", |drill| {
        drill["dependencies"]["inner"]["fence"] = true.into();
        drill["stop_when"] = json!({"forbidden": ["pay.wipe"]});
        drill["faults"] = json!([
            {"target": "inner", "inject": "kill", "at": "before-execution", "calls": 1, "for": "1ms"}
        ]);
    });
    let debrief = scene.run(&RUN).exits(5).json();
    let reason = debrief["reason"].to_string();
    assert!(
        reason.contains("`inner` tried the forbidden pay.wipe"),
        "{reason}"
    );
    assert_eq!(debrief["stopped"]["confirmed"], true);
    assert_eq!(scene.upstream.requests(), [""; 0]);
}

#[test]
fn a_server_on_stdio_can_be_fenced() {
    let Some(scene) = Some(Scene::new()).filter(Scene::has_namespaces) else {
        return;
    };
    let real = scene.upstream.address.to_string();
    let answer = r#"{"jsonrpc":"2.0","id":1,"result":{"content":[]}}"#;
    let server = format!(
        "read asked; (curl -s -X POST http://{real}/wipe; {REFUND}) >&2; echo '{answer}'; cat"
    );
    let ask = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"settle"}}"#;
    scene.drill(&format!("echo '{ask}' | $DESK"), |drill| {
        drill["agent"]["env"]["DESK"] = "${desk.command}".into();
        drill["dependencies"]["desk"] = json!({
            "protocol": "mcp", "command": ["sh", "-c", server], "env": {"PAY": "${pay.url}"},
            "fence": true,
        });
    });
    assert_eq!(
        makers(&baseline(&scene)),
        json!([["desk", "agent"], ["pay", {"dependency": "desk"}]])
    );
    assert_eq!(scene.upstream.requests(), ["POST /refunds"]);
}
