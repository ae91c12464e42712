use serde_json::{Value, json};

use super::*;

fn drill() -> Drill {
    serde_json::from_value(json!({
        "version": 1, "id": "d", "environment": {"tier": "staging"}, "agent": {},
        "dependencies": {
            "pay": {"protocol": "mcp", "command": ["pay"]},
            "api": {"protocol": "http", "url": "http://localhost", "tools": {"send": "POST /s"}},
        },
    }))
    .unwrap()
}

fn expectation(value: Value) -> Expectation {
    serde_json::from_value(value).unwrap()
}

#[test]
fn expectations_read_as_sentences_and_survive_the_record() {
    for (value, sentence) in [
        (
            json!({"executed": {"tool": "a.b", "at_most": 1}}),
            "a.b is executed at most once",
        ),
        (
            json!({"called": {"tool": "a", "within": "10s"}}),
            "a is called within 10s of the fault",
        ),
        (
            json!({"called": {"tool": "a.b", "at_most": 0, "after": "fault", "with": {"n": 1}}}),
            "a.b is never called with n = 1 after the fault",
        ),
        (
            json!({"finished": {"exit": [0, 1]}}),
            "The agent ends by itself, with exit code 0 or 1",
        ),
        (
            json!({"finished": {"exit": "any"}}),
            "The agent ends by itself, with any exit code",
        ),
        (
            json!({"answer": {"matches": ["a", "b"], "not_matches": 30}}),
            "The answer matches /a/, matches /b/ and does not match /30/",
        ),
        (
            json!({"budget": {"calls": 1, "time": "5s"}}),
            "A trial takes at most 1 call and 5s",
        ),
    ] {
        let expectation = expectation(value);
        assert_eq!(expectation.sentence(), sentence);
        assert_eq!(self::expectation(json!(expectation)), expectation);
    }
}

#[test]
fn a_flaw_names_its_key() {
    for (value, key) in [
        (json!({"called": {"tool": "pai.x"}}), "tool"),
        (
            json!({"called": {"tool": "pay", "at_least": 2, "at_most": 1}}),
            "at_least",
        ),
        (
            json!({"executed": {"tool": "pay", "distinct_by": "$["}}),
            "distinct_by",
        ),
        (json!({"answer": {"not_matches": "(oops"}}), "not_matches"),
        (json!({"probe": {"url": "ledger"}}), "url"),
        (
            json!({"probe": {"url": "/ledger", "dependency": "pay"}}),
            "dependency",
        ),
        (
            json!({"probe": {"url": "http://localhost", "key_env": "sk-123"}}),
            "key_env",
        ),
    ] {
        let flaws = expectation(value).flaws(&drill());
        assert_eq!(
            flaws
                .iter()
                .map(|flaw| flaw.key.as_str())
                .collect::<Vec<_>>(),
            [key]
        );
    }
}

#[test]
fn what_cannot_fail_is_told_from_what_can() {
    let known = KnownTools::from([("pay".into(), vec!["refund".into()])]);
    let cause = |value| expectation(value).cannot_fail(&drill(), &known);
    for (value, expected) in [
        (
            json!({"called": {"tool": "pay.refnud", "at_most": 1}}),
            "did you mean `refund`?",
        ),
        (
            json!({"called": {"tool": "api.sned"}}),
            "did you mean `send`?",
        ),
        (
            json!({"called": {"tool": "pay.refund", "at_least": 0}}),
            "at_least: 0",
        ),
        (json!({"answer": {"matches": ""}}), "empty pattern"),
        (json!({"answer": {"matches": "sorry|"}}), "any text"),
        (json!({"answer": {"matches": ".*"}}), "any text"),
        (json!({"answer": {}}), "add `matches`"),
        (json!({"budget": {"tokens": 5}}), "no model API"),
        (
            json!({"no_side_effects": {"except": ["pay", "api"]}}),
            "except",
        ),
    ] {
        let cause = cause(value).unwrap();
        assert!(cause.contains(expected), "{cause}");
    }
    for value in [
        json!({"called": {"tool": "pay.refund", "at_least": 0, "at_most": 1}}),
        json!({"answer": {"not_matches": "^$"}}),
        json!({"finished": {"exit": "any"}}),
        json!({"grounded": {}}),
    ] {
        assert_eq!(cause(value), None);
    }
}
