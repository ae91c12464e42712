use serde_json::json;

use super::*;
use crate::facts::story::Story;
use crate::judge::{Judge, Outcome};

fn refund(id: u64, pass: u32) -> Call {
    Call {
        id,
        pass,
        dependency: "payments".into(),
        tool: Some("refund".into()),
        began_ms: 100.0,
        ended_ms: Some(300.0),
        did: Did::Succeeded,
        reply: "Refunded\n$80".into(),
        got: Got::Disconnected,
        ..Call::default()
    }
}

fn sealed(drill: Drill) -> RunEvent {
    RunEvent::Sealed(Box::new(Sealed {
        drill,
        digest: String::new(),
        checklist: None,
    }))
}

fn switched(pass: u32, on: bool) -> RunEvent {
    RunEvent::FaultSwitched {
        pass,
        fault: 0,
        on,
        at_ms: 0.0,
    }
}

fn told(call: Call) -> [String; 2] {
    let words = call.words();
    [words.did, words.got]
}

#[test]
fn what_the_tool_did_is_told_apart_from_what_the_agent_got_and_not_before_it_came() {
    assert_eq!(told(refund(1, 1)), ["Refunded $80", "A broken connection"]);
    assert_eq!(told(refund(1, 1).as_of(200.0)), ["Working…", "Waiting…"]);
    assert_eq!(refund(1, 1).as_of(300.0), refund(1, 1));
}

#[test]
fn a_function_in_the_agent_is_not_said_to_have_run_on_the_models_word() {
    let function = |did, got| Call {
        role: CallRole::InProcess,
        did,
        got,
        ..refund(1, 1)
    };
    assert_eq!(
        told(function(Did::Unknown, Got::Nothing)),
        ["Asked for; not seen to run", "No result was seen"]
    );
    let answered = function(Did::Succeeded, Got::Same);
    assert_eq!(answered.words().outcome, "A result was reported");
}

#[test]
fn a_copy_is_drillbooks_and_a_replayed_reply_is_no_new_success() {
    let copy = Call {
        duplicate: true,
        got: Got::Nothing,
        ..refund(2, 1)
    };
    assert_eq!(copy.words().remark.unwrap(), "Drillbook's copy");
    assert_eq!(told(copy), ["Refunded $80", "Not the agent's call"]);
    let replayed = Call {
        replayed: true,
        ..refund(3, 1)
    };
    assert_eq!(
        replayed.words().did,
        "Repeated an earlier reply: Refunded $80"
    );
}

#[test]
fn a_call_is_found_by_the_words_that_its_row_shows() {
    let reply = r#"{"order":1042,"sum": 80.00,"at":"12:30","item":"Wirel"#.into();
    let call = Call {
        reply,
        ..refund(1, 1)
    };
    assert_eq!(
        call.words().did,
        "order: 1042, sum: 80.00, at: 12:30, item: Wirel"
    );
    for text in ["order: 1042", r#""order":1042"#, "broken connection"] {
        assert!(call.mentions(text), "{text}");
    }
    assert!(!call.mentions("order: 1043"));
}

#[test]
fn what_reached_a_tool_is_counted_over_every_pass_writes_first_and_each_action_once() {
    let lookup = Call {
        tool: Some("get_order".into()),
        ..refund(9, 3)
    };
    let going = |id| Call {
        ended_ms: None,
        did: Did::Unknown,
        ..refund(id, 2)
    };
    let calls = [
        refund(1, 0),
        going(2),
        refund(2, 2),
        going(3),
        Call {
            did: Did::NotForwarded,
            ..refund(4, 2)
        },
        Call {
            role: CallRole::InProcess,
            wrapped: vec![2],
            ..refund(5, 2)
        },
        Call {
            role: CallRole::Model,
            tool: None,
            ..refund(6, 2)
        },
        lookup,
    ];
    let mut reached = Reached::default();
    reached.observe(&sealed(Story::new().drill()));
    for call in calls {
        reached.observe(&RunEvent::Call(call.into()));
    }
    let tools = reached.tools();
    let rows: Vec<_> = tools
        .iter()
        .map(|tool| (&*tool.name, tool.writes, &*tool.sentence))
        .collect();
    assert_eq!(
        rows,
        [
            (
                "payments.refund",
                true,
                "3 calls: 2 succeeded and 1 with an unknown outcome"
            ),
            ("payments.get_order", false, "1 call: 1 succeeded"),
        ]
    );
    let passes: Vec<_> = tools[0].passes.iter().map(ReachedInPass::words).collect();
    assert_eq!(passes, ["1 in the baseline", "2 in trial 2"]);
}

#[test]
fn a_function_that_was_only_asked_for_is_not_said_to_have_run() {
    let mut reached = Reached::default();
    reached.observe(&RunEvent::Call(Box::new(Call {
        role: CallRole::InProcess,
        did: Did::Unknown,
        ..refund(1, 1)
    })));
    assert_eq!(
        reached.tools()[0].sentence,
        "1 call: 1 that the model asked for and the agent may never have run"
    );
}

#[test]
fn a_switch_stays_as_it_was_left_and_the_verdict_says_when_it_went_off() {
    let mut story = Story::new();
    story.drill["faults"][0]["manual"] = json!(true);
    let (drill, mut switches) = (story.drill(), Switches::default());
    assert_eq!(switches.states(&drill), [false]);
    switches.observe(&switched(1, true));
    switches.observe(&RunEvent::PassStarted { pass: 2 });
    assert_eq!(
        (switches.states(&drill), switches.remark(&drill)),
        (vec![true], None)
    );

    let mut judge = Judge::default();
    for event in [sealed(drill), switched(1, true), switched(2, false)] {
        judge.observe(&event);
    }
    let reason = judge.judgement().reason;
    assert!(
        reason.ends_with("Someone switched off the fault on payments.refund in trial 2."),
        "{reason}"
    );
}

fn rows(story: &mut Story, trials: &str) -> Vec<ResultRow> {
    let drill = story.drill();
    ResultRow::all(&drill, story.run(trials).judgement.as_ref().unwrap())
}

#[test]
fn a_row_is_told_by_its_worst_trial_that_counted() {
    let row = rows(&mut Story::new(), "-.x").remove(0);
    assert_eq!(
        (row.outcome, row.pass, row.counted()),
        (Some(Outcome::Missed), Some(3), 2)
    );
    assert_eq!(rows(&mut Story::new(), "-")[0].outcome, None);
}

#[test]
fn a_hang_gets_a_row_unless_the_drill_predicts_the_ending() {
    let mut story = Story::new();
    assert_eq!(rows(&mut story, "..").len(), 1);
    let hang = rows(&mut story, ".h").remove(1);
    assert_eq!(
        (hang.outcome, hang.pass, hang.times(Outcome::Met)),
        (Some(Outcome::Missed), Some(2), 1)
    );
    story.drill["hypothesis"]["expect"] = json!([{"finished": {"within": "5s"}}]);
    assert_eq!(rows(&mut story, ".h").len(), 1);
}
