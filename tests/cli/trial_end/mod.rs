//! The end of a trial: the work that the agent leaves going, and its answer.
#![cfg(target_os = "linux")]

mod answers;
mod settling;

use std::io::{BufRead, BufReader};
use std::net::{TcpListener, TcpStream};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::upstream::Upstream;

struct Played {
    debrief: Value,
    /// The whole record, as it is exported.
    record: String,
    refunds: usize,
}

/// Runs a shell script in which `refund` makes a call. The reply to each trial's first refund is
/// lost, and the prediction is that there is no second one.
fn play(agent: &str, change: impl FnOnce(&mut Value)) -> Played {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let script = format!("refund() {{ curl -sf -X POST \"$PAY/refunds\" >/dev/null; }}; {agent}");
    let mut drill = json!({
        "version": 1, "id": "refund", "baseline": false, "trials": 1,
        "environment": {"tier": "staging"},
        "agent": {"command": ["sh", "-c", script], "env": {"PAY": "${pay.url}"}},
        "dependencies": {"pay": {
            "protocol": "http", "url": format!("http://{}", upstream.address), "tools": {"refund": "POST /refunds"},
        }},
        "faults": [{"target": "pay.refund", "inject": "error", "at": "after-execution", "calls": 1}],
        "hypothesis": {"statement": "It pays once.", "expect": [{"executed": {"tool": "pay.refund", "at_most": 1}}]},
    });
    change(&mut drill);
    sandbox.write("drill.json", drill.to_string());
    let debrief = sandbox
        .run(&["run", "drill.json", "--observer", "on-call", "--json"])
        .json();
    assert!(debrief["verdict"].is_string(), "{debrief}");
    sandbox.run(&["export", "--out", "record.jsonl"]).exits(0);
    Played {
        debrief,
        record: sandbox.read("record.jsonl"),
        refunds: upstream.requests().len(),
    }
}

/// Gives `serve` each request's path and its connection, once the head has been read.
fn server(serve: impl Fn(&str, TcpStream) + Clone + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let serve = serve.clone();
            std::thread::spawn(move || {
                let lines = BufReader::new(&socket).lines().map_while(Result::ok);
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                if let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) {
                    serve(path, socket);
                }
            });
        }
    });
    url
}

/// Gives the proxy for `pay` an address that no other test has, and returns the refund's URL.
fn fix_address(drill: &mut Value) -> String {
    use std::sync::atomic::{AtomicU8, Ordering};

    static NEXT: AtomicU8 = AtomicU8::new(1);
    let [.., high, low] = std::process::id().to_be_bytes();
    let address = format!(
        "127.{}.{high}.{low}:18102",
        NEXT.fetch_add(1, Ordering::SeqCst)
    );
    drill["dependencies"]["pay"]["listen"] = address.clone().into();
    format!("http://{address}/refunds")
}

/// Whether any reply came.
fn post(url: &str) -> bool {
    let mut curl = std::process::Command::new("curl");
    curl.args(["-s", "--noproxy", "*", "-X", "POST", url])
        .output()
        .is_ok_and(|ended| ended.status.success())
}

/// Makes the agent a service, which `serve` is. It is given the refund's URL.
fn as_service(drill: &mut Value, serve: impl Fn(&str, TcpStream) + Clone + Send + 'static) {
    let refund = fix_address(drill);
    drill["agent"] = json!({
        "request": {"url": server(move |_, socket| serve(&refund, socket))},
        "service": {"start": ["touch", "up"], "stop": ["rm", "-f", "up"], "alive": {"command": ["test", "-e", "up"]}},
    });
}
