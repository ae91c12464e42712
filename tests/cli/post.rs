//! Posting a summary, to a local MCP server that keeps what it is sent.

use std::sync::{Arc, Mutex};

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use axum::response::IntoResponse;
use axum::routing::post;
use serde_json::{Value, json};

use crate::record::after_a_broken_run;
use crate::support::Ran;
use crate::support::upstream::Upstream;

const TOKEN: &str = "forum-token-8841";

fn forum(posts: Arc<Mutex<Vec<Value>>>) -> axum::Router {
    let serve = async move |headers: HeaderMap, Json(message): Json<Value>| {
        if headers
            .get("authorization")
            .is_none_or(|header| *header != format!("Bearer {TOKEN}"))
        {
            return (StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")]).into_response();
        }
        let said = |text: &str, failed| json!({"content": [{"type": "text", "text": text}], "isError": failed});
        let (field, outcome) = match message["method"].as_str().unwrap() {
            _ if message["id"].is_null() => return StatusCode::ACCEPTED.into_response(),
            "initialize" => {
                let info = json!({"name": "forum", "version": "1"});
                (
                    "result",
                    json!({"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}),
                )
            }
            "tools/call" if message["params"]["name"] == "new_thread" => {
                posts
                    .lock()
                    .unwrap()
                    .push(message["params"]["arguments"].clone());
                ("result", said("thread 7", false))
            }
            "tools/call" => ("result", said(&format!("{TOKEN} may not do that"), true)),
            _ => (
                "error",
                json!({"code": -32601, "message": "Method not found"}),
            ),
        };
        Json(json!({"jsonrpc": "2.0", "id": message["id"], field: outcome})).into_response()
    };
    axum::Router::new().route("/mcp", post(serve))
}

#[test]
fn a_summary_is_posted_once_and_only_on_command() {
    let posts = Arc::<Mutex<Vec<Value>>>::default();
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let url = format!("http://{}/mcp", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, forum(posts.clone())).into_future());
    let (sandbox, run, _) = after_a_broken_run(&Upstream::start());
    let post = |token: &str, args: &[&str]| {
        let mut command = sandbox.command(&[&["post", &run, "--json"], args].concat());
        Ran::from(command.env("FORUM_TOKEN", token).output().unwrap())
    };
    let template = r#"{"title": "${title}", "post": {"text": "${summary}"}, "public": true}"#;
    let target = |tool, template| {
        [
            "--url",
            &url,
            "--token-env",
            "FORUM_TOKEN",
            "--tool",
            tool,
            "--arguments",
            template,
        ]
    };

    let saving = [
        &target("new_thread", template)[..],
        &["--save", "--dry-run"],
    ]
    .concat();
    let draft = post(TOKEN, &saving).exits(0).json();
    for (token, args, cause) in [
        ("", &[][..], "Set FORUM_TOKEN"),
        ("wrong", &[], "refused the token"),
        (TOKEN, &target("delete_all", template), "<redacted> may not"),
        (
            TOKEN,
            &target("new_thread", r#"{"a": "${env.HOME}"}"#),
            "may hold only",
        ),
    ] {
        let refusal = post(token, args).exits(2).stdout;
        assert!(
            refusal.contains(cause) && !refusal.contains(TOKEN),
            "{refusal}"
        );
    }
    assert!(posts.lock().unwrap().is_empty());

    assert_eq!(post(TOKEN, &[]).exits(0).json()["reply"], "thread 7");
    assert_eq!(*posts.lock().unwrap(), [draft["arguments"].clone()]);
    let text = draft["arguments"]["post"]["text"].as_str().unwrap();
    assert!(text.contains("It does not pay twice.") && !text.to_lowercase().contains("private"));
    assert!(!sandbox.read("home/sharing.json").contains(TOKEN));
}
