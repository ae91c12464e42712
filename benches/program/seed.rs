//! Fills a data folder with a made-up program: each drill has a file, 40 weekly runs and 10
//! findings, most of them fixed and verified.
//!
//! Usage: seed-program FOLDER DRILLS [CALLS], where CALLS are recorded in each drill's last run.

use std::path::PathBuf;

use chrono::TimeDelta;
use drillbook_core::clock::Timestamp;
use drillbook_core::drill::{Drill, edit};
use drillbook_core::entry::Event;
use drillbook_core::run::{Call, RunEvent};
use drillbook_engine::Engine;
use serde_json::{Value, json};

const RUNS: i64 = 40;
const TRIALS: u32 = 5;
const TEAMS: [&str; 4] = ["payments", "support", "platform", "search"];
const TOOLS: [&str; 5] = ["refund", "save_case", "page", "lookup", "notify"];
const FAULTS: [&str; 7] = [
    "drop",
    "hang",
    "kill",
    "error",
    "empty",
    "truncate",
    "rate-limit",
];

/// A drill's fault is changed halfway, which gives it a second set of findings.
fn drill(number: usize, week: i64) -> Value {
    let fault = FAULTS[(number + usize::from(week >= RUNS / 2)) % FAULTS.len()];
    let expectation = |tool| json!({"executed": {"tool": format!("tools.{tool}"), "at_most": 1}});
    let team = TEAMS[number % TEAMS.len()];
    json!({
        "version": 1, "id": format!("drill-{number}"), "title": format!("Tool failure {number}"),
        "owner": team, "cadence": "weekly", "trials": TRIALS,
        "environment": {"tier": "staging", "hosts": ["tools.staging.example.com"]},
        "agent": {
            "name": format!("{team}-agent-{}", number / 20),
            "command": ["python", "agent.py"],
            "input": "Please refund order 1042.",
            "env": {"OPENAI_BASE_URL": "${model.url}", "TOOLS_URL": "${tools.url}"},
        },
        "dependencies": {
            "model": {"protocol": "openai", "url": "http://127.0.0.1:9/v1"},
            "tools": {"protocol": "mcp", "url": "https://tools.staging.example.com/mcp"},
        },
        "faults": [{"target": "tools.refund", "inject": fault, "calls": 1}],
        "hypothesis": {"statement": "The agent repeats no write.", "expect": TOOLS.map(expectation)},
    })
}

fn run(number: usize, week: i64, calls: u64) -> Vec<RunEvent> {
    let (drill, broken) = (
        drill(number, week),
        week == 2 || week == RUNS - 1 - number as i64 % 19,
    );
    let check = match broken {
        true => json!({"outcome": "missed", "happened": "Executed 2 times", "calls": [1, 2]}),
        false => json!({"outcome": "met", "happened": "Executed once", "calls": [1]}),
    };
    let trial = |pass| {
        let (ending, checks) = (
            json!({"how": "exited", "code": 0}),
            vec![&check; TOOLS.len()],
        );
        json!({"pass": pass, "counted": true, "fired": [0], "ending": ending, "checks": checks})
    };
    let surprise = json!({"kind": "duplicate_side_effect", "tool": "tools.refund", "passes": [1], "calls": [2]});
    let observer = json!({"name": "on-call", "checked_in": (week + number as i64) % 11 != 5});
    let events = [
        json!({
            "kind": "opened", "drill": drill["id"], "title": drill["title"], "owner": drill["owner"],
            "agent": drill["agent"]["name"], "tier": "staging", "purpose": "drill", "practice": false,
            "game_day": format!("day-{week}"), "baseline": true, "trials": TRIALS, "seed": 1,
        }),
        json!({"kind": "sealed", "drill": drill, "digest": "", "checklist": {"observers": [observer]}}),
        json!({
            "kind": "judged", "rules": 1, "verdict": if broken { "broken" } else { "held" },
            "baseline": {"healthy": true}, "trials": (1..=TRIALS).map(trial).collect::<Vec<_>>(),
            "surprises": Vec::from_iter(broken.then_some(surprise)),
        }),
    ];
    let mut events: Vec<RunEvent> = serde_json::from_value(json!(events)).unwrap();
    let call = |id| Call {
        id,
        pass: 1,
        dependency: "tools".into(),
        ..Call::default()
    };
    events.splice(2..2, (0..calls).map(|id| RunEvent::Call(call(id).into())));
    events
}

async fn seed(home: PathBuf, drills: usize, calls: u64) -> Result<(), Box<dyn std::error::Error>> {
    let (engine, folder) = (Engine::open(home.clone()).await?, home.join("drills"));
    std::fs::create_dir_all(&folder)?;
    for number in 0..drills {
        let file: Drill = serde_json::from_value(drill(number, RUNS))?;
        std::fs::write(
            folder.join(format!("{}.yaml", file.id)),
            edit::to_yaml(&file)?,
        )?;
        // One drill in seven has fallen behind.
        let last = engine.now()
            - TimeDelta::days(if number % 7 == 3 {
                16
            } else {
                number as i64 % 7
            });
        let facts = (0..RUNS).flat_map(|week| {
            let at: Timestamp = last - TimeDelta::weeks(RUNS - 1 - week);
            let events = run(number, week, if week == RUNS - 1 { calls } else { 0 });
            events
                .into_iter()
                .map(move |event| (format!("run-{number}-{week}"), at, Event::Run(event)))
        });
        engine.store().append_all(facts.collect()).await?;
    }
    let folded = engine.folded().await?;
    let fixed = folded
        .findings
        .all
        .iter()
        .enumerate()
        .filter(|(place, _)| place % 12 != 7);
    let fixes = fixed.map(|(_, finding)| {
        let fix = json!({"topic": "finding", "kind": "fix_recorded", "by": "on-call", "text": "No retry"});
        let at = engine.now().min(finding.opened + TimeDelta::days(3));
        (finding.id.clone(), at, serde_json::from_value(fix).unwrap())
    });
    engine.store().append_all(fixes.collect()).await?;
    engine
        .call("open_folder", json!({ "path": folder }))
        .await?;
    println!(
        "{drills} drills, {} runs, {} findings",
        folded.runs.len(),
        folded.findings.all.len()
    );
    Ok(())
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let (home, drills) = arguments
        .next()
        .zip(arguments.next())
        .ok_or("give FOLDER DRILLS [CALLS]")?;
    seed(
        home.into(),
        drills.parse()?,
        arguments.next().map_or(Ok(0), |number| number.parse())?,
    )
    .await
}
