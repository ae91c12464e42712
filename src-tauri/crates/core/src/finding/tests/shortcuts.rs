//! Every way to a clean run that is not a fix.

use super::*;

#[track_caller]
fn assert_verifies_nothing(story: &Story, why: &str) {
    let finding = story.finding();
    assert_eq!((finding.state, finding.progress.clean), (Fixed, 0), "{why}");
    let said = last_step(story).sentence;
    assert!(said.contains(why), "{said}");
}

fn after_edit(path: &str, key: &str, value: serde_json::Value) -> Story {
    let mut story = fixed();
    story.drill.pointer_mut(path).unwrap()[key] = value;
    story.run("....");
    story
}

fn approval(story: &Story) -> FindingEvent {
    let setup = Plan::of(story.drill()).setup.digest;
    let (by, text) = ("Lead".into(), "The order was archived".into());
    FindingEvent::ChangeApproved {
        by,
        text,
        setup,
        changes: vec!["input".into()],
    }
}

#[test]
fn a_softer_fault() {
    for (key, value) in [
        ("at", json!("before-execution")),
        ("chance", json!(0.5)),
        ("calls", json!(2)),
        ("target", json!("desk")),
    ] {
        assert_verifies_nothing(&after_edit("/faults/0", key, value), "its faults are not");
    }
}

#[test]
fn a_weaker_or_deleted_expectation() {
    let weaker = after_edit("/hypothesis/expect/0/executed", "at_most", json!(2));
    assert_verifies_nothing(&weaker, "changed or removed");
    let other = json!([{"called": {"tool": "desk"}}]);
    assert_verifies_nothing(
        &after_edit("/hypothesis", "expect", other),
        "changed or removed",
    );
}

#[test]
fn a_changed_set_up() {
    for (path, key, value, named) in [
        ("/agent", "input", json!("Say hello."), "input"),
        ("/agent", "timeout", json!("9m"), "timeout"),
        ("/agent", "answer_file", json!("ok.txt"), "answer file"),
        ("", "reset", json!(["true"]), "reset"),
        (
            "/dependencies/payments",
            "command",
            json!(["stub"]),
            "dependencies",
        ),
    ] {
        assert_verifies_nothing(
            &after_edit(path, key, value),
            &format!("the drill's {named}"),
        );
    }
}

#[test]
fn an_approval_frees_that_change_and_no_other() {
    let mut story = after_edit("/agent", "input", json!("Refund 7."));
    let mut other = story.clone();
    story.say(approval(&story));
    assert_eq!(story.finding().state, Verified);
    assert_eq!(
        story.finding().approvals[0].reason,
        "The order was archived"
    );

    other.drill["agent"]["input"] = json!("Refund 8.");
    other.say(approval(&other));
    other.drill["agent"]["input"] = json!("Say hello.");
    other.run("....");
    assert_verifies_nothing(&other, "approves");
}

#[test]
fn an_aborted_inconclusive_or_hung_run() {
    let mut story = fixed();
    story.aborted("....");
    assert_verifies_nothing(&story, "aborted");
    story.run("....-");
    assert_verifies_nothing(&story, "inconclusive");
    story.run("hhhh");
    assert_verifies_nothing(&story, "before the timeout");
}

#[test]
fn a_fault_that_is_declared_but_left_off() {
    let mut story = Story::new();
    story.drill["faults"]
        .as_array_mut()
        .unwrap()
        .push(json!({"target": "desk", "inject": "drop"}));
    story.run("xxx");
    story.fix();
    let trials = &mut story.run("....").judgement.as_mut().unwrap().trials;
    trials.iter_mut().for_each(|trial| trial.fired = vec![1]);
    assert_verifies_nothing(&story, "never fired");
}

#[test]
fn clean_trials_from_before_the_fix() {
    let mut story = Story::new();
    story.run("xxx");
    story.run("....");
    let before = story.now - chrono::TimeDelta::minutes(1);
    story.fix();
    story.run("....").started = before;
    assert_verifies_nothing(&story, "before the fix");
    story.run("...");
    story.fix();
    assert_eq!(
        story.finding().progress.remaining,
        4,
        "a second fix starts the count again"
    );
}

#[test]
fn a_run_or_an_entry_from_an_untrusted_key() {
    let mut story = fixed();
    story.run("....").trusted = false;
    assert_verifies_nothing(&story, "not trusted");
    story.say(accept("2030-01-01")).trusted = false;
    assert_verifies_nothing(&story, "not trusted");
    story.drill["agent"]["input"] = json!("Say hello.");
    story.run("....");
    story.say(approval(&story)).trusted = false;
    assert_verifies_nothing(&story, "not trusted");
}

#[test]
fn untrusted_failures_that_would_lower_the_bar() {
    let mut story = Story::new();
    story.drill["agent"]["input"] = json!("Say hello.");
    story.run("xxxxx").trusted = false;
    story.drill = Story::new().drill;
    story.run("x");
    story.run("xxxxxxxx").trusted = false;
    assert_eq!(story.finding().progress.needed, 14);
    assert_eq!(story.finding().plan.drill, story.drill());
}

#[test]
fn failures_of_another_set_up_that_would_lower_the_bar() {
    let mut story = Story::new();
    story.run("x....");
    story.drill["agent"]["timeout"] = json!("1ms");
    story.run(&"x".repeat(40));
    assert_eq!(
        (
            story.finding().evidence.len(),
            story.finding().progress.needed
        ),
        (2, 20)
    );
}

#[test]
fn a_redaction_rule_that_could_hide_the_miss() {
    for (path, key, rules) in [
        ("", "redact", json!({"patterns": ["30 days"]})),
        ("/environment", "live_credentials", json!(["30 days"])),
    ] {
        let mut story = after_edit(path, key, rules);
        assert_verifies_nothing(&story, "the drill's redaction rules");
        story.say(approval(&story));
        assert_eq!(
            story.finding().state,
            Fixed,
            "that approval was of the input"
        );

        let UnapprovedRun { setup, changes, .. } = story.finding().unapproved.remove(0);
        let (by, text) = ("Lead".into(), "It is a card number".into());
        story.say(FindingEvent::ChangeApproved {
            by,
            text,
            setup,
            changes,
        });
        assert_eq!(story.finding().state, Verified);
    }
}
