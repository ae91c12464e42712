//! Drills that take their keys from other files.

use drillbook_engine::Engine;
use drillbook_engine::drills::{DrillFile, drills_in};
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::upstream::Upstream;

const BASE: &str = "\
version: 1
environment: { tier: staging }
agent: { command: [agent] }
dependencies:
  pay: { protocol: http, url: 'http://localhost:1' }
redact: { variables: [PAY_KEY] }
trials: 5
";
const OWN: &str = "id: child\nfaults: [{ target: pay, inject: drop }]\n";

#[test]
fn a_chain_gives_the_drill_that_is_written_whole() {
    let sandbox = Sandbox::new();
    // A variable in a key that is not taken need not be set.
    sandbox.write("base.yaml", format!("{BASE}title: ${{env.NEVER_SET}}\n"));
    sandbox.write(
        "middle.yaml",
        "extends: ./base.yaml\nTrials: 2\ntitle: Middle\n",
    );
    let child = sandbox.write("child.yaml", format!("extends: middle.yaml\n{OWN}"));
    let whole = format!(
        "{}{OWN}title: Middle\n",
        BASE.replace("trials: 5", "trials: 2")
    );
    let whole = sandbox.write("elsewhere/whole.yaml", whole);
    let [child, whole] = [child, whole].map(|path| DrillFile::load(&path).unwrap().drill);
    assert_eq!(child, whole);

    std::fs::remove_dir_all(sandbox.path("elsewhere")).unwrap();
    let listed = drills_in(&sandbox.path("")).unwrap();
    let listed: Vec<_> = (listed
        .iter()
        .map(|drill| (&*drill.name, drill.problems.len())))
    .collect();
    assert_eq!(listed, [("child.yaml", 0)]);
}

#[test]
fn a_problem_points_at_the_file_and_line_that_hold_it() {
    let changed = |old, new| BASE.replace(old, new);
    for (base, file, line, words) in [
        (
            changed("trials: 5", "trials: 0"),
            "base",
            7,
            "`trials` must",
        ),
        (changed("command:", "comand:"), "base", 3, "not a key"),
        (changed("  pay:", "\tpay:"), "base", 5, "a tab"),
        (changed("version: 1", "version: 2"), "base", 1, "upgrade"),
        (
            changed("agent]", "'${env.NEVER_SET}']"),
            "base",
            3,
            "not set",
        ),
        (changed("{ tier: staging }", "env.yaml"), "env", 2, "colour"),
        (changed("  pay:", "  bank:"), "child", 3, "`pay` is not one"),
        (
            format!("{BASE}extends: gone.yaml"),
            "base",
            8,
            "does not exist",
        ),
        (format!("{BASE}extends: ../child.yaml"), "base", 8, "circle"),
        (format!("{BASE}extends: [a, b]"), "base", 8, "one file"),
        ("Some words".into(), "base", 1, "a drill's keys"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("shared/base.yaml", &base);
        sandbox.write("shared/env.yaml", "tier: staging\ncolour: blue\n");
        sandbox.write("child.yaml", format!("extends: shared/base.yaml\n{OWN}"));
        let problem = sandbox.json(&["check", "child.yaml"], 2)["error"]["problems"][0].take();
        let folder = if file == "child" { "" } else { "shared/" };
        assert_eq!(problem["file"], format!("{folder}{file}.yaml"), "{problem}");
        assert_eq!(problem["line"], line, "{problem}");
        assert!(
            problem["message"].as_str().unwrap().contains(words),
            "{problem}"
        );
    }
}

#[test]
fn each_key_runs_in_the_folder_of_its_own_file() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let here = |name: &str| json!(["sh", "-c", format!("touch {name}; echo staging")]);
    let base = json!({
        "version": 1, "trials": 1, "environment": "env.yaml",
        "agent": {"command": ["sh", "agent.sh"], "env": {"PAY": "${pay.url}"}, "answer_file": "answer"},
        "dependencies": {"pay": {"protocol": "http", "url": format!("http://{}", upstream.address)}},
        "stop_when": {"health": {"command": here("health")}},
    });
    let environment = json!({"tier": "staging", "probes": {"pay": {"command": here("probe")}}});
    let middle = json!({"extends": "../app/base.yaml", "reset": here("reset")});
    let drill = json!({
        "extends": "../shared/middle.yaml", "id": "child",
        "faults": [{"target": "pay", "inject": "error"}],
        "hypothesis": {"statement": "It answers.", "expect": [
            {"answer": {"matches": "Sorry"}}, {"probe": {"command": here("evidence")}},
        ]},
    });
    sandbox.write("app/agent.sh", "curl -s $PAY/orders; echo Sorry > answer");
    for (file, text) in [
        ("app/base.yaml", base),
        ("app/env.yaml", environment),
        ("shared/middle.yaml", middle),
        ("drills/child.yaml", drill),
    ] {
        sandbox.write(file, text.to_string());
    }
    let outcome = sandbox.json(&["run", "drills", "--observer", "ci"], 0);
    assert_eq!(outcome["runs"][0]["verdict"], "held");
    for made in ["app/probe", "app/health", "shared/reset", "drills/evidence"] {
        assert!(sandbox.path(made).exists(), "{made}");
    }
    sandbox.json(&["publish", "site"], 0);
    sandbox.json(&["verify", "site"], 0);
}

#[test]
fn an_edit_changes_the_drills_own_keys_and_never_hides_an_inherited_block() {
    let sandbox = Sandbox::new();
    sandbox.write("base.yaml", BASE);
    let path = sandbox.write("child.yaml", format!("extends: base.yaml\n{OWN}"));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let engine = runtime
        .block_on(Engine::open(sandbox.path("home")))
        .unwrap();
    let add = |keys: &[&str], value: Value| {
        let remedy = json!({"path": keys, "value": value.to_string()});
        runtime.block_on(engine.call("apply_remedy", json!({"path": path, "remedy": remedy})))
    };
    for keys in [
        &["redact", "variables"][..],
        &["dependencies", "pay", "reads"],
    ] {
        let refusal = add(keys, json!(["other"])).unwrap_err().message;
        assert!(refusal.contains("from base.yaml"), "{refusal}");
    }
    let saved = add(&["trials"], json!(9)).unwrap();
    assert_eq!(saved["drill"]["trials"], 9);
    assert!(
        sandbox
            .read("child.yaml")
            .starts_with("extends: base.yaml\n")
    );
    assert_eq!(sandbox.read("base.yaml"), BASE);
}
