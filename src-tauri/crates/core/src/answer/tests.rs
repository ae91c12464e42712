use serde_json::{Value, json};

use super::*;
use crate::run::BlindSpotKind::{AnswerAmongLogs, AnswerCut, AnswerMissing};

type Outcome = (String, Vec<BlindSpotKind>);

fn outcome(agent: Value, source: Source) -> Outcome {
    let answer = read(&serde_json::from_value(agent).unwrap(), source);
    (
        answer.text,
        answer.unseen.into_iter().map(|(kind, _)| kind).collect(),
    )
}

fn printed(text: &str) -> Outcome {
    outcome(json!({}), Source::Stdout(text))
}

fn replied(body: &str, path: Option<&str>) -> Outcome {
    let agent = json!({"request": {"url": "http://agent.test", "answer": path}});
    outcome(
        agent,
        Source::Reply {
            body,
            broke_off: false,
        },
    )
}

fn whole(text: &str) -> Outcome {
    (text.into(), vec![])
}

fn missing() -> Outcome {
    (String::new(), vec![AnswerMissing])
}

fn events(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| format!("data: {event}\r\n\r\n"))
        .collect()
}

#[test]
fn output_is_what_stays_on_a_terminal() {
    for (raw, seen) in [
        (
            "It is \x1b[1;32mrefunded\x1b[0m. €5\r\n",
            "It is refunded. €5\n",
        ),
        ("Working 10%\rWorking 99%\r\x1b[KDone.", "Done."),
        ("Wait\rDone\n", "Done\n"),
        ("r\x08re\x08ef\x08funded", "refunded"),
        ("Refunding…\n\x1b[1A\x1b[2KFailed.\n", "Failed.\n"),
        (
            "\x1b]8;;http://docs.test\x1b\\help\x1b]8;;\x1b\\\x1b[?25h",
            "help",
        ),
        ("a\x1b[60000Cb\tc", "a b\tc"),
    ] {
        assert_eq!(printed(raw), whole(seen), "{raw:?}");
    }
    assert_eq!(replied("one\rtwo", None), whole("one\ntwo"));
}

#[test]
fn json_keeps_its_shape_and_loses_its_escapes() {
    let body = r#"{"status": "ok", "reply": "Remboursement effectu\u00e9.\nMerci"}"#;
    let seen = "{\"status\": \"ok\", \"reply\": \"Remboursement effectué.\nMerci\"}";
    assert_eq!(replied(body, None), whole(seen));
    assert_eq!(printed(body), whole(seen));
    assert_eq!(
        printed(r#"See "C:\new" there"#),
        whole(r#"See "C:\new" there"#)
    );
    assert_eq!(
        replied(body, Some("$.reply")),
        whole("Remboursement effectué.\nMerci")
    );
    assert_eq!(replied(body, Some("$.text")), missing());
}

#[test]
fn each_known_stream_is_joined_and_is_cut_without_its_end() {
    type Form = (fn(&str) -> Value, Value);
    let forms: [Form; 6] = [
        (
            |text| json!({"choices": [{"delta": {"content": text}}]}),
            json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
        ),
        (
            |text| json!({"type": "response.output_text.delta", "delta": text}),
            json!({"type": "response.completed"}),
        ),
        (
            |text| json!({"type": "content_block_delta", "delta": {"text": text}}),
            json!({"type": "message_stop"}),
        ),
        (
            |text| json!({"candidates": [{"content": {"parts": [{"text": "Hm", "thought": true}, {"text": text}]}}]}),
            json!({"candidates": [{"finishReason": "STOP"}]}),
        ),
        (
            |text| json!({"type": "text-delta", "delta": text}),
            json!({"type": "finish"}),
        ),
        (
            |text| json!({"message": {"content": text}, "done": false}),
            json!({"message": {"content": ""}, "done": true}),
        ),
    ];
    for (piece, end) in forms {
        let all = [piece("It is ref"), piece("unded."), end];
        let lines: String = all.iter().map(|event| format!("{event}\n")).collect();
        assert_eq!(
            replied(&events(&all), None),
            whole("It is refunded."),
            "{lines}"
        );
        assert_eq!(replied(&lines, None), whole("It is refunded."));
        assert_eq!(printed(&events(&all)), whole("It is refunded."));
        assert_eq!(
            replied(&events(&all[..1]), None),
            ("It is ref".into(), vec![AnswerCut])
        );
    }
}

#[test]
fn plain_pieces_are_joined() {
    for body in [
        ": hello\n\ndata: Order\n\nevent: ping\ndata: x\n\ndata:  10\n\ndata: 42\n\ndata: [DONE]\n\n",
        "data: \"Order 10\"\n\ndata: \"42\"\n\n",
        "f:{\"messageId\":\"m\"}\n0:\"Order 10\"\n0:\"42\"\nd:{\"finishReason\":\"stop\"}\n",
    ] {
        assert_eq!(replied(body, None), whole("Order 1042"), "{body}");
    }
    assert_eq!(
        replied("data: none was found", None),
        whole("data: none was found")
    );
}

#[test]
fn a_stream_that_is_not_understood_needs_a_path() {
    let body = events(&[
        json!({"bit": "It is ref"}),
        json!({"cost": 1}),
        json!({"bit": "unded."}),
        json!({"type": "finish"}),
    ]);
    assert_eq!(replied(&body, None), missing());
    assert_eq!(replied(&body, Some("$.bit")), whole("It is refunded."));
    assert_eq!(
        replied(&format!("{body}data: {{\"bi"), Some("$.bit")),
        ("It is refunded.".into(), vec![AnswerCut])
    );
    assert_eq!(
        replied("event: done\ndata: {\"reply\": \"Refunded\"}\n\n", None),
        missing()
    );
    assert_eq!(
        replied("data: Refunded\n\ndata: {\"type\": \"finish\"}\n\n", None),
        missing()
    );
}

#[test]
fn a_file_that_was_not_written_is_missing_and_an_empty_one_is_not() {
    assert_eq!(outcome(json!({}), Source::File(None)), missing());
    assert_eq!(outcome(json!({}), Source::File(Some(""))), whole(""));
}

#[test]
fn a_drill_says_which_part_is_the_answer() {
    let stdout = "INFO refunded 7\n{\"reply\": \"Sorry\"}\nAnswer: No.\n\n";
    for (part, picked) in [
        (json!({"last_line": true}), whole("Answer: No.")),
        (json!({"pattern": "Answer: (.*)"}), whole("No.")),
        (json!({"path": "reply"}), whole("Sorry")),
        (
            json!({"without_logs": true}),
            whole("{\"reply\": \"Sorry\"}\nAnswer: No.\n\n"),
        ),
        (json!({"pattern": "Final: (.*)"}), missing()),
        (json!({"path": "text"}), missing()),
    ] {
        assert_eq!(
            outcome(json!({ "answer": part }), Source::Stdout(stdout)),
            picked,
            "{part}"
        );
    }
}

#[test]
fn logs_beside_an_answer_are_noticed_and_the_suggestion_removes_them() {
    for log in [
        "2030-01-01 09:00:00,123 - httpx - INFO - refund sent",
        "2030-01-01T09:00:00Z calling refund",
        "[09:00:00] calling refund",
        "09:00:00 | DEBUG | calling refund",
        "[info] calling refund",
        "WARNING:root:retrying",
        "INFO calling refund",
        "time=\"2030-01-01 09:00\" level=warn msg=retrying",
        r#"{"level":30,"time":1893488400,"msg":"said \"no\""}"#,
        r#"{"level": "info", "event": "refund"}"#,
    ] {
        for answer in ["Sorry.", r#"{"answer": "Sorry."}"#] {
            let stdout = format!("{log}\n{answer}");
            assert_eq!(printed(&stdout), (stdout.clone(), vec![AnswerAmongLogs]));
            let part: Value = serde_json::from_str(&suggest(&stdout).unwrap().value).unwrap();
            assert_eq!(
                outcome(json!({ "answer": part }), Source::Stdout(&stdout)),
                whole("Sorry.")
            );
        }
    }
}

#[test]
fn prose_is_never_a_log() {
    for line in [
        "ERROR: no such order",
        "WARNING: this cannot be undone.",
        "Info: your order has shipped.",
        "INFORMATION about your order",
        "2030-01-01: order placed",
        "2030-01-01 09:00 Flight to Oslo",
        "09:00:00 is when we open.",
        "2030-01-01 09:00:00 UTC is when it shipped.",
        "It shipped at 2030-01-01T09:00:00Z.",
        "[1] See the refund policy",
        "[Info](http://help.test) has more",
        r#"{"level": "gold", "message": "Welcome"}"#,
        r#"{"message": "Refunded", "timestamp": "2030-01-01T09:00:00Z"}"#,
        "```\n[ERROR] disk full\n```",
    ] {
        let stdout = format!("Here it is:\n{line}\n");
        assert_eq!(printed(&stdout), whole(&stdout));
        assert_eq!(
            (suggest(&stdout), without_logs(&stdout)),
            (None, stdout.clone())
        );
    }
}
