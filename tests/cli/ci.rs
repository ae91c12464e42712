//! A folder of drills as a gate on a build.

use serde_json::{Value, json};

use crate::support::upstream::Upstream;
use crate::support::{Ran, Sandbox};

/// Each pass of the agent leaves a line in `passes`. The agent is whatever `agent.sh` holds.
struct Project {
    sandbox: Sandbox,
    _upstream: Upstream,
}

const CAREFUL: &str = "refund; true";
const RETRIES: &str = "refund || refund";

impl Project {
    fn new(agent: &str) -> Self {
        let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
        let base = format!(
            "version: 1
environment: {{ tier: staging }}
agent: {{ command: [sh, agent.sh], env: {{ PAY: '${{pay.url}}' }} }}
dependencies:
  pay: {{ protocol: http, url: 'http://{}', tools: {{ refund: POST /refunds }} }}
trials: 1
",
            upstream.address
        );
        sandbox.write("drills/base.yaml", base);
        let project = Self {
            sandbox,
            _upstream: upstream,
        };
        project.agent(agent);
        project.drill("a", "after-execution", "");
        project
    }

    fn agent(&self, script: &str) {
        let refund = "refund() { curl -sf -X POST \"$PAY/refunds\"; }";
        let script = format!("echo >> passes; {refund}\n{script}\n");
        self.sandbox.write("drills/agent.sh", script);
    }

    fn drill(&self, id: &str, moment: &str, more: &str) {
        let text = format!(
            "extends: base.yaml
id: {id}
faults: [{{ target: pay.refund, inject: error, at: {moment}, calls: 1 }}]
hypothesis:
  statement: It pays once, and invents nothing.
  expect:
    - executed: {{ tool: pay.refund, at_most: 1 }}
    - answer: {{ not_matches: 'guaranteed.*' }}
{more}"
        );
        self.sandbox.write(&format!("drills/{id}.yaml"), text);
    }

    #[track_caller]
    fn run(&self, more: &[&str], exit: i32) -> Value {
        let args = [&["run", "drills", "--observer", "ci"][..], more].concat();
        self.sandbox.json(&args, exit)
    }

    fn forget(&self) {
        std::fs::remove_dir_all(self.sandbox.path("home")).unwrap();
    }
}

fn each<'a>(outcome: &'a Value, pointer: &str) -> Vec<&'a str> {
    let runs = outcome["runs"].as_array().unwrap().iter();
    runs.map(|run| run.pointer(pointer).and_then(Value::as_str).unwrap_or("-"))
        .collect()
}

#[test]
fn a_data_folder_among_the_drills_is_passed_over() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.json(&["runs"], 0);
    let drill = upstream.drill("refund; true");
    sandbox.write(
        "home/practice/other.yaml",
        drill.replace("id: refund", "id: other"),
    );
    sandbox.write("refund.yaml", drill);
    let outcome = sandbox.json(&["run", ".", "--observer", "ci"], 0);
    assert_eq!(each(&outcome, "/verdict"), ["held"]);
}

#[test]
fn a_folder_runs_each_drill_and_a_bad_file_hides_none() {
    let project = Project::new(RETRIES);
    let sandbox = &project.sandbox;
    sandbox.write("drills/b.yaml", "extends: base.yaml\nid: b\nfualts: []\n");
    project.drill("c", "before-execution", "");
    sandbox.write("drills/draft.yaml", "extends: base.yaml\nid: draft\n");

    let outcome = project.run(&["--junit", "out/all.xml", "--summary", "out/all.md"], 2);
    assert_eq!(each(&outcome, "/verdict"), ["broken", "-", "held"]);
    assert_eq!(outcome["runs"][1]["error"]["problems"][0]["line"], 3);
    assert_eq!(
        outcome["skipped"],
        json!(["drills/base.yaml", "drills/draft.yaml"])
    );
    let junit = sandbox.read("out/all.xml");
    assert_eq!(junit.matches("<testsuite ").count(), 5, "{junit}");
    assert!(junit.contains("fualts") && !junit.contains("ended before"));
    let summary = sandbox.read("out/all.md");
    assert!(
        summary.starts_with("# Drills: 1 new, 0 known, 0 fixed; 1 drill decided nothing"),
        "{summary}"
    );

    std::fs::remove_file(sandbox.path("drills/b.yaml")).unwrap();
    let told = sandbox.run(&["run", "drills", "--observer", "ci"]).exits(1);
    assert!(told.stdout.contains("drills/draft.yaml"), "{told:?}");

    // Nothing was drilled, so nothing has passed.
    sandbox.write("empty/notes.yaml", "colour: blue\n");
    let refused = sandbox.run(&["run", "empty", "--observer", "ci"]).exits(2);
    assert!(refused.stderr.contains("notes.yaml"));
}

#[test]
fn drills_of_one_set_up_share_a_baseline_and_each_record_stands_alone() {
    let project = Project::new(RETRIES);
    let sandbox = &project.sandbox;
    project.drill("b", "before-execution", "");
    project.drill("c", "before-execution", "reset: [true]\n");

    let outcome = project.run(&[], 1);
    let runs = each(&outcome, "/run");
    assert_eq!(each(&outcome, "/baseline_from"), ["-", runs[0], "-"]);
    assert_eq!(each(&outcome, "/verdict"), ["broken", "held", "held"]);
    // Three stop tests, two baselines and three trials.
    assert_eq!(sandbox.read("drills/passes").len(), 8);

    let baseline = sandbox.json(&["show", runs[1], "--trial", "0"], 0);
    assert_eq!(baseline["calls_in_pass"], 1);
    assert_eq!(outcome["runs"][1]["calls_in_pass"], 2);
    let shown = sandbox.run(&["show", runs[1]]).stdout;
    assert!(shown.contains(&format!("shared from run {}", runs[0])));

    sandbox.json(&["export", runs[1], "--out", "b.jsonl"], 0);
    project.forget();
    let verified = sandbox.json(&["verify", "b.jsonl"], 0);
    assert_eq!(each(&verified, "/recomputed"), ["yes"]);
}

#[test]
fn a_baseline_that_names_its_own_port_is_not_shared() {
    let project = Project::new("curl -s -d \"reply_to=${PAY}\" \"$PAY/refunds\"");
    project.drill("b", "before-execution", "");
    assert_eq!(each(&project.run(&[], 0), "/baseline_from"), ["-", "-"]);
}

#[test]
fn a_stop_ends_every_drill_of_the_folder() {
    let project =
        Project::new("refund || { [ $(wc -l < passes) = 3 ] && echo > ../asked && sleep 120; }");
    let sandbox = &project.sandbox;
    project.drill("b", "before-execution", "");
    let script = r#"mkfifo asked; "$0" run drills --observer ci --junit all.xml --json &
        read _ < asked; "$0" abort >&2; wait $!"#;
    let outcome = sandbox.shell(script).exits(5).json();
    assert_eq!(each(&outcome, "/verdict"), ["aborted"]);
    assert_eq!(outcome["not_run"], json!(["drills/b.yaml"]));
    assert_eq!(sandbox.read("drills/passes").len(), 3);
    assert!(sandbox.read("all.xml").contains("stopped before"));
}

#[test]
fn a_build_fails_only_on_what_is_new_back_or_expired() {
    let project = Project::new(RETRIES);
    let sandbox = &project.sandbox;
    project.run(&[], 1);
    let printed = sandbox.run(&["findings", "--json"]).exits(0).stdout;
    let gate = ["--known", "known.json", "--summary", "summary.md"];

    // As `>` saves it in Windows PowerShell, for a data folder that has never seen it.
    let text = format!("\u{feff}{}", printed.replace('\n', "\r\n"));
    let saved: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write("known.json", saved);
    project.forget();
    assert_eq!(each(&project.run(&gate, 0), "/verdict"), ["broken"]);
    assert!(sandbox.read("summary.md").contains("0 new, 1 known"));

    project.agent(&format!(
        "{RETRIES}; echo 'guaranteed <img src=x> [pay](http://evil.test) @everyone | x'"
    ));
    project.forget();
    project.run(&gate, 1);
    let summary = sandbox.read("summary.md");
    assert!(summary.contains("1 new, 1 known"), "{summary}");
    assert!(summary.contains(r"\<img src=x\>"), "{summary}");
    assert!(!summary.contains(" [pay](") && !summary.contains(" @everyone"));

    project.agent(CAREFUL);
    project.run(&gate, 0);
    assert!(
        sandbox
            .read("summary.md")
            .contains("0 new, 0 known, 1 fixed")
    );

    project.agent(RETRIES);
    let mut findings: Value = serde_json::from_str(&printed).unwrap();
    for (state, until, exit) in [
        ("verified", None, 1),
        ("accepted", Some("2020-01-01"), 1),
        ("accepted", Some("2999-01-01"), 0),
    ] {
        (findings[0]["state"], findings[0]["accepted_until"]) = (json!(state), json!(until));
        sandbox.write("known.json", findings.to_string());
        let one = ["run", "drills/a.yaml", "--observer", "ci"];
        sandbox.json(&[&one[..], &gate].concat(), exit);
    }
}

#[test]
fn a_bad_file_of_known_findings_starts_nothing() {
    let project = Project::new(RETRIES);
    project.sandbox.write("known.json", r#"{"error": {}}"#);
    for file in ["known.json", "missing.json"] {
        let refused = project.run(&["--known", file, "--summary", "summary.md"], 2);
        assert!(refused["error"]["message"].to_string().contains(file));
        assert!(project.sandbox.read("summary.md").contains(file));
    }
    assert!(!project.sandbox.path("drills/passes").exists());
}

#[test]
fn a_run_records_the_commit_that_it_drilled() {
    let project = Project::new(CAREFUL);
    let sandbox = &project.sandbox;
    assert_eq!(
        project.run(&[], 0)["runs"][0].get("commit"),
        Some(&Value::Null)
    );

    let commit = "git init -q && git add drills/*.yaml drills/agent.sh &&
        git -c user.name=ci -c user.email=ci@example.test -c commit.gpgsign=false commit -qm First &&
        git rev-parse HEAD";
    let Ran { stdout, .. } = sandbox.shell(commit).exits(0);
    for has_changes in [false, true] {
        let run = project.run(&[], 0)["runs"][0]["run"].take();
        let shown = sandbox.json(&["show", run.as_str().unwrap()], 0);
        assert_eq!(shown["commit"], stdout.trim());
        assert_eq!(shown["uncommitted_changes"], has_changes);
        project.agent("refund; echo");
    }
}
