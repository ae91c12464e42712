//! The real SDKs check the forged shapes end to end. These check what is read into the record.

use axum::Router;
use drillbook_core::run::{CallRole, Did, Got};
use serde_json::{Value, json};

use crate::support::*;

const ARGUMENTS: &str = r#"{"order":1042}"#;

pub struct Api {
    protocol: &'static str,
    pub path: &'static str,
    reply: Value,
    stream: Vec<Value>,
    /// A request that carries the tool's result.
    follow_up: Value,
}

pub fn apis() -> [Api; 3] {
    let function = json!({"name": "lookup", "arguments": ARGUMENTS});
    let tool_calls = json!([{"index": 0, "id": "c1", "function": function}]);
    let delta = |delta: Value| json!({"choices": [{"index": 0, "delta": delta}]});
    let usage = json!({"prompt_tokens": 30, "completion_tokens": 12});
    let chat = Api {
        protocol: "openai",
        path: "/chat/completions",
        reply: json!({"choices": [{"message": {"content": "Let me look.", "tool_calls": tool_calls}}], "usage": usage}),
        stream: vec![
            delta(json!({"content": "Let me"})),
            delta(json!({"content": " look."})),
            delta(
                json!({"tool_calls": [{"index": 0, "id": "c1", "function": {"name": "lookup", "arguments": "{\"ord"}}]}),
            ),
            delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": "er\":1042}"}}]})),
            json!({"choices": [], "usage": usage}),
        ],
        follow_up: json!({"messages": [
            {"role": "user", "content": "Refund it."},
            {"role": "assistant", "tool_calls": tool_calls},
            {"role": "tool", "tool_call_id": "c1", "content": "Shipped"},
        ]}),
    };
    let item =
        json!({"type": "function_call", "call_id": "c1", "name": "lookup", "arguments": ARGUMENTS});
    let message =
        json!({"type": "message", "content": [{"type": "output_text", "text": "Let me look."}]});
    let response =
        json!({"output": [message, item], "usage": {"input_tokens": 30, "output_tokens": 12}});
    let responses = Api {
        protocol: "openai",
        path: "/responses",
        stream: vec![
            json!({"type": "response.output_text.delta", "delta": "Let me look."}),
            json!({"type": "response.output_item.added", "output_index": 1, "item": {"type": "function_call", "call_id": "c1", "name": "lookup"}}),
            json!({"type": "response.function_call_arguments.delta", "output_index": 1, "delta": ARGUMENTS}),
            json!({"type": "response.completed", "response": response}),
        ],
        reply: response,
        follow_up: json!({"instructions": "Refund it.", "input": [{"type": "function_call_output", "call_id": "c1", "output": "Shipped"}]}),
    };
    let block = json!({"type": "tool_use", "id": "c1", "name": "lookup", "input": {"order": 1042}});
    let usage = json!({"input_tokens": 10, "cache_read_input_tokens": 20, "output_tokens": 12});
    let messages = Api {
        protocol: "anthropic",
        path: "/v1/messages",
        reply: json!({"content": [{"type": "text", "text": "Let me look."}, block], "usage": usage}),
        stream: vec![
            json!({"type": "message_start", "message": {"usage": usage}}),
            json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Let me look."}}),
            json!({"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "id": "c1", "name": "lookup", "input": {}}}),
            json!({"type": "content_block_delta", "index": 1, "delta": {"type": "input_json_delta", "partial_json": ARGUMENTS}}),
            json!({"type": "message_stop"}),
        ],
        follow_up: json!({"system": "Refund it.", "messages": [
            {"role": "assistant", "content": [block]},
            {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Shipped"}]},
        ]}),
    };
    [chat, responses, messages]
}

impl Api {
    fn stream_text(&self) -> String {
        self.stream
            .iter()
            .map(|event| format!("data: {event}\n\n"))
            .collect()
    }

    /// A model that asks for `lookup`, unless it is given the result.
    pub async fn serve(&self) -> (Value, Ledger) {
        let (ledger, reply, stream) = (
            Ledger::default(),
            self.reply.to_string(),
            self.stream_text(),
        );
        let entries = ledger.clone();
        let url = serve(Router::new().fallback(async move |body: String| {
            entries.add(&body);
            match body {
                _ if body.contains("c1") => ([("content-type", "application/json")], "{}".into()),
                _ if body.contains("true") => ([("content-type", "text/event-stream")], stream),
                _ => ([("content-type", "application/json")], reply),
            }
        }));
        (json!({"protocol": self.protocol, "url": url.await}), ledger)
    }
}

#[tokio::test]
async fn every_api_reads_the_same_streamed_or_not() {
    for api in apis() {
        for is_stream in [false, true] {
            let mut rig = Rig::new(api.serve().await.0, json!([])).await;
            let (body, _) = read(
                post(rig.url(api.path), json!({"stream": is_stream}))
                    .await
                    .unwrap(),
            )
            .await;
            assert_eq!(
                body,
                if is_stream {
                    api.stream_text()
                } else {
                    api.reply.to_string()
                }
            );
            let retry = client()
                .post(rig.url(api.path))
                .header("x-stainless-retry-count", "1");
            retry
                .json(&api.follow_up)
                .send()
                .await
                .unwrap()
                .text()
                .await
                .unwrap();

            let [first, tool, second] = &rig.calls().await[..] else {
                panic!("{:?}", rig.events)
            };
            let said = first.model.as_ref().unwrap();
            assert_eq!(
                (said.text.as_str(), said.input_tokens, said.output_tokens),
                ("Let me look.", 30, 12)
            );
            assert_eq!(
                (tool.role, tool.name(), tool.did),
                (CallRole::InProcess, "dep.lookup".into(), Did::Succeeded)
            );
            assert_eq!(
                (tool.request.as_str(), tool.reply.as_str()),
                (ARGUMENTS, "Shipped")
            );
            let asked = second.model.as_ref().unwrap();
            assert_eq!(asked.prompts, ["Refund it."]);
            assert_eq!(asked.told[0].name.as_deref(), Some("lookup"));
            assert_eq!((first.sdk_retry, second.sdk_retry), (false, true));
        }
    }
}

#[tokio::test]
async fn an_in_process_result_is_faulted_once_and_stays_so_in_the_history() {
    for api in apis() {
        let (model, ledger) = api.serve().await;
        let mut rig = Rig::new(model, json!([{"target": "dep.lookup", "inject": "replace", "with": "Lost", "when": {"order": "1042"}}])).await;
        for request in [&json!({}), &api.follow_up, &api.follow_up] {
            read(post(rig.url(api.path), request).await.unwrap()).await;
        }
        assert!(
            ledger.entries()[1..]
                .iter()
                .all(|request| request.contains("Lost") && !request.contains("Shipped"))
        );
        let calls = rig.calls().await;
        assert_eq!(
            (calls[1].reply.as_str(), calls[1].received(), rig.firings()),
            ("Shipped", "Lost", 1)
        );
        let told = |at: usize| {
            calls[at]
                .model
                .as_ref()
                .unwrap()
                .told
                .iter()
                .map(|result| &result.text)
                .collect::<Vec<_>>()
        };
        assert_eq!((told(2), told(3)), (vec![&"Lost".to_owned()], vec![]));
    }
}

#[tokio::test]
async fn a_long_history_on_one_connection_is_read_and_faulted_as_a_short_one_is() {
    let [api, ..] = apis();
    let (model, ledger) = api.serve().await;
    let fault = json!([{"target": "dep.lookup", "inject": "replace", "with": "Lost"}]);
    let (mut rig, agent) = (Rig::new(model, fault).await, client());
    let (rules, mut messages) = ("Be kind. ".repeat(2_000), Vec::new());
    let question = |text: &str| vec![json!({"role": "user", "content": text})];
    let follow_up = api.follow_up["messages"].as_array().unwrap().clone();
    for new in [
        question(&rules),
        follow_up,
        question("Well?"),
        question("Now?"),
    ] {
        messages.extend(new);
        let body = json!({"messages": messages}).to_string();
        read(
            agent
                .post(rig.url(api.path))
                .body(body)
                .send()
                .await
                .unwrap(),
        )
        .await;
    }
    let is_faulted = |sent: &String| sent.contains("Lost") && !sent.contains("Shipped");
    assert_eq!(
        Vec::from_iter(ledger.entries().iter().map(is_faulted)),
        [false, true, true, true]
    );
    let calls = rig.calls().await;
    let last = calls.last().unwrap().model.as_ref().unwrap();
    assert!(last.prompts == [&rules, "Refund it.", "Well?", "Now?"] && last.told.is_empty());
}

#[tokio::test]
async fn a_stream_is_cut_on_a_whole_event_inside_the_part_named() {
    for api in apis() {
        for (inject, inside, seen, got) in [
            ("truncate", "text", "Let me", Got::Altered),
            (
                "truncate",
                "arguments",
                "Let me look.\nlookup({\"order)",
                Got::Altered,
            ),
            (
                "truncate",
                "last-value",
                "Let me look.\nlookup({\"order\":1)",
                Got::Altered,
            ),
            (
                "error",
                "text",
                "Let me\n500 Internal Server Error",
                Got::Error,
            ),
            ("drop", "text", "Let me", Got::Disconnected),
        ] {
            let fault =
                json!({"target": "dep", "inject": inject, "at": "mid-reply", "inside": inside});
            let mut rig = Rig::new(api.serve().await.0, json!([fault])).await;
            let (body, is_clean) = read(
                post(rig.url(api.path), json!({"stream": true}))
                    .await
                    .unwrap(),
            )
            .await;
            assert!(
                body.ends_with("\n\n") && !body.contains("1042") && is_clean == (inject != "drop"),
                "{body}"
            );
            let calls = rig.calls().await;
            // The agent may repair half a tool call, and run it.
            assert_eq!(functions(&calls).len(), usize::from(inside != "text"));
            let call = &calls[0];
            assert_eq!(
                (call.received(), call.got, call.did),
                (seen, got, Did::Succeeded),
                "{}",
                api.path
            );
        }
    }
}

#[tokio::test]
async fn a_function_from_a_broken_reply_comes_before_the_request_that_carries_its_result() {
    for api in apis() {
        let fault = json!({"target": "dep", "inject": "drop", "at": "mid-reply", "inside": "arguments", "calls": 1});
        let mut rig = Rig::new(api.serve().await.0, json!([fault])).await;
        for request in [&json!({"stream": true}), &api.follow_up] {
            read(post(rig.url(api.path), request).await.unwrap()).await;
        }
        let calls = rig.calls().await;
        assert_eq!(
            Vec::from_iter(calls.iter().map(|call| call.name())),
            ["dep", "dep.lookup", "dep"]
        );
        assert_eq!(calls[1].reply, "Shipped");
    }
}

#[tokio::test]
async fn a_forged_reply_reads_back_as_what_was_forged() {
    for api in apis() {
        for is_stream in [false, true] {
            let fault =
                json!({"target": "dep", "inject": "set-field", "path": "order", "value": 7});
            let mut rig = Rig::new(api.serve().await.0, json!([fault])).await;
            read(
                post(rig.url(api.path), json!({"stream": is_stream}))
                    .await
                    .unwrap(),
            )
            .await;
            let calls = rig.calls().await;
            assert_eq!(calls[0].received(), "Let me look.\nlookup({\"order\":7})");
            assert_eq!(calls[1].request, r#"{"order":7}"#);
        }
    }
}

#[tokio::test]
async fn a_stalled_stream_stays_open_and_its_first_half_is_on_record() {
    let [api, ..] = apis();
    let fault = json!({"target": "dep", "inject": "hang", "at": "mid-reply", "inside": "text"});
    let mut rig = Rig::new(api.serve().await.0, json!([fault])).await;
    let reading = tokio::spawn(read(
        post(rig.url(api.path), json!({"stream": true}))
            .await
            .unwrap(),
    ));
    rig.fired().await;
    assert!(!reading.is_finished());
    let call = rig.calls().await.remove(0);
    assert_eq!((call.received(), call.got), ("Let me", Got::Nothing));
    let (body, is_clean) = reading.await.unwrap();
    assert!(body.contains("Let me") && !body.contains("look") && !is_clean);
}
