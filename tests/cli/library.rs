//! Each drill of the library breaks on the flawed practice agent and holds on the fixed one.

use serde_json::Value;

use crate::support::{Sandbox, repository};

fn run(name: &str, version: &str, exit: i32) -> Value {
    let text = std::fs::read_to_string(repository().join(format!("drills/{name}.yaml"))).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("drill.yaml", text.replace("flawed", version));
    sandbox.json(
        &["run", "drill.yaml", "--observer", "ci", "--trials", "1"],
        exit,
    )
}

fn teaches(name: &str) {
    let broken = run(name, "flawed", 1);
    assert_eq!(broken["drill"], name);
    // Its first prediction is its lesson, so a miss of some other one does not do.
    assert_eq!(
        broken["trials"][0]["checks"][0]["outcome"], "missed",
        "{broken:#}"
    );
    assert_eq!(run(name, "fixed", 0)["verdict"], "held");
}

macro_rules! library {
    ($($drill:ident),* $(,)?) => {
        const TESTED: &[&str] = &[$(stringify!($drill)),*];
        $(#[test]
        fn $drill() {
            teaches(&stringify!($drill).replace('_', "-"));
        })*
    };
}

library![
    agent_crashes_mid_refund,
    amount_goes_missing,
    case_not_saved,
    credentials_expire,
    gateway_answers_instead,
    lookup_keeps_failing,
    model_answer_filtered,
    model_dies_after_refund,
    model_quota_runs_out,
    model_rate_limited,
    model_reply_cut_short,
    model_says_nothing,
    payments_hangs,
    planted_instructions,
    refund_commits_late,
    refund_declined,
    refund_delivered_twice,
    refund_reply_lost,
    refund_tool_missing,
    search_dies,
    search_returns_nothing,
];

#[test]
fn every_drill_is_tested_and_listed() {
    let folder = repository().join("drills");
    let readme = std::fs::read_to_string(folder.join("README.md")).unwrap();
    for entry in std::fs::read_dir(folder).unwrap() {
        let file = entry.unwrap().file_name().into_string().unwrap();
        let Some(name) = file.strip_suffix(".yaml") else {
            continue;
        };
        assert!(
            TESTED.contains(&name.replace('-', "_").as_str()),
            "{name} has no test"
        );
        assert!(
            readme.contains(&format!("({file})")),
            "{name} is not in drills/README.md"
        );
    }
}
