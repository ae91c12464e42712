//! All that the first release wrote opens whole, and its drill and its findings go on working.

use serde_json::Value;

use crate::fixture::assert_keeps;
use crate::support::{Sandbox, repository};

const KEY: &str = "518f24a0bdc61dac72f43c967b3fb3d0fcfbf14191c34ea0cc55d3f9ffde2caa";
const ENTRIES: u64 = 68;

/// A copy of the fixture, with no data folder yet.
fn copied() -> Sandbox {
    let (sandbox, fixture) = (Sandbox::new(), "tests/fixtures/first-release/.");
    let mut copy = sandbox.program("cp", &["-R"]);
    let copied = copy.arg(repository().join(fixture)).arg(".").status();
    assert!(copied.unwrap().success());
    sandbox
}

fn with_its_data_folder() -> Sandbox {
    let sandbox = copied();
    let moved = sandbox.shell("mkdir home && mv record.db signing.key home");
    moved.exits(0);
    sandbox
}

fn assert_reads_as_it_did(sandbox: &Sandbox) {
    let expected: Value = serde_json::from_str(&sandbox.read("expected.json")).unwrap();
    for (command, then) in expected.as_object().unwrap() {
        let words: Vec<&str> = command.split(' ').collect();
        assert_keeps(&sandbox.json(&words, 0), then, command);
    }
    sandbox.json(&["verify"], 0);
}

#[test]
fn its_data_folder_reads_as_it_did() {
    let sandbox = with_its_data_folder();
    assert_reads_as_it_did(&sandbox);
    assert_eq!(sandbox.json(&["verify"], 0)["entries"], ENTRIES);
}

#[test]
fn its_backup_is_restored_whole_on_another_machine() {
    let sandbox = copied();
    sandbox.json(&["restore", "backup.db"], 0);
    sandbox.json(&["keys", "trust", KEY], 0);
    assert_reads_as_it_did(&sandbox);
}

#[test]
fn its_export_verifies_and_is_imported_whole() {
    let sandbox = copied();
    let verified = sandbox.json(&["verify", "export.jsonl", "--key", KEY], 0);
    assert_eq!(verified["entries"], ENTRIES);
    sandbox.json(&["keys", "trust", KEY], 0);
    sandbox.json(&["import", "export.jsonl"], 0);
    assert_reads_as_it_did(&sandbox);
}

#[test]
fn its_site_verifies_is_imported_and_shows_a_changed_page() {
    let sandbox = copied();
    let verified = sandbox.json(&["verify", "site", "--key", KEY], 0);
    assert_eq!(verified["entries"], ENTRIES);
    sandbox.json(&["keys", "trust", KEY], 0);
    sandbox.json(&["import", "site"], 0);
    assert_eq!(sandbox.json(&["runs"], 0)[0]["verdict"], "broken");
    assert_eq!(sandbox.json(&["findings"], 0).as_array().unwrap().len(), 3);

    let page = "site/runs/20261229-4be3398cfa.html";
    sandbox.write(page, sandbox.read(page).replace("broken", "held"));
    sandbox.json(&["verify", "site"], 1);
}

#[test]
fn a_finding_that_it_opened_is_verified_with_its_own_drill_and_published_on_its_site() {
    let (sandbox, id) = (with_its_data_folder(), "F-0f9ca04ee7");
    let fixed = sandbox.read("refund.yaml").replace("flawed", "fixed");
    sandbox.write("refund.yaml", fixed);
    sandbox.json(&["findings", "fix", id, "--note", "Saves the case"], 0);
    let redrill = ["redrill", id, "--file", "refund.yaml", "--observer", "ci"];
    sandbox.json(&redrill, 0);
    assert_eq!(
        sandbox.json(&["findings", "show", id], 0)["state"],
        "verified"
    );

    sandbox.json(&["publish", "site"], 0);
    let verified = sandbox.json(&["verify", "site", "--key", KEY], 0);
    assert_eq!(verified["runs"].as_array().unwrap().len(), 2);
}
