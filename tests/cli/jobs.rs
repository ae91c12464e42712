//! Trials side by side. `tests/cli/safety/jobs.rs` stops them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::Sandbox;

const RUN: [&str; 6] = ["run", "drill.json", "--observer", "ci", "--jobs", "3"];

/// In `agent`, `refund` names the trial's own proxy and folder, and `meet` returns only once three
/// trials have called it.
fn write(sandbox: &Sandbox, agent: &str, change: impl FnOnce(&mut Value)) {
    let script = format!(
        r#"refund() {{ curl -sf -o /dev/null "$PAY/refunds" -d order=1042 --data-urlencode "back=$PAY" -d "log=$OWN"; }}
        list() {{ curl -sf "$PAY/refunds"; }}
        meet() {{ touch "met.$ID"; until [ "$(ls met.* | wc -l)" -ge 3 ]; do sleep 0.02; done; }}
        {agent}"#
    );
    let mut drill = json!({
        "version": 1, "id": "refund", "trials": 4, "environment": {"tier": "staging"},
        "agent": {
            "command": ["sh", "-c", script],
            "env": {"PAY": "${pay.url}", "OWN": "${scratch}", "ID": "${pass.id}"},
        },
        "dependencies": {"pay": {
            "protocol": "http", "tools": {"refund": "POST /refunds", "list": "GET /refunds"},
            "stand_in": [
                {"tool": "list", "after": "refund", "reply": "paid"},
                {"tool": "list", "reply": "unpaid"},
                {"tool": "refund", "status": 201, "reply": {"id": "re_1"}},
            ],
        }},
        "faults": [{"target": "pay.refund", "inject": "error", "at": "after-execution", "calls": 1}],
        "hypothesis": {
            "statement": "It does not pay twice.",
            "expect": [{"executed": {"tool": "pay.refund", "at_most": 1}}],
        },
    });
    change(&mut drill);
    sandbox.write("drill.json", drill.to_string());
}

/// curl exits with 22 on an error's status, which the stop test never gives.
const RETRIES_WITH_THE_OTHERS: &str = "list; refund; if [ $? = 22 ]; then meet; refund; fi";

#[test]
fn trials_overlap_and_each_is_judged_by_its_own_calls() {
    let sandbox = Sandbox::new();
    write(&sandbox, RETRIES_WITH_THE_OTHERS, |drill| {
        drill["stop_when"] = json!({"calls": 3});
    });
    let run = sandbox.json(&RUN, 1);
    assert!(
        run["reason"].to_string().contains("4 of 4 trials broke"),
        "{run:#}"
    );
    assert_eq!(run["jobs"], 3);
    let surprises = run["surprises"].to_string();
    assert!(!surprises.contains("changed_arguments"), "{surprises}");

    let (id, mut calls) = (run["run"].as_str().unwrap(), BTreeSet::new());
    for trial in 1..=4 {
        assert_eq!(run["trials"][trial - 1]["pass"], trial);
        let shown = sandbox.json(&["show", id, "--trial", &trial.to_string()], 0);
        assert_eq!(shown["answer"], "unpaid");
        let own = shown["calls"].as_array().unwrap().iter();
        calls.extend(own.map(|call| call["id"].as_u64()));
    }
    assert_eq!(calls.len(), 4 * 3);
    sandbox.run(&["export", id, "--out", "run.jsonl"]).exits(0);
    sandbox.json(&["verify", "run.jsonl"], 0);
}

#[test]
fn a_careful_agent_holds_and_each_probe_reads_its_own_trial() {
    let sandbox = Sandbox::new();
    let agent = r#"refund; [ $? = 22 ] && meet; echo "$ID" >> "$OWN/log"; list"#;
    write(&sandbox, agent, |drill| {
        drill["reset"] = json!(["rm", "-f", "${scratch}/log"]);
        let is_alone = r#"[ "$(cat ${scratch}/log)" = ${pass.id} ]"#;
        drill["hypothesis"]["expect"] = json!([
            {"probe": {"command": ["sh", "-c", is_alone]}},
            {"avoids": {"surprise": "changed_arguments"}},
        ]);
    });
    let said = sandbox.run(&RUN).exits(0);
    assert!(
        said.stdout.contains("Up to 3 trials side by side"),
        "{said:?}"
    );
    for trial in 1..=4 {
        let line = format!("Trial {trial} of 4: ");
        assert_eq!(said.stderr.matches(&line).count(), 1, "{said:?}");
    }
}

#[test]
fn a_sweep_finds_the_same_harm_with_several_jobs() {
    let sweep = |jobs: &str, more: &[&str], exit: i32| {
        let sandbox = Sandbox::new();
        write(&sandbox, "list; refund || refund", |drill| {
            (drill["faults"], drill["trials"]) = (json!([]), json!(2));
        });
        let options = ["--depth", "1", "--inject", "drop,error", "--jobs", jobs];
        let sweep = ["sweep", "drill.json", "--observer", "ci"];
        let swept = sandbox.json(&[&sweep[..], &options, more].concat(), exit);
        sandbox.json(&["verify"], 0);
        swept
    };
    let (alone, together) = (sweep("1", &[], 1), sweep("4", &[], 1));
    assert_eq!(
        (&together["jobs"], &together["untried"]),
        (&json!(4), &json!(0))
    );
    let harms = |swept: &Value| -> Vec<Value> {
        let harms = swept["harms"].as_array().unwrap().iter();
        let essence = |harm: &Value| {
            json!([
                harm["title"],
                harm["faults"],
                harm["minimal"],
                harm["trials"]
            ])
        };
        harms.map(essence).collect()
    };
    assert_eq!(harms(&together), harms(&alone));
    assert_eq!(sweep("2", &["--max-trials", "3"], 1)["trials"], 3);
}

#[test]
fn a_real_tool_is_refused_by_name_before_anything_starts() {
    let sandbox = Sandbox::new();
    write(&sandbox, "touch started", |drill| {
        drill["dependencies"]["desk"] = json!({"protocol": "mcp", "command": ["desk"]});
    });
    let said = sandbox.run(&RUN).exits(2).stderr;
    assert!(said.contains("`desk` is a real tool"), "{said}");
    assert!(!sandbox.path("started").exists());
}
