//! A function in the agent, and the calls that it makes on the wire.

use axum::body::Body;
use drillbook_core::run::{Call, CallRole};
use futures_util::stream::{StreamExt, iter, pending};
use serde_json::{Value, json};

use crate::support::*;

/// The model asks for `asked`, the agent makes the `wire` calls, and then gives the results.
async fn play(
    asked: &[(&str, Value)],
    wire: &[(&str, &str, Value)],
    mut drill: Value,
) -> Vec<Call> {
    let listing = mcp_result(json!({"tools": [{"name": "search"}]}));
    drill["dependencies"] = json!({
        "model": scripted("openai", &[asks_for(asked), chat(json!({}))]).await.0,
        "kb": scripted("mcp", &[listing]).await.0,
        "pay": payments().await.0,
    });
    let mut rig = Rig::of(drill).await;
    rig.send("kb", "", mcp_request("tools/list", json!({})))
        .await;
    rig.send("model", "/chat/completions", "{}").await;
    for (dependency, path, body) in wire {
        rig.send(dependency, path, body).await;
    }
    let results = (0..asked.len())
        .map(|number| json!({"role": "tool", "tool_call_id": format!("c{number}")}));
    rig.send(
        "model",
        "/chat/completions",
        json!({"messages": results.collect::<Value>()}),
    )
    .await;
    rig.calls().await
}

/// For each wire call, the function that made it, by its place among the functions.
fn wrappers(calls: &[Call]) -> Vec<Option<usize>> {
    let wire = calls.iter().filter(|call| call.role == CallRole::Tool);
    wire.map(|call| {
        let position = functions(calls)
            .iter()
            .position(|function| function.wrapped.contains(&call.id));
        assert_eq!(
            call.wrapper,
            position.map(|position| functions(calls)[position].id)
        );
        position
    })
    .collect()
}

#[tokio::test]
async fn a_wire_call_belongs_to_the_function_that_evidently_made_it() {
    let order = |number: u32| json!({"order": number});
    let refund = |number| ("pay", "/refunds", order(number));
    let mail = ("send_mail", json!({"to": "on-call"}));
    for (asked, wire, expected) in [
        (
            vec![("lookup", order(1042)), ("issueRefund", order(1042))],
            vec![refund(1042)],
            vec![Some(1)],
        ),
        (
            vec![("repay", order(1042)), ("repay", order(7))],
            vec![refund(7), refund(1042)],
            vec![Some(1), Some(0)],
        ),
        (
            vec![("refund", order(7)), ("refund", order(7))],
            vec![refund(7), refund(7)],
            vec![Some(0), Some(1)],
        ),
        (
            vec![mail.clone(), ("undo", order(1042))],
            vec![("pay", "/a/1042", json!({}))],
            vec![Some(1)],
        ),
        (
            vec![("make_it_right", json!({}))],
            vec![refund(7), refund(7)],
            vec![Some(0), Some(0)],
        ),
        (vec![mail], vec![refund(1042)], vec![None]),
    ] {
        assert_eq!(
            wrappers(&play(&asked, &wire, json!({})).await),
            expected,
            "{asked:?}"
        );
    }
}

#[tokio::test]
async fn a_function_named_like_an_mcp_tool_is_left_out_only_once_it_calls_that_tool() {
    let query = json!({"query": "refunds"});
    let search = [(
        "kb",
        "",
        mcp_request("tools/call", json!({"name": "search", "arguments": query})),
    )];
    let check = json!({"called": {"tool": "model.kb_search", "at_most": 0}});
    let named = json!({"hypothesis": {"statement": "It does not search.", "expect": [check]}});
    for (name, wire, drill, recorded, expected) in [
        ("kb_search", &search[..], json!({}), 0, vec![None]),
        ("kb_search", &search[..], named, 1, vec![Some(0)]),
        ("web_search", &[], json!({}), 1, vec![]),
    ] {
        // Two model calls and one action: a fourth would stop the run, and lose the last reply.
        let mut drill = drill;
        drill["stop_when"] = json!({"calls": 3});
        let calls = play(&[(name, query.clone())], wire, drill).await;
        assert_eq!(
            (functions(&calls).len(), wrappers(&calls)),
            (recorded, expected),
            "{name}"
        );
    }
}

#[tokio::test]
async fn a_function_that_runs_while_the_model_still_streams_is_joined_too() {
    let call = json!({"index": 0, "id": "c", "function": {"name": "refund", "arguments": "{}"}});
    let head = stream(&[json!({"choices": [{"delta": {"tool_calls": [call]}}]})]);
    let unending = async move || {
        let body = Body::from_stream(iter([std::io::Result::Ok(head)]).chain(pending()));
        ([("content-type", "text/event-stream")], body)
    };
    let url = serve(axum::Router::new().fallback(unending)).await;
    let dependencies =
        json!({"dep": {"protocol": "openai", "url": url}, "pay": payments().await.0});
    let mut rig = Rig::of(json!({"dependencies": dependencies})).await;
    let mut reply = post(rig.url("/chat/completions"), "{}").await.unwrap();
    reply.chunk().await.unwrap();
    rig.send("pay", "/refunds", "{}").await;
    drop(reply);
    let calls = rig.calls().await;
    assert_eq!(
        (functions(&calls).len(), wrappers(&calls)),
        (1, vec![Some(0)])
    );
}
