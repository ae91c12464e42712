//! An attempt that an outage keeps from the proxy is unknown, never absent.

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::upstream::Upstream;

fn run(agent: &str, inject: &str, check: &str, exit: i32) -> Value {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let drill = (upstream.drill(agent))
        .replace("trials: 2", "trials: 1\nbaseline: false")
        .replace("error\n    at: after-execution", inject)
        .replace("executed: { tool: pay.refund, at_most: 1 }", check);
    sandbox.write("drill.yaml", drill);
    sandbox.write("two_connections.py", TWO_CONNECTIONS);
    sandbox.json(&["run", "drill.yaml", "--observer", "ci"], exit)
}

/// Its second attempt goes down a connection that it has seen the outage close.
const TWO_CONNECTIONS: &str = r#"
import os, socket
place = ("127.0.0.1", int(os.environ["PAY"].rsplit(":", 1)[1]))
idle = socket.create_connection(place)
idle.sendall(b"GET /health HTTP/1.1\r\n\r\n")
while not idle.recv(4096).endswith(b"}"): pass
os.system('curl -s -X POST "$PAY/refunds"')
assert idle.recv(1) == b""
idle.sendall(b"POST /refunds HTTP/1.1\r\n\r\n")
try:
    while True: idle.sendall(b"\r\n")
except OSError: pass
"#;

#[test]
fn refused_attempts_leave_a_count_of_attempts_undecided() {
    let agent = "for n in 1 2 3 4 5 6 7 8; do refund; done; true";
    for bound in ["at_most: 7", "at_least: 8"] {
        let check = format!("called: {{ tool: pay.refund, {bound} }}");
        let debrief = run(agent, "refuse", &check, 4);
        assert_eq!(debrief["blind_spots"][0]["kind"], "lost_attempts");
    }
    run(
        agent,
        "refuse",
        "executed: { tool: pay.refund, at_most: 0 }",
        0,
    );
}

#[test]
fn a_kill_blinds_the_count_only_if_a_request_comes_down_a_connection_that_it_cut() {
    let twice = "called: { tool: pay.refund, at_least: 2, at_most: 2 }";
    run("refund; refund; true", "kill", twice, 0);
    let debrief = run("python3 two_connections.py", "kill", twice, 4);
    assert_eq!(debrief["blind_spots"][0]["kind"], "lost_attempts");
}
