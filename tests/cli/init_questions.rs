//! The questions of `drillbook init`, at a terminal.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::support::skipped::skipped;
use crate::support::upstream::Upstream;
use crate::support::{DRILLBOOK, Ran, Sandbox, repository};

const COMMAND: &str = "The command that starts";

/// Runs `init`. Each answer is typed once, at the first question with its words; all else gets Enter.
fn interview(sandbox: &Sandbox, answers: Value, options: &[&str]) -> Ran {
    let person = repository().join("tests/subjects/person.py");
    let mut python = sandbox.program("python3", &[person.to_str().unwrap()]);
    python.args([&answers.to_string(), DRILLBOOK, "init"]);
    python.args(options).output().unwrap().into()
}

fn with_servers() -> Sandbox {
    let sandbox = Sandbox::new();
    let servers = json!({"servers": {
        "desk": {"command": "desk", "env": {"DESK_KEY": "${input:desk-key}"}},
        "pay": {"url": "https://${input:app}.pay.test/mcp"},
        "tools": {"command": "npx", "args": ["mcp-remote", "https://tools.test/mcp"]},
    }});
    sandbox.write(".vscode/mcp.json", servers.to_string());
    sandbox
}

#[test]
fn enter_at_every_question_leads_to_one_that_can_be_answered() {
    for command in ["true", "true .vscode/mcp.json"] {
        let sandbox = with_servers();
        // One that cannot be read comes before the one that can.
        sandbox.write(".mcp.json", "{");
        let answers = json!([
            [COMMAND, ""],
            [COMMAND, "true | true"],
            [COMMAND, command],
            ["A drill needs a dependency", ""],
            ["A drill needs a dependency", "SHOP_URL"],
            ["2 HTTP", "2"],
            ["Its real address", "not an address"],
            ["Where it really is", "http://localhost:9"],
        ]);
        interview(&sandbox, answers, &["--no-baseline"]).exits(0);
        let drill = sandbox.read("agent.yaml");
        assert!(
            drill.contains("SHOP_URL: ${shop.url}") && !drill.contains(".test"),
            "{drill}"
        );
    }
}

#[test]
fn what_a_configuration_leaves_open_is_asked_for_and_each_host_is_confirmed() {
    let sandbox = with_servers();
    let answers = json!([
        [COMMAND, "true .vscode/mcp.json"],
        ["needs DESK_KEY", "quince-4471"],
        ["needs APP", "shop"],
        ["call shop.pay.test", "yes"],
    ]);
    let shown = interview(&sandbox, answers, &["--no-baseline"])
        .exits(0)
        .stdout;
    let drill = sandbox.read("agent.yaml");
    for kept in ["https://shop.pay.test/mcp", "${env.DESK_KEY}"] {
        assert!(drill.contains(kept), "{drill}");
    }
    assert!(
        shown.contains("`tools` is left out") && !drill.contains("tools.test"),
        "{shown}"
    );
    assert!(!(shown + &drill).contains("quince"));
}

#[test]
fn a_dependency_in_the_code_does_not_let_the_baseline_reach_an_unconfirmed_host() {
    let (sandbox, shop, other) = (Sandbox::new(), Upstream::start(), Upstream::start());
    let script = format!(
        "import os, subprocess
for url in os.environ['SHOP_URL'], 'http://{}':
    subprocess.run(['curl', '-s', '-X', 'POST', url + '/refunds'])",
        other.address
    );
    sandbox.write("agent.py", script);
    let answers = json!([
        [COMMAND, "python3 agent.py"],
        ["reads SHOP_URL", format!("http://{}", shop.address)],
        ["Where should that lead in staging", "-"],
    ]);
    let ran = interview(&sandbox, answers, &[]);
    if ran.stdout.contains("cannot see or stop") {
        return skipped("the fence, which needs namespaces");
    }
    let shown = ran.exits(0).stdout;
    assert!(
        shown.contains(&format!("calls http://{}", other.address)),
        "{shown}"
    );
    assert_eq!((shop.requests().len(), other.requests().len()), (1, 0));
}
