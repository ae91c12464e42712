//! A scripted MCP server, and a launcher that runs it as a task in place of a process.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use drillbook_core::drill::Argv;
use drillbook_proxy::{BoxFuture, Control, Launcher, Process};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, duplex};
use tokio_util::sync::CancellationToken;

use super::Ledger;

pub fn request(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn call(id: u64, tool: &str) -> Value {
    request(
        id,
        "tools/call",
        json!({"name": tool, "arguments": {"order": id}}),
    )
}

/// Each execution of a tool goes in the ledger, with its arguments.
pub fn answer(message: &Value, ledger: &Ledger) -> Option<Value> {
    if let Some(batch) = message.as_array() {
        return Some(
            batch
                .iter()
                .filter_map(|member| answer(member, ledger))
                .collect(),
        );
    }
    let (id, params) = (message.get("id")?, &message["params"]);
    let execute = || {
        let receipt =
            json!({"refund": ledger.add(params["arguments"].to_string()), "note": "Paid in full."});
        json!({"content": [{"type": "text", "text": receipt.to_string()}], "structuredContent": receipt})
    };
    let result = match (message["method"].as_str()?, params["name"].as_str()) {
        ("tools/list", _) => json!({"tools": [
            {"name": "search", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true}},
            {
                "name": "refund",
                "inputSchema": {"type": "object", "properties": {"order": {}}, "required": ["order"]},
                "outputSchema": {
                    "type": "object", "required": ["refund", "note"],
                    "properties": {"refund": {"type": "integer"}, "note": {"type": "string"}},
                },
            },
        ]}),
        (_, Some("confirm")) if params["inputResponses"].is_null() => {
            json!({"resultType": "input_required", "requestState": "s1"})
        }
        (_, Some("later")) if params["task"].is_null() => {
            json!({"resultType": "task", "taskId": "t1"})
        }
        (_, Some("later")) => json!({"task": {"taskId": "t1", "status": "working"}}),
        (_, Some("huge")) => json!({"content": [{"type": "text", "text": "x".repeat(9 << 20)}]}),
        ("tasks/get", _) => json!({"taskId": "t1", "status": "completed", "result": execute()}),
        ("tools/call" | "tasks/result", _) => execute(),
        _ => json!({}),
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

#[derive(Default)]
pub struct StdioServers {
    pub ledger: Ledger,
    /// What was done to the processes.
    pub signals: Ledger,
    launched: Mutex<Vec<CancellationToken>>,
}

impl StdioServers {
    pub fn alive(&self) -> usize {
        self.launched
            .lock()
            .unwrap()
            .iter()
            .filter(|ended| !ended.is_cancelled())
            .count()
    }
}

struct Task {
    ended: CancellationToken,
    signals: Ledger,
}

impl Launcher for StdioServers {
    fn launch<'a>(
        &'a self,
        _: &'a str,
        command: &'a Argv,
        _: &'a BTreeMap<String, String>,
    ) -> BoxFuture<'a, Result<Process, String>> {
        let ((stdin, input), (mut output, stdout)) = (duplex(1 << 16), duplex(1 << 16));
        let (ended, ledger) = (CancellationToken::new(), self.ledger.clone());
        self.launched.lock().unwrap().push(ended.clone());
        let (guard, crashes) = (ended.clone().drop_guard(), command[0] == "crash");
        tokio::spawn(ended.clone().run_until_cancelled_owned(async move {
            let (_guard, mut lines) = (guard, BufReader::new(input).lines());
            while !crashes && let Ok(Some(line)) = lines.next_line().await {
                if let Some(reply) =
                    answer(&serde_json::from_str(&line).unwrap_or_default(), &ledger)
                {
                    // The spaces show that nothing serializes it again.
                    output
                        .write_all(format!(" {reply} \n").as_bytes())
                        .await
                        .ok();
                }
            }
        }));
        let process = Process {
            stdin: Box::new(stdin),
            stdout: Box::new(stdout),
            stderr: Box::new(&b"No module named desk"[..]),
            control: Arc::new(Task {
                ended,
                signals: self.signals.clone(),
            }),
        };
        Box::pin(async { Ok(process) })
    }
}

impl Control for Task {
    fn kill(&self) -> BoxFuture<'_, ()> {
        Box::pin(async { self.ended.cancel() })
    }

    fn freeze(&self) -> BoxFuture<'_, ()> {
        self.signals.add("freeze");
        Box::pin(async {})
    }

    fn thaw(&self) -> BoxFuture<'_, ()> {
        self.signals.add("thaw");
        Box::pin(async {})
    }

    fn exited(&self) -> BoxFuture<'_, String> {
        Box::pin(async {
            self.ended.cancelled().await;
            "exit code 1".into()
        })
    }
}
