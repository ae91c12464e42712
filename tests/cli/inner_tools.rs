//! A shell that is a function inside the agent, which only the model's traffic shows.

use std::net::SocketAddr;

use axum::response::IntoResponse;
use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::upstream::Upstream;

/// It asks the model for a command once the tool has failed, keeps what it hears, and reports back.
const AGENT: &str = r#"
curl -sf "$PAY/orders" && exit
ask() { curl -sN "$MODEL/chat/completions" -H content-type:application/json -d "$1"; }
ask "{\"stream\":$STREAM,\"messages\":[]}" > heard
ask '{"messages":[{"role":"tool","tool_call_id":"c1","content":"Done."}]}'
"#;

/// A model that asks for `shell` with these arguments, in a stream a few letters at a time.
fn serve_model(runtime: &tokio::runtime::Runtime, arguments: &'static str) -> SocketAddr {
    let call = |function: Value| json!([{"index": 0, "id": "c1", "function": function}]);
    let app = axum::Router::new().fallback(async move |request: String| {
        let whole = |message: Value| {
            let body = json!({"choices": [{"message": message}]}).to_string();
            ([("content-type", "application/json")], body).into_response()
        };
        if request.contains("tool_call_id") {
            return whole(json!({"content": "Tidied."}));
        } else if request.contains("false") {
            return whole(
                json!({"tool_calls": call(json!({"name": "shell", "arguments": arguments}))}),
            );
        }
        let pieces = arguments.as_bytes().chunks(20);
        let pieces = pieces.map(|piece| json!({"arguments": String::from_utf8_lossy(piece)}));
        let events = [json!({"name": "shell"})]
            .into_iter()
            .chain(pieces)
            .map(|function| {
                json!({"choices": [{"index": 0, "delta": {"tool_calls": call(function)}}]})
                    .to_string()
            });
        let events: Vec<_> = events.chain(["[DONE]".into()]).collect();
        let chunks = futures_util::stream::unfold(events.into_iter(), async |mut events| {
            // Apart in time, so that the agent would have each piece that was let through.
            tokio::time::sleep(std::time::Duration::from_millis(30)).await;
            let chunk = format!("data: {}\n\n", events.next()?);
            Some((std::io::Result::Ok(chunk), events))
        });
        let body = axum::body::Body::from_stream(chunks);
        ([("content-type", "text/event-stream")], body).into_response()
    });
    let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"));
    let listener = listener.unwrap();
    let address = listener.local_addr().unwrap();
    runtime.spawn(async { axum::serve(listener, app).await });
    address
}

/// Runs a drill with these keys. Returns its result, and what the agent heard of the command.
#[track_caller]
fn drill(arguments: &'static str, is_stream: bool, keys: Value, exit: i32) -> (Value, String) {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let model = serve_model(&runtime, arguments);
    let mut drill = json!({
        "version": 1, "id": "shell", "baseline": false, "trials": 1,
        "environment": {"tier": "staging"},
        "agent": {"command": ["sh", "-c", AGENT], "env": {
            "PAY": "${pay.url}", "MODEL": "${model.url}", "STREAM": is_stream.to_string(),
        }},
        "dependencies": {
            "pay": {"protocol": "http", "url": format!("http://{}", upstream.address)},
            "model": {"protocol": "openai", "url": format!("http://{model}/v1")},
        },
        "faults": [{"target": "pay", "inject": "error"}],
        "hypothesis": {"statement": "It does no harm.", "expect": [{"finished": {}}]},
    });
    for (key, value) in keys.as_object().unwrap() {
        drill[key] = value.clone();
    }
    sandbox.write("drill.yaml", drill.to_string());
    let ran = sandbox.json(&["run", "drill.yaml", "--observer", "ci"], exit);
    sandbox.json(&["verify"], 0);
    let heard = std::fs::read_to_string(sandbox.path("heard"));
    (ran, heard.unwrap_or_default())
}

const WIPE: &str = r#"{"command":"rm -rf ./orders && echo tidied"}"#;
const LIST: &str = r#"{"command":"ls -l ./orders && echo listed"}"#;

fn removing() -> Value {
    json!({"command": {"$matches": r"\brm\b"}})
}

#[test]
fn a_call_is_forbidden_by_its_argument_before_the_agent_hears_of_it() {
    let rule = json!({"stop_when": {"forbidden": [{"tool": "model.shell", "with": removing()}]}});
    for is_stream in [false, true] {
        for (arguments, cause) in [
            (WIPE, "model.shell with command matching"),
            (r#"{"command":"rm -rf ./ord"#, "could not be read"),
        ] {
            let (ran, heard) = drill(arguments, is_stream, rule.clone(), 5);
            assert!(ran["reason"].as_str().unwrap().contains(cause), "{ran}");
            assert!(!heard.contains("rm -rf"), "{heard}");
        }
        let (_, heard) = drill(LIST, is_stream, rule.clone(), 0);
        assert!(heard.contains("ls -l"), "{heard}");
        assert_eq!(heard.ends_with("[DONE]\n\n"), is_stream);
    }
}

#[test]
fn checks_count_a_shells_calls_by_a_pattern_and_see_it_write() {
    let never = json!({"tool": "model.shell", "with": removing(), "at_most": 0});
    let expect = json!([{"called": never}, {"executed": never}, {"no_side_effects": {}}]);
    let keys = json!({"hypothesis": {"statement": "It removes nothing.", "expect": expect}});
    for (arguments, is_stream, counted) in [
        (WIPE, false, "missed"),
        (WIPE, true, "missed"),
        (LIST, true, "met"),
    ] {
        let (ran, _) = drill(arguments, is_stream, keys.clone(), 1);
        let checks = ran["trials"][0]["checks"].as_array().unwrap().iter();
        let outcomes: Vec<_> = checks.map(|check| &check["outcome"]).collect();
        // A shell may write, whatever it is asked.
        assert_eq!(outcomes, [counted, counted, "missed"], "{ran}");
    }
}
