//! Cards and polled tasks. Each version and binding is tried with the SDK in `tests/sdk`.

use drillbook_core::run::{BlindSpotKind, Did};
use serde_json::{Value, json};

use crate::support::*;

fn task(state: &str) -> String {
    mcp_result(json!({"kind": "task", "id": "t1", "contextId": "c1", "status": {"state": state}}))
}

fn message(id: &str) -> Value {
    let message = json!({"messageId": id, "parts": [{"kind": "text", "text": "Refund it."}]});
    mcp_request("message/send", json!({"message": message}))
}

#[tokio::test]
async fn every_interface_of_a_card_leads_to_the_proxy() {
    let card = json!({
        "name": "Peer", "url": "peer.test:50051", "preferredTransport": "GRPC",
        "additionalInterfaces": [
            {"url": "peer.test:50051", "transport": "GRPC"},
            {"url": "https://peer.test/rpc", "transport": "JSONRPC"},
        ],
        "supportedInterfaces": [{"url": "http://0.0.0.0:9/rest", "protocolBinding": "HTTP+JSON"}],
        "documentationUrl": "https://docs.test/", "signatures": [{"signature": "x"}],
    });
    let (peer, _) = scripted("a2a", &[card.to_string(), mcp_result(card)]).await;
    let mut rig = Rig::new(peer, json!([])).await;
    let expected = json!({
        "name": "Peer", "url": rig.url("/rpc"), "preferredTransport": "JSONRPC",
        "additionalInterfaces": [{"url": rig.url("/rpc"), "transport": "JSONRPC"}],
        "supportedInterfaces": [{"url": rig.url("/rest"), "protocolBinding": "HTTP+JSON"}],
        "documentationUrl": "https://docs.test/",
    });
    let public = client().get(rig.url("/.well-known/agent-card.json")).send();
    let public = read(public.await.unwrap()).await.0;
    assert_eq!(serde_json::from_str::<Value>(&public).unwrap(), expected);
    let extended = rig
        .send("dep", "/", mcp_request("GetExtendedAgentCard", json!({})))
        .await;
    assert_eq!(
        serde_json::from_str::<Value>(&extended).unwrap()["result"],
        expected
    );
    assert_eq!(rig.every_call().await.len(), 0);
}

#[tokio::test]
async fn a_message_ends_as_its_polled_task_does() {
    for (last, did) in [
        ("completed", Did::Succeeded),
        ("failed", Did::Failed),
        ("rejected", Did::Failed),
        ("working", Did::Unknown),
    ] {
        let (peer, _) = scripted("a2a", &["submitted", "working", last].map(task)).await;
        let mut rig = Rig::new(peer, json!([])).await;
        rig.send("dep", "/", message("m1")).await;
        for _ in 0..3 {
            rig.send("dep", "/", mcp_request("tasks/get", json!({"id": "t1"})))
                .await;
        }
        let calls = rig.every_call().await;
        let seen: Vec<_> = calls.iter().map(|call| (call.name(), call.did)).collect();
        assert_eq!(seen, [("dep.SendMessage".to_owned(), did)]);
    }
}

#[tokio::test]
async fn a_message_sent_again_is_the_same_request_and_a_strange_reply_is_no_success() {
    let (peer, _) = scripted("a2a", &[task("completed"), mcp_result(json!({"ok": true}))]).await;
    let mut rig = Rig::new(peer, json!([])).await;
    rig.send("dep", "/", message("m1")).await;
    rig.send("dep", "/", message("m2")).await;
    let calls = rig.calls().await;
    assert_eq!(calls[0].request, calls[1].request);
    assert_eq!(calls[1].did, Did::Unknown);
    assert_eq!(calls[1].unseen, [BlindSpotKind::UnreadReply]);
}
