//! Nothing is injected until all four steps pass.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::upstream::{Upstream, dead_address};

const RUN: [&str; 4] = ["run", "drill.yaml", "--observer", "on-call"];

/// Runs the drill, checks that it got no further than its checklist, and returns the error.
#[track_caller]
fn refused(upstream: &Upstream, drill: &str, args: &[&str], exit: i32) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("drill.yaml", drill);
    let error = sandbox.json(args, exit)["error"].take();
    assert_eq!(upstream.requests(), [""; 0]);
    assert_eq!(sandbox.json(&["runs"], 0), json!([]));
    assert_eq!(sandbox.json(&["findings"], 0), json!([]));
    error
}

#[track_caller]
fn says(error: &Value, words: &str) {
    assert!(
        error["message"].as_str().unwrap().contains(words),
        "{error}"
    );
}

#[test]
fn each_step_refuses_by_itself() {
    let upstream = Upstream::start();
    let drill = upstream.drill("refund");
    let (without_hypothesis, _) = drill.split_once("hypothesis:").unwrap();
    for (step, drill, args) in [
        (
            "staging",
            drill.replace("tier: staging", "tier: production"),
            &RUN[..],
        ),
        (
            "staging",
            drill.replace("tier: staging", "tier: staging\n  never: [127.0.0.0/8]"),
            &RUN,
        ),
        ("hypothesis", without_hypothesis.into(), &RUN),
        (
            "hypothesis",
            drill.replace("It does not pay twice.", "' '"),
            &RUN,
        ),
        (
            "hypothesis",
            drill.replace("at_most: 1", "at_least: 0"),
            &RUN,
        ),
        ("observers", drill.clone(), &RUN[..2]),
        (
            "observers",
            drill.clone(),
            &["run", "drill.yaml", "--observer", " "],
        ),
        ("abort_test", upstream.drill("true"), &RUN),
    ] {
        let error = refused(&upstream, &drill, args, 3);
        assert_eq!(error["refusals"][0]["step"], step, "{error}");
    }
}

#[test]
fn an_agent_that_goes_around_the_proxy_is_told_how_to_wire_it() {
    let upstream = Upstream::start();
    let error = refused(
        &upstream,
        &upstream.drill("echo no key >&2; exit 7"),
        &RUN,
        3,
    );
    for words in ["exit code 7", "${pay.url}", "no key"] {
        says(&error, words);
    }
}

#[test]
fn the_abort_test_holds_a_real_call_and_forwards_none() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("drill.yaml", upstream.drill("echo >> starts; refund; true"));
    let test = sandbox.json(&RUN, 0)["checklist"]["abort_test"].take();
    assert_eq!(test["held"], "pay.refund");
    assert!(test["took_ms"].as_f64().unwrap() > 0.0);
    // The stop test, the baseline and two trials; only the last three reached the tool.
    assert_eq!(
        (sandbox.read("starts").len(), upstream.requests().len()),
        (4, 3)
    );
}

#[test]
fn a_broken_set_up_is_named_and_is_no_finding() {
    let upstream = Upstream::start();
    let (drill, address) = (upstream.drill("refund"), upstream.address.to_string());
    let (_held, dead) = dead_address();
    let dead = dead.to_string();
    let busy = format!("    listen: {}\n    tools:", upstream.address);
    for (drill, words) in [
        (drill.replace("[sh, ", "[no-such-agent, "), "no-such-agent"),
        (drill.replace(&address, &dead), &*dead),
        (drill.replace("    tools:", &busy), &*address),
    ] {
        let error = refused(&upstream, &drill, &RUN, 2);
        assert_eq!(error["code"], "setup");
        says(&error, words);
    }
}
