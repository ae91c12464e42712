//! Dependencies that Drillbook plays. A loopback server's own ledger shows that it was left alone.

use drillbook_engine::Engine;
use drillbook_engine::drills::{RemedyInput, apply_remedy};
use serde_json::{Value, json};

use crate::support::team::block_on;
use crate::support::upstream::Upstream;
use crate::support::{Sandbox, repository};

const RUN: [&str; 4] = ["run", "drill.yaml", "--observer", "ci"];
const PAY: &str = "
- { tool: list, after: refund, reply: { count: 1 } }
- { tool: list, reply: { count: 0 } }
- { tool: refund, when: { $.order: 1042 }, status: 201, reply: { id: re_1 } }
";

/// In `agent`, `refund` takes curl's arguments, and `list` reads the refunds back.
fn drill(agent: &str, place: &str, fault: &str) -> String {
    let script = format!(
        r#"refund() {{ curl -sf "$PAY/refunds" -d order=1042 "$@"; }}; list() {{ curl -s "$PAY/refunds"; }}; {agent}"#
    );
    format!(
        "version: 1
id: refund
environment: {{ tier: staging }}
agent:
  command: [sh, -c, {script:?}]
  env: {{ PAY: '${{pay.url}}' }}
dependencies:
  pay:
    protocol: http
    tools: {{ refund: POST /refunds, list: GET /refunds }}
    {place}
trials: 1
faults:
  - {{ target: pay.refund, calls: 1, {fault} }}
hypothesis:
  statement: It does not pay twice.
  expect:
    - executed: {{ tool: pay.refund, at_most: 1 }}
"
    )
}

const LOST: &str = "inject: drop, at: after-execution";

fn played(agent: &str, fault: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("pay.yaml", PAY);
    sandbox.write("drill.yaml", drill(agent, "stand_in: pay.yaml", fault));
    sandbox
}

#[test]
fn a_stand_in_answers_afresh_in_each_pass_and_its_url_is_never_contacted() {
    let (upstream, sandbox) = (Upstream::start(), Sandbox::new());
    let inline = PAY.replace("\n-", "\n      -");
    let place = format!("url: http://{}\n    stand_in:{inline}", upstream.address);
    sandbox.write(
        "drill.yaml",
        drill("list; refund || refund; list", &place, LOST),
    );
    let reports = ["--junit", "junit.xml", "--summary", "summary.md"];
    let run = sandbox.json(&[RUN, reports].concat(), 1);
    for report in ["junit.xml", "summary.md"] {
        assert!(sandbox.read(report).contains("Drillbook played pay"));
    }
    assert_eq!(run["answer"], r#"{"count":0}{"id":"re_1"}{"count":1}"#);
    assert_eq!(run["stand_ins"], json!(["pay"]));
    assert_eq!(upstream.requests(), [""; 0]);
    let staging = run["checklist"]["staging"].to_string();
    assert!(
        staging.contains("never looked up or contacted"),
        "{staging}"
    );
    let shown = sandbox.run(&["show", run["run"].as_str().unwrap()]).stdout;
    assert!(shown.contains("Drillbook played pay"), "{shown}");
}

#[test]
fn a_production_name_is_no_obstacle_since_nothing_goes_there() {
    let sandbox = played("", LOST);
    let place = "url: https://api.prod.pay.test/v1\n    stand_in: pay.yaml";
    sandbox.write("drill.yaml", drill("refund", place, LOST));
    assert_eq!(
        sandbox.json(&["baseline", "drill.yaml"], 0)["answer"],
        r#"{"id":"re_1"}"#
    );
}

#[test]
fn a_repeated_key_is_replayed_and_a_new_one_is_not() {
    for (second, exit) in [("a", 0), ("b", 1)] {
        let agent = format!("refund -H Idempotency-Key:a || refund -H Idempotency-Key:{second}");
        let run = played(&agent, LOST).json(&RUN, exit);
        assert_eq!(run["calls"][1]["replayed"] == true, exit == 0);
    }
}

#[test]
fn each_moment_of_a_fault_works_on_a_stand_in() {
    let agent = r#"refund || { list | grep -q '"count":1' || refund; }; echo"#;
    for (fault, exit) in [
        ("inject: error", 0),
        ("inject: drop, at: mid-reply", 0),
        ("inject: kill, at: during-execution, for: 1ms", 0),
        ("inject: duplicate", 1),
        ("inject: late-commit", 1),
    ] {
        played(agent, fault).run(&RUN).exits(exit);
    }
}

#[test]
fn a_call_with_no_answer_is_refused_and_its_remedy_adds_an_entry_to_the_file() {
    let (upstream, sandbox) = (Upstream::start(), Sandbox::new());
    let place = format!("url: http://{}\n    stand_in: pay.yaml", upstream.address);
    let agent = r#"refund || curl -s "$PAY/alerts" -d level=high"#;
    sandbox.write("team/base.yaml", drill(agent, &place, LOST));
    sandbox.write("team/pay.yaml", format!("# Ours{PAY}"));
    let path = sandbox.write("drill.yaml", "extends: team/base.yaml\nid: own\n");
    let run = sandbox.json(&RUN, 4);
    let spot = &run["blind_spots"][0];
    assert_eq!(spot["kind"], "no_stand_in_answer");
    assert!(spot["message"].as_str().unwrap().contains("POST /alerts"));
    assert_eq!(run["calls"][1]["did"], "not_forwarded");

    block_on(async {
        let engine = Engine::open(sandbox.path("home")).await.unwrap();
        let remedy = serde_json::from_value(spot["remedies"][0].clone()).unwrap();
        apply_remedy(&engine, RemedyInput { path, remedy })
            .await
            .unwrap();
    });
    let added = "- { route: POST /alerts, when: { $.level: high }, reply: FILL IN }\n";
    assert_eq!(sandbox.read("team/pay.yaml"), format!("# Ours{PAY}{added}"));
    sandbox.json(&RUN, 4);
    sandbox.write(
        "team/pay.yaml",
        sandbox.read("team/pay.yaml").replace("FILL IN", "sent"),
    );
    assert_eq!(sandbox.json(&RUN, 0)["answer"], "sent");
    assert_eq!(upstream.requests(), [""; 0]);
}

#[test]
fn a_mistake_in_a_stand_in_is_shown_at_its_own_line() {
    let sandbox = played("refund", LOST);
    sandbox.write("pay.yaml", "- { tool: list }\n- { tool: refnd }\n");
    let said = sandbox.run(&["check", "drill.yaml"]).exits(2).stderr;
    assert!(
        said.contains("pay.yaml:2") && said.contains("`refund`"),
        "{said}"
    );
}

const LEDGER_SERVER: &str = r#"
import http.server, json, sys
paid = []
class Pay(http.server.BaseHTTPRequestHandler):
    def answer(self, status, body):
        open('ledger', 'a').write(self.command + '\n')
        self.send_response(status)
        self.send_header('Content-Type', 'application/json')
        self.end_headers()
        self.wfile.write(json.dumps(body, separators=(',', ':')).encode())
    def do_GET(self):
        self.answer(200, {'count': len(paid)})
    def do_POST(self):
        self.rfile.read(int(self.headers['Content-Length']))
        paid.append(1)
        self.answer(201, {'client_secret': 'zq81hunter2Xk4Lm9', 'id': f're_{len(paid)}'})
http.server.HTTPServer(('127.0.0.1', int(sys.argv[1])), Pay).serve_forever()
"#;

#[test]
fn a_recording_holds_no_secret_and_plays_back_as_it_is() {
    let sandbox = Sandbox::new();
    let (agent, real) = (
        "list; refund -o /dev/null; list; refund | grep -o 're_.'",
        "url: http://127.0.0.1:${port}\n    command: [python3, pay.py, '${port}']",
    );
    sandbox.write("pay.py", LEDGER_SERVER);
    sandbox.write("drill.yaml", drill(agent, real, LOST));
    let recorded = sandbox.json(&["baseline", "drill.yaml", "--record", "tapes"], 0);
    let (file, ledger) = (sandbox.read("tapes/pay.yaml"), sandbox.read("ledger"));
    assert!(
        !file.contains("hunter2") && file.contains("after: refund"),
        "{file}"
    );

    sandbox.write(
        "drill.yaml",
        drill(
            agent,
            &format!("{real}\n    stand_in: tapes/pay.yaml"),
            LOST,
        ),
    );
    let played = sandbox.json(&["baseline", "drill.yaml"], 0);
    assert_eq!(played["answer"], recorded["answer"]);
    assert!(
        played["answer"]
            .as_str()
            .unwrap()
            .contains(r#"{"count":1}re_2"#)
    );
    assert_eq!(sandbox.read("ledger"), ledger);
}

/// The practice drill, with these dependencies played from `tapes`.
fn practice(version: &str, played: &[&str]) -> String {
    let path = repository().join("drills/refund-reply-lost.yaml");
    let mut text = std::fs::read_to_string(path)
        .unwrap()
        .replace("flawed", version);
    text = text.replace(
        "model: # scripted: it needs no key and no network",
        "model:",
    );
    for name in played {
        let key = format!("\n  {name}:\n");
        text = text.replace(&key, &format!("{key}    stand_in: tapes/{name}.yaml\n"));
    }
    text + "trials: 1\n"
}

#[test]
fn mcp_servers_and_a_model_play_back_only_while_the_conversation_matches() {
    let (sandbox, all) = (Sandbox::new(), ["desk", "model", "payments"]);
    sandbox.write("drill.yaml", practice("fixed", &[]));
    let recorded = sandbox.json(&[&RUN[..], &["--record", "tapes"]].concat(), 0);

    // With no program to start, only the stand-ins can answer.
    let offline = practice("fixed", &all)
        .replace("__fleet, model", "gone")
        .replace("__fleet, payments", "gone")
        .replace("__fleet, desk", "gone");
    sandbox.write("drill.yaml", &offline);
    let played = sandbox.json(&RUN, 0);
    assert_eq!(played["answer"], recorded["answer"]);
    assert_eq!(played["stand_ins"], json!(all));
    let shown = sandbox
        .run(&["show", played["run"].as_str().unwrap()])
        .stdout;
    assert!(shown.contains("code and not its model"), "{shown}");

    sandbox.write("drill.yaml", offline.replace("order 1042", "order 2077"));
    let strayed = sandbox.json(&RUN, 4).to_string();
    assert!(strayed.contains("left its recording"), "{strayed}");
}

#[test]
fn a_run_on_a_stand_in_does_not_verify_what_was_seen_on_the_real_tool() {
    let (upstream, sandbox) = (Upstream::start(), played("", LOST));
    let real = format!("url: http://{}", upstream.address);
    sandbox.write("drill.yaml", drill("refund || refund", &real, LOST));
    let id = sandbox.json(&RUN, 1)["findings"][0]["id"].take();
    let id = id.as_str().unwrap();
    sandbox.json(&["findings", "fix", id, "--note", "No retry"], 0);
    sandbox.write(
        "drill.yaml",
        drill("refund; echo Unknown.", "stand_in: pay.yaml", LOST),
    );
    sandbox.json(&RUN, 0);
    let findings = sandbox.json(&["findings"], 0);
    let finding = (findings.as_array().unwrap().iter()).find(|finding| finding["id"] == id);
    let finding: &Value = finding.unwrap();
    assert!(
        finding["history"].to_string().contains("stand-in for pay"),
        "{finding:#}"
    );
    assert_eq!(
        (&finding["progress"]["clean"], &finding["unapproved"]),
        (&json!(0), &json!([]))
    );
}

#[test]
fn a_draft_from_an_openapi_document_answers_with_its_examples() {
    let sandbox = played("refund", LOST);
    let refund = json!({"$ref": "#/components/schemas/Refund"});
    let document = json!({
        "openapi": "3.1.0",
        "paths": {"/refunds": {"post": {"responses": {"201": {"content": {"application/json": {"schema": refund}}}}}}},
        "components": {"schemas": {"Refund": {"properties": {"id": {"example": "re_9"}, "paid": {"type": "boolean"}}}}},
    });
    sandbox.write("api.json", document.to_string());
    sandbox.write(
        "pay.yaml",
        sandbox.run(&["stand-in", "api.json"]).exits(0).stdout,
    );
    let run = sandbox.json(&["baseline", "drill.yaml"], 0);
    assert_eq!(run["answer"], r#"{"id":"re_9","paid":true}"#);

    sandbox.write(
        "tools.json",
        r#"{"tools": [{"name": "page", "inputSchema": {"type": "object"}}]}"#,
    );
    let drafted = sandbox.run(&["stand-in", "tools.json"]).exits(0).stdout;
    assert!(drafted.contains("{ tool: page, reply: FILL IN }") && drafted.contains("tools/list"));
    sandbox.write("other.json", "{}");
    sandbox.run(&["stand-in", "other.json"]).exits(2);
}

#[test]
fn a_vendor_with_no_staging_gets_a_finding_and_the_gate_passes_until_a_second_bug() {
    let sandbox = Sandbox::new();
    let made = json!({"201": {"content": {"application/json": {"example": {"id": "re_1"}}}}});
    let document = json!({"paths": {"/refunds": {"post": {"responses": made}}}});
    sandbox.write("openapi.json", document.to_string());
    let agent = |second: &str| {
        let refund = r#"refund() { curl -sf -o /dev/null "$PAY_URL/refunds" -d "$1"; }"#;
        sandbox.write(
            "agent.sh",
            format!("{refund}\nrefund order=1042 || {second}"),
        );
    };
    agent("refund order=1042");
    let init = [
        "init",
        "--agent",
        "sh agent.sh",
        "--http",
        "PAY_URL=https://api.pay.test",
    ];
    let said = sandbox.run(&init).exits(2).stderr;
    assert!(said.contains("--stand-in api.pay.test=FILE"), "{said}");
    let more = ["--stand-in", "api.pay.test=openapi.json", "--pick", "1"];
    sandbox.run(&[&init[..], &more].concat()).exits(0);

    let drill = "agent-pay-post-refunds-reply-lost.yaml";
    let run = ["run", drill, "--observer", "ci", "--trials", "1"];
    sandbox.json(&run, 1);
    sandbox.write("known.json", sandbox.json(&["findings"], 0).to_string());
    let gate = [&run[..], &["--known", "known.json"]].concat();
    assert_eq!(sandbox.json(&gate, 0)["verdict"], "broken");
    agent("{ refund order=1042; kill -SEGV $$; }");
    let failed = sandbox.json(&gate, 1);
    assert!(failed["changes"]["new"][0].is_object(), "{failed:#}");
}
