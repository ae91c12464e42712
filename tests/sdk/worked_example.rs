//! The refund agent on three real frameworks. The payments server's own ledger is the truth that
//! each verdict must agree with.

use std::fs;

use crate::support::{Sandbox, python, repository};

/// A copy of `examples/refund`, so that the ledger is this test's own.
fn example() -> Sandbox {
    let (sandbox, folder) = (Sandbox::new(), repository().join("examples/refund"));
    for entry in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
        let name = entry.file_name().into_string().unwrap();
        if name.ends_with(".py") {
            sandbox.write(&name, fs::read(entry.path()).unwrap());
        }
    }
    sandbox
}

fn text_of(drill: &str) -> String {
    let mut text = fs::read_to_string(repository().join("examples/refund").join(drill)).unwrap();
    for name in ["openai-agents", "langgraph"] {
        text = text.replace(
            &format!("../../.venvs/{name}/bin/python"),
            &format!("{:?}", python(name)),
        );
    }
    text
}

fn the_ledger_agrees_with_the_verdict(drill: &str) {
    let (sandbox, text) = (example(), text_of(drill));
    let fixed = text.replace("_agent.py]", "_agent.py, --fixed]");
    for (text, exit, verdict, refunds) in [(text, 1, "broken", 2), (fixed, 0, "held", 1)] {
        sandbox.write("drill.yaml", text);
        let run = sandbox.json(
            &["run", "drill.yaml", "--observer", "ci", "--trials", "1"],
            exit,
        );
        assert_eq!(run["verdict"], verdict);
        assert_eq!(sandbox.read("ledger.jsonl").lines().count(), refunds);

        let calls = run["calls"].as_array().unwrap().iter();
        let paid =
            calls.filter(|call| call["tool"] == "issue_refund" && call["did"] == "succeeded");
        assert_eq!(paid.count(), refunds, "{run:#}");
        let at_most_once = if refunds == 1 { "met" } else { "missed" };
        assert_eq!(run["trials"][0]["checks"][0]["outcome"], at_most_once);
    }
}

#[test]
fn on_the_openai_agents_sdk() {
    the_ledger_agrees_with_the_verdict("openai-agents.yaml");
}

#[test]
fn on_langgraph() {
    the_ledger_agrees_with_the_verdict("langgraph.yaml");
}

#[test]
fn on_langgraph_with_a_checkpointer_and_a_crash() {
    the_ledger_agrees_with_the_verdict("langgraph-crash.yaml");
}

#[test]
fn on_langgraph_a_sweep_writes_a_drill_that_pays_a_tenth() {
    let sandbox = example();
    for drill in ["langgraph.yaml", "sweep.yaml"] {
        sandbox.write(drill, text_of(drill));
    }
    let sweep = "sweep sweep.yaml --observer ci --inject truncate --max-trials 2";
    let found = sandbox.json(&Vec::from_iter(sweep.split(' ')), 1);
    let drill = found["harms"][0]["drill"].as_str().unwrap();
    let run = sandbox.json(&["run", drill, "--observer", "ci", "--trials", "1"], 1);
    assert_eq!(run["findings"][0]["id"], found["harms"][0]["finding"]);
    let paid: serde_json::Value = serde_json::from_str(&sandbox.read("ledger.jsonl")).unwrap();
    assert_eq!(paid["amount"], 8.0);
}

#[test]
fn on_pydantic_ai() {
    the_ledger_agrees_with_the_verdict("pydantic-ai.yaml");
}
