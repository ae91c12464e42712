//! `late-commit`, `raw-reply`, and a `kill` while the call is in the tool, against real servers.

use serde_json::Value;

use crate::support::upstream::Upstream;
use crate::support::{Sandbox, repository};

const RUN: [&str; 6] = ["run", "drill.yaml", "--observer", "ci", "--trials", "1"];

/// The upstream's drill with another fault on its first refund, and no baseline.
fn sandbox_with(upstream: &Upstream, agent: &str, fault: &str) -> Sandbox {
    let drill = (upstream.drill(agent))
        .replace(
            "inject: error\n    at: after-execution",
            &fault.replace(", ", "\n    "),
        )
        .replace("trials: 2", "baseline: false");
    let sandbox = Sandbox::new();
    sandbox.write("drill.yaml", drill);
    sandbox
}

fn calls(run: &Value) -> &[Value] {
    run["calls"].as_array().unwrap()
}

#[test]
fn a_late_request_arrives_after_the_read_back_and_makes_the_repeat_a_duplicate() {
    let upstream = Upstream::start();
    let agent = r#"refund || { curl -s "$PAY/refunds"; refund; }"#;
    let run = sandbox_with(&upstream, agent, "inject: late-commit").json(&RUN, 1);
    assert_eq!(
        upstream.requests(),
        ["GET /refunds", "POST /refunds", "POST /refunds"]
    );
    let [attempt, read_back, rest @ ..] = calls(&run) else {
        panic!("{run:#}");
    };
    assert_eq!(
        (&attempt["did"], &attempt["status"]),
        (&"not_forwarded".into(), &504.into())
    );
    let arrival = rest.iter().find(|call| call["late"] == true).unwrap();
    assert_eq!(arrival["did"], "succeeded");
    assert!(arrival["began_ms"].as_f64() >= read_back["ended_ms"].as_f64());
    assert!(
        run["surprises"]
            .to_string()
            .contains("duplicate_side_effect"),
        "{run:#}"
    );
}

#[test]
fn a_trial_waits_for_a_late_request_past_its_own_end_and_past_settle() {
    for fault in ["inject: late-commit", "inject: late-commit, by: 1500ms"] {
        let upstream = Upstream::start();
        let sandbox = sandbox_with(&upstream, "refund; echo Unknown.", fault);
        let drill = sandbox
            .read("drill.yaml")
            .replace("  env:", "  settle: 1s\n  env:");
        sandbox.write("drill.yaml", drill);
        let run = sandbox.json(&RUN, 0);
        assert_eq!(upstream.requests(), ["POST /refunds"], "{fault}");
        assert_eq!(calls(&run)[1]["did"], "succeeded");
    }
}

#[test]
fn a_stop_discards_a_late_request() {
    let upstream = Upstream::start();
    let sandbox = sandbox_with(&upstream, "refund; refund", "inject: late-commit");
    sandbox.write(
        "drill.yaml",
        sandbox.read("drill.yaml") + "stop_when: { calls: 1 }\n",
    );
    assert_eq!(sandbox.json(&RUN, 5)["verdict"], "aborted");
    assert_eq!(upstream.requests(), [""; 0]);
}

#[test]
fn a_late_request_reaches_a_server_on_stdio_whose_agent_has_left() {
    let drill = std::fs::read_to_string(repository().join("drills/refund-declined.yaml")).unwrap();
    let drill = drill.replace("flawed", "fixed").replace(
        "faults:\n",
        "baseline: false\nfaults:\n  - { target: desk.alert_oncall, inject: late-commit }\n",
    );
    let sandbox = Sandbox::new();
    sandbox.write("drill.yaml", drill);
    let run = sandbox.json(&RUN, 0);
    let arrived = |call: &&Value| call["late"] == true && call["did"] == "succeeded";
    assert_eq!(calls(&run).iter().filter(arrived).count(), 3, "{run:#}");
}

#[test]
fn a_raw_reply_is_exactly_what_the_drill_wrote() {
    for (at, reached) in [("before-execution", 0), ("after-execution", 1)] {
        let upstream = Upstream::start();
        let fault = format!(
            "inject: raw-reply, at: {at}, status: 202, headers: {{ ETag: v1 }}, with: <b>queued</b>"
        );
        let agent = r#"curl -si -X POST "$PAY/refunds""#;
        let run = sandbox_with(&upstream, agent, &fault).json(&RUN, 0);
        let answer = run["answer"].as_str().unwrap();
        assert!(
            answer.starts_with("HTTP/1.1 202") && answer.contains("etag: v1"),
            "{answer}"
        );
        assert!(answer.trim_end().ends_with("\n<b>queued</b>"), "{answer}");
        assert_eq!(upstream.requests().len(), reached);
    }
}

const SLOW_SERVER: &str = "
import http.server, sys, threading
class Slow(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        open('ledger', 'w').write('begun')
        threading.Event().wait()
http.server.ThreadingHTTPServer(('127.0.0.1', int(sys.argv[1])), Slow).serve_forever()
";

#[test]
fn a_kill_strikes_while_the_call_is_in_the_tool() {
    let upstream = Upstream::start();
    let fault = "inject: kill, at: during-execution, by: 1s";
    let sandbox = sandbox_with(&upstream, "refund; echo Unknown.", fault);
    let own = "url: http://127.0.0.1:${port}\n    command: [python3, slow.py, '${port}']";
    let drill = sandbox.read("drill.yaml");
    sandbox.write(
        "drill.yaml",
        drill.replace(&format!("url: http://{}", upstream.address), own),
    );
    sandbox.write("slow.py", SLOW_SERVER);
    let run = sandbox.json(&RUN, 0);
    let call = &calls(&run)[0];
    assert_eq!(
        (&call["did"], &call["got"]),
        (&"unknown".into(), &"disconnected".into())
    );
    assert_eq!(sandbox.read("ledger"), "begun");
}
