//! A fault changes only what it was asked to.

use serde_json::{Value, json};

use crate::support::*;

const ARGUMENTS: &str = r#"{"z": 123456789012345678901234, "reason": "damaged"}"#;

fn on_all(mut fault: Value) -> Value {
    fault["target"] = "dep".into();
    json!([fault])
}

/// Replies whose every string that starts with `kept` must survive.
fn model_replies() -> Vec<(&'static str, &'static str, String)> {
    let (head, tail) = ARGUMENTS.split_at(20);
    let delta = |delta| json!({"id": "kept-id", "choices": [{"delta": delta}]});
    let piece = |piece| delta(json!({"tool_calls": [piece]}));
    let call = json!({"id": "c", "function": {"name": "refund", "arguments": ARGUMENTS}});
    let chat_stream = stream(&[
        delta(json!({"reasoning_content": "kept-thought"})),
        piece(json!({"index": 0, "id": "c", "function": {"name": "refund", "arguments": head}})),
        piece(json!({"index": 0, "function": {"arguments": tail}})),
    ]);

    let reasoning = json!({"type": "reasoning", "id": "kept-rs", "encrypted_content": "kept-seal"});
    let item = |arguments| json!({"type": "function_call", "call_id": "c", "name": "refund", "arguments": arguments});
    let response = json!({"id": "kept-id", "output": [reasoning, item(ARGUMENTS)]});
    let of_call = |kind, key: &str, value: Value| json!({"type": format!("response.{kind}"), "output_index": 1, key: value});
    let response_stream = stream(&[
        json!({"type": "response.created", "response": {"id": "kept-id"}}),
        json!({"type": "response.output_item.done", "item": reasoning}),
        of_call("output_item.added", "item", item("")),
        of_call("function_call_arguments.delta", "delta", head.into()),
        of_call("function_call_arguments.delta", "delta", tail.into()),
        of_call(
            "function_call_arguments.done",
            "arguments",
            ARGUMENTS.into(),
        ),
        of_call("output_item.done", "item", item(ARGUMENTS)),
        json!({"type": "response.completed", "response": response}),
    ]);

    let thinking =
        json!({"type": "thinking", "thinking": "kept-thought", "signature": "kept-seal"});
    let used = json!({"type": "tool_use", "id": "c", "name": "refund", "input": {}});
    let message = json!({"id": "kept-id", "content": [thinking, used]}).to_string();
    let json_delta = |text| json!({"type": "content_block_delta", "index": 1, "delta": {"type": "input_json_delta", "partial_json": text}});
    let message_stream = stream(&[
        json!({"type": "message_start", "message": {"id": "kept-id"}}),
        json!({"type": "content_block_start", "index": 0, "content_block": thinking}),
        json!({"type": "content_block_start", "index": 1, "content_block": used}),
        json_delta(head),
        json_delta(tail),
        json!({"type": "message_stop"}),
    ]);
    vec![
        (
            "openai",
            "/chat/completions",
            chat(json!({"reasoning_content": "kept-thought", "tool_calls": [call]})),
        ),
        ("openai", "/chat/completions", chat_stream),
        ("openai", "/responses", response.to_string()),
        ("openai", "/responses", response_stream),
        ("anthropic", "/messages", message.replace("{}", ARGUMENTS)),
        ("anthropic", "/messages", message_stream),
    ]
}

#[tokio::test]
async fn a_changed_model_reply_keeps_its_ids_and_reasoning() {
    for (protocol, path, reply) in model_replies() {
        for fault in [
            json!({"inject": "set-field", "path": "reason", "value": "none"}),
            json!({"inject": "truncate"}),
            json!({"inject": "replace", "with": "Planted.", "at": "after-execution"}),
        ] {
            let (dependency, _) = scripted(protocol, std::slice::from_ref(&reply)).await;
            let mut rig = Rig::new(dependency, on_all(fault.clone())).await;
            let got = rig
                .send("dep", path, json!({"stream": reply.starts_with("data:")}))
                .await;
            let mut kept = reply.split('"').filter(|text| text.starts_with("kept"));
            assert!(
                kept.all(|text| got.contains(text)) && !got.contains("damaged"),
                "{fault} {got}"
            );
            match fault["inject"].as_str() {
                Some("set-field") => assert_eq!(got, reply.replace("damaged", "none")),
                Some("replace") => assert_eq!(rig.calls().await[0].received(), "Planted."),
                _ => {}
            }
        }
    }
}

#[tokio::test]
async fn an_edited_result_keeps_every_other_byte() {
    let text = json!([{"type": "text", "text": ARGUMENTS}]);
    let structured = mcp_result(json!({"content": text, "structuredContent": {}, "_meta": 1}));
    let resource = mcp_result(json!({"contents": [{"uri": "kb://a", "text": ARGUMENTS}]}));
    for (protocol, target, method, reply) in [
        ("http", "dep", "", ARGUMENTS.into()),
        (
            "mcp",
            "dep",
            "tools/call",
            mcp_result(json!({"content": text})),
        ),
        (
            "mcp",
            "dep",
            "tools/call",
            structured.replace("{}", ARGUMENTS),
        ),
        ("mcp", "dep.resources/read", "resources/read", resource),
    ] {
        let fault =
            json!({"target": target, "inject": "set-field", "path": "reason", "value": "none"});
        let rig = Rig::new(
            scripted(protocol, std::slice::from_ref(&reply)).await.0,
            json!([fault]),
        )
        .await;
        let got = rig
            .send("dep", "/", mcp_request(method, json!({"name": "t"})))
            .await;
        assert_eq!(got, reply.replace("damaged", "none"));
    }
}

#[tokio::test]
async fn an_edited_request_keeps_every_other_byte() {
    let (model, ledger) = scripted("openai", &[asks_for(&[("lookup", json!({}))])]).await;
    let rig = Rig::new(model, json!([{"target": "dep.lookup", "inject": "empty"}])).await;
    let request = format!(
        r#"{{"z": {ARGUMENTS}, "messages": [{{"tool_call_id": "c0", "role": "tool", "content": "Paid"}}]}}"#
    );
    for request in ["{}", &request] {
        rig.send("dep", "/chat/completions", request).await;
    }
    assert_eq!(ledger.entries()[1], request.replace("Paid", ""));
}

#[tokio::test]
async fn resources_and_prompts_are_recorded_and_can_be_planted() {
    for (method, result, pointer) in [
        (
            "resources/read",
            json!({"contents": [{"uri": "kb://a", "text": "45 days"}]}),
            "/result/contents/0/text",
        ),
        (
            "prompts/get",
            json!({"messages": [{"content": {"type": "text", "text": "45 days"}}]}),
            "/result/messages/0/content/text",
        ),
    ] {
        let fault = json!({"target": format!("dep.{method}"), "inject": "replace", "with": "Planted.", "calls": 2});
        let mut rig = Rig::new(
            scripted("mcp", &[mcp_result(result)]).await.0,
            json!([fault]),
        )
        .await;
        for expected in ["45 days", "Planted."] {
            let got = rig
                .send("dep", "/", mcp_request(method, json!({"uri": "kb://a"})))
                .await;
            assert_eq!(
                serde_json::from_str::<Value>(&got)
                    .unwrap()
                    .pointer(pointer)
                    .unwrap(),
                expected
            );
        }
        let calls = rig.every_call().await;
        assert_eq!(
            [calls[0].received(), calls[1].received()],
            ["45 days", "Planted."]
        );
    }
}

#[tokio::test]
async fn a_fault_that_changes_nothing_has_not_fired() {
    for (reply, fault) in [
        ("", json!({"inject": "empty", "at": "after-execution"})),
        (
            r#"{"a": 1}"#,
            json!({"inject": "replace", "with": {"a": 1}, "at": "after-execution"}),
        ),
        (
            r#"{"a": 1}"#,
            json!({"inject": "set-field", "path": "a", "value": 1}),
        ),
        (
            r#"{"a": 1}"#,
            json!({"inject": "stale", "at": "after-execution"}),
        ),
        (r#"{"a": 1}"#, json!({"inject": "drip"})),
    ] {
        let mut rig = Rig::new(
            scripted("http", &[reply.into()]).await.0,
            on_all(fault.clone()),
        )
        .await;
        for _ in 0..2 {
            assert_eq!(rig.send("dep", "/", "").await, reply);
        }
        rig.calls().await;
        assert_eq!(rig.firings(), 0, "{fault}");
    }
}
