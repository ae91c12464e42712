//! What a release stored opens, whole, in every later one. Never change what these expect.

use drillbook_core::drill::edit::to_yaml;
use drillbook_engine::Engine;
use serde_json::{Value, json};

use crate::support::team::block_on;
use crate::support::{Sandbox, repository};

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(repository().join("tests/fixtures/version-1").join(name)).unwrap()
}

fn with_folder() -> Sandbox {
    let sandbox = Sandbox::new();
    for file in ["record.db", "signing.key"] {
        sandbox.write(&format!("home/{file}"), fixture(file));
    }
    sandbox
}

/// Later versions may add fields, and may word their sentences anew.
pub fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match then {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, value)| assert_keeps(&now[key], value, &format!("{path}.{key}")));
        }
        Value::Array(items) => {
            assert_eq!(now.as_array().map(Vec::len), Some(items.len()), "{path}");
            items
                .iter()
                .enumerate()
                .for_each(|(n, item)| assert_keeps(&now[n], item, &format!("{path}.{n}")));
        }
        _ => assert_eq!(now, then, "{path}"),
    }
}

#[test]
fn a_version_1_data_folder_reads_as_it_did() {
    let sandbox = with_folder();
    let expected: Value = serde_json::from_slice(&fixture("expected.json")).unwrap();
    for (command, then) in expected.as_object().unwrap() {
        let args: Vec<&str> = command.split(' ').collect();
        assert_keeps(&sandbox.json(&args, 0), then, command);
    }
}

#[test]
fn a_version_1_data_folder_still_verifies_and_grows() {
    let sandbox = with_folder();
    let finding = sandbox.json(&["findings"], 0)[0]["id"].take();
    sandbox.json(
        &[
            "findings",
            "fix",
            finding.as_str().unwrap(),
            "--note",
            "A later fix",
        ],
        0,
    );
    assert!(
        sandbox
            .json(&["findings"], 0)
            .to_string()
            .contains("A later fix")
    );
    sandbox.json(&["publish", "site"], 0);
    sandbox.json(&["verify", "site"], 0);
}

#[test]
fn a_version_1_export_verifies_and_imports() {
    let sandbox = Sandbox::new();
    sandbox.write("run.jsonl", fixture("run.jsonl"));
    sandbox.json(&["verify", "run.jsonl"], 0);
    sandbox.json(&["import", "run.jsonl"], 0);
    assert_keeps(
        &sandbox.json(&["runs"], 0),
        &json!([{"drill": "refund-reply-lost", "verdict": "broken"}]),
        "runs",
    );
}

/// A backup is the database without its key, so the folder's own serves as one.
#[test]
fn a_version_1_database_is_restored_under_another_key() {
    let sandbox = Sandbox::new();
    sandbox.write("backup.db", fixture("record.db"));
    sandbox.json(&["restore", "backup.db"], 0);
    let expected: Value = serde_json::from_slice(&fixture("expected.json")).unwrap();
    for command in ["runs", "findings"] {
        assert_keeps(&sandbox.json(&[command], 0), &expected[command], command);
    }
    sandbox.json(&["verify"], 0);
}

/// The drill is the one that the release sealed, with only the agent changed.
#[test]
fn a_finding_that_version_1_opened_is_verified_today() {
    let sandbox = with_folder();
    let run = block_on(async {
        let engine = Engine::open(sandbox.path("home")).await.unwrap();
        let run = engine.store().run("20261225-1dd95ef3f1").await;
        run.unwrap().unwrap()
    });
    let drill = to_yaml(&run.drill.unwrap()).unwrap();
    assert!(drill.contains("flawed"));
    sandbox.write("fixed.yaml", drill.replace("flawed", "fixed"));

    let id = "F-c9a1e70bab";
    sandbox.json(&["findings", "fix", id, "--note", "Saves the case"], 0);
    sandbox.json(
        &["redrill", id, "--file", "fixed.yaml", "--observer", "ci"],
        0,
    );
    let verified = sandbox.json(&["findings", "--state", "verified"], 0);
    let mut verified = verified.as_array().unwrap().iter();
    assert!(verified.any(|finding| finding["id"] == id));
    sandbox.json(&["verify"], 0);
}
