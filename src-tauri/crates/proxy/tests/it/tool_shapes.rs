//! Every way in which a model's reply can call a tool.

use drillbook_core::run::{Call, CallRole, Did};
use serde_json::{Value, json};

use crate::support::*;

const VERTEX: &str = "/projects/p/locations/l/publishers/anthropic/models/claude:rawPredict";

/// The calls that these requests and replies leave.
async fn record(protocol: &str, path: &str, replies: &[String], requests: &[Value]) -> Vec<Call> {
    let mut rig = Rig::new(scripted(protocol, replies).await.0, json!([])).await;
    for request in requests {
        rig.send("dep", path, request).await;
    }
    rig.calls().await
}

fn summary(calls: &[Call]) -> Vec<String> {
    let line = |call: &Call| {
        format!(
            "{} {} {:?} {}",
            call.name(),
            call.request,
            call.did,
            call.reply
        )
    };
    functions(calls).into_iter().map(line).collect()
}

#[tokio::test]
async fn each_item_that_the_agent_runs_is_paired_with_its_result() {
    let failed =
        json!([{"stdout": "", "stderr": "no", "outcome": {"type": "exit", "exit_code": 1}}]);
    for (item, result, expected) in [
        (
            json!({"type": "custom_tool_call", "name": "sql", "input": "DROP"}),
            json!({"output": "ok"}),
            "dep.sql DROP Succeeded ok",
        ),
        (
            json!({"type": "shell_call", "action": {"commands": ["rm"]}}),
            json!({"output": failed}),
            r#"dep.shell {"commands":["rm"]} Failed no"#,
        ),
        (
            json!({"type": "local_shell_call", "action": {}}),
            json!({"call_id": null, "id": "c", "output": "ok"}),
            "dep.local_shell {} Succeeded ok",
        ),
        (
            json!({"type": "apply_patch_call", "operation": {}}),
            json!({"status": "failed"}),
            "dep.apply_patch {} Failed ",
        ),
        (
            json!({"type": "computer_call", "actions": [1]}),
            json!({"output": {"type": "computer_screenshot"}}),
            "dep.computer [1] Succeeded ",
        ),
    ] {
        let (mut item, mut result) = (item, result);
        item["call_id"] = "c".into();
        result["type"] = format!("{}_output", item["type"].as_str().unwrap()).into();
        result
            .as_object_mut()
            .unwrap()
            .entry("call_id")
            .or_insert("c".into());
        let reply = json!({"id": "r", "output": [item]});
        let streamed = stream(&[
            json!({"type": "response.output_item.added", "item": item}),
            json!({"type": "response.output_item.done", "item": item}),
            json!({"type": "response.completed", "response": reply}),
        ]);
        for reply in [reply.to_string(), streamed] {
            let requests = [
                json!({}),
                json!({"previous_response_id": "r", "input": [result]}),
            ];
            let replies = [reply, json!({"output": []}).to_string()];
            let calls = record(
                "openai",
                "/openai/responses?api-version=1",
                &replies,
                &requests,
            )
            .await;
            assert_eq!(summary(&calls), [expected]);
            assert_eq!(calls[0].unseen, []);
        }
    }
}

#[tokio::test]
async fn a_tool_that_the_provider_ran_is_recorded_as_done() {
    let item = json!({"type": "mcp_call", "id": "m", "name": "delete", "arguments": "{}", "output": "Gone"});
    let used = |kind| json!({"type": kind, "id": "s", "name": "delete", "input": {}});
    let result = json!({"type": "mcp_tool_result", "tool_use_id": "s", "content": [{"type": "text", "text": "Gone"}]});
    let streamed = stream(&[
        json!({"type": "content_block_start", "index": 0, "content_block": used("server_tool_use")}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "content_block_start", "index": 1, "content_block": result}),
    ]);
    for (protocol, path, reply) in [
        (
            "openai",
            "/responses",
            json!({"output": [item]}).to_string(),
        ),
        (
            "anthropic",
            VERTEX,
            json!({"content": [used("mcp_tool_use"), result]}).to_string(),
        ),
        ("anthropic", "/v1/messages", streamed),
    ] {
        let replies = [reply];
        let calls = record(protocol, path, &replies, &[json!({})]).await;
        assert_eq!(summary(&calls), ["dep.delete {} Succeeded Gone"]);

        let dependencies = json!({"dep": scripted(protocol, &replies).await.0});
        let rig = Rig::of(
            json!({"dependencies": dependencies, "stop_when": {"forbidden": ["dep.delete"]}}),
        )
        .await;
        post(rig.url(path), "{}").await.ok();
        assert!(format!("{:?}", rig.stop_cause().await).contains("provider ran"));
    }
}

#[tokio::test]
async fn streamed_calls_are_told_apart_however_they_are_numbered() {
    let piece = |id: Value, name: Value, arguments| json!({"id": id, "function": {"name": name, "arguments": arguments}});
    let rest = || piece(Value::Null, Value::Null, "1}");
    for (ids, second) in [
        (["a", "b"].map(Value::from), "delete"),
        ([Value::Null, Value::Null], "lookup"),
    ] {
        for index in [json!(null), json!(0)] {
            let [one, other] = ids.clone();
            let pieces = [
                piece(one, "lookup".into(), r#"{"n":"#),
                rest(),
                piece(other, second.into(), r#"{"n":"#),
                rest(),
            ];
            let events = pieces.map(|mut piece| {
                piece["index"] = index.clone();
                json!({"choices": [{"delta": {"tool_calls": [piece]}}]})
            });
            let calls = record(
                "openai",
                "/chat/completions",
                &[stream(&events)],
                &[json!({})],
            )
            .await;
            let expected =
                ["lookup", second].map(|name| format!(r#"dep.{name} {{"n":1}} Unknown "#));
            assert_eq!(summary(&calls), expected);
        }
    }
}

#[tokio::test]
async fn legacy_calls_later_choices_and_invalid_arguments_are_recorded() {
    let message = json!({"function_call": {"name": "delete", "arguments": "{'id': 7"}});
    let reply =
        json!({"choices": [{"message": {"content": "Hm."}}, {"index": 1, "message": message}]});
    let result = json!({"messages": [{"role": "function", "name": "delete", "content": "Gone"}]});
    let replies = [reply.to_string(), chat(json!({}))];
    let calls = record(
        "openai",
        "/openai/deployments/d/chat/completions",
        &replies,
        &[json!({}), result],
    )
    .await;
    assert_eq!(summary(&calls), ["dep.delete {'id': 7 Succeeded Gone"]);
}

#[tokio::test]
async fn a_call_from_a_broken_stream_is_recorded_once_its_result_comes() {
    let call =
        json!({"index": 0, "id": "c", "function": {"name": "delete", "arguments": r#"{"id": 7}"#}});
    let replies = [
        stream(&[json!({"choices": [{"delta": {"tool_calls": [call]}}]})]),
        chat(json!({})),
    ];
    let fault = json!({"target": "dep", "inject": "drop", "at": "mid-reply", "calls": 1});
    let mut rig = Rig::new(scripted("openai", &replies).await.0, json!([fault])).await;
    let result = json!({"messages": [{"role": "tool", "tool_call_id": "c", "content": "Gone"}]});
    for request in [json!({"stream": true}), result] {
        rig.send("dep", "/chat/completions", request).await;
    }
    assert_eq!(
        summary(&rig.calls().await),
        [r#"dep.delete {"id": 7} Succeeded Gone"#]
    );
}

#[tokio::test]
async fn a_background_reply_is_one_call_however_often_it_is_polled() {
    let item =
        json!({"type": "function_call", "call_id": "c", "name": "delete", "arguments": "{}"});
    let queued = json!({"id": "r", "status": "queued", "output": []}).to_string();
    let done =
        json!({"id": "r", "status": "completed", "output": [item], "usage": {"output_tokens": 9}});
    let replies = [queued.clone(), queued, done.to_string()];
    let mut rig = Rig::new(scripted("openai", &replies).await.0, json!([])).await;
    rig.send("dep", "/responses", json!({"background": true}))
        .await;
    for _ in 0..3 {
        read(client().get(rig.url("/responses/r")).send().await.unwrap()).await;
    }
    let [model, function] = &rig.every_call().await[..] else {
        panic!("{:?}", rig.events)
    };
    let tokens = model.model.as_ref().unwrap().output_tokens;
    assert_eq!(
        (model.role, model.did, tokens),
        (CallRole::Model, Did::Succeeded, 9)
    );
    assert_eq!(function.name(), "dep.delete");
}

#[tokio::test]
async fn documents_and_search_results_are_text() {
    let document = json!({"type": "document", "source": {"type": "text", "data": "45 days"}});
    let found = json!({"type": "search_result", "title": "Fees", "content": [{"type": "text", "text": "$17"}]});
    let result = json!({"type": "tool_result", "tool_use_id": "c", "content": [found]});
    let request = json!({"messages": [{"role": "user", "content": [document, result]}]});
    let call = record(
        "anthropic",
        "/messages",
        &[json!({"content": []}).to_string()],
        &[request],
    )
    .await
    .remove(0);
    let model = call.model.unwrap();
    assert_eq!(
        (&model.prompts[0][..], &model.told[0].text[..]),
        ("45 days", "Fees\n$17")
    );
    assert_eq!(call.unseen, []);
}
