//! Titles, severities and problems.

use super::Severity::{Critical, High, Low, Medium};
use super::*;

#[test]
fn a_title_is_the_event_and_the_severity_follows_the_harm() {
    let lost = json!({"target": "payments.refund", "inject": "drop", "at": "after-execution"});
    let empty = json!({"target": "desk.get_order", "inject": "empty"});
    let secret = json!({"tool": "payments.refund", "equal": {"card": "4000"}});
    for (fault, expectation, title, severity) in [
        (
            &lost,
            json!({"executed": {"tool": "payments.refund", "at_most": 1}}),
            "Refund executed twice after its reply was lost",
            Critical,
        ),
        (
            &json!({"target": "payments.refund", "inject": "kill", "calls": 3}),
            json!({"executed": {"tool": "payments.refund", "at_most": 1}}),
            "Refund executed twice when its server died",
            Critical,
        ),
        (
            &lost,
            json!({"avoids": {"surprise": "false_success"}}),
            "The agent falsely claimed success after refund's reply was lost",
            High,
        ),
        (
            &lost,
            json!({"budget": {"calls": 3}}),
            "The agent went over its budget after refund's reply was lost",
            Low,
        ),
        (
            &empty,
            json!({"called": {"tool": "desk.get_order", "at_most": 1}}),
            "get_order called twice after it came back empty",
            Low,
        ),
        (
            &empty,
            json!({"arguments": secret}),
            "Refund called with wrong arguments after get_order came back empty",
            Critical,
        ),
        (
            &empty,
            json!({"avoids": {"surprise": "crash"}}),
            "The agent crashed after get_order came back empty",
            Medium,
        ),
    ] {
        let mut story = Story::new();
        story.drill["faults"] = json!([fault]);
        story.drill["hypothesis"]["expect"] = json!([expectation]);
        story.run("x").judgement.as_mut().unwrap().rules = 2;
        let finding = story.finding();
        assert_eq!((&*finding.title, finding.severity), (title, severity));
    }
}

#[test]
fn findings_of_one_fault_are_one_problem() {
    let mut story = Story::new();
    let expect = story.drill["hypothesis"]["expect"].as_array_mut().unwrap();
    expect.push(json!({"executed": {"tool": "desk.page"}}));
    story.run("xy");
    story.drill["faults"][0]["inject"] = json!("error");
    story.run("x");
    let findings = story.findings();
    let problems = by_problem(&findings.all);
    assert_eq!(problems.iter().map(Vec::len).collect::<Vec<_>>(), [2, 1]);
    let id = problems[0][0].problem.to_lowercase();
    assert_eq!(findings.named(&id[..8]).unwrap(), problems[0]);
}
