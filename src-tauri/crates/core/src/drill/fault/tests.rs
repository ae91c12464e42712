use serde_json::{Value, json};

use super::Fault;
use crate::drill::Drill;

fn drill() -> Drill {
    serde_json::from_value(json!({
        "version": 1, "id": "d", "environment": {"tier": "staging"}, "agent": {},
        "dependencies": {
            "desk": {"protocol": "mcp", "command": ["desk"]},
            "model": {"protocol": "openai", "url": "http://localhost:1/v1"},
            "pay": {"protocol": "http", "url": "http://localhost:2", "tools": {"refund": "POST /r"}},
            "db": {"protocol": "tcp", "address": "localhost:3"},
        },
    }))
    .unwrap()
}

fn fault(target: &str, inject: &str, mut keys: Value) -> Fault {
    keys["target"] = target.into();
    keys["inject"] = inject.into();
    serde_json::from_value(keys).unwrap()
}

#[test]
fn a_senseless_fault_is_refused_at_its_key() {
    for (target, inject, keys, key, hint) in [
        ("dsk", "error", json!({}), "target", "`desk`"),
        ("pay.refnd", "error", json!({}), "target", "`refund`"),
        ("db.query", "drop", json!({}), "target", "no tools"),
        ("desk", "missing-tool", json!({}), "target", "desk.TOOL"),
        ("db", "rate-limit", json!({}), "inject", "raw TCP"),
        ("desk", "lost-session", json!({}), "inject", "stdio"),
        (
            "model.lookup",
            "kill",
            json!({}),
            "inject",
            "inside the agent",
        ),
        ("desk", "delay", json!({}), "inject", "`by: 200ms`"),
        ("db", "command", json!({"run": ["x"]}), "inject", "`undo`"),
        (
            "desk",
            "truncate",
            json!({"at": "before-execution"}),
            "at",
            "after-execution",
        ),
        ("pay", "error", json!({"at": "mid-reply"}), "at", "stream"),
        ("pay", "hang", json!({"by": "1s"}), "by", "takes no"),
        (
            "pay",
            "error",
            json!({"status": 200}),
            "status",
            "400 to 599",
        ),
        ("pay", "error", json!({"chance": 30}), "chance", "0 to 1"),
        (
            "pay",
            "truncate",
            json!({"inside": "text"}),
            "inside",
            "model",
        ),
        (
            "pay",
            "remove-field",
            json!({"path": "$.["}),
            "path",
            "JSON path",
        ),
        (
            "pay",
            "error",
            json!({"matches": "("}),
            "matches",
            "regular expression",
        ),
        ("pay", "error", json!({"after": "dbb"}), "after", "`db`"),
    ] {
        let flaws = fault(target, inject, keys).flaws(&drill());
        assert_eq!(flaws.len(), 1, "{target} {inject}: {flaws:?}");
        assert_eq!(flaws[0].key, key);
        assert!(flaws[0].message.contains(hint), "{}", flaws[0].message);
    }
}

#[test]
fn a_sound_fault_reads_as_a_sentence() {
    for (target, inject, keys, sentence) in [
        (
            "pay.refund",
            "drop",
            json!({"at": "after-execution", "calls": 1}),
            "pay.refund drops the connection after it has run, on call 1",
        ),
        (
            "model",
            "error",
            json!({"at": "mid-reply", "inside": "text", "chance": 0.3}),
            "model fails with an error in the middle of the text, 30% of the time",
        ),
        (
            "desk.save",
            "kill",
            json!({"when": {"order": 7}, "for": "5s"}),
            "desk.save dies, when order is 7, for 5s",
        ),
        (
            "pay",
            "hang",
            json!({"when": {"amount": {"$not": 0}, "header:X-Team": {"$matches": "^a"}}}),
            "pay hangs, when amount is other than 0 and header:X-Team matches /^a/",
        ),
        (
            "desk.resources/read",
            "truncate",
            json!({}),
            "desk.resources/read returns a reply that ends early",
        ),
    ] {
        let fault = fault(target, inject, keys);
        assert_eq!(fault.flaws(&drill()), []);
        assert_eq!(fault.sentence(), sentence);
    }
}
