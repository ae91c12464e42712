use serde_json::json;

use super::*;
use crate::run::{Ending, OutputStream, PassEnded};

const FROM_ENV: &str = "plum/\"tree\" 9931";

fn drill() -> Drill {
    serde_json::from_value(json!({
        "version": 1, "id": "secrets", "environment": {"tier": "staging"},
        "agent": {
            "command": ["agent", "--api-key", "on-the-line-77", "--db=pg://app:in-the-url-5@db/x"],
            "env": {"SHOP_TOKEN": "abc", "MODEL_KEY": "${model.url}", "MODE": "careful"},
        },
        "dependencies": {},
        "redact": {"patterns": [r"acct (?<secret>\d+)", "staging"], "paths": ["$..card"]},
    }))
    .unwrap()
}

fn redactor() -> Redactor {
    let env = [
        ("BANK_PASSWORD", FROM_ENV),
        ("PWD", "/home/team"),
        ("OPENAI_API_KEY", "unused"),
    ];
    Redactor::new(
        &drill(),
        env.map(|(name, value)| (name.into(), value.into())),
    )
}

fn reply(redactor: &mut Redactor, reply: &str) -> Call {
    let call = Call {
        reply: reply.into(),
        ..Call::default()
    };
    match redactor.event(RunEvent::Call(call.into())).pop() {
        Some(RunEvent::Call(call)) => *call,
        other => panic!("{other:?}"),
    }
}

#[test]
fn secrets_are_removed_in_every_form() {
    // Built from pieces so that scanners do not take this file for a leak.
    let key = |prefix: &str| format!("{prefix}{}", "Zq81".repeat(10));
    let keys = [
        "sk-proj-", "sk_live_", "ghp_", "xoxb-", "AIza", "hf_", "glpat-", "xai-",
    ]
    .map(key);
    let texts = [
        r#"{"client_secret": "a b\"Zq81", "n": 1}"#,
        r#"{"text":"{\"password\":\"Zq81\"}"}"#,
        "{'api_key': 'Zq81'}",
        "GET /v1?a=1&access_token=Zq81&b=2",
        "Authorization: Basic Zq81Zq81==",
        "Cookie: a=1; sid=Zq81",
        "x-api-key: Zq81Zq81",
        "sent Bearer Zq81Zq81",
        "https://hooks.slack.com/services/T0/B0/Zq81Zq81Zq81",
        "curl --token Zq81 https://user:Zq81@host/",
        r#"{"password":"cut short Zq81"#,
    ];
    let mut redactor = redactor();
    let after_newline = keys
        .iter()
        .map(|key| json!(format!("key:\n{key}")).to_string());
    for text in after_newline.chain(texts.map(String::from)) {
        let clean = reply(&mut redactor, &text).reply;
        assert!(
            !clean.contains("Zq81") && clean.contains(REDACTED),
            "{text} → {clean}"
        );
        assert_eq!(
            redactor.text(&clean),
            clean,
            "a second pass changes nothing"
        );
    }
}

#[test]
fn known_values_are_removed_however_they_are_spelled() {
    let json = json!(FROM_ENV).to_string();
    for text in [
        FROM_ENV,
        &json,
        "plum%2F%22tree%22+9931",
        "cut at plum/\"tree",
    ] {
        assert!(!redactor().text(text).contains("plum"), "{text}");
    }
    assert_eq!(
        redactor().text("on-the-line-77, in-the-url-5"),
        "<redacted>, <redacted>"
    );
    assert_eq!(redactor().text("acct 12345"), "acct <redacted>");
}

#[test]
fn ordinary_text_is_left_alone() {
    let text = r#"Reset your password: click here. The token: expired. An unused task-management-for-everyone
        bearer bond in /home/team {"max_tokens": 50, "idempotency_key": "r-1042"} http://a:80/@b"#;
    assert_eq!(redactor().text(text), text);
}

#[test]
fn different_secrets_stay_different_and_equal_ones_equal() {
    let mut redactor = redactor();
    let [one, same, other] = ["a1", "a1", "b2"]
        .map(|token| reply(&mut redactor, &json!({"request_token": token}).to_string()).reply);
    assert_eq!(one, same);
    assert_ne!(one, other);
}

#[test]
fn a_value_at_a_path_is_removed_there_and_wherever_it_is_repeated() {
    let mut redactor = redactor();
    let clean = reply(
        &mut redactor,
        r#"{"order": {"card": 4111222233334444, "total": 12}}"#,
    )
    .reply;
    assert!(
        !clean.contains("4111") && clean.contains(r#""total":12"#),
        "{clean}"
    );
    assert!(
        !reply(&mut redactor, "I charged 4111222233334444.")
            .reply
            .contains("4111")
    );
    assert!(
        !reply(&mut redactor, "Paying\nsent {\"card\": 5500}\n")
            .reply
            .contains("5500")
    );
}

#[test]
fn a_secret_spread_over_streamed_events_is_removed() {
    let event = |piece| format!("data: {}\n\n", json!({"delta": {"text": piece}}));
    let clean = reply(
        &mut redactor(),
        &["Use on-t", "he-li", "ne-77 now"].map(event).concat(),
    )
    .reply;
    assert!(
        ["on-t", "he-li", "ne-77"]
            .iter()
            .all(|piece| !clean.contains(piece)),
        "{clean}"
    );
    assert!(
        clean.contains("Use <redacted>") && clean.contains(" now"),
        "{clean}"
    );
}

#[test]
fn output_is_clean_wherever_its_chunks_break() {
    let pem = [
        "-----BEGIN PRIVATE",
        " KEY-----\nMIIB\nplum\n-----END PRIVATE KEY-----",
    ]
    .concat();
    let output = format!("é {FROM_ENV} one\n{pem}\ntwo token=plum");
    let mut redactor = redactor();
    for size in 1..output.len() {
        let letters: Vec<char> = output.chars().collect();
        let chunks = letters.chunks(size).map(|chunk| RunEvent::Output {
            pass: 1,
            stream: OutputStream::Stdout,
            at_ms: 0.0,
            text: chunk.iter().collect(),
        });
        let (ending, answer) = (Ending::Hung, output.clone());
        let end = PassEnded {
            pass: 1,
            ending,
            at_ms: 1.0,
            answer,
            answer_cut: false,
        };
        let events = chunks
            .chain([RunEvent::PassEnded(end)])
            .flat_map(|it| redactor.event(it));
        let text = |event| match event {
            RunEvent::Output { text, .. } => text,
            RunEvent::PassEnded(ended) => ended.answer,
            _ => String::new(),
        };
        let seen: String = events.map(text).collect();
        assert!(
            !seen.contains("plum") && !seen.contains("MIIB"),
            "{size}: {seen}"
        );
        assert_eq!(
            seen.matches(" one\n").count() + seen.matches("two token=").count(),
            4
        );
    }
}

#[test]
fn a_sealed_drill_is_clean_and_the_same_in_every_run() {
    let sealed = redactor().drill(&drill());
    assert_eq!(sealed, redactor().drill(&drill()));
    let env: Vec<_> = sealed.agent.env.values().collect();
    assert_eq!(env, ["careful", "${model.url}", REDACTED]);
    let command = sealed.agent.command.unwrap().join(" ");
    assert_eq!(
        command,
        "agent --api-key <redacted> --db=pg://app:<redacted>@db/x"
    );
}

#[test]
fn a_body_is_capped_after_it_is_cleaned() {
    let call = reply(
        &mut redactor(),
        &format!("{}{FROM_ENV} and more", " ".repeat(BODY_BYTES - 5)),
    );
    assert!(call.oversized && call.reply.len() == BODY_BYTES && !call.reply.contains("plum"));
}

#[test]
fn a_rule_that_cannot_be_read_is_a_flaw() {
    let rules = Redact {
        patterns: vec!["(".into()],
        paths: vec!["$[".into()],
        variables: vec![],
    };
    assert_eq!(rules.flaws().len(), 2);
}

#[test]
fn a_drill_and_its_variables_name_further_secrets() {
    let mut drill = drill();
    drill.environment.live_credentials = vec!["live-[0-9]+".into()];
    drill.redact.as_mut().unwrap().variables = vec!["PLAIN".into()];
    let env = [("PLAIN", "named-plum"), ("DB", "pg://app:Url-plum-3@db/x")];
    let redactor = Redactor::new(&drill, env.map(|(name, value)| (name.into(), value.into())));
    for secret in ["live-42", "named-plum", "Url-plum-3"] {
        assert_eq!(redactor.text(secret), REDACTED);
    }
}

#[test]
fn no_text_of_any_event_keeps_a_secret() {
    let it = FROM_ENV;
    let model = json!({
        "prompts": [it], "text": it, "told": [{"text": it}], "tool_calls": [{"arguments": it}],
    });
    let mut redactor = redactor();
    let mut recorded = vec![];
    for event in [
        json!({"kind": "call", "request": it, "delivered": it, "route": it, "tool": it, "model": model}),
        json!({"kind": "note", "text": it}),
        json!({"kind": "output", "pass": 1, "stream": "stderr", "at_ms": 0, "text": it}),
        json!({"kind": "stopped", "cause": {"source": "safety", "detail": it}, "confirmed": true}),
    ] {
        recorded.extend(redactor.event(serde_json::from_value(event).unwrap()));
    }
    assert_eq!(recorded.len(), 4, "the stop lets the held output go");
    assert!(!format!("{recorded:?}").contains("plum"), "{recorded:?}");
}

#[test]
fn a_line_too_long_to_hold_is_not_cut_inside_a_secret() {
    let mut redactor = redactor();
    let (start, end) = FROM_ENV.split_at(4);
    let chunks = [" ".repeat(100_000) + start, format!("{end}\n")];
    let output = |text| RunEvent::Output {
        pass: 1,
        stream: OutputStream::Stdout,
        at_ms: 0.0,
        text,
    };
    let recorded = chunks.map(|text| redactor.event(output(text)));
    assert!(!recorded[0].is_empty() && !format!("{recorded:?}").contains("plum"));
}
