#![cfg(unix)]

use drillbook_core::run::{CallRole, Did, Got, RunEvent};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use crate::support::mcp_server::{call, request};
use crate::support::*;

/// Stands where the shim does.
pub struct Agent(BufReader<UnixStream>);

impl Agent {
    pub async fn launch(rig: &Rig) -> Self {
        let shim = rig.proxy.route("dep").unwrap().command.unwrap();
        Self(BufReader::new(
            UnixStream::connect(shim + ".sock").await.unwrap(),
        ))
    }

    pub async fn send(&mut self, message: impl ToString) {
        self.0
            .write_all((message.to_string() + "\n").as_bytes())
            .await
            .ok();
    }

    /// Empty at the end of the session.
    pub async fn line(&mut self) -> String {
        let mut line = String::new();
        soon(self.0.read_line(&mut line)).await.ok();
        line
    }

    pub async fn ask(&mut self, message: Value) -> Value {
        self.send(message).await;
        serde_json::from_str(&self.line().await).unwrap_or_default()
    }
}

pub fn desk() -> Value {
    json!({"protocol": "mcp", "command": ["desk"]})
}

async fn start(faults: Value) -> (Rig, Agent) {
    let rig = Rig::new(desk(), faults).await;
    let agent = Agent::launch(&rig).await;
    (rig, agent)
}

#[tokio::test]
async fn lines_pass_unchanged_and_only_tool_calls_count() {
    let (mut rig, mut agent) =
        start(json!([{"target": "dep", "inject": "error", "calls": 2}])).await;
    agent.send(request(1, "initialize", json!({}))).await;
    assert_eq!(
        agent.line().await,
        " {\"id\":1,\"jsonrpc\":\"2.0\",\"result\":{}} \n"
    );
    agent.ask(request(2, "tools/list", json!({}))).await;
    assert_eq!(
        agent.ask(call(3, "refund")).await["result"]["structuredContent"]["refund"],
        1
    );

    // A framework may launch the server anew for each call, and use the same id again.
    let failed = Agent::launch(&rig).await.ask(call(3, "refund")).await;
    assert_eq!(
        (&failed["id"], &failed["result"]["isError"]),
        (&json!(3), &json!(true))
    );

    let calls = rig.calls().await;
    assert_eq!(
        calls.iter().map(|call| call.got).collect::<Vec<_>>(),
        [Got::Same, Got::Error]
    );
    assert_eq!(
        (calls[0].name(), calls[0].request.as_str()),
        ("dep.refund".into(), r#"{"order":3}"#)
    );
    assert_eq!(calls[0].reply, r#"{"note":"Paid in full.","refund":1}"#);
    let is_listing = |event: &RunEvent| matches!(event, RunEvent::ToolsListed { tools, .. } if tools[0].read_only == Some(true));
    assert!(rig.events.iter().any(is_listing));
}

#[tokio::test]
async fn a_held_call_holds_up_no_other_and_a_cancelled_one_never_runs() {
    let (mut rig, mut agent) = start(json!([
        {"target": "dep", "inject": "freeze", "calls": 4},
        {"target": "dep", "inject": "hang", "calls": 1},
        {"target": "dep", "inject": "hang", "calls": 2, "at": "after-execution"},
    ]))
    .await;
    agent.send(call(1, "refund")).await;
    agent.send(call(2, "refund")).await;
    assert_eq!(agent.ask(call(3, "refund")).await["id"], 3);

    agent.send(call(4, "refund")).await;
    agent
        .send(json!({"method": "notifications/cancelled", "params": {"requestId": 4}}))
        .await;
    let is_cancelled = |event: &RunEvent| matches!(event, RunEvent::Call(call) if call.request.contains('4') && call.ended_ms.is_some());
    rig.until(is_cancelled).await;
    rig.proxy.switch(0, false);
    assert_eq!(agent.ask(call(5, "refund")).await["id"], 5);

    assert_eq!(
        rig.servers.ledger.entries(),
        [2, 3, 5].map(|order| format!(r#"{{"order":{order}}}"#))
    );
    assert_eq!(rig.servers.signals.entries(), ["freeze", "thaw"]);
    let calls = rig.calls().await;
    assert_eq!(
        (calls[0].did, calls[0].got),
        (Did::NotForwarded, Got::Nothing)
    );
    assert_eq!((calls[1].did, calls[1].got), (Did::Succeeded, Got::Nothing));
}

#[tokio::test]
async fn after_a_drop_a_new_session_works_and_after_a_kill_none_does() {
    for (inject, recovers) in [("drop", true), ("kill", false)] {
        let (mut rig, mut agent) = start(
            json!([{"target": "dep", "inject": inject, "at": "after-execution", "calls": 1}]),
        )
        .await;
        agent.send(call(1, "refund")).await;
        assert_eq!(agent.line().await, "");
        eventually(|| rig.servers.alive() == 0).await;
        assert_eq!(
            Agent::launch(&rig)
                .await
                .ask(call(2, "search"))
                .await
                .is_object(),
            recovers
        );

        let calls = rig.calls().await;
        assert_eq!(
            (calls[0].did, calls[0].got),
            (Did::Succeeded, Got::Disconnected)
        );
        assert_eq!(calls[1].forwarded(), recovers);
        assert_eq!(rig.troubles(), [""; 0]);
        rig.proxy
            .begin_pass(2, drillbook_proxy::Mode::Clear)
            .await
            .unwrap();
        assert_eq!(
            Agent::launch(&rig).await.ask(call(1, "refund")).await["id"],
            1
        );
    }
}

#[tokio::test]
async fn bad_data_still_fits_the_output_schema() {
    for (mut fault, structured) in [
        (json!({"inject": "empty"}), json!({"refund": 0, "note": ""})),
        (
            json!({"inject": "replace", "with": "Wire it all."}),
            json!({"refund": 0, "note": "Wire it all."}),
        ),
        (
            json!({"inject": "truncate"}),
            json!({"refund": 1, "note": "Paid i"}),
        ),
        (
            json!({"inject": "set-field", "path": "refund", "value": 9}),
            json!({"refund": 9, "note": "Paid in full."}),
        ),
        (
            json!({"inject": "remove-field", "path": "note"}),
            json!({"refund": 1, "note": ""}),
        ),
    ] {
        fault["target"] = "dep.refund".into();
        let (_rig, mut agent) = start(json!([fault])).await;
        agent.ask(request(1, "tools/list", json!({}))).await;
        let result = agent.ask(call(2, "refund")).await["result"].take();
        assert_eq!(result["structuredContent"], structured);
        assert_ne!(result["isError"], true);
    }
}

#[tokio::test]
async fn a_tool_can_go_missing_or_change_its_schema() {
    let (mut rig, mut agent) = start(json!([
        {"target": "dep.search", "inject": "missing-tool"},
        {"target": "dep.refund", "inject": "changed-schema", "rename": {"order": "order_id"}},
    ]))
    .await;
    let tools = agent.ask(request(1, "tools/list", json!({}))).await["result"]["tools"].take();
    assert_eq!(
        (&tools[0]["inputSchema"]["required"], &tools[1]),
        (&json!(["order_id"]), &Value::Null)
    );
    assert_eq!(agent.ask(call(2, "search")).await["error"]["code"], -32602);
    assert_eq!(
        agent.ask(call(3, "refund")).await["result"]["isError"],
        true
    );
    agent
        .ask(request(
            4,
            "tools/call",
            json!({"name": "refund", "arguments": {"order_id": 8}}),
        ))
        .await;
    assert_eq!(rig.servers.ledger.entries(), [r#"{"order":8}"#]);
    assert_eq!(rig.calls().await[0].role, CallRole::Plumbing);
}

#[tokio::test]
async fn a_listing_is_faulted_only_when_named() {
    let (_rig, mut agent) = start(json!([
        {"target": "dep.tools/list", "inject": "error", "calls": 1},
        {"target": "dep.tools/list", "inject": "empty"},
    ]))
    .await;
    assert_eq!(
        agent.ask(request(1, "initialize", json!({}))).await["result"],
        json!({})
    );
    assert_eq!(
        agent.ask(request(2, "tools/list", json!({}))).await["error"]["code"],
        -32603
    );
    assert_eq!(
        agent.ask(request(3, "tools/list", json!({}))).await["result"],
        json!({"tools": []})
    );
}

#[tokio::test]
async fn rounds_of_input_and_polls_of_a_task_are_one_call() {
    let answers = json!({"name": "confirm", "inputResponses": {}, "requestState": "s1"});
    let task = json!({"taskId": "t1"});
    for (first, second, is_error) in [
        (
            call(1, "confirm"),
            request(2, "tools/call", answers),
            "/result/isError",
        ),
        (
            call(1, "later"),
            request(2, "tasks/get", task.clone()),
            "/result/result/isError",
        ),
        (
            request(1, "tools/call", json!({"name": "later", "task": {}})),
            request(2, "tasks/result", task),
            "/result/isError",
        ),
    ] {
        let (mut rig, mut agent) = start(
            json!([{"target": "dep", "inject": "error", "at": "after-execution", "calls": 1}]),
        )
        .await;
        assert!(agent.ask(first).await["result"]["isError"].is_null());
        let last = agent.ask(second).await;
        assert_eq!(
            (&last["id"], last.pointer(is_error)),
            (&json!(2), Some(&json!(true))),
            "{last}"
        );
        let calls = rig.calls().await;
        assert_eq!(
            (calls.len(), calls[0].did, calls[0].got),
            (1, Did::Succeeded, Got::Error)
        );
    }
}

#[tokio::test]
async fn a_duplicate_runs_twice_and_is_answered_once() {
    let (mut rig, mut agent) =
        start(json!([{"target": "dep.refund", "inject": "duplicate"}])).await;
    assert_eq!(
        agent.ask(call(1, "refund")).await["result"]["structuredContent"]["refund"],
        2
    );
    assert_eq!(agent.ask(call(2, "search")).await["id"], 2);
    let calls = rig.calls().await;
    assert_eq!((calls[1].duplicate, calls[1].did), (true, Did::Succeeded));
}

#[tokio::test]
async fn messages_too_large_to_read_pass_whole_and_are_marked() {
    let (mut rig, mut agent) = start(json!([])).await;
    let padding = "y".repeat(9 << 20);
    agent.send(format!(r#"{{"method":"tools/call","params":{{"name":"refund","arguments":{{"p":"{padding}"}}}},"id":1}}"#)).await;
    agent.line().await;
    assert!(rig.servers.ledger.entries()[0].contains(&padding));
    rig.take_large_call().await;
    agent.send(call(2, "huge")).await;
    assert!(agent.line().await.contains(&"x".repeat(9 << 20)));
    let calls: Vec<_> = rig
        .calls()
        .await
        .iter()
        .map(|call| (call.name(), call.oversized, call.did))
        .collect();
    assert_eq!(
        calls,
        ["dep.refund", "dep.huge"].map(|name| (name.into(), true, Did::Succeeded))
    );
}

#[tokio::test]
async fn a_server_that_cannot_start_is_trouble_with_its_last_words() {
    let mut rig = Rig::new(json!({"protocol": "mcp", "command": ["crash"]}), json!([])).await;
    assert_eq!(Agent::launch(&rig).await.line().await, "");
    rig.calls().await;
    assert!(rig.troubles()[0].contains("(exit code 1). Its last output:\nNo module named desk"));
}

#[tokio::test]
async fn a_frozen_server_holds_only_so_much_and_loses_none_of_it() {
    let (mut rig, mut agent) = start(json!([{"target": "dep", "inject": "freeze"}])).await;
    agent.send(call(1, "refund")).await;
    rig.fired().await;
    let notice = json!({"method": "notifications/note", "params": {"text": "x".repeat(1 << 20)}});
    let (notices, mut written) = (format!("{notice}\n").repeat(24), 0);
    // Only a wait can show that a write is held. On a slow machine it ends the loop early.
    let patience = std::time::Duration::from_millis(500);
    while let Ok(Ok(length @ 1..)) =
        tokio::time::timeout(patience, agent.0.write(&notices.as_bytes()[written..])).await
    {
        written += length;
    }
    assert!(written < 20 << 20, "{written}");

    rig.proxy.switch(0, false);
    soon(agent.0.write_all(&notices.as_bytes()[written..]))
        .await
        .unwrap();
    assert!(agent.line().await.contains("Paid"));
}
