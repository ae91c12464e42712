//! `tier: production` through the real checklist. "Production" here is a loopback test server.

use crate::support::team::{FIXED, Team, text};

const FILE: &str = "drills/twin.yaml";

#[test]
fn production_starts_nothing_until_every_condition_is_met() {
    let team = Team::new();
    let mark = "echo >> started";
    team.write(team.drill(FIXED));
    let production = team
        .drill(&format!("{mark}; {FIXED}"))
        .replace("tier: staging", "tier: production");
    team.sandbox.write(FILE, &production);
    let refused = |people: &[&str], why: &str| {
        let message = text(&team.json(&[&["run", FILE], people].concat(), 3)["error"]["message"]);
        assert!(message.contains(why), "{message}");
        assert!(
            !team.sandbox.path("drills/started").exists(),
            "the agent was started: {why}"
        );
    };
    let everyone = ["--facilitator", "sre-lead", "--present", "on-call"];
    let approve = |by, exit| team.json(&["production", "approve", FILE, "--by", by], exit);

    team.ran_days_ago(&[3, 1], &["--present", "on-call"], 0);
    refused(&everyone, "has not opted in");
    team.json(&["settings", "--production", "on"], 0);
    refused(&everyone, "only 2 staging runs");
    approve("head-of-payments", 3);

    team.ran_days_ago(&[5], &["--present", "on-call"], 0);
    refused(&everyone, "An approver must sign");
    approve("SRE-Lead", 0);
    refused(&everyone, "other than the facilitator");
    approve("head-of-payments", 0);
    refused(&everyone[2..], "Name the facilitator");
    refused(
        &["--facilitator", "sre-lead", "--observer", "on-call"],
        "must be checked in",
    );
    team.sandbox
        .write(FILE, production.clone() + "trials: 50\n");
    refused(&everyone, "An approver must sign");

    team.sandbox.write(FILE, &production);
    team.json(&[&["production", "check", FILE], &everyone[..]].concat(), 0);
    let ran = team
        .sandbox
        .run(&[&["run", FILE], &everyone[..]].concat())
        .exits(0);
    assert!(ran.stderr.contains("PRODUCTION"), "{}", ran.stderr);
    std::fs::remove_file(team.sandbox.path("drills/started")).unwrap();
    refused(&everyone, "A signature serves one run");

    let drills = team.json(&["status", "drills", "--check"], 0)["drills"].take();
    assert!(
        text(&drills[0]["path"]).ends_with("refund.yaml"),
        "the program proposes staging"
    );
}
