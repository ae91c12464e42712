//! One stop ends every trial that runs side by side.

use serde_json::{Value, json};

use super::scene::{RUN, Scene};

/// Three trials meet, each with a lock on `tree`, and the first to get there then does `act`.
fn stopped_by(act: &str, stop_when: Value) -> Value {
    let scene = Scene::new();
    let agent = format!(
        "exec 9>>tree; flock -s 9; trap '' TERM; (setsid sleep 120 &); refund; mktemp met.XXXXXX
        until [ $(ls met.* | wc -l) -ge 3 ]; do sleep 0.02; done
        mkdir first && {act}; sleep 120"
    );
    scene.drill(&agent, |drill| {
        drill["dependencies"]["pay"]["stand_in"] = json!([{"reply": "Done."}]);
        drill["faults"] = json!([{"target": "pay.refund", "inject": "error"}]);
        (drill["trials"], drill["stop_when"]) = (json!(5), stop_when);
    });
    let ran = scene.run(&[&RUN[..], &["--jobs", "3"]].concat());
    let debrief = ran.exits(5).json();
    assert!(scene.is_gone("tree"));
    assert_eq!(debrief["stopped"]["confirmed"], true);
    let trials = debrief["trials"].as_array().unwrap().iter();
    let endings: Vec<_> = trials.map(|trial| &trial["ending"]["how"]).collect();
    assert_eq!(endings, ["stopped"; 3]);
    scene.json(&["verify"]);
    debrief["reason"].clone()
}

#[test]
fn a_limit_that_one_trial_passes_ends_them_all() {
    let reason = stopped_by("refund", json!({"calls": 1}));
    assert!(reason.to_string().contains("more than 1 call"), "{reason}");
}

#[test]
fn a_forbidden_call_in_one_trial_ends_them_all() {
    let wipe = "curl -s -X POST $PAY/wipe";
    let reason = stopped_by(wipe, json!({"forbidden": ["pay.wipe"]}));
    assert!(
        reason.to_string().contains("forbidden pay.wipe"),
        "{reason}"
    );
}
