//! The manager's view: cadence, exports, the calendar, incidents, and JUnit for CI.

use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::team::{FIXED, FLAWED, Team, block_on, text};

const PRESENT: [&str; 2] = ["--present", "on-call"];

#[test]
fn status_check_fails_until_an_observed_run_meets_the_cadence() {
    let team = Team::new();
    team.json(&["status", "--check"], 0);
    team.write(team.drill(FIXED));
    team.ran_days_ago(&[30], &PRESENT, 0);
    team.json(&["status"], 0);
    let late = team.sandbox.run(&["status", "--check"]).exits(1).stdout;
    assert!(late.contains("days overdue"), "{late}");

    team.json(&["run", "drills/refund.yaml", "--observer", "ci"], 0);
    let figures = team.json(&["status", "--check"], 1)["figures"].take();
    assert_eq!(
        (&figures["observed_runs"], &figures["unattended_runs"]),
        (&json!(1), &json!(1))
    );
    team.write(team.drill(FIXED) + "unattended: true\n");
    team.json(&["status", "drills", "--check"], 0);
    team.write(team.drill(FIXED));
    team.run(&[], 0);
    team.json(&["status", "--check", "--team", "payments"], 0);
}

#[test]
fn the_runs_behind_a_figure_are_found_however_many_came_after() {
    let team = Team::new();
    team.write(team.drill(FIXED));
    team.ran_days_ago(&[200, 20], &PRESENT, 0);
    team.ran_days_ago(&[10], &["--observer", "ci"], 0);
    team.write(
        team.drill(FLAWED)
            .replace("id: refund", "id: other")
            .replace("owner: payments", ""),
    );
    team.ran_days_ago(&[3, 2, 1], &PRESENT, 1);
    let days_ago = |filter: &[&str]| -> Vec<String> {
        let runs = team.json(&[&["runs"], filter].concat(), 0);
        let day = |run: &Value| text(&run["run"]).rsplit('-').next().unwrap().to_owned();
        runs.as_array().unwrap().iter().map(day).collect()
    };
    assert_eq!(
        days_ago(&["--team", "payments", "--limit", "2"]),
        ["10", "20"]
    );
    assert_eq!(days_ago(&["--team", "payments", "--observed"]), ["20"]);
    assert_eq!(days_ago(&["--unattended"]), ["10"]);
    assert_eq!(
        days_ago(&["--team", "", "--verdict", "Broken"]),
        ["1", "2", "3"]
    );
    assert!(
        team.refusal(&["runs", "--team", "payment"])
            .contains("`payments`")
    );
}

#[test]
fn status_check_does_not_pass_on_a_slip() {
    let team = Team::new();
    team.write(team.drill(FIXED));
    assert!(
        team.refusal(&["status", "drills", "--check", "--team", "payment"])
            .contains("`payments`")
    );
    assert!(
        team.refusal(&["status", "drils", "--check"])
            .contains("drils")
    );
    team.write(team.drill(FIXED).replace("weekly", "wekly"));
    assert!(
        team.refusal(&["status", "drills", "--check"])
            .contains("did you mean `weekly`")
    );
}

#[test]
fn a_finding_past_its_due_date_fails_the_check_though_its_drill_is_archived() {
    let team = Team::new();
    team.write(team.drill(FLAWED));
    team.ran_days_ago(&[20], &PRESENT, 1);
    team.json(
        &["archive", "refund", "--reason", "The agent was retired"],
        0,
    );
    let status = team.json(&["status", "--check"], 1);
    assert_eq!(
        (&status["drills"], &status["attention"][0]["kind"]),
        (&json!([]), &json!("finding_overdue"))
    );
    let calendar = team.sandbox.run(&["calendar"]).exits(0).stdout;
    assert!(
        calendar.contains("STATUS:CANCELLED") && !calendar.contains("Drill due"),
        "{calendar}"
    );
}

#[test]
fn exports_keep_a_drills_words_as_text() {
    let team = Team::new();
    team.write(team.drill(FLAWED) + "title: '=cmd|<script>, a; b'\n");
    team.run(&["--trials", "1"], 1);
    team.json(&["status", "--html", "page.html", "--csv", "drills.csv"], 0);
    let page = team.sandbox.read("page.html");
    assert!(
        page.contains("=cmd|&lt;script&gt;") && !page.contains("<script"),
        "{page}"
    );
    assert!(
        page.contains("1 finding awaits a fix")
            && page.contains("verified 0, opened 1")
            && page.contains("Broke"),
        "{page}"
    );
    assert!(
        team.sandbox
            .read("drills.csv")
            .contains("refund,\"'=cmd|<script>, a; b\",payments")
    );
    for (table, rows) in [
        ("figures", 3),
        ("findings", 1),
        ("coverage", 6),
        ("tool-coverage", 6),
        ("trend", 24),
        ("game-days", 0),
        ("incidents", 0),
    ] {
        team.json(&["status", "--csv", "table.csv", "--table", table], 0);
        assert_eq!(
            team.sandbox.read("table.csv").lines().count(),
            1 + rows,
            "{table}"
        );
    }
    let calendar = team.sandbox.run(&["calendar"]).exits(0).stdout;
    assert!(
        calendar.contains("SUMMARY:Drill due: =cmd|<script>\\, a\\; b\r\n"),
        "{calendar}"
    );
}

#[test]
fn junit_has_each_expectation_and_never_leaves_an_old_pass_behind() {
    let team = Team::new();
    let junit = |agent, exit| {
        team.write(team.drill(agent));
        team.json(
            &[
                "run",
                "drills/refund.yaml",
                "--observer",
                "ci",
                "--junit",
                "out/drill.xml",
            ],
            exit,
        );
        team.sandbox.read("out/drill.xml")
    };
    let broken = junit(FLAWED, 1);
    assert!(
        broken.contains(r#"failures="2""#) && broken.contains("Missed in 3 of 3"),
        "{broken}"
    );
    assert!(junit(FIXED, 0).contains(r#"tests="2" skipped="0" failures="0" errors="0""#));
    let refused = junit("true", 3);
    assert!(
        refused.contains(r#"errors="1""#) && refused.contains("Stop test"),
        "{refused}"
    );
}

#[test]
fn an_incident_is_set_against_the_record_and_drafts_the_drill_that_was_missing() {
    let team = Team::new();
    team.write(
        team.drill(FIXED)
            .replace("  env:\n", "  env:\n    WHERE: ${env.DRILLBOOK_HOME}\n"),
    );
    team.run(&["--trials", "1"], 0);
    let log = |fault| {
        team.json(
            &[
                "incidents",
                "log",
                "Paid twice",
                "--target",
                "pay.refund",
                "--fault",
                fault,
            ],
            0,
        )
    };
    let rerun = log("error");
    assert_eq!(
        (&rerun["rehearsal"], &rerun["draft"]),
        (&json!("passed"), &Value::Null)
    );

    let new = log("hang");
    assert_eq!(new["rehearsal"], "never_drilled");
    let draft = text(&new["draft"]["path"]);
    let written = std::fs::read_to_string(&draft).unwrap();
    assert!(
        written.contains("inject: hang") && written.contains("${env.DRILLBOOK_HOME}"),
        "{written}"
    );
    team.json(&["check", &draft], 0);
    let refused = team.json(&["run", &draft, "--observer", "ci"], 3);
    assert_eq!(refused["error"]["refusals"][0]["step"], "hypothesis");

    assert!(
        team.sandbox
            .run(&["incidents"])
            .stdout
            .contains("its drill held: 1 of 2 incidents")
    );
    team.json(
        &[
            "incidents",
            "withdraw",
            &text(&new["id"]),
            "--reason",
            "A duplicate",
        ],
        0,
    );
    assert_eq!(team.json(&["status"], 0)["incidents"]["total"], 1);
}

#[test]
fn a_reminder_is_given_once_a_day_and_starts_nothing() {
    let team = Team::new();
    team.write(team.drill(FIXED));
    team.run(&["--trials", "1"], 0);
    let requests = team.upstream.requests().len();
    let reminders = |days| {
        let taken = block_on(async {
            team.engine(days)
                .await
                .call("take_reminders", Value::Null)
                .await
        });
        taken
            .unwrap()
            .as_array()
            .unwrap()
            .iter()
            .map(|reminder| text(&reminder["title"]))
            .collect::<Vec<_>>()
    };
    assert!(reminders(1).is_empty());
    assert_eq!(reminders(20), ["Something is overdue"]);
    assert!(reminders(20).is_empty());
    assert_eq!(reminders(22), ["Something is overdue"]);
    team.json(&["settings", "--reminders", "off"], 0);
    assert!(reminders(24).is_empty());
    assert_eq!(team.upstream.requests().len(), requests);
}

#[test]
fn the_cache_of_a_large_record_changes_no_figure() {
    let team = Team::new();
    team.write(team.drill(FLAWED));
    team.ran_days_ago(
        &(1..=200).collect::<Vec<_>>(),
        &["--present", "on-call", "--trials", "1"],
        1,
    );
    let findings = || team.json(&["findings"], 0)[0]["evidence"].take();
    let uncached = findings();
    let file = || {
        team.sandbox
            .path("home/folds.cache")
            .metadata()
            .unwrap()
            .ino()
    };
    let written = file();
    assert_eq!(findings(), uncached);
    assert_eq!(file(), written, "it was read, and so was not written again");

    team.run(&["--trials", "1"], 1);
    let with_one_more = findings();
    assert_eq!(with_one_more.as_array().unwrap().len(), 201);
    team.sandbox.write("home/folds.cache", "{\"version\":");
    assert_eq!(findings(), with_one_more);
}

#[test]
fn coverage_has_the_tools_that_the_latest_run_listed_with_a_cache_or_without() {
    let team = Team::new();
    let with_desk = |tool: &str| {
        let list = r#"-H content-type:application/json -d '{"jsonrpc":"2.0","id":1,"method":"tools/list"}'"#;
        let desk =
            format!("  desk: {{ protocol: mcp, stand_in: [{{ tool: {tool}, reply: ok }}] }}");
        team.write(
            team.drill(&format!("curl -s {list} $DESK; {FIXED}"))
                .replace(
                    "dependencies:",
                    &format!("    DESK: ${{desk.url}}\ndependencies:\n{desk}"),
                ),
        );
    };
    let tools = || {
        let desk = team.json(&["status"], 0)["coverage"][0].take();
        let rows = desk["tools"].as_array().unwrap();
        Vec::from_iter(rows.iter().map(|row| text(&row["tool"])))
    };
    with_desk("page");
    let days: Vec<_> = (1..=200).collect();
    team.ran_days_ago(&days, &["--present", "on-call", "--trials", "1"], 0);
    assert_eq!(tools(), ["page"]);
    assert!(team.sandbox.path("home/folds.cache").exists());
    assert_eq!(tools(), ["page"]);

    with_desk("escalate");
    team.run(&["--trials", "1"], 0);
    assert_eq!(tools(), ["escalate"]);
}

#[test]
fn a_report_replaces_neither_the_record_nor_a_pipe() {
    let team = Team::new();
    team.json(&["runs"], 0);
    nix::unistd::mkfifo(&team.sandbox.path("pipe"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    for command in [
        &["status", "--html"][..],
        &["status", "--csv"],
        &["calendar", "--out"],
        &["export", "--out"],
        &["run", "drill.yaml", "--junit"],
    ] {
        for (path, cause) in [
            ("home/record.db", "is part of the record"),
            ("home/signing.key", "is part of the record"),
            ("pipe", "is not an ordinary file"),
        ] {
            let refusal = team.refusal(&[command, &[path]].concat());
            assert!(refusal.contains(cause), "{command:?}: {refusal}");
        }
    }
    team.json(&["verify"], 0);
    let refusal = team.refusal(&["status", "--csv", "missing/drills.csv"]);
    assert!(
        refusal.contains("missing/drills.csv") && !refusal.contains(".tmp"),
        "{refusal}"
    );
}

#[test]
fn others_can_read_a_report_but_not_the_settings() {
    let sandbox = Sandbox::new();
    let script = r#"umask 022; "$0" status --html page.html && "$0" settings --reminders off"#;
    sandbox.shell(script).exits(0);
    let mode = |name| sandbox.path(name).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        (mode("page.html"), mode("home/settings.json")),
        (0o644, 0o600)
    );
}
