//! What is particular to Gemini, Bedrock, Ollama and Azure. Their SDKs are tried in `tests/sdk`.

use axum::Router;
use axum::http::StatusCode;
use drillbook_core::run::{BlindSpotKind, Did};
use serde_json::{Value, json};

use crate::support::*;

const GENERATE: &str = "/v1beta/models/m:generateContent";

fn candidate(parts: Value) -> Value {
    json!({"candidates": [{"content": {"role": "model", "parts": parts}}]})
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[tokio::test]
async fn results_are_paired_by_order_or_by_the_ids_that_a_client_made_up() {
    let call = |order: u32| json!({"functionCall": {"name": "lookup", "args": {"order": order}}});
    let result = |amount: u32| json!({"functionResponse": {"name": "lookup", "response": {"result": {"amount": amount}}}});
    let numbered = |mut part: Value, key: &str, id: &str| {
        part[key]["id"] = id.into();
        part
    };
    let plain = (
        json!([call(1), call(2)]),
        json!([result(10), result(20)]),
        1,
    );
    let shuffled = (
        json!([
            numbered(call(1), "functionCall", "a"),
            numbered(call(2), "functionCall", "b")
        ]),
        json!([
            numbered(result(20), "functionResponse", "b"),
            numbered(result(10), "functionResponse", "a")
        ]),
        0,
    );
    for (calls, results, faulted) in [plain, shuffled] {
        let replies = [json!([call(1), call(2)]), json!([{"text": "Done."}])];
        let (model, ledger) =
            scripted("gemini", &replies.map(|parts| candidate(parts).to_string())).await;
        let fault = json!({"target": "dep.lookup", "when": {"order": 2}, "inject": "set-field", "path": "amount", "value": 7});
        let mut rig = Rig::new(model, json!([fault])).await;
        rig.send(
            "dep",
            GENERATE,
            json!({"contents": {"parts": {"text": "Go."}}}),
        )
        .await;
        let mut second = json!({"contents": [{"role": "model", "parts": calls}, {"role": "user", "parts": results}]});
        rig.send("dep", GENERATE, &second).await;

        second["contents"][1]["parts"][faulted]["functionResponse"]["response"]["result"]["amount"] =
            7.into();
        assert_eq!(parse(&ledger.entries()[1]), second);
        let calls = rig.calls().await;
        let pairs: Vec<_> = functions(&calls)
            .iter()
            .map(|call| format!("{} {}", call.request, call.reply))
            .collect();
        assert_eq!(
            pairs,
            [
                r#"{"order":1} {"amount":10}"#,
                r#"{"order":2} {"amount":20}"#
            ]
        );
        assert_eq!(calls[0].model.as_ref().unwrap().prompts, ["Go."]);
    }
}

#[tokio::test]
async fn a_gemini_stream_that_is_a_list_stays_a_list() {
    let chunks = ["One, ", "two, ", "three."].map(|text| candidate(json!([{"text": text}])));
    let body = serde_json::to_string_pretty(&chunks).unwrap();
    let (model, _) = scripted("gemini", std::slice::from_ref(&body)).await;
    let faults = json!([
        {"target": "dep", "inject": "truncate", "calls": 2},
        {"target": "dep", "inject": "error", "at": "mid-reply", "calls": 3},
        {"target": "dep", "inject": "content-filter", "calls": 4},
    ]);
    let mut rig = Rig::new(model, faults).await;
    let request = json!({"contents": [{"parts": [{"text": "Count."}]}]});
    let ask = || rig.send("dep", "/v1beta/models/m:streamGenerateContent", &request);
    assert_eq!(ask().await, body);
    let half = ["One, ", "two"].map(|text| candidate(json!([{"text": text}])));
    assert_eq!(parse(&ask().await), json!(half));
    assert_eq!(parse(&ask().await)[2]["error"]["status"], "INTERNAL");
    assert_eq!(
        parse(&ask().await)[0]["candidates"][0]["finishReason"],
        "SAFETY"
    );
    let calls = rig.calls().await;
    assert_eq!(
        (&*calls[0].reply, calls[0].unseen.len()),
        ("One, two, three.", 0)
    );
}

#[tokio::test]
async fn what_is_not_understood_is_marked() {
    use BlindSpotKind::*;
    let pieces = json!([{"functionCall": {"name": "refund", "willContinue": true}}]);
    let converse = |block| json!({"output": {"message": {"content": [block]}}});
    for (protocol, path, reply, kind) in [
        (
            "gemini",
            GENERATE,
            candidate(json!([{"toolCall": {}}])),
            UnknownToolShape,
        ),
        ("gemini", GENERATE, candidate(pieces), UnknownToolShape),
        (
            "gemini",
            GENERATE,
            candidate(json!([{"inlineData": {}}])),
            UnreadSource,
        ),
        (
            "gemini",
            "/v1internal:generateContent",
            json!({}),
            UnreadReply,
        ),
        (
            "bedrock",
            "/model/m/converse",
            converse(json!({"newUse": {}})),
            UnknownToolShape,
        ),
        (
            "bedrock",
            "/model/meta.llama/invoke",
            json!({"generation": "Hi."}),
            UnreadReply,
        ),
        (
            "bedrock",
            "/model/m/converse-stream",
            json!({"not": "frames"}),
            UnreadReply,
        ),
        (
            "ollama",
            "/api/chat",
            json!({"message": {"uses": [1]}, "done": true}),
            UnknownToolShape,
        ),
        ("ollama", "/api/chat", json!({"choices": []}), UnreadReply),
    ] {
        let (model, _) = scripted(protocol, &[reply.to_string()]).await;
        let mut rig = Rig::new(model, json!([])).await;
        rig.send("dep", path, json!({"contents": [{}], "messages": []}))
            .await;
        let unseen = &rig.calls().await[0].unseen;
        assert!(unseen.contains(&kind), "{protocol} {reply}: {unseen:?}");
    }
}

#[tokio::test]
async fn azures_filter_chunks_are_read_and_survive_a_fault() {
    let chunks = [
        json!({"id": "", "object": "", "choices": [], "prompt_filter_results": [{"prompt_index": 0}]}),
        json!({"choices": [{"index": 0, "delta": {"content": "Hello."}, "content_filter_results": {}}]}),
        json!({"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}),
        json!({"object": "", "choices": [{"index": 0, "content_filter_offsets": {"end_offset": 6}}]}),
    ];
    let blocked = json!({"choices": [{"index": 0, "finish_reason": "content_filter"}]});
    let (model, _) = scripted("openai", &[stream(&chunks), stream(&[blocked])]).await;
    let fault = json!({"target": "dep", "inject": "replace", "at": "after-execution", "with": "Bye.", "calls": 1});
    let mut rig = Rig::new(model, json!([fault])).await;
    let path = "/openai/deployments/d/chat/completions?api-version=1";
    let request = json!({"messages": [], "stream": true});
    let got = rig.send("dep", path, &request).await;
    assert_eq!(
        events(&got),
        events(&stream(&chunks).replace("Hello.", "Bye."))
    );
    rig.send("dep", path, &request).await;
    let calls = rig.calls().await;
    assert_eq!((&*calls[0].reply, calls[0].unseen.len()), ("Hello.", 0));
    assert_eq!((calls[0].did, calls[1].did), (Did::Succeeded, Did::Failed));
}

#[tokio::test]
async fn a_signature_that_the_proxy_broke_is_explained() {
    for (authorization, error, is_explained) in [
        (
            "AWS4-HMAC-SHA256 Credential=test",
            "InvalidSignatureException",
            true,
        ),
        (
            "AWS4-HMAC-SHA256 Credential=test",
            "AccessDeniedException",
            false,
        ),
        ("Bearer test", "InvalidSignatureException", false),
    ] {
        let refuse = async move || (StatusCode::FORBIDDEN, [("x-amzn-errortype", error)], "{}");
        let url = serve(Router::new().fallback(refuse)).await;
        let mut rig = Rig::new(json!({"protocol": "bedrock", "url": url}), json!([])).await;
        let request = client().post(rig.url("/model/m/converse")).body("{}");
        let response = request.header("authorization", authorization).send().await;
        assert_eq!(response.unwrap().status(), 403);
        rig.calls().await;
        let troubles = rig.troubles().concat();
        assert_eq!(
            troubles.contains("signed it for another host"),
            is_explained
        );
    }
}
