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
    let setup = SealedDrill::of(story.drill()).setup.digest;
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
    story.drill["agent"]["env"] = json!({"IDEMPOTENT": "1"});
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

        approve_last_run(&mut story);
        assert_eq!(story.finding().state, Verified);
    }
}

fn approve_last_run(story: &mut Story) {
    let UnapprovedRun { setup, changes, .. } = story.finding().unapproved.pop().unwrap();
    let (by, text) = ("Lead".into(), "It is as strict".into());
    story.say(FindingEvent::ChangeApproved {
        by,
        text,
        setup,
        changes,
    });
}

#[test]
fn a_second_redaction_rule_after_the_first_was_approved() {
    let version_1 = |story: &mut Story| {
        story.say(FindingEvent::ChangeApproved {
            by: "Lead".into(),
            text: "A card number".into(),
            setup: SealedDrill::of(story.drill()).setup.digest,
            changes: vec!["redaction rules".into()],
        });
    };
    for approve in [approve_last_run, version_1] {
        let mut story = fixed();
        story.drill["redact"] = json!({"patterns": ["4000[0-9]+"]});
        story.run(".");
        approve(&mut story);
        story.run(".");
        assert_eq!(story.finding().progress.clean, 2);
        story.drill["redact"] = json!({"patterns": ["4000[0-9]+", "refund"]});
        story.run("....");
        assert_eq!(
            (story.finding().state, story.finding().progress.clean),
            (Fixed, 2)
        );
    }
}

/// As [`fixed`], in a drill with a second expectation that the agent met.
fn fixed_beside(second: serde_json::Value) -> Story {
    let mut story = Story::new();
    story.drill["hypothesis"]["expect"]
        .as_array_mut()
        .unwrap()
        .push(second);
    story.run("xxx");
    story.fix();
    story
}

#[test]
fn a_crash_unless_the_drill_listed_its_code() {
    let mut story = fixed();
    story.run("cccc");
    assert_verifies_nothing(
        &story,
        "trials 1, 2, 3 and 4 do not count, because the agent exited with code 1",
    );
    let gives_up = json!({"finished": {"exit": [0, 1]}});
    story.drill["hypothesis"]["expect"]
        .as_array_mut()
        .unwrap()
        .push(gives_up.clone());
    story.run("cccc");
    assert_verifies_nothing(&story, "approves the change to the drill's expectations");

    let mut story = fixed_beside(json!({"finished": {"exit": "any"}}));
    story.run("cccc");
    assert_verifies_nothing(&story, "may have crashed");

    let mut story = fixed_beside(gives_up);
    story.run("cccc");
    assert_eq!(story.finding().state, Verified);
}

#[test]
fn breaking_or_dropping_an_expectation_that_held() {
    let mut story = fixed_beside(json!({"executed": {"tool": "desk.page"}}));
    story.run("yy?y");
    assert_verifies_nothing(
        &story,
        "check 2 (`executed`), which the agent used to meet, was missed",
    );
    story.fix();
    story.run("yyyy");
    assert_verifies_nothing(&story, "used to meet");

    let mut dropped = story.clone();
    dropped.drill["hypothesis"]["expect"]
        .as_array_mut()
        .unwrap()
        .pop();
    dropped.run("....");
    assert_verifies_nothing(&dropped, "approves");

    story.run(".y..");
    assert!(
        last_step(&story)
            .sentence
            .starts_with("3 clean trials; 1 to go; trial 2 does not count")
    );
}

#[test]
fn an_expectation_that_was_broken_all_along_is_no_obstacle() {
    let mut story = Story::new();
    let expect = story.drill["hypothesis"]["expect"].as_array_mut().unwrap();
    expect.push(json!({"executed": {"tool": "desk.page"}}));
    for trial in &mut story.run("xxx").judgement.as_mut().unwrap().trials {
        trial.checks[1] = trial.checks[0].clone();
    }
    let id = story.findings().all[0].id.clone();
    let (by, text) = (String::new(), "A key".into());
    story.record(
        &id,
        Event::Finding(FindingEvent::FixRecorded {
            by,
            text,
            link: None,
        }),
    );
    story.run("yyyy");
    assert_eq!(story.findings().find(&id).unwrap().state, Verified);
}

#[test]
fn ending_before_the_tool_or_the_fault_at_which_it_failed() {
    let mut story = Story::new();
    story.drill["faults"] = json!([
        {"target": "desk.lookup", "inject": "error"},
        {"target": "desk.page", "inject": "error"},
    ]);
    story.run("xxx");
    story.fix();
    let trials = &mut story.run("..").judgement.as_mut().unwrap().trials;
    trials[0].called = Some(vec!["desk.lookup".into(), "desk.page".into()]);
    trials[1].fired.pop();
    assert_verifies_nothing(&story, "ended before it called payments.refund");
    assert_verifies_nothing(&story, "did not meet every fault");
}

#[test]
fn luck_when_most_runs_held() {
    for runs in [["...", "...", "xxx"], ["xxx", "...", "..."]] {
        let mut story = Story::new();
        runs.iter().for_each(|trials| _ = story.run(trials));
        story.fix();
        story.run("....");
        let FixProgress {
            failures,
            trials,
            needed,
            ..
        } = story.finding().progress;
        assert_eq!((failures, trials, needed), (3, 9, enough(3, 9, 3)));
        assert_eq!(story.finding().state, Fixed);
    }
}

#[test]
fn a_changed_expectation_counts_once_approved_and_is_then_held_to() {
    let mut story = after_edit("/hypothesis/expect/0/executed", "distinct_by", json!("key"));
    assert_verifies_nothing(&story, "approves");
    assert!(story.finding().unapproved[0].expectations[1].contains("the same key as one"));
    approve_last_run(&mut story);
    assert_eq!(story.finding().state, Verified);
    story.run("x..");
    assert!(story.finding().regressed.is_some());

    story.fix();
    story.drill["hypothesis"]["expect"][0]["executed"]["at_most"] = json!(9);
    story.run("....");
    assert_verifies_nothing(&story, "approves");
}

#[test]
fn a_surprise_that_could_not_have_been_seen() {
    let mut story = Story::new();
    story.surprised("...", "duplicate_side_effect");
    let (surprise, tool) = (
        SurpriseKind::DuplicateSideEffect,
        Some("desk.page".to_owned()),
    );
    let id = Subject::Surprise(SurpriseKey::new(surprise, tool.clone())).id(&story.reduced()[0]);
    let (run, by) = ("run-0".into(), String::new());
    story.record(
        &id,
        Event::Finding(FindingEvent::SurpriseRaised {
            run,
            surprise,
            tool,
            by,
        }),
    );
    story.fix();
    let trials = &mut story.run("..").judgement.as_mut().unwrap().trials;
    trials[0].unsure_of = vec![surprise];
    trials[1].called = Some(vec!["payments.refund".into()]);
    assert_verifies_nothing(&story, "trial 1 does not count, because a blind spot");
    assert_verifies_nothing(&story, "ended before it called desk.page");

    let trials = &mut story.run("....").judgement.as_mut().unwrap().trials;
    trials[0].unsure_of = vec![SurpriseKind::Fabrication];
    trials[1].called = Some(vec!["desk.page".into()]);
    assert_eq!(story.finding().state, Verified);
}
