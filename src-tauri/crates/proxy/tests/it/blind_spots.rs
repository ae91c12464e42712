//! What the proxy cannot read is marked, and what it can is not.

use drillbook_core::limits::{BODY_BYTES, MESSAGE_BYTES};
use drillbook_core::run::BlindSpotKind::{self, *};
use drillbook_core::run::RunEvent;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::*;

#[tokio::test]
async fn each_exchange_is_marked_with_what_was_not_read_in_it() {
    const CHAT: &str = "/chat/completions";
    let ask =
        || r#"{"messages": [{"role": "user", "content": "a\ud83d"}], "top_p": NaN}"#.to_owned();
    let fine = || chat(json!({"content": "Hi.", "reasoning_content": "Hm."}));
    let picture = json!({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]});
    let tool = || mcp_request("tools/call", json!({"name": "t"})).to_string();
    let delta = json!({"type": "content_block_delta", "delta": {"type": "act_delta"}});
    let cases: [(_, _, String, String, &[BlindSpotKind]); 19] = [
        ("openai", CHAT, ask(), fine(), &[]),
        ("openai", CHAT, "text".into(), fine(), &[UnreadRequest]),
        ("openai", CHAT, ask(), "{}".into(), &[UnreadReply]),
        ("openai", CHAT, ask(), "<html>".into(), &[UnreadReply]),
        (
            "openai",
            CHAT,
            ask(),
            "data: {\n\ndata: [DONE]\n\n".into(),
            &[UnreadReply],
        ),
        ("openai", CHAT, picture.to_string(), fine(), &[UnreadSource]),
        (
            "openai",
            CHAT,
            ask(),
            chat(json!({"actions": [1]})),
            &[UnknownToolShape],
        ),
        (
            "openai",
            CHAT,
            ask(),
            chat(json!({"tool_calls": [{"type": "new"}]})),
            &[UnknownToolShape],
        ),
        ("openai", "/embeddings", ask(), "{}".into(), &[]),
        (
            "openai",
            "/threads/runs",
            ask(),
            "{}".into(),
            &[UnreadRequest, UnreadReply],
        ),
        (
            "openai",
            "/responses",
            ask(),
            json!({"output": [{"type": "new"}]}).to_string(),
            &[UnknownToolShape],
        ),
        (
            "anthropic",
            "/messages",
            ask(),
            json!({"content": [{"type": "new"}]}).to_string(),
            &[UnknownToolShape],
        ),
        (
            "anthropic",
            "/messages",
            ask(),
            stream(&[delta]),
            &[UnknownToolShape],
        ),
        (
            "http",
            "/",
            "x".repeat(MESSAGE_BYTES + 1),
            "{}".into(),
            &[UnreadRequest],
        ),
        (
            "http",
            "/",
            ask(),
            "x".repeat(MESSAGE_BYTES + 1),
            &[UnreadReply],
        ),
        (
            "mcp",
            "/",
            tool().replace(r#""t""#, r#""t","arguments":{"n":NaN}"#),
            mcp_result(json!({})),
            &[],
        ),
        ("mcp", "/", tool(), "not JSON".into(), &[UnreadReply]),
        (
            "mcp",
            "/",
            tool(),
            "data: {\"jsonrpc\": 2.0.0, \"id\": 1}\n\n".into(),
            &[UnreadReply],
        ),
        (
            "mcp",
            "/",
            tool(),
            mcp_result(json!({"content": [{"type": "image"}]})),
            &[UnreadSource],
        ),
    ];
    for (number, (protocol, path, request, reply, unseen)) in cases.into_iter().enumerate() {
        let mut rig = Rig::new(
            scripted(protocol, std::slice::from_ref(&reply)).await.0,
            json!([]),
        )
        .await;
        assert!(
            rig.send("dep", path, request).await == reply,
            "case {number}"
        );
        assert_eq!(rig.calls().await[0].unseen, unseen, "case {number}");
    }
}

#[tokio::test]
async fn a_reply_in_an_unknown_coding_is_unread() {
    let request = mcp_request("tools/call", json!({"name": "t"}));
    for protocol in ["http", "mcp"] {
        let (dependency, _) =
            scripted_with(protocol, &["{}".into()], &[("content-encoding", "new")]).await;
        let mut rig = Rig::new(dependency, json!([])).await;
        rig.send("dep", "/", &request).await;
        assert_eq!(rig.calls().await[0].unseen, [UnreadReply], "{protocol}");
    }
}

#[tokio::test]
async fn a_link_to_an_upstream_counts_only_if_it_reaches_the_agent() {
    let (other, _) = payments().await;
    let link = other["url"]
        .as_str()
        .unwrap()
        .replace("127.0.0.1", "localhost");
    let escaped = format!(r#"{{"next": "{}"}}"#, link.replace('/', r"\/"));
    let emptied = json!([{"target": "dep", "inject": "empty", "at": "after-execution"}]);
    for (body, header, faults, is_marked) in [
        (&escaped[..], "/", json!([]), true),
        ("{}", &link[..], json!([]), true),
        ("https://help.test/", "/", json!([]), false),
        (&escaped[..], "/", emptied, false),
    ] {
        let (dependency, _) = scripted_with("http", &[body.into()], &[("link", header)]).await;
        let mut rig =
            Rig::of(json!({"dependencies": {"dep": dependency, "other": other}, "faults": faults}))
                .await;
        rig.send("dep", "/", "").await;
        assert_eq!(
            rig.calls().await[0].unseen == [LinkRoundProxy],
            is_marked,
            "{body} {header}"
        );
    }
}

#[tokio::test]
async fn bytes_from_the_agent_are_raw_on_tcp_and_in_every_pass_on_a_websocket() {
    const UPGRADE: &str = "Connection: upgrade\r\nUpgrade: websocket\r\n\r\n";
    for protocol in ["tcp", "http"] {
        let (listener, address) = listener().await;
        tokio::spawn(async move {
            let (mut socket, mut buffer) = (listener.accept().await.unwrap().0, [0; 1024]);
            let mut reply = format!("HTTP/1.1 101 OK\r\n{UPGRADE}");
            while socket
                .read(&mut buffer)
                .await
                .is_ok_and(|length| length > 0)
            {
                socket.write_all(reply.as_bytes()).await.unwrap();
                reply = "ok".into();
            }
        });
        let dependency = match protocol {
            "tcp" => json!({"protocol": protocol, "address": address}),
            _ => json!({"protocol": protocol, "url": format!("http://{address}")}),
        };
        let mut rig = Rig::new(dependency, json!([])).await;
        let mut socket = tokio::net::TcpStream::connect(rig.address()).await.unwrap();
        let mut say = async |words: String| {
            socket.write_all(words.as_bytes()).await.unwrap();
            assert_ne!(soon(socket.read(&mut [0; 1024])).await.unwrap(), 0);
        };
        say(format!("GET / HTTP/1.1\r\nHost: a.test\r\n{UPGRADE}")).await;
        say("one".into()).await;
        rig.begin(2, 7).await;
        say("two".into()).await;
        let marks: Vec<_> = rig
            .calls()
            .await
            .into_iter()
            .map(|call| (call.pass, call.unseen))
            .collect();
        assert_eq!(
            marks,
            [(1, vec![RawBytes]), (2, vec![RawBytes])],
            "{protocol}"
        );
    }
}

#[tokio::test]
async fn an_event_carries_more_than_the_record_keeps_and_is_not_copied_over_and_over() {
    let long = "x".repeat(2 * BODY_BYTES);
    let faults =
        json!([{"target": "dep", "inject": "delay", "by": "60ms", "at": "after-execution"}]);
    let (dependency, _) = scripted("openai", &[chat(json!({"content": long}))]).await;
    let mut rig = Rig::new(dependency, faults).await;
    rig.send(
        "dep",
        "/chat/completions",
        json!({"messages": [{"content": long}]}),
    )
    .await;
    let call = rig.calls().await.remove(0);
    assert!(call.request.contains(&long) && call.reply == long && !call.oversized);
    assert!(call.model.unwrap().prompts == [long]);
    let snapshots = rig
        .events
        .iter()
        .filter(|event| matches!(event, RunEvent::Call(_)));
    assert!(snapshots.count() <= 3);
}
