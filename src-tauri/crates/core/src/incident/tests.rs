use super::*;
use crate::entry::Event;
use crate::facts::story::Story;

fn log(story: &mut Story, target: &str, fault: FaultKind) -> Incident {
    let report = IncidentReport {
        title: "Refunds doubled".into(),
        target: target.into(),
        fault,
        moment: None,
        agent: None,
        occurred: story.now,
        link: None,
        by: String::new(),
    };
    let id = format!("I-{}", story.entries.len());
    story.record(
        &id,
        Event::Program(ProgramEvent::IncidentLogged(Box::new(report))),
    );
    incidents(story).all.remove(0)
}

fn incidents(story: &Story) -> Incidents {
    Incidents::of(&story.reduced(), &story.entries)
}

#[test]
fn it_is_judged_by_how_the_drill_stood_when_it_occurred() {
    let mut story = Story::new();
    assert_eq!(
        log(&mut story, "payments", FaultKind::Drop).rehearsal,
        Rehearsal::NeverDrilled
    );
    story.run("xxx");
    assert_eq!(
        log(&mut story, "payments", FaultKind::Drop).rehearsal,
        Rehearsal::Failed
    );
    story.run("...");
    story.aborted("..");
    let rerun = log(&mut story, "payments.refund", FaultKind::Drop);
    assert_eq!(
        (rerun.rehearsal, rerun.run.as_deref()),
        (Rehearsal::Passed, Some("run-1"))
    );

    let all = incidents(&story);
    let figures = IncidentFigures {
        total: 3,
        reruns: 1,
        known_failures: 1,
        never_drilled: 1,
    };
    assert_eq!(all.figures(), figures);
    assert_eq!(all.all[2].held_since.as_deref(), Some("run-1"));
}

#[test]
fn another_tool_fault_or_a_run_that_does_not_count_is_no_pass() {
    let mut story = Story::new();
    story.run("...").opened.practice = true;
    story.run("...").trusted = false;
    assert_eq!(
        log(&mut story, "payments", FaultKind::Drop).rehearsal,
        Rehearsal::NeverDrilled
    );
    story.run("...");
    for (target, fault) in [
        ("payments.capture", FaultKind::Drop),
        ("payments", FaultKind::Hang),
        ("desk", FaultKind::Drop),
    ] {
        assert_eq!(
            log(&mut story, target, fault).rehearsal,
            Rehearsal::NeverDrilled,
            "{target}"
        );
    }
}

#[test]
fn a_draft_is_a_valid_drill_that_still_needs_a_prediction() {
    let mut story = Story::new();
    for fault in [
        FaultKind::Delay,
        FaultKind::Empty,
        FaultKind::Kill,
        FaultKind::Replace,
    ] {
        let incident = log(&mut story, "desk.page", fault);
        assert!(incident.can_draft_from(&story.drill()));
        let text = crate::drill::edit::to_yaml(&incident.draft(&story.drill())).unwrap();
        let draft = Drill::from_yaml(&text).unwrap();
        assert_eq!(
            (
                draft.faults[0].inject,
                &*draft.hypothesis.unwrap().statement
            ),
            (fault, "")
        );
    }
}
