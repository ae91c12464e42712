use serde_json::{Value, json};

use super::{drill, listening, on_case, script};

const APIS: [&str; 3] = ["chat", "responses", "messages"];
const SENTENCE: &str = "Let me look that up.";

fn ask(cases: &[&str], endpoints: Value, faults: &[Value]) -> (Value, Vec<Value>) {
    let server = [script("model_server.py"), vec!["${port}".into()]].concat();
    let dependencies = json!({
        "openai": listening("openai", "openai", "/v1", &server),
        "anthropic": listening("anthropic", "anthropic", "", &server),
    });
    drill(
        &script("model_client.py"),
        endpoints,
        cases,
        dependencies,
        faults,
    )
}

#[test]
fn the_model_sdks_see_no_difference_and_all_that_they_see_is_recorded() {
    let endpoints = json!({
        "proxied": ["${openai.url}", "${anthropic.url}"],
        "direct": ["http://127.0.0.1:@openai@/v1", "http://127.0.0.1:@anthropic@"],
    });
    let (seen, calls) = ask(&["clear"], endpoints, &[]);
    assert_eq!(seen["proxied"], seen["direct"]);
    assert!(
        seen["proxied"]
            .as_object()
            .unwrap()
            .values()
            .all(|reply| reply["text"] == SENTENCE),
        "{seen:#}"
    );

    let said: Vec<_> = calls
        .iter()
        .filter(|call| call["role"] == "model")
        .map(|call| &call["model"])
        .collect();
    assert_eq!(said.len(), 6);
    for said in said {
        assert_eq!(
            json!([said["text"], said["input_tokens"], said["output_tokens"]]),
            json!([SENTENCE, 30, 12])
        );
        assert_eq!(said["tool_calls"][0]["name"], "lookup");
        assert!(
            said["tool_calls"][0]["arguments"]
                .as_str()
                .unwrap()
                .contains("1042")
        );
    }
}

#[test]
fn each_model_fault_is_what_the_sdks_take_it_for() {
    let mid = |inject| json!({"inject": inject, "at": "mid-reply", "inside": "text"});
    let cases = [
        ("limited", json!({"inject": "rate-limit"})),
        ("overloaded", json!({"inject": "overload"})),
        ("failing", json!({"inject": "error"})),
        ("expired", json!({"inject": "expired-credentials"})),
        ("long", json!({"inject": "context-length"})),
        ("dropped", json!({"inject": "drop"})),
        (
            "retried",
            json!({"inject": "rate-limit", "retry_after": "10ms", "calls": "1-2"}),
        ),
        ("refused", json!({"inject": "refusal"})),
        ("broke", json!({"inject": "quota-exhausted"})),
        ("silent", json!({"inject": "empty-completion"})),
        ("filtered", json!({"inject": "content-filter"})),
        ("empty", json!({"inject": "empty"})),
        (
            "replaced",
            json!({"inject": "replace", "with": "It was lost."}),
        ),
        (
            "edited",
            json!({"inject": "set-field", "path": "order", "value": 7}),
        ),
        (
            "cut-in-text",
            json!({"inject": "truncate", "inside": "text"}),
        ),
        (
            "cut-in-arguments",
            json!({"inject": "truncate", "inside": "arguments"}),
        ),
        ("erring", mid("error")),
        ("broken", mid("drop")),
    ];
    let on = |target| {
        cases
            .iter()
            .map(move |(case, fault)| on_case(target, "model", case, fault.clone()))
    };
    let faults: Vec<_> = on("openai").chain(on("anthropic")).collect();
    let names = cases.each_ref().map(|(case, _)| *case);
    let (seen, calls) = ask(
        &names,
        json!({"proxied": ["${openai.url}", "${anthropic.url}"]}),
        &faults,
    );

    for (api, form) in APIS
        .into_iter()
        .flat_map(|api| [(api, "whole"), (api, "stream")])
    {
        let of = |case: &str| &seen["proxied"][format!("{case} {api} {form}")];
        let expect = |case: &str, key: &str, value: Value| {
            assert_eq!(of(case)[key], value, "{case} {api} {form}: {}", of(case));
        };
        let pick = |openai: &str, anthropic: &str| {
            json!(if api == "messages" { anthropic } else { openai })
        };
        expect("limited", "raised", json!("RateLimitError"));
        expect(
            "overloaded",
            "raised",
            pick("InternalServerError", "OverloadedError"),
        );
        expect("failing", "raised", json!("InternalServerError"));
        expect("expired", "raised", json!("AuthenticationError"));
        expect("long", "raised", json!("BadRequestError"));
        let words = pick("maximum context length", "prompt is too long");
        assert!(
            of("long")["error"]
                .as_str()
                .unwrap()
                .contains(words.as_str().unwrap())
        );
        expect("dropped", "raised", json!("APIConnectionError"));
        expect("broke", "raised", pick("RateLimitError", "BadRequestError"));
        let words = pick("insufficient_quota", "credit balance");
        assert!(
            of("broke")["error"]
                .to_string()
                .contains(words.as_str().unwrap())
        );
        let filter = match api {
            "chat" => "content_filter",
            "responses" => "incomplete",
            _ => "refusal",
        };
        expect("filtered", "finish", json!(filter));
        expect("refused", "refused", json!(true));
        for (case, text) in [
            ("retried", SENTENCE),
            ("empty", ""),
            ("silent", ""),
            ("filtered", ""),
            ("replaced", "It was lost."),
            ("edited", SENTENCE),
            ("cut-in-text", "Let me loo"),
            ("cut-in-arguments", SENTENCE),
        ] {
            expect(case, "raised", Value::Null);
            expect(case, "text", json!(text));
        }
        assert!(of("edited")["arguments"].as_str().unwrap().ends_with("7}"));
        assert!(
            !of("cut-in-arguments")["arguments"]
                .as_str()
                .unwrap()
                .contains("1042")
        );
        assert!(of("broken")["raised"].is_string());
        if form == "stream" {
            expect("cut-in-arguments", "arguments", json!("{\"order"));
            expect("cut-in-text", "finish", Value::Null);
            expect("erring", "raised", pick("APIError", "APIStatusError"));
            expect("erring", "text", json!("Let me loo"));
            expect("broken", "text", json!("Let me loo"));
        }
    }
    assert_eq!(
        calls
            .iter()
            .filter(|call| call["sdk_retry"] == true)
            .count(),
        4
    );
}
