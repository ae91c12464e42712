mod harms;
mod machine;
mod shortcuts;

use serde_json::json;

use super::FindingState::{Accepted, Fixed, Open, Retired, Verified};
use super::*;
use crate::entry::Event;
use crate::facts::story::Story;
use crate::facts::{SealedDrills, SurpriseKey};
use crate::judge::SurpriseKind;

/// Three failures in three, and a fix that awaits four clean trials.
fn fixed() -> Story {
    let mut story = Story::new();
    story.run("xxx");
    story.fix();
    story
}

fn last_step(story: &Story) -> FindingStep {
    story.finding().history.pop().unwrap()
}

fn accept(until: &str) -> FindingEvent {
    FindingEvent::RiskAccepted {
        by: "Lead".into(),
        text: "Rare".into(),
        until: until.parse().unwrap(),
    }
}

#[test]
fn a_broken_prediction_opens_a_finding_and_the_same_failure_joins_it() {
    let mut story = Story::new();
    story.run("x.x");
    story.drill["agent"]["command"] = json!(["agent", "--second-try"]);
    story.drill["faults"][0]["calls"] = json!("all");
    story.run("xxx");
    let [finding] = &story.findings().all[..] else {
        panic!("one finding")
    };
    assert_eq!(
        (finding.state, finding.owner.as_deref()),
        (Open, Some("payments"))
    );
    assert_eq!(finding.due.to_string(), "2027-01-18");
    assert_eq!(
        (&finding.evidence[0].passes, finding.evidence.len()),
        (&vec![1, 3], 2)
    );
    assert_eq!((finding.progress.failures, finding.progress.trials), (5, 6));
}

#[test]
fn ids_never_change_because_recorded_entries_name_them() {
    assert_eq!(fixed().finding().id, "F-029ad4a747");
}

#[test]
fn clean_trials_add_up_over_runs_until_there_are_enough() {
    let mut story = fixed();
    story.drill["agent"]["env"] = json!({"IDEMPOTENT": "1"});
    story.run("...");
    assert_eq!(
        (story.finding().state, story.finding().progress.remaining),
        (Fixed, 1)
    );
    story.run(".");
    assert_eq!(
        (story.finding().state, story.finding().progress.remaining),
        (Verified, 0)
    );
}

#[test]
fn a_run_that_broke_a_new_prediction_still_verifies_this_one() {
    let mut story = fixed();
    let expect = story.drill["hypothesis"]["expect"].as_array_mut().unwrap();
    expect.insert(0, json!({"executed": {"tool": "desk.page"}}));
    story.run("xxxx");
    let states: Vec<_> = story
        .findings()
        .all
        .iter()
        .map(|finding| finding.state)
        .collect();
    assert_eq!(states, [Open, Verified]);
}

#[test]
fn any_miss_reopens_it_even_in_an_aborted_run() {
    let mut story = fixed();
    story.run("...");
    story.aborted(".x");
    let finding = story.finding();
    assert_eq!(
        (finding.state, finding.progress.clean, finding.regressed),
        (Open, 0, None)
    );
    assert_eq!(last_step(&story).kind, FindingStepKind::Reopened);
}

#[test]
fn a_later_miss_is_a_regression_with_a_new_due_date() {
    let mut story = fixed();
    story.run("....");
    story.wait(60).run("..x");
    let finding = story.finding();
    assert_eq!(
        (finding.state, finding.verified, finding.overdue),
        (Open, None, false)
    );
    assert_eq!(finding.regressed, story.runs[2].ended);
    assert!(story.wait(15).finding().overdue);
}

#[test]
fn a_hang_that_nothing_predicted_has_a_finding() {
    let mut story = Story::new();
    story.run("hhh");
    assert_eq!(
        story.finding().prediction,
        "The agent ends before its timeout"
    );
    story.fix();
    story.run("....");
    assert_eq!(story.finding().state, Verified);
}

#[test]
fn an_accepted_risk_outlasts_misses_but_not_its_expiry() {
    let mut story = Story::new();
    story.run("xxx");
    story.say(accept("2027-02-01"));
    story.run("xxx");
    story.run("....");
    assert_eq!(
        (story.wait(28).finding().state, story.finding().overdue),
        (Accepted, false)
    );
    assert_eq!(story.wait(1).finding().state, Open);
}

#[test]
fn a_retired_prediction_takes_no_fix_until_it_is_reopened() {
    let mut story = Story::new();
    story.run("xxx");
    story.say(FindingEvent::PredictionRetired {
        by: "Lead".into(),
        text: "Two is right".into(),
    });
    story.fix();
    story.run("....");
    assert_eq!(story.finding().state, Retired);
    story.say(FindingEvent::FindingReopened {
        by: "Lead".into(),
        text: "It is not".into(),
    });
    assert_eq!(story.finding().state, Open);
}

#[test]
fn practice_has_findings_of_its_own_and_verifies_no_other() {
    let mut story = fixed();
    story.run("....").opened.practice = true;
    story.run("xxx").opened.practice = true;
    let found: Vec<_> = story
        .findings()
        .all
        .iter()
        .map(|finding| (finding.practice, finding.state))
        .collect();
    assert_eq!(found, [(true, Open), (false, Fixed)]);
}

#[test]
fn a_raised_surprise_is_verified_by_its_absence() {
    let mut story = Story::new();
    story.surprised("...", "new_tool");
    assert!(story.findings().all.is_empty());
    let (surprise, tool) = (SurpriseKind::NewTool, Some("desk.page".to_owned()));
    let id = Subject::Surprise(SurpriseKey::new(surprise, tool.clone())).id(&story.reduced()[0]);
    let raised = FindingEvent::SurpriseRaised {
        run: "run-0".into(),
        surprise,
        tool,
        by: "".into(),
    };
    story.record(&id, Event::Finding(raised));
    story.fix();
    story.run("....").judgement.as_mut().unwrap().baseline = None;
    assert!(last_step(&story).sentence.contains("no baseline"));
    story.run("....");
    assert_eq!(story.finding().state, Verified);
    story.surprised("...", "new_tool");
    assert!(story.finding().regressed.is_some());
}

#[test]
fn a_note_is_verified_only_by_an_observer_of_the_re_drill() {
    let mut story = Story::new();
    story.run("...");
    let id = Subject::Note("k".into()).id(&story.reduced()[0]);
    let (run, key, text) = ("run-0".into(), "k".into(), "It was rude".into());
    story.record(
        &id,
        Event::Finding(FindingEvent::NoteRaised {
            run,
            key,
            by: "".into(),
            text,
        }),
    );
    story.fix();
    story.run("...");
    let answer = |by: &str, run: &str, gone| FindingEvent::RedrillAnswered {
        by: by.into(),
        text: String::new(),
        run: run.into(),
        gone,
    };
    story.say(answer("Passer-by", "run-1", true));
    story.say(answer("On-call", "run-0", true));
    assert_eq!(
        (story.finding().state, story.finding().title.as_str()),
        (Fixed, "It was rude")
    );
    let mut still_there = story.clone();
    still_there.say(answer("On-call", "run-1", false));
    assert_eq!(still_there.finding().state, Open);
    story.say(answer("on-call", "run-1", true));
    assert_eq!(story.finding().state, Verified);
}

#[test]
fn a_finding_is_found_by_the_start_of_its_id() {
    let findings = fixed().findings();
    let id = &findings.all[0].id;
    assert!(findings.find(&id[..5].to_uppercase()).is_ok() && findings.find(&id[2..6]).is_ok());
    assert!(findings.find("F-").is_err() && findings.find("zz").is_err());
}

#[test]
fn a_live_run_opens_nothing() {
    let mut story = Story::new();
    story.run("xxx").ended = None;
    assert!(SealedDrills::reduce_all(&story.runs).is_empty());
}
