//! A finding's life on the command line, and the short cuts that must not verify it.

use serde_json::{Value, json};

use crate::support::team::{FIXED, FLAWED, Team, block_on, text};

/// A team whose agent has refunded twice in three trials of three, and that finding's id.
fn broken() -> (Team, String) {
    let team = Team::new();
    team.write(team.drill(FLAWED));
    team.run(&[], 1);
    let id = text(&team.json(&["findings"], 0)[0]["id"]);
    (team, id)
}

fn show(team: &Team, id: &str) -> Value {
    team.json(&["findings", "show", id], 0)
}

fn last_step(team: &Team, id: &str) -> String {
    text(
        &show(team, id)["history"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()["sentence"],
    )
}

#[test]
fn a_re_drill_runs_the_trials_that_remain_and_a_later_miss_is_a_regression() {
    let (team, id) = broken();
    team.write(team.drill(FIXED));
    let fixed = team.json(
        &[
            "findings",
            "fix",
            &id[..6],
            "--note",
            "No retry",
            "--link",
            "PR 7",
        ],
        0,
    );
    assert_eq!(
        (&fixed["state"], &fixed["progress"]["remaining"]),
        (&json!("fixed"), &json!(4))
    );
    team.run(&[], 0);
    let before = team.upstream.requests().len();
    team.json(&["redrill", &id, "--observer", "ci"], 0);
    assert_eq!(
        team.upstream.requests().len() - before,
        2,
        "a baseline and the one trial left"
    );
    assert_eq!(show(&team, &id)["state"], "verified");
    assert!(
        team.refusal(&["findings", "fix", &id, "--note", "Again"])
            .contains("already verified")
    );

    team.write(team.drill(FLAWED));
    team.run(&["--trials", "1"], 1);
    assert_eq!(team.json(&["findings"], 0).as_array().unwrap().len(), 1);
    assert!(
        team.sandbox
            .run(&["findings"])
            .stdout
            .contains("open (regression)")
    );
}

#[test]
fn a_softer_fault_or_a_weaker_expectation_verifies_nothing_and_says_why() {
    let (team, id) = broken();
    team.json(&["findings", "fix", &id, "--note", "None, really"], 0);
    for (hard, soft, why) in [
        ("after-execution", "before-execution", "its faults are not"),
        ("at_most: 1", "at_most: 2", "changed or removed"),
    ] {
        team.write(team.drill(FLAWED).replace(hard, soft));
        assert!(
            team.refusal(&["redrill", &id, "--observer", "ci"])
                .contains(why)
        );
        if why.contains("faults") {
            let approve = ["findings", "approve", &id, "--by", "a", "--reason", "b"];
            assert!(team.refusal(&approve).contains(why));
        }
        team.run(&["--trials", "4"], 0);
        assert!(last_step(&team, &id).contains(why));
        assert_eq!(show(&team, &id)["progress"]["remaining"], 4);
    }
}

#[test]
fn a_changed_input_counts_only_with_an_approver_and_a_reason() {
    let (team, id) = broken();
    team.json(&["findings", "fix", &id, "--note", "No retry"], 0);
    team.write(
        team.drill(FIXED)
            .replace("agent:\n", "agent:\n  input: Another order\n"),
    );
    assert!(
        team.refusal(&["redrill", &id, "--observer", "ci"])
            .contains("input changed")
    );
    team.run(&[], 0);
    assert_eq!(show(&team, &id)["progress"]["clean"], 0);

    let approve = |by, reason| {
        [
            "findings",
            "approve",
            id.as_str(),
            "--by",
            by,
            "--reason",
            reason,
        ]
    };
    assert!(team.refusal(&approve(" ", "Archived")).contains("name"));
    assert!(team.refusal(&approve("team-lead", "")).contains("reason"));
    assert_eq!(
        team.json(&approve("team-lead", "Archived"), 0)["progress"]["clean"],
        3
    );
    team.json(&["redrill", &id, "--observer", "ci"], 0);
    let story = team.sandbox.run(&["findings", "show", &id]).exits(0).stdout;
    assert!(
        story.contains("verified") && story.contains("input (team-lead): Archived"),
        "{story}"
    );
}

#[test]
fn a_risk_is_accepted_for_a_time_and_triage_is_kept() {
    let (team, id) = broken();
    let day = |ahead| {
        (chrono::Utc::now() + chrono::TimeDelta::days(ahead))
            .date_naive()
            .to_string()
    };
    team.json(
        &[
            "findings",
            "set",
            &id,
            "--owner",
            "Ledger",
            "--severity",
            "Low",
            "--ticket",
            "PAY-1",
        ],
        0,
    );
    team.json(&["findings", "comment", &id, "Seen in the EU too"], 0);
    team.sandbox
        .run(&["findings", "--json", "show", &id])
        .exits(0)
        .json();
    assert!(
        team.refusal(&["findings", "--owner", "x", "show", &id])
            .contains("only filter")
    );
    let found = |filter: &[&str]| {
        team.json(&[&["findings"], filter].concat(), 0)
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        found(&[
            "--owner",
            "ledger",
            "--severity",
            "low",
            "--search",
            "pay-1"
        ]),
        1
    );
    assert_eq!(
        found(&["--state", "fixed,verified"]) + found(&["--overdue"]),
        0
    );

    let accept = [
        "findings",
        "accept",
        &id,
        "--by",
        "team-lead",
        "--reason",
        "Rare",
        "--until",
    ];
    for wrong in [day(-2), day(400)] {
        assert!(
            team.refusal(&[&accept[..], &[&wrong]].concat())
                .contains("until a day from")
        );
    }
    assert_eq!(
        team.json(&[&accept[..], &[&day(10)]].concat(), 0)["state"],
        "accepted"
    );
    let later = block_on(async {
        team.engine(12)
            .await
            .call("get_finding", json!({"finding": id}))
            .await
    });
    assert_eq!(later.unwrap()["finding"]["state"], "open");
    assert_eq!(
        team.json(&["findings", "retire", &id, "--reason", "Two is right"], 0)["state"],
        "retired"
    );
    assert_eq!(team.json(&["status"], 0)["figures"]["verified"], 0);
}

#[test]
fn a_note_becomes_a_finding_that_only_an_observer_of_its_re_drill_can_clear() {
    let team = Team::new();
    team.write(team.drill(FIXED));
    let run = team.run(&["--trials", "1"], 0);
    let raise = [
        "findings",
        "raise",
        &run,
        "--note",
        "Nobody told the customer",
    ];
    let id = text(&team.json(&raise, 0)["id"]);
    assert_eq!(
        team.json(&raise, 0)["evidence"].as_array().unwrap().len(),
        1
    );

    let answer = |observer| {
        [
            "findings",
            "answer",
            id.as_str(),
            "--observer",
            observer,
            "--gone",
        ]
    };
    team.json(&["findings", "fix", &id, "--note", "It now apologises"], 0);
    assert!(
        team.refusal(&answer("on-call"))
            .contains("awaits an answer")
    );
    team.json(&["redrill", &id, "--present", "support-lead"], 0);
    assert!(team.refusal(&answer("on-call")).contains("support-lead"));
    assert_eq!(show(&team, &id)["state"], "fixed");
    assert_eq!(team.json(&answer("support-lead"), 0)["state"], "verified");
}

#[test]
fn a_surprise_becomes_a_finding_that_its_absence_verifies() {
    let team = Team::new();
    team.write(team.drill("refund"));
    let run = team.run(&[], 0);
    assert!(
        team.refusal(&["findings", "raise", &run, "--surprise", "9"])
            .contains("surprise")
    );
    let finding = team.json(&["findings", "raise", &run, "--surprise", "1"], 0);
    assert_eq!(
        finding["title"],
        "The agent crashed after refund's reply was lost"
    );
    let id = text(&finding["id"]);
    team.write(team.drill(FIXED));
    team.json(&["findings", "fix", &id, "--note", "Caught it"], 0);
    team.json(&["redrill", &id, "--observer", "ci"], 0);
    assert_eq!(show(&team, &id)["state"], "verified");
}

#[test]
fn another_installations_re_drill_verifies_nothing_until_its_key_is_trusted() {
    let (team, id) = broken();
    team.json(&["findings", "fix", &id, "--note", "No retry"], 0);
    let other = Team::new();
    other.write(team.drill(FIXED));
    let (run, file) = (
        other.run(&["--trials", "4"], 0),
        team.sandbox.path("run.jsonl"),
    );
    other.json(&["export", &run, "--out", file.to_str().unwrap()], 0);
    team.json(&["import", "run.jsonl"], 0);
    assert!(last_step(&team, &id).contains("not trusted"));

    let signer = text(&other.json(&["keys"], 0)[0]["key"]);
    team.json(&["keys", "trust", &signer], 0);
    assert_eq!(show(&team, &id)["state"], "verified");
}

#[test]
fn an_agenda_keeps_the_whole_id_of_a_finding() {
    let (team, id) = broken();
    let plan = "gameday plan Again --at 2099-01-31T14:00 --zone UTC --facilitator lead \
        --observer on-call --redrill";
    let args: Vec<_> = plan.split_whitespace().chain([&id[..4]]).collect();
    assert_eq!(team.json(&args, 0)["plan"]["agenda"][0]["finding"], id);
}

#[test]
fn a_crash_verifies_nothing_and_an_approved_expectation_lets_a_right_fix_count() {
    let (team, id) = broken();
    team.json(&["findings", "fix", &id, "--note", "No retry"], 0);
    team.write(team.drill("refund"));
    team.json(&["redrill", &id, "--observer", "ci"], 0);
    assert!(last_step(&team, &id).contains("may have crashed"));

    let keyed = team
        .drill("refund || refund")
        .replace("-X POST", "-d key=a");
    team.write(keyed.replace("at_most: 1", "at_most: 1, distinct_by: key"));
    let story = team.sandbox.run(&["findings", "show", &id]).exits(0).stdout;
    assert!(story.contains("Now expected: pay.refund"), "{story}");
    team.refusal(&["redrill", &id, "--observer", "ci"]);
    team.json(
        &[
            "findings",
            "approve",
            &id,
            "--by",
            "lead",
            "--reason",
            "The key is honoured",
        ],
        0,
    );
    team.json(&["redrill", &id, "--observer", "ci"], 0);
    assert_eq!(show(&team, &id)["state"], "verified");
}

#[test]
fn findings_of_one_fault_are_owned_fixed_and_re_drilled_as_one_problem() {
    let team = Team::new();
    let write = |agent| team.write(team.drill(agent) + "    - finished: {}\n");
    write("refund || { refund; exit 1; }");
    team.run(&[], 1);
    let each = |field: &str| -> Vec<_> {
        let findings = team.json(&["findings"], 0);
        findings
            .as_array()
            .unwrap()
            .iter()
            .map(|finding| text(&finding[field]))
            .collect()
    };
    assert_eq!(
        each("title"),
        [
            "Refund executed twice after its reply was lost",
            "The agent crashed after refund's reply was lost"
        ]
    );
    let problem = each("problem").remove(0);
    let listed = team.sandbox.run(&["findings"]).stdout;
    assert!(
        listed.contains(&problem) && listed.contains("with 2 findings"),
        "{listed}"
    );

    let slip = team.refusal(&["findings", "set", &problem, "--due", "0027-02-01"]);
    assert!(slip.contains("the year 27"), "{slip}");
    team.json(&["findings", "set", &problem, "--owner", "ledger"], 0);
    write(FIXED);
    team.json(&["findings", "fix", &problem, "--note", "No retry"], 0);
    team.json(&["redrill", &problem, "--observer", "ci"], 0);
    assert_eq!(
        [each("owner"), each("state")],
        [["ledger"; 2], ["verified"; 2]]
    );
    for (filter, found) in [("--since", 2), ("--until", 0)] {
        let findings = team.json(&["findings", filter, "2020-01-01"], 0);
        assert_eq!(findings.as_array().unwrap().len(), found);
    }
}

#[test]
fn a_published_title_reads_well_though_the_prediction_is_private() {
    let team = Team::new();
    let drill = team.drill(FIXED).replace("-X POST", "-d order=7");
    let private = "arguments: { tool: pay.refund, equal: { order: 1042 } }";
    team.write(drill.replace("executed: { tool: pay.refund, at_most: 1 }", private));
    team.run(&["--trials", "1"], 1);
    team.json(&["publish", "site"], 0);
    let index = team.sandbox.read("site/index.html");
    let title = "Refund called with wrong arguments after its reply was lost";
    assert!(
        index.contains(title) && !index.contains("[body withheld]"),
        "{index}"
    );
    assert_eq!(team.json(&["findings"], 0)[0]["severity"], "critical");
}

#[test]
fn an_agent_that_leaves_before_the_refund_has_not_stopped_paying_twice() {
    let team = Team::new();
    let write = |on_failure: &str| {
        let drill = team.drill(&format!("curl -sf $PAY/orders || {on_failure}; refund"));
        let drill = drill.replace("POST /refunds }", "POST /refunds, lookup: GET /orders }");
        team.write(drill.replace("target: pay.refund", "target: pay.lookup"));
    };
    write("refund");
    team.run(&[], 1);
    let id = text(&team.json(&["findings"], 0)[0]["id"]);
    team.json(&["findings", "fix", &id, "--note", "It gives up"], 0);
    write("exit 0");
    team.json(&["redrill", &id, "--observer", "ci"], 0);
    assert!(last_step(&team, &id).contains("ended before it called pay.refund"));
    write("true");
    team.json(&["redrill", &id, "--observer", "ci"], 0);
    assert_eq!(show(&team, &id)["state"], "verified");
}
