//! Secrets are removed from a whole body, which is cut only afterwards.

use crate::support::Sandbox;
use crate::support::upstream::Upstream;

#[test]
fn a_large_body_is_cleaned_before_it_is_cut() {
    let (sandbox, upstream) = (Sandbox::new(), Upstream::start());
    // Only what lies past the cut says that the start holds secrets.
    let receipt = "x".repeat(drillbook_core::limits::BODY_BYTES);
    let body = format!(
        r#"{{"note": "kept hush-named-1 4000123412341234", "receipt": "{receipt}",
        "password": "hush-named-1", "card": 4000123412341234}}"#
    );
    sandbox.write("body.json", body);
    let agent = r#"curl -s "$PAY/refunds" -H Expect: -H "Content-Type: application/json" --data-binary @body.json"#;
    let rules = "redact: { paths: [$.card] }\n";
    sandbox.write("drill.yaml", upstream.drill(agent) + rules);
    sandbox.json(&["baseline", "drill.yaml"], 0);
    sandbox.json(&["export", "--out", "run.jsonl"], 0);
    let export = sandbox.read("run.jsonl");
    assert!(export.contains("kept <redacted>#"), "the start is kept");
    assert!(!export.contains(&receipt), "the body is cut");
    assert!(!export.contains("hush-named") && !export.contains("4000123412341234"));
}
