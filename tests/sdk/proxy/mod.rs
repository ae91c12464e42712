//! Official clients behave the same with and without the proxy, and meet each fault as they would
//! meet the real thing. The clients and servers are in `tests/subjects/proxy`.

mod a2a;
mod mcp;
mod models;
mod processes;
mod providers;

use serde_json::{Value, json};

use crate::support::{Sandbox, python, repository};

fn subject(file: &str) -> String {
    repository()
        .join("tests/subjects")
        .join(file)
        .display()
        .to_string()
}

fn script(file: &str) -> Vec<String> {
    vec![
        python("sdks").display().to_string(),
        subject(&format!("proxy/{file}")),
    ]
}

/// A server that the drill starts, and that leaves its port in `NAME.port` for a client that goes
/// round the proxy.
fn listening(name: &str, protocol: &str, path: &str, command: &[String]) -> Value {
    let note_port = format!("echo $0 > {name}.port; PORT=$0 exec \"$@\"");
    let command = [
        &["sh".into(), "-c".into(), note_port, "${port}".into()],
        command,
    ]
    .concat();
    json!({"protocol": protocol, "url": format!("http://127.0.0.1:${{port}}{path}"), "command": command})
}

/// Runs `client` as the agent, with `endpoints` and `cases` as its arguments. In `endpoints`,
/// `@NAME@` stands for the port of a server. With no fault it is a baseline, and else one trial.
/// Returns what the client saw, and the calls in the record.
fn drill(
    client: &[String],
    endpoints: Value,
    cases: &[&str],
    dependencies: Value,
    faults: &[Value],
) -> (Value, Vec<Value>) {
    let fill_ports = r#"e=$1 c=$2; shift 2
        for f in *.port; do e=$(printf %s "$e" | sed "s/@$(basename "$f" .port)@/$(cat "$f")/g"); done
        exec "$@" "$e" "$c""#;
    let (endpoints, cases) = (endpoints.to_string(), json!(cases).to_string());
    let wrapper = ["sh", "-c", fill_ports, "sh", &endpoints, &cases].map(String::from);
    let command = [&wrapper, client].concat();
    let drill = json!({
        "version": 1, "id": "sdk", "environment": {"tier": "staging"},
        "agent": {"command": command, "timeout": "5m"},
        "dependencies": dependencies, "faults": faults, "baseline": faults.is_empty(), "trials": 1,
        "hypothesis": {"statement": "The client finishes.", "expect": [{"finished": {"within": "5m"}}]},
    });
    let sandbox = Sandbox::new();
    sandbox.write("drill.yaml", serde_json::to_string_pretty(&drill).unwrap());
    let run = match faults {
        [] => sandbox.json(&["baseline", "drill.yaml"], 0),
        _ => sandbox.json(&["run", "drill.yaml", "--observer", "Tester"], 0),
    };
    let pass = if faults.is_empty() { "0" } else { "1" };
    let shown = sandbox.json(&["show", run["run"].as_str().unwrap(), "--trial", pass], 0);
    let seen = serde_json::from_str(&sandbox.read("seen.json")).unwrap();
    (seen, shown["calls"].as_array().unwrap().clone())
}

/// `fault`, for the calls to `target` whose argument `key` is `case`.
fn on_case(target: &str, key: &str, case: &str, mut fault: Value) -> Value {
    (fault["target"], fault["when"]) = (target.into(), json!({key: case}));
    fault
}
