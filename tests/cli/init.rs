//! Connecting an agent with `drillbook init`.

use serde_json::json;

use crate::support::upstream::Upstream;
use crate::support::{DRILLBOOK, Ran, Sandbox};

/// Refunds through a stdio MCP server that it finds in the configuration file that it is given.
const MCP_AGENT: &str = r#"
import json, subprocess, sys
entry = json.load(open(sys.argv[1]))["mcpServers"]["pay"]
server = subprocess.Popen([entry["command"], *entry["args"]], stdin=-1, stdout=-1, text=True)
def ask(id, method, **params):
    print(json.dumps(dict(jsonrpc="2.0", id=id, method=method, params=params)), file=server.stdin, flush=True)
    return json.loads(server.stdout.readline())["result"]
ask(1, "tools/list")
for id in (2, 3):
    if not ask(id, "tools/call", name="issue_refund", arguments={"order": 1}).get("isError"):
        break
"#;

const MCP_SERVER: &str = r#"
import json, os, sys
for line in sys.stdin:
    request = json.loads(line)
    text = "paid with " + os.environ["SMTP_PW"]
    result = {"content": [{"type": "text", "text": text}]}
    if request["method"] == "tools/list":
        result = {"tools": [{"name": "issue_refund"}, {"name": "list_refunds"}]}
    else:
        print(text, file=open("ledger", "a"))
    print(json.dumps(dict(jsonrpc="2.0", id=request["id"], result=result)), flush=True)
"#;

const CONFIG: &str = r#"{
  // The team's own.
  "mcpServers": {
    "pay": {
      "command": "python3",
      "args": ["pay.py",],
      "cwd": "${workspaceFolder}/tools",
      "env": { "SMTP_PW": "pay-secret-9", "REGION": "eu-west-1" },
    },
    "other": { "command": "never-started" },
  },
}"#;

#[test]
fn an_imported_configuration_leads_to_a_first_finding() {
    let sandbox = Sandbox::new();
    sandbox.write("agent.py", MCP_AGENT);
    sandbox.write("tools/pay.py", MCP_SERVER);
    sandbox.write(".mcp.json", CONFIG);
    let agent = "python3 agent.py .mcp.json";
    let made = sandbox.json(
        &[
            "init",
            "--agent",
            agent,
            "--import",
            ".mcp.json",
            "--only",
            "pay",
            "--plain",
            "REGION",
        ],
        0,
    );

    let tools = &made["map"]["dependencies"][0]["tools"];
    assert_eq!(
        (&tools[0]["calls"], &tools[0]["writes"]),
        (&json!(1), &json!(true))
    );
    assert_eq!(
        (&tools[1]["calls"], &tools[1]["writes"]),
        (&json!(0), &json!(false))
    );
    assert_eq!(made["to_export"], json!(["SMTP_PW"]));
    assert_eq!(sandbox.read("tools/ledger"), "paid with pay-secret-9\n");
    assert_eq!(sandbox.read(".mcp.json"), CONFIG);
    assert!(
        !sandbox.path("agent.yaml").exists(),
        "the draft gives way to the drill"
    );
    let baseline = sandbox
        .json(&["show", made["run"].as_str().unwrap()], 0)
        .to_string();
    assert!(
        baseline.contains("paid with") && !baseline.contains("pay-secret-9"),
        "{baseline}"
    );
    let path = made["path"].as_str().unwrap();
    assert!(
        sandbox.read(path).contains("${env.SMTP_PW}")
            && !sandbox.read(path).contains("pay-secret-9")
    );

    let mut run = sandbox.command(&["run", path, "--observer", "on-call", "--json"]);
    let ran = Ran::from(run.env("SMTP_PW", "pay-secret-9").output().unwrap()).exits(1);
    let id = ran.json()["run"].as_str().unwrap().to_owned();
    let recorded = sandbox.json(&["show", &id], 0).to_string();
    assert!(recorded.contains("paid with") && !recorded.contains("pay-secret-9"));
    assert!(sandbox.read(path).contains("REGION: eu-west-1"));
    assert_eq!(sandbox.json(&["findings"], 0)[0]["state"], "open");
}

#[test]
fn http_routes_get_names_and_a_second_drill_overwrites_nothing() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write(
        "shop.sh",
        "curl -sf $SHOP_URL/orders/1042; curl -sf -X POST $SHOP_URL/refunds; true",
    );
    let shop = format!("SHOP_URL=http://{}", upstream.address);
    let first = sandbox.json(&["init", "--agent", "sh shop.sh", "--http", &shop], 0);
    assert_eq!(
        first["proposals"][0]["proposal"]["fault"]["target"],
        "shop.post_refunds"
    );
    let path = first["path"].as_str().unwrap();
    let text = sandbox.read(path);
    sandbox.json(&["run", path, "--observer", "on-call"], 0);

    let second = sandbox.json(&["init", "--from", path], 0);
    assert!(
        second["path"]
            .as_str()
            .unwrap()
            .ends_with("reply-lost-2.yaml")
    );
    assert_eq!(sandbox.read(path), text);
    sandbox.json(&["init", "--from", path, "--pick", "99"], 2);
}

#[test]
fn a_read_stays_a_read_and_what_is_confirmed_is_in_every_drill_picked() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("shop.sh", "curl -sf -X POST $SHOP_URL/lookup_order");
    let shop = format!("SHOP_URL=http://{}", upstream.address);
    let first = sandbox.json(&["init", "--agent", "sh shop.sh", "--http", &shop], 0);
    let from = ["init", "--from", first["path"].as_str().unwrap()];
    assert_eq!(sandbox.json(&from, 0)["proposals"], first["proposals"]);

    let confirmed = ["--writes", "shop.post_lookup_order", "--pick", "1,3"];
    let made = sandbox.json(&[&from[..], &confirmed].concat(), 0);
    let paths = made["paths"].as_array().unwrap();
    assert_eq!(paths.len(), 2);
    for (path, kind) in paths.iter().zip(["reply-lost.yaml", "dies.yaml"]) {
        let path = path.as_str().unwrap();
        assert!(
            path.ends_with(kind) && sandbox.read(path).contains("writes:"),
            "{path}"
        );
    }
    sandbox.json(&[&from[..], &["--reads", "shop.typo"]].concat(), 2);

    let fenced = [
        "init",
        "--agent",
        "true",
        "--http",
        &shop,
        "--fence",
        "--no-baseline",
    ];
    sandbox.json(&fenced, 0);
    assert!(sandbox.read("agent.yaml").contains("fence: true"));
}

#[test]
fn what_stands_in_the_way_is_named_and_nothing_typed_is_lost() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let shop = format!("SHOP_URL=http://{}", upstream.address);
    let says = |args: &[&str], exit, cause: &str| {
        let printed = sandbox.json(&[&["init"], args].concat(), exit).to_string();
        assert!(printed.contains(cause), "{printed}");
    };
    says(&[], 2, "--agent");
    says(&["--agent", "true"], 2, "Add a dependency");
    says(
        &["--agent", "true", "--import", "none.json"],
        2,
        "does not exist",
    );
    let unconfirmed = [
        "--agent",
        "true",
        "--http",
        "A=https://shop.invalid",
        "--no-baseline",
    ];
    says(&unconfirmed, 2, "--staging shop.invalid");
    assert!(!sandbox.path("agent.yaml").exists());
    says(
        &["--agent", "true", "--http", &shop],
        4,
        "called nothing through the proxy",
    );
    says(
        &["--agent", "false", "--http", &shop],
        4,
        "exited with code 1",
    );
    assert!(sandbox.read("agent.yaml").contains("false"));
}

/// Runs its arguments in a terminal, presses Ctrl-C at the first question, and exits as they do.
const INTERRUPTER: &str = r#"
import os, pty, signal, sys
child, terminal = pty.fork()
if child == 0:
    os.execv(sys.argv[1], sys.argv[1:])
signal.signal(signal.SIGALRM, lambda *_: os.kill(child, signal.SIGKILL))
signal.alarm(120)
shown = b""
while b"Which drill?" not in shown:
    shown += os.read(terminal, 4096)
os.write(terminal, b"\x03")
sys.exit(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"#;

#[test]
fn ctrl_c_ends_the_questions_that_follow_the_baseline() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    sandbox.write("shop.sh", "curl -sf -X POST $SHOP_URL/refunds");
    let shop = format!("SHOP_URL=http://{}", upstream.address);
    let args = [
        "-c",
        INTERRUPTER,
        DRILLBOOK,
        "init",
        "--agent",
        "sh shop.sh",
        "--http",
        &shop,
    ];
    Ran::from(sandbox.program("python3", &args).output().unwrap()).exits(5);
}

#[test]
fn a_module_s_azure_client_is_given_only_the_variable_that_it_reads() {
    let sandbox = Sandbox::new();
    sandbox.write("shop/agent.py", "from .llm import client");
    sandbox.write(
        "shop/llm.py",
        "client = AzureOpenAI(azure_endpoint=os.environ['LLM'])",
    );
    let agent = ["init", "--agent", "python -m shop.agent", "--no-baseline"];
    sandbox.json(
        &[&agent[..], &["--openai", "http://localhost:9"]].concat(),
        0,
    );
    let drill = sandbox.read("agent.yaml");
    assert!(
        drill.contains("LLM: ${model.url}") && !drill.contains("OPENAI_BASE_URL"),
        "{drill}"
    );
}

#[test]
fn options_give_and_then_confirm_a_host_of_claude_code_s_own_project() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("").canonicalize().unwrap();
    let server = json!({"command": "npx", "args": ["mcp-remote", "https://${APP}.pay.test/mcp"]});
    let config = json!({"projects": {folder.to_str().unwrap(): {"mcpServers": {"pay": server}}}});
    sandbox.write("user/.claude.json", config.to_string());
    let mut init = vec!["init", "--no-baseline", "--import", "user/.claude.json"];
    init.extend(["--agent", "agent user/.claude.json"]);
    for missing in [["--env", "APP=VALUE"], ["--staging", "value.pay.test"]] {
        let refused = sandbox.run(&init).exits(2).stderr;
        assert!(refused.contains(&missing.join(" ")), "{refused}");
        init.extend(missing);
    }
    sandbox.json(&init, 0);
    assert!(
        sandbox
            .read("agent.yaml")
            .contains("https://VALUE.pay.test/mcp")
    );
}

#[test]
fn options_make_a_conversation() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let chat = "while printf 'You: '; read turn; do [ $turn = Hello ] || curl -sf -X POST $SHOP_URL/$turn; done";
    sandbox.write("chat.sh", chat);
    let shop = format!("SHOP_URL=http://{}", upstream.address);
    let turns = ["--input", "Hello", "--then", "refunds", "--prompt", "You: "];
    let init = ["init", "--agent", "sh chat.sh", "--http", &shop];
    let made = sandbox.json(&[&init[..], &turns].concat(), 0);
    assert_eq!(upstream.requests(), ["POST /refunds"]);
    let shown = sandbox.run(&["show", made["run"].as_str().unwrap()]).stdout;
    assert!(shown.contains("Turn 2. The user said"), "{shown}");
}

#[test]
fn a_drill_that_python_wrote_keeps_its_emoji() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let drill = json!({
        "version": 1, "id": "laugh", "environment": {"tier": "staging"},
        "agent": {"command": ["sh", "-c", "cat >heard; curl -s ${pay.url}"], "input": "EMOJI"},
        "dependencies": {"pay": {"protocol": "http", "url": format!("http://{}", upstream.address)}},
    });
    sandbox.write(
        "drill.json",
        drill.to_string().replace("EMOJI", r"\ud83d\ude02"),
    );
    sandbox.json(&["baseline", "drill.json"], 0);
    assert_eq!(sandbox.read("heard").trim(), "😂");
}

#[test]
fn the_help_of_intercept_names_every_protocol() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["init", "--help"]).stdout;
    let listed = help.split_once("PROTOCOL").unwrap().1;
    let listed = listed.split_once("--stand-in").unwrap().0;
    let schema = sandbox.run(&["schema"]).json();
    for protocol in schema["$defs"]["Protocol"]["enum"].as_array().unwrap() {
        assert!(listed.contains(protocol.as_str().unwrap()), "{protocol}");
    }
}
