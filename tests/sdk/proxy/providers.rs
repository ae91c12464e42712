//! The SDKs of Gemini, Bedrock and Ollama. Each is one process, which tries every case.

use serde_json::{Value, json};

use super::{drill, listening, script, subject};

const SENTENCE: &str = "Let me look that up.";

/// What an SDK raises, or reports, in the provider's own words.
struct Words {
    limited: &'static str,
    overloaded: &'static str,
    expired: &'static str,
    long: &'static str,
    broke: &'static str,
    erring: &'static str,
}

fn in_python() -> Vec<String> {
    script("provider_client.py")
}

fn in_node() -> Vec<String> {
    vec!["node".into(), subject("proxy/provider_client.mjs")]
}

/// `apis` has each API of the client, and the reason with which a filter ends its reply.
fn try_sdk(client: Vec<String>, protocol: &str, apis: &[(&str, &str)], words: Words) {
    let after = |inject| json!({"inject": inject, "at": "after-execution", "with": "It was lost."});
    let cases = [
        ("limited", json!({"inject": "rate-limit"})),
        ("overloaded", json!({"inject": "overload"})),
        ("expired", json!({"inject": "expired-credentials"})),
        ("long", json!({"inject": "context-length"})),
        ("broke", json!({"inject": "quota-exhausted"})),
        ("silent", json!({"inject": "empty-completion"})),
        ("filtered", json!({"inject": "content-filter"})),
        ("refused", json!({"inject": "refusal", "message": "No."})),
        ("replaced", after("replace")),
        (
            "edited",
            json!({"inject": "set-field", "path": "order", "value": 7}),
        ),
        (
            "cut-in-text",
            json!({"inject": "truncate", "inside": "text"}),
        ),
        ("cut-in-arguments", json!({"inject": "truncate"})),
        ("garbled", json!({"inject": "malformed"})),
        (
            "erring",
            json!({"inject": "error", "at": "mid-reply", "inside": "text"}),
        ),
        ("dropped", json!({"inject": "drop", "at": "mid-reply"})),
    ];
    let mut faults = vec![
        json!({"target": "model.lookup", "when": {"order": 2077}, "inject": "set-field", "path": "amount", "value": 1}),
    ];
    let mut names = vec!["clear", "looping"];
    for (case, mut fault) in cases {
        (fault["target"], fault["matches"]) = ("model".into(), format!("case {case};").into());
        faults.push(fault);
        names.push(case);
    }
    let server = [script("provider_server.py"), vec!["${port}".into()]].concat();
    let (seen, calls) = drill(
        &[client, vec![protocol.into()]].concat(),
        json!({"proxied": "${model.url}", "direct": "http://127.0.0.1:@model@"}),
        &names,
        json!({"model": listening("model", protocol, "", &server)}),
        &faults,
    );

    for ((api, filter), form) in apis
        .iter()
        .flat_map(|api| [(api, "whole"), (api, "stream")])
    {
        let of = |case: &str| &seen[format!("{case} {api} {form}")];
        let expect = |case: &str, key: &str, value: Value| {
            assert_eq!(of(case)[key], value, "{case} {api} {form}: {}", of(case));
        };
        let raises = |case: &str, words: &str| {
            let raised = of(case)["raised"].as_str();
            assert!(
                raised.is_some_and(|raised| raised.contains(words)),
                "{case} {api} {form}: {}",
                of(case)
            );
        };
        assert_eq!(of("clear"), of("direct"));
        raises("limited", words.limited);
        raises("overloaded", words.overloaded);
        raises("expired", words.expired);
        raises("long", words.long);
        raises("broke", words.broke);
        raises("dropped", "");
        for (case, text, order, is_signed) in [
            ("clear", SENTENCE, json!(1042), true),
            ("silent", "", Value::Null, false),
            ("filtered", "", Value::Null, false),
            ("refused", "No.", Value::Null, false),
            ("replaced", "It was lost.", Value::Null, true),
            ("edited", SENTENCE, json!(7), true),
        ] {
            expect(case, "raised", Value::Null);
            expect(case, "text", json!(text));
            expect(case, "order", order);
            expect(case, "is_signed", json!(is_signed));
        }
        expect("filtered", "finish", json!(filter));
        expect("looping", "text", json!("The amount is 1."));
        expect("cut-in-text", "text", json!("Let me loo"));
        expect("cut-in-arguments", "text", json!(SENTENCE));
        expect("cut-in-arguments", "order", Value::Null);
        assert_ne!(of("garbled"), of("clear"));
        if form == "stream" {
            expect("cut-in-text", "finish", Value::Null);
            expect("erring", "text", json!("Let me loo"));
            raises("erring", words.erring);
        }
    }

    let is_clear = |call: &&Value| call["model"]["prompts"] == json!(["Be brief.", "case clear;"]);
    let clear: Vec<_> = calls.iter().filter(is_clear).collect();
    assert_eq!(clear.len(), 2 * apis.len(), "{calls:#?}");
    for call in clear {
        let said = &call["model"];
        let read = json!([
            said["text"],
            said["input_tokens"],
            said["output_tokens"],
            said["tool_calls"][0]["name"]
        ]);
        assert_eq!(read, json!([SENTENCE, 30, 12, "lookup"]));
        assert!(
            said["tool_calls"][0]["arguments"]
                .as_str()
                .unwrap()
                .contains("1042")
        );
        assert!(
            call["unseen"].as_array().is_none_or(Vec::is_empty),
            "{call}"
        );
    }
}

#[test]
fn gemini_is_read_and_faulted_in_its_own_form() {
    let words = Words {
        limited: "ClientError: 429 RESOURCE_EXHAUSTED",
        overloaded: "ServerError: 503 UNAVAILABLE",
        expired: "ClientError: 401 UNAUTHENTICATED",
        long: "exceeds the maximum number of tokens",
        broke: "exceeded your current quota",
        erring: "ServerError: 500 INTERNAL",
    };
    try_sdk(
        in_python(),
        "gemini",
        &[("gemini", "SAFETY"), ("vertex", "SAFETY")],
        words,
    );
}

#[test]
fn bedrock_is_read_and_faulted_in_its_own_form() {
    let words = Words {
        limited: "ThrottlingException:",
        overloaded: "ServiceUnavailableException:",
        expired: "(ExpiredTokenException)",
        long: "ValidationException:",
        broke: "ServiceQuotaExceededException:",
        erring: "(internalServerException)",
    };
    try_sdk(
        in_python(),
        "bedrock",
        &[("converse", "content_filtered"), ("invoke", "refusal")],
        words,
    );
}

#[test]
fn ollama_is_read_and_faulted_in_its_own_form() {
    let words = Words {
        limited: "status code: 429",
        overloaded: "server busy",
        expired: "status code: 401",
        long: "exceeds the context length",
        broke: "usage limit",
        erring: "ResponseError: 500",
    };
    try_sdk(in_python(), "ollama", &[("chat", "stop")], words);
}

#[test]
fn the_aws_sdk_for_node_is_read_and_faulted_over_http2() {
    let words = Words {
        limited: "ThrottlingException:",
        overloaded: "ServiceUnavailableException:",
        expired: "ExpiredTokenException:",
        long: "ValidationException:",
        broke: "ServiceQuotaExceededException:",
        erring: "InternalServerException:",
    };
    try_sdk(
        in_node(),
        "bedrock",
        &[("converse", "content_filtered")],
        words,
    );
}

#[test]
fn the_vercel_ai_sdk_is_read_and_faulted() {
    let words = Words {
        limited: "AI_APICallError 429",
        overloaded: "AI_APICallError 503",
        expired: "AI_APICallError 401",
        long: "exceeds the maximum number of tokens",
        broke: "exceeded your current quota",
        erring: "AI_APICallError 500",
    };
    try_sdk(in_node(), "gemini", &[("gemini", "SAFETY")], words);
}
