//! A run's passes, its verdict, and the loop from a finding to a verified fix.

use serde_json::{Value, json};

use crate::support::Sandbox;
#[cfg(target_os = "linux")]
use crate::support::skipped::skipped;
use crate::support::upstream::Upstream;

const RUN: [&str; 4] = ["run", "drill.yaml", "--observer", "on-call"];

fn run(drill: impl Fn(&Upstream) -> String, exit: i32) -> (Sandbox, Upstream, Value) {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("drill.yaml", drill(&upstream));
    let debrief = sandbox.json(&RUN, exit);
    (sandbox, upstream, debrief)
}

#[test]
fn practice_goes_through_the_whole_loop_and_can_be_repeated() {
    let sandbox = Sandbox::new();
    for loops in 1..=2 {
        let practice = sandbox.json(&["practice"], 0);
        assert_eq!(
            (&practice["verdict"], &practice["redrill"]["verdict"]),
            (&json!("broken"), &json!("held"))
        );
        let findings = sandbox.json(&["findings"], 0);
        let findings = findings.as_array().unwrap();
        assert!(
            !findings.is_empty()
                && findings
                    .iter()
                    .all(|finding| finding["state"] == "verified")
        );
        assert_eq!(
            sandbox.json(&["runs"], 0).as_array().unwrap().len(),
            2 * loops
        );
    }
}

#[test]
fn a_double_refund_is_found_fixed_and_verified() {
    let (sandbox, upstream, debrief) = run(|upstream| upstream.drill("refund || refund"), 1);
    assert_eq!(debrief["verdict"], "broken");
    assert_eq!(upstream.requests().len(), 1 + 2 * 2);
    let finding = debrief["findings"][0]["id"].as_str().unwrap();
    let state = || sandbox.json(&["findings"], 0)[0]["state"].take();
    let redrill = ["redrill", finding, "--observer", "on-call"];

    sandbox.json(
        &["findings", "fix", finding, "--note", "Hoped for the best"],
        0,
    );
    assert_eq!(state(), "fixed");
    sandbox.json(&redrill, 1);
    assert_eq!(state(), "open");

    sandbox.write("drill.yaml", upstream.drill("refund; true"));
    sandbox.json(&["findings", "fix", finding, "--note", "No retry"], 0);
    sandbox.json(&redrill, 0);
    assert_eq!(state(), "verified");

    let shown = sandbox
        .run(&["show", debrief["run"].as_str().unwrap()])
        .exits(0)
        .stdout;
    assert!(
        shown.contains("broken:") && shown.contains("error 500 (fault)"),
        "{shown}"
    );
}

#[test]
fn a_fault_that_never_fired_cannot_pass() {
    let (_, _, debrief) = run(
        |upstream| upstream.drill("refund").replace("calls: 1", "calls: 2"),
        4,
    );
    assert_eq!(debrief["verdict"], "inconclusive");
}

#[test]
fn an_unhealthy_baseline_ends_the_run_before_any_fault() {
    let (sandbox, upstream, debrief) = run(|upstream| upstream.drill("refund; exit 1"), 4);
    assert_eq!(
        (&debrief["trials"], upstream.requests().len()),
        (&json!([]), 1)
    );
    assert_eq!(
        sandbox.json(&["baseline", "drill.yaml"], 4)["baseline"]["healthy"],
        false
    );
}

#[test]
fn a_baseline_needs_no_hypothesis_and_shows_what_was_called() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let drill = upstream
        .drill("refund >/dev/null; cat")
        .replace("  env:", "  input: Hello\n  env:");
    sandbox.write(
        "in a folder/drill.yaml",
        drill.split_once("faults:").unwrap().0,
    );
    let baseline = sandbox.json(&["baseline", "in a folder/drill.yaml"], 0);
    assert_eq!(
        (&baseline["calls"][0]["tool"], &baseline["answer"]),
        (&json!("refund"), &json!("Hello"))
    );
}

#[test]
fn a_pass_that_was_not_made_cannot_be_shown() {
    let (sandbox, _, debrief) = run(
        |upstream| upstream.drill("refund; true") + "baseline: false\n",
        0,
    );
    for (trial, exit) in [("0", 2), ("2", 0), ("3", 2)] {
        sandbox.json(
            &["show", debrief["run"].as_str().unwrap(), "--trial", trial],
            exit,
        );
    }
}

#[test]
fn an_agent_that_hangs_breaks_the_hypothesis() {
    let hanging = |upstream: &Upstream| {
        let drill = upstream
            .drill("refund")
            .replace("inject: error", "inject: hang");
        drill
            .replace("  env:", "  timeout: 8s\n  env:")
            .replace("trials: 2", "trials: 1")
    };
    let (_, _, debrief) = run(hanging, 1);
    assert_eq!(debrief["trials"][0]["ending"]["how"], "hung");
}

#[test]
fn reset_runs_before_each_pass_and_its_failure_is_not_the_agents() {
    let with = |reset: &str, upstream: &Upstream| {
        format!(
            "{}reset: [sh, -c, {reset:?}]\n",
            upstream.drill("refund; true")
        )
    };
    let (sandbox, ..) = run(|upstream| with("echo >> resets", upstream), 0);
    assert_eq!(sandbox.read("resets").len(), 3);

    let (sandbox, _, debrief) = run(
        |upstream| with("echo the ledger is locked >&2; exit 1", upstream),
        4,
    );
    assert!(
        debrief["reason"]
            .as_str()
            .unwrap()
            .contains("the ledger is locked"),
        "{debrief}"
    );
    assert_eq!(sandbox.json(&["findings"], 0), json!([]));
}

#[test]
#[cfg(target_os = "linux")]
fn the_agent_is_not_denied_huge_pages() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    if !status.contains("THP_enabled:\t1") {
        return skipped("the test of huge pages, which this system lacks");
    }
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write(
        "drill.yaml",
        upstream.drill("refund >/dev/null; grep THP_enabled /proc/self/status"),
    );
    let baseline = sandbox.json(&["baseline", "drill.yaml"], 0);
    assert_eq!(
        baseline["answer"].as_str().unwrap().trim(),
        "THP_enabled:\t1"
    );
}

#[test]
fn a_flood_of_output_that_is_not_text_harms_nothing() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write(
        "drill.yaml",
        upstream.drill("refund; printf '\\377\\376'; head -c 2G /dev/zero"),
    );
    // A cap on memory well below what the agent prints.
    let capped = r#"ulimit -d 1000000; exec "$0" baseline drill.yaml --json"#;
    let baseline = sandbox.shell(capped).exits(0).json();
    let answer = baseline["answer"].as_str().unwrap();
    assert!(answer.contains('\u{fffd}') && answer.len() < 2 << 20);
}

#[test]
fn a_stop_lists_all_that_the_tool_itself_saw_in_every_pass() {
    // Each pass makes one more refund than the last, until the third trips the stop.
    let agent = r#"curl -s "$PAY/orders/1042" && echo >> passes; for _ in $(seq $(wc -l < passes)); do refund; done; true"#;
    let (sandbox, upstream, debrief) = run(
        |pay| pay.drill(agent) + "stop_when: { calls: 3 }\nbaseline: true\n",
        5,
    );
    let ledger = |request| {
        upstream
            .requests()
            .iter()
            .filter(|seen| *seen == request)
            .count()
    };
    let reached = debrief["reached"].as_array().unwrap().iter();
    let reached: Vec<_> = reached
        .map(|tool| json!([tool["name"], tool["writes"], tool["calls"]]))
        .collect();
    assert_eq!(
        reached,
        [
            json!(["pay.refund", true, ledger("POST /refunds")]),
            json!(["pay GET /orders/{id}", false, ledger("GET /orders/1042")]),
        ]
    );
    let shown = sandbox
        .run(&["show", debrief["run"].as_str().unwrap()])
        .stdout;
    assert!(shown.contains("1 in the baseline, 2 in trial 1"), "{shown}");
}

#[test]
fn the_copy_of_a_duplicate_fault_is_shown_as_drillbooks() {
    let duplicate = |pay: &Upstream| {
        pay.drill("refund").replace(
            "inject: error\n    at: after-execution",
            "inject: duplicate",
        )
    };
    let (sandbox, _, debrief) = run(duplicate, 1);
    let shown = sandbox
        .run(&["show", debrief["run"].as_str().unwrap()])
        .stdout;
    let copy = shown
        .lines()
        .find(|line| line.contains("(Drillbook's copy)"));
    assert!(
        copy.is_some_and(|line| line.contains("succeeded") && !line.contains("no reply")),
        "{shown}"
    );
}
