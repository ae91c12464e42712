use serde_json::json;

use super::*;
use crate::entry::Event;
use crate::facts::story::Story;
use crate::judge::Verdict;

fn scoped(story: &Story, files: &[DrillOnFile], scope: ProgramScope) -> Program {
    let (runs, findings) = (&story.reduced(), &story.findings());
    let sources = Sources {
        runs,
        findings,
        entries: &story.entries,
        days: &[],
        files,
    };
    Program::of(sources, scope, story.now)
}

fn program(story: &Story) -> Program {
    scoped(story, &[], ProgramScope::default())
}

fn schedule(story: &Story) -> Schedule {
    program(story).drills.remove(0).schedule
}

fn unwatched(story: &mut Story) {
    story.run("...").checklist.as_mut().unwrap().observers[0].checked_in = false;
}

#[test]
fn a_drill_is_overdue_from_the_day_after_its_deadline() {
    let mut story = Story::new();
    story.run("...");
    assert_eq!(schedule(story.wait(7)).state, CadenceState::OnCadence);
    assert!(!program(&story).overdue);
    let late = program(story.wait(9));
    assert!(late.overdue);
    assert_eq!(late.attention[0].sentence, "The drill is 9 days overdue");
    assert_eq!((late.figures.kept, late.figures.missed), (1, 2));
}

#[test]
fn only_a_conclusive_observed_trusted_run_meets_the_cadence() {
    let mut story = Story::new();
    story.run("...");
    story.wait(8).aborted("..");
    story.run("..-");
    story.run("...").trusted = false;
    story.run("...").opened.practice = true;
    unwatched(&mut story);
    let late = schedule(&story);
    assert_eq!(
        (late.state, late.observed_runs, late.unattended_runs),
        (CadenceState::Overdue, 1, 1)
    );
    assert!(
        program(&story).attention[0]
            .sentence
            .contains("no checked-in observer")
    );
    assert_eq!(program(&story).untrusted_runs, 1);
    story.run("xxx");
    assert_eq!(schedule(&story).state, CadenceState::OnCadence);
}

#[test]
fn an_unattended_drill_needs_no_observer_and_a_period_counts_once() {
    let mut story = Story::new();
    story.drill["unattended"] = json!(true);
    for _ in 0..10 {
        unwatched(story.wait(1));
    }
    let kept = schedule(&story);
    assert_eq!(
        (kept.state, kept.kept, kept.missed),
        (CadenceState::OnCadence, 2, 0)
    );
    assert_eq!((kept.observed_runs, kept.unattended_runs), (0, 10));
}

#[test]
fn months_and_rules_set_the_deadline() {
    for (cadence, due) in [
        ("monthly", "2027-02-28"),
        ("quarterly", "2027-04-30"),
        ("FREQ=MONTHLY;BYDAY=1TH", "2027-03-04"),
        ("FREQ=MONTHLY;BYDAY=-1TH", "2027-02-25"),
        ("FREQ=WEEKLY;BYDAY=SU,MO", "2027-02-01"),
    ] {
        let mut story = Story::new();
        story.drill["cadence"] = json!(cadence);
        story.wait(27).run("...");
        assert_eq!(schedule(&story).due.unwrap().to_string(), due);
    }
}

#[test]
fn a_drill_that_has_never_run_falls_due_one_period_after_it_was_written() {
    let mut story = Story::new();
    let file = [DrillOnFile {
        drill: story.drill(),
        path: "a".into(),
        written: story.now.date_naive(),
    }];
    let state = |story: &Story| {
        scoped(story, &file, ProgramScope::default()).drills[0]
            .schedule
            .state
    };
    assert_eq!(state(story.wait(7)), CadenceState::NotYetMet);
    assert_eq!(state(story.wait(1)), CadenceState::Overdue);
}

#[test]
fn the_weeks_show_runs_and_missed_deadlines() {
    let mut story = Story::new();
    story.run("...");
    story.wait(200).run("xxx");
    story.run("...");
    let weeks = schedule(story.wait(10)).weeks;
    let ran: Vec<_> = weeks
        .iter()
        .filter_map(|week| Some((week.week, week.runs, week.verdict?)))
        .collect();
    assert_eq!(ran, [(9, 2, Verdict::Broken)]);
    assert_eq!(weeks.iter().filter(|week| week.missed).count(), 11);
}

#[test]
fn practice_never_counts() {
    let mut story = Story::new();
    story.run("xxx").opened.practice = true;
    let program = program(story.wait(100));
    assert_eq!(
        (program.figures, program.overdue),
        (Figures::default(), false)
    );
}

#[test]
fn an_archived_drill_leaves_the_cadence_until_it_runs_again() {
    let mut story = Story::new();
    story.run("...");
    let archive = ProgramEvent::DrillArchived {
        by: "Lead".into(),
        text: "Agent retired".into(),
    };
    story
        .wait(30)
        .record("refund", Event::Program(archive.clone()))
        .trusted = false;
    assert!(program(&story).overdue);
    story.record("refund", Event::Program(archive));
    assert!(program(&story).drills.is_empty() && !program(&story).overdue);
    story.run("...");
    assert_eq!(program(&story).drills.len(), 1);
}

/// A verified fix for payments, and for support an overdue drill and a fix that awaits.
fn two_teams() -> Story {
    let mut story = Story::new();
    story.run("xxx").opened.game_day = Some("day".into());
    story.fix();
    story.wait(4).run("....");
    (story.drill["id"], story.drill["owner"]) = (json!("search"), json!("support"));
    story.drill["agent"]["name"] = json!("helper");
    story.drill["cadence"] = json!("monthly");
    story.surprised("xxx", "loop");
    story.runs[2].opened.game_day = Some("day".into());
    let fix = crate::finding::FindingEvent::FixRecorded {
        by: "".into(),
        text: "".into(),
        link: None,
    };
    story.record(&story.findings().all[0].id, Event::Finding(fix));
    story.wait(10);
    story
}

#[test]
fn figures_add_up_by_team_and_by_agent() {
    let story = two_teams();
    let all = program(&story);
    assert_eq!(
        all.summary,
        "1 drill is overdue. 1 fix awaits its re-drill."
    );
    assert_eq!(all.figures.days_to_verify.map(f64::round), Some(4.0));
    assert_eq!(
        all.findings_by_age
            .iter()
            .map(|age| age.findings)
            .collect::<Vec<_>>(),
        [0, 1, 0, 0]
    );
    assert_eq!((all.game_days[0].runs, all.game_days[0].surprises), (2, 1));

    let support = scoped(
        &story,
        &[],
        ProgramScope {
            team: Some("support".into()),
            agent: None,
        },
    );
    assert_eq!(
        (&support.figures, support.overdue),
        (&all.teams[1].figures, false)
    );
    assert_eq!(support.figures, all.agents[0].figures);
}

#[test]
fn the_agenda_is_what_is_overdue_then_what_awaits_a_re_drill() {
    let agenda = program(&two_teams()).agenda;
    let items: Vec<_> = agenda
        .iter()
        .map(|item| (&*item.drill, item.finding.is_some(), &*item.why))
        .collect();
    assert_eq!(
        items,
        [
            ("refund", false, "3 days overdue"),
            ("search", true, "1 fix awaits its re-drill")
        ]
    );
}

#[test]
fn coverage_shows_what_held_broke_went_stale_or_was_never_drilled() {
    let rows = program(&two_teams()).coverage;
    let drilled = |row: &CoverageRow| {
        let cells = row.cells.iter().zip(FaultFamily::ALL);
        cells
            .filter_map(|(cell, family)| Some((family, cell.as_ref()?.state)))
            .collect::<Vec<_>>()
    };
    let lost = |state| vec![(FaultFamily::LostReply, state)];
    let expected = [
        vec![],
        lost(CoverageState::Broke),
        vec![],
        lost(CoverageState::Stale),
    ];
    assert_eq!(rows.iter().map(drilled).collect::<Vec<_>>(), expected);
}

#[test]
fn the_order_of_arrival_changes_nothing() {
    let mut story = two_teams();
    let in_order = program(&story);
    story.runs.reverse();
    story.entries.reverse();
    assert_eq!(program(&story), in_order);
}

#[test]
fn a_model_that_is_down_counts_and_each_tool_has_its_row() {
    let mut story = Story::new();
    story.drill["dependencies"]["model"] =
        json!({"protocol": "openai", "url": "http://localhost:1"});
    story.drill["dependencies"]["payments"]["reads"] = json!(["lookup"]);
    story.drill["faults"]
        .as_array_mut()
        .unwrap()
        .push(json!({"target": "model", "inject": "overload"}));
    story.run("xxx");
    let rows = program(&story).coverage;
    assert!(rows[1].dependency == "model" && rows[1].cells[FaultFamily::Down as usize].is_some());
    let drilled = |row: &ToolCoverage| (row.tool.clone(), row.cells.iter().flatten().count());
    let tools: Vec<_> = rows[2].tools.iter().map(drilled).collect();
    assert_eq!(tools, [("lookup".into(), 0), ("refund".into(), 1)]);
}

#[test]
fn the_deadlines_behind_a_figure_are_those_that_it_counted() {
    let mut story = Story::new();
    story.run("...");
    story.wait(1).run("...");
    let schedule = schedule(story.wait(16));
    let days: Vec<_> = schedule
        .deadlines
        .iter()
        .map(|deadline| (deadline.day.format("%-d %b").to_string(), deadline.kept))
        .collect();
    assert_eq!(
        days,
        [
            ("4 Jan".into(), true),
            ("12 Jan".into(), false),
            ("19 Jan".into(), false)
        ]
    );
    assert_eq!((schedule.kept, schedule.missed), (1, 2));
}

#[test]
fn the_trend_puts_each_figure_in_its_week_and_its_team() {
    let all = program(&two_teams());
    let busy = |trend: &[WeekFigures]| {
        let weeks = trend.iter().map(|week| {
            (
                week.monday.format("%-d %b").to_string(),
                [week.kept, week.missed, week.opened, week.verified],
            )
        });
        weeks
            .filter(|(_, figures)| *figures != [0; 4])
            .collect::<Vec<_>>()
    };
    assert_eq!(
        busy(&all.trend),
        [
            ("4 Jan".into(), [2, 0, 2, 1]),
            ("11 Jan".into(), [0, 1, 0, 0])
        ]
    );
    assert_eq!(busy(&all.teams[1].trend), [("4 Jan".into(), [1, 0, 1, 0])]);
    let medians: Vec<_> = all
        .trend
        .iter()
        .filter_map(|week| week.days_to_verify)
        .collect();
    assert_eq!(medians, [all.figures.days_to_verify.unwrap()]);
}

#[test]
fn a_miss_before_a_stop_takes_held_off_the_map() {
    let states = |story: &Story| -> Vec<_> {
        let cells = program(story)
            .coverage
            .into_iter()
            .flat_map(|row| row.cells);
        cells.flatten().map(|cell| cell.state).collect()
    };
    let mut story = Story::new();
    story.run("...");
    story.wait(1).aborted(".");
    assert!(states(&story).contains(&CoverageState::Held));
    story.wait(1).aborted("x");
    assert!(!states(&story).contains(&CoverageState::Held));
    assert!(states(&story).contains(&CoverageState::Broke));
}
