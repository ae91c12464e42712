use drillbook_core::finding::{Finding, FindingState, FindingStep};
use drillbook_core::words::{count, list as in_words};
use drillbook_engine::findings::{FindingList, FindingView};

use crate::page::{Cell, Page, Tone, local};

fn state(finding: &Finding) -> Cell {
    match finding.state {
        FindingState::Open if finding.regressed.is_some() => Tone::Bad.of("open (regression)"),
        FindingState::Open => Tone::Bad.of("open"),
        FindingState::Fixed => Tone::Warning.of(format!(
            "fixed ({} to go)",
            count(finding.progress.remaining, "trial")
        )),
        FindingState::Verified => Tone::Good.of("verified"),
        state => Tone::Faint.of(state.word()),
    }
}

fn due(finding: &Finding) -> Cell {
    match finding.accepted_until {
        Some(until) => format!("until {until}").into(),
        None if finding.overdue => Tone::Bad.of(format!("{} overdue", finding.due)),
        None if finding.state.needs_work() => finding.due.into(),
        None => "".into(),
    }
}

pub fn list(list: &FindingList, page: &mut Page) {
    if list.findings.is_empty() {
        page.line(match list.recorded {
            0 => "No findings yet. A run that breaks a prediction opens one.".into(),
            recorded => format!("No finding fits. The record has {recorded} in all."),
        });
        return;
    }
    let row = |finding: &Finding| -> Vec<Cell> {
        let practice = if finding.practice { " (practice)" } else { "" };
        vec![
            (&finding.id).into(),
            state(finding),
            finding.severity.word().into(),
            finding.owner.as_deref().unwrap_or_default().into(),
            due(finding),
            count(finding.age_days, "day").into(),
            format!("{}{practice}", finding.drill).into(),
            (&finding.title).into(),
        ]
    };
    let mut rows = vec![];
    for problem in &list.problems {
        let [_, _, ..] = problem.findings[..] else {
            rows.extend(problem.findings.iter().map(row));
            continue;
        };
        let mut whole = row(&problem.findings[0]);
        whole[0] = Tone::Strong.of(&problem.id);
        whole[7] = format!(
            "One problem, with {}:",
            count(problem.findings.len(), "finding")
        )
        .into();
        rows.push(whole);
        rows.extend(problem.findings.iter().map(|finding| {
            let mut part = row(finding);
            (part[0], part[6]) = (format!("└ {}", finding.id).into(), "".into());
            part
        }));
    }
    let titles = [
        "ID", "STATE", "SEVERITY", "OWNER", "DUE", "AGE", "DRILL", "FINDING",
    ];
    page.table(&titles, rows);
}

/// After an action: where it stands, its latest step, and what to do next.
pub fn changed(finding: &Finding, page: &mut Page) {
    headline(finding, page);
    page.table(
        &[],
        finding.history.last().map(|step| vec![told(step).into()]),
    );
    next_step(finding, page);
}

fn told(step: &FindingStep) -> String {
    let by = step
        .by
        .as_ref()
        .map_or(String::new(), |by| format!(" ({by})"));
    let text = step
        .text
        .as_ref()
        .map_or(String::new(), |text| format!(": {text}"));
    format!("{}{by}{text}", step.sentence)
}

fn headline(finding: &Finding, page: &mut Page) {
    page.words([
        Tone::Strong.of(&finding.id),
        state(finding),
        (&finding.title).into(),
    ]);
}

fn next_step(finding: &Finding, page: &mut Page) {
    let Finding { id, progress, .. } = finding;
    let next = match finding.state {
        FindingState::Open => format!("Next: drillbook findings fix {id} --note TEXT"),
        FindingState::Fixed if !finding.unanswered.is_empty() => {
            format!("Next: drillbook findings answer {id} --observer NAME --gone (or --seen)")
        }
        FindingState::Fixed => format!(
            "{} of {} so far. Next: drillbook redrill {id} --observer NAME",
            progress.clean,
            count(progress.needed, "clean trial")
        ),
        FindingState::Accepted | FindingState::Verified | FindingState::Retired => return,
    };
    page.line(Tone::Faint.of(next));
}

pub fn story(view: &FindingView, page: &mut Page) {
    let finding = &view.finding;
    headline(finding, page);
    next_step(finding, page);
    if let Some(refusal) = view
        .redrill
        .refusal
        .as_ref()
        .filter(|_| finding.state.needs_work())
    {
        page.line(Tone::Warning.of(refusal));
        let changes = view.redrill.expectations.iter();
        page.table(&[], changes.map(|change| vec![change.into()]));
    }
    let (seen, fix) = (finding.progress, finding.fix.as_ref());
    let rate = format!(
        "{} in {}",
        count(seen.failures, "failure"),
        count(seen.trials, "trial")
    );
    let facts = [
        (
            "Drill",
            Some(format!("{} ({})", finding.drill_title, finding.drill)),
        ),
        ("Faults", Some(finding.faults.join("; "))),
        ("Predicted", Some(finding.prediction.clone())),
        ("Seen", (seen.failures > 0).then_some(rate)),
        ("Severity", Some(finding.severity.word().into())),
        ("Owner", finding.owner.clone()),
        (
            "Due",
            finding.state.needs_work().then(|| finding.due.to_string()),
        ),
        ("Ticket", finding.ticket.clone()),
        (
            "Fix",
            fix.map(|fix| format!("{} {}", fix.note, fix.link.as_deref().unwrap_or_default())),
        ),
    ];
    let facts = facts
        .into_iter()
        .filter_map(|(name, value)| Some(vec![Tone::Faint.of(name), value?.into()]));
    page.heading("Finding").table(&[], facts);

    if !view.same_fault.is_empty() {
        let others = (view.same_fault.iter())
            .map(|other| vec![(&other.id).into(), state(other), (&other.title).into()]);
        page.heading(format!("The rest of problem {}", finding.problem))
            .table(&[], others);
    }

    let sightings = finding.evidence.iter().map(|sighting| {
        let trials: Vec<_> = sighting.passes.iter().map(u32::to_string).collect();
        let trials = if trials.is_empty() {
            "".into()
        } else {
            format!("trial {}", in_words(&trials))
        };
        vec![
            (&sighting.run).into(),
            trials.into(),
            (&sighting.happened).into(),
        ]
    });
    page.heading("Evidence").table(&[], sightings);

    let steps = finding.history.iter().map(|step| {
        let run = step.run.as_deref().unwrap_or_default();
        vec![
            Tone::Faint.of(local(step.at)),
            run.into(),
            told(step).into(),
        ]
    });
    page.heading("History").table(&[], steps);
}
