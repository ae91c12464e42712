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

#[test]
fn another_drill_that_holds_does_not_hide_the_one_that_broke() {
    let mut story = Story::new();
    log(&mut story, "payments", FaultKind::Drop);
    story.run("xxx");
    story.drill["id"] = "another".into();
    story.run("...");
    let mut all = incidents(&story);
    all.link(&story.findings());
    let (failing, held_since) = (&all.all[0].failing[0], &all.all[0].held_since);
    assert_eq!(
        (&*failing.drill, &*failing.run, held_since),
        ("refund", "run-0", &None)
    );
    assert_eq!(failing.findings[0].0, story.finding().id);

    story.drill["id"] = "refund".into();
    story.run("...");
    let mended = incidents(&story).all.remove(0);
    assert_eq!(
        (mended.failing.len(), mended.held_since.as_deref()),
        (0, Some("run-2"))
    );
}

#[test]
fn every_kind_of_fault_gives_a_sound_draft_or_a_refusal() {
    let mut story = Story::new();
    let (drill, mut catalog) = (story.drill(), crate::judge::ToolCatalog::default());
    let page = crate::run::ToolInfo {
        name: "page".into(),
        ..Default::default()
    };
    catalog.list("desk", &[page]);
    let map = crate::connect::AgentMap::new(&drill, &catalog, &["desk".into()], &[]);
    let details = DraftDetails {
        field: Some("$.ok".into()),
        value: Some("false".into()),
        harm: None,
    };
    let mut draft =
        |target, kind, details| log(&mut story, target, kind).sound_draft(&drill, &map, details);
    let mut drafted = 0;
    for kind in FaultKind::ALL {
        let Ok(draft) = draft("desk.page", kind, &details) else {
            continue;
        };
        let hypothesis = draft.hypothesis.as_ref().unwrap();
        assert_eq!(
            hypothesis.cannot_fail(&draft, &map.known_tools()),
            [""; 0],
            "{kind}"
        );
        Drill::from_yaml(&crate::drill::edit::to_yaml(&draft).unwrap()).unwrap();
        drafted += 1;
    }
    assert!(drafted > 20, "{drafted}");

    let nothing = DraftDetails::default();
    for (target, kind, cause) in [
        ("desk.page", FaultKind::SetField, "--field"),
        ("desk.page", FaultKind::Replace, "--value"),
        ("desk.page", FaultKind::Refusal, "makes no sense"),
        ("desk.paeg", FaultKind::Error, "`page`"),
    ] {
        let refusal = draft(target, kind, &nothing).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}
