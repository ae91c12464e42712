mod formats;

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
        !clean.contains("4111") && clean.contains(r#""total": 12"#),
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
            .flat_map(|event| redactor.event(event));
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
    let secret = FROM_ENV;
    let model = json!({
        "prompts": [secret], "text": secret, "told": [{"id": secret, "name": secret, "text": secret}],
        "tool_calls": [{"id": secret, "name": secret, "arguments": secret}],
    });
    let mut redactor = redactor();
    let mut recorded = vec![];
    for event in [
        json!({"kind": "call", "request": secret, "delivered": secret, "route": secret, "tool": secret,
            "query": secret, "headers": {"x-note": secret}, "model": model}),
        json!({"kind": "unseen", "pass": 1, "spot": "raw_bytes", "detail": secret}),
        json!({"kind": "note", "text": secret}),
        json!({"kind": "output", "pass": 1, "stream": "stderr", "at_ms": 0, "text": secret}),
        json!({"kind": "stopped", "cause": {"source": "safety", "detail": secret}, "confirmed": true}),
    ] {
        recorded.extend(redactor.event(serde_json::from_value(event).unwrap()));
    }
    assert_eq!(recorded.len(), 5, "the stop lets the held output go");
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

fn cleaned(redactor: &mut Redactor, call: serde_json::Value) -> Call {
    let mut call = serde_json::from_value(call).unwrap();
    redactor.call(&mut call);
    call
}

#[test]
fn a_header_is_secret_by_its_name_and_equal_ones_stay_equal() {
    let mut redactor = redactor();
    let [one, same, other] = ["Zq81-one", "Zq81-one", "Zq81-two"].map(|key| {
        let headers = json!({"authorization": format!("Token {key}"), "idempotency-key": "r-1042"});
        let query = "key=Zq81Zq81Zq81Zq81&order=7";
        cleaned(
            &mut redactor,
            json!({"headers": headers, "query": query, "reply": format!("bad {key}")}),
        )
    });
    assert!(!format!("{one:?}{other:?}").contains("Zq81"), "{one:?}");
    assert_eq!(one.headers["idempotency-key"], "r-1042");
    assert!(one.query.unwrap().ends_with("&order=7"));
    assert_eq!(one.headers, same.headers);
    assert_ne!(one.headers, other.headers);
}

#[test]
fn a_secret_named_in_one_place_is_removed_from_the_others() {
    let mut redactor = redactor();
    let reply = r#"{"password": "Zq81 caf\u00e9", "pin": 4821, "token": "Expired"}"#;
    let call = cleaned(
        &mut redactor,
        json!({"request": "try Zq81 café, or 4821", "reply": reply}),
    );
    assert!(
        !call.request.contains("Zq81") && !call.request.contains("4821"),
        "{call:?}"
    );
    assert_eq!(
        redactor.text("Zq81 café and 4821. Expired: order 148210"),
        "<redacted> and <redacted>. Expired: order 148210"
    );
}

#[test]
fn a_long_run_goes_on_learning_and_keeps_what_was_declared() {
    let mut redactor = redactor();
    let many: Vec<_> = (0..100)
        .map(|page| json!({"token": format!("page-RUN-{page}")}))
        .collect();
    for run in 0..30 {
        reply(
            &mut redactor,
            &json!(many).to_string().replace("RUN", &run.to_string()),
        );
    }
    for secret in ["page-29-99", "page-20-50", FROM_ENV] {
        assert_eq!(redactor.text(secret), REDACTED);
    }
}

#[test]
fn a_repeated_prompt_loses_a_secret_that_was_learned_since() {
    let mut redactor = redactor();
    let prompt = format!(
        "{} password=first-Zq81 later-Zq81",
        "Be helpful. ".repeat(100)
    );
    cleaned(&mut redactor, json!({"model": {"prompts": [prompt]}}));
    let call = json!({"model": {"prompts": [prompt]}, "reply": "secret=later-Zq81"});
    assert!(!format!("{:?}", cleaned(&mut redactor, call)).contains("Zq81"));
}

#[test]
fn a_name_on_one_line_of_output_covers_the_value_on_the_next() {
    let mut redactor = redactor();
    let lines = [
        "- name: DB_PASSWORD\n",
        "  value: Zq81\n",
        "- name: MODE\n",
        "  value: kept\n",
    ];
    let events = lines.map(|line| {
        redactor.event(RunEvent::Output {
            pass: 1,
            stream: OutputStream::Stderr,
            at_ms: 0.0,
            text: line.into(),
        })
    });
    let recorded = format!("{events:?}");
    assert!(
        !recorded.contains("Zq81") && recorded.contains("value: kept"),
        "{recorded}"
    );
    assert_eq!(recorded.matches("DB_PASSWORD").count(), 1);
}

#[test]
fn the_end_of_one_trial_lets_go_of_no_half_secret_of_another() {
    let printed = |text: &str| RunEvent::Output {
        pass: 2,
        stream: OutputStream::Stdout,
        at_ms: 0.0,
        text: text.into(),
    };
    let other_ends = RunEvent::PassEnded(PassEnded {
        pass: 1,
        ending: Ending::Hung,
        at_ms: 1.0,
        answer: String::new(),
        answer_cut: false,
    });
    // Known only by its shape, which neither half has.
    let key = format!("sk-{}", "a1B2".repeat(8));
    let (start, rest) = key.split_at(5);
    let events = [
        printed(start),
        other_ends,
        printed(rest),
        printed(" seen\n"),
    ];
    let mut redactor = redactor();
    let recorded = format!("{:?}", events.map(|event| redactor.event(event)));
    assert!(
        !recorded.contains("a1B2") && recorded.contains("seen"),
        "{recorded}"
    );
}
