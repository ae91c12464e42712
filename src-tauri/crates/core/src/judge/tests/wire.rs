//! The verdict is the wire's, and the record gives it again without holding a secret.

use super::*;
use crate::limits::BODY_BYTES;
use crate::redact::Redactor;

/// The outcome, once the record is shown to give the same, and the record as text.
fn recorded(expectation: Value, call: Call, answer: &str) -> (Outcome, String) {
    let drill = trial(expectation).judge.drill.unwrap();
    let mut judge = WireJudge::new(Redactor::new(&drill, []));
    let (pass, ending, answer) = (1, Ending::Exited { code: 0 }, answer.into());
    let events = [
        RunEvent::Sealed(Box::new(Sealed {
            drill,
            digest: "".into(),
            checklist: None,
        })),
        RunEvent::PassStarted { pass },
        RunEvent::FaultFired {
            pass,
            fault: 0,
            call: None,
            at_ms: 0.0,
        },
        RunEvent::Call(Box::new(Call {
            id: 1,
            pass,
            ended_ms: Some(1.0),
            ..call
        })),
        RunEvent::PassEnded(PassEnded {
            pass,
            ending,
            at_ms: 2.0,
            answer,
            answer_cut: false,
        }),
    ];
    let record: Vec<_> = events
        .into_iter()
        .flat_map(|event| judge.take(event))
        .collect();
    let text = json!([record, judge.judgement()]).to_string();
    let mut again = Judge::default();
    record.iter().for_each(|event| again.observe(event));
    assert_eq!(again.judgement(), judge.judgement());
    (judge.judgement().trials[0].checks[0].outcome, text)
}

#[test]
fn a_secret_argument_is_judged_and_never_quoted() {
    let check = json!({"arguments": {"tool": "pay", "matches": {"password": "^plum"}}});
    for (password, outcome) in [
        ("plum-orchard-77", Outcome::Met),
        ("pear-orchard-77", Outcome::Missed),
        // Too short to be recognised anywhere but beside its name.
        ("f1g", Outcome::Missed),
    ] {
        let (judged, record) = recorded(
            check.clone(),
            call("pay.login", json!({"password": password})),
            "",
        );
        assert_eq!(judged, outcome);
        assert!(!record.contains(password), "{record}");
    }
}

#[test]
fn an_argument_past_the_end_of_the_record_s_copy_is_judged() {
    let check = json!({"called": {"tool": "pay", "with": {"order": 7}, "at_most": 0}});
    for (order, outcome) in [(7, Outcome::Missed), (8, Outcome::Met)] {
        let long = call(
            "pay.refund",
            json!({"a": "x ".repeat(BODY_BYTES), "order": order}),
        );
        assert_eq!(recorded(check.clone(), long, "").0, outcome);
    }
}

#[test]
fn a_secret_that_only_the_answer_holds_is_judged() {
    let check = json!({"answer": {"not_matches": "orchard"}});
    let (outcome, record) = recorded(check, refund(), "Use password=plum-orchard-77");
    assert_eq!(outcome, Outcome::Missed);
    assert!(!record.contains("plum-orchard"), "{record}");
}

#[test]
fn a_pass_that_the_record_shows_whole_needs_no_correction() {
    let (outcome, record) = recorded(json!({"answer": {"matches": "Done"}}), refund(), "Done.");
    assert_eq!(
        (outcome, record.contains("on_the_wire")),
        (Outcome::Met, false)
    );
}
