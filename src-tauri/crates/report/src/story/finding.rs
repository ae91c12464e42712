use drillbook_core::finding::{Finding, FindingState, FindingStep, FindingStepKind as Kind};
use drillbook_core::words::count;

use super::{date, moment, shown, state_of};
use crate::document::{Block, Document, HistoryStep, SitePlace, Text, Tone};

/// From the failure to its verified fix. As Markdown, this is the text of a ticket.
pub fn finding(finding: &Finding) -> Document {
    let practice = if finding.practice { " (practice)" } else { "" };
    let mut page = Document::new(format!("Finding {}{practice}", finding.id), &finding.title);
    page.add(Block::Paragraph(vec![
        state_of(finding),
        standing(finding).into(),
    ]));
    let needs_work = finding.state.needs_work();
    page.facts([
        ("Drill", Some((&finding.drill_title).into())),
        ("Problem", Some((&finding.problem).into())),
        ("Agent", shown(&finding.agent).map(Text::from)),
        ("Severity", Some(finding.severity.word().into())),
        ("Owner", finding.owner.as_ref().map(Text::from)),
        (
            "Due",
            needs_work.then(|| finding.due.format("%-d %b %Y").into()),
        ),
        ("Ticket", finding.ticket.as_ref().map(Text::from)),
        (
            "Fix",
            finding
                .fix
                .as_ref()
                .and_then(|fix| fix.link.as_ref())
                .map(Text::from),
        ),
    ]);
    page.section(
        "The fault",
        Block::List(finding.faults.iter().map(Text::from).collect()),
    );
    page.section(
        "The prediction",
        Block::Paragraph(vec![(&finding.prediction).into()]),
    );
    let rows = finding.evidence.iter().map(|seen| {
        let how_often = match seen.passes.len() {
            0 => "An observer saw it".into(),
            missed => format!("Missed in {missed} of {}", count(seen.trials, "trial")),
        };
        let what = shown(&seen.happened).map_or(how_often.clone(), |happened| {
            format!("{how_often}: {happened}")
        });
        vec![
            Text::linked(&seen.run, SitePlace::Run(seen.run.clone())),
            date(seen.at).into(),
            what.into(),
        ]
    });
    let head = vec!["Run", "When", "What happened"];
    page.section(
        "The evidence",
        Block::Table {
            head,
            rows: rows.collect(),
        },
    );
    page.section(
        "History",
        Block::Steps(finding.history.iter().map(step).collect()),
    );
    if needs_work {
        page.add(Block::Heading("To verify a fix".into()));
        let id = &finding.id;
        let record = format!("Record it with `drillbook findings fix {id} --note TEXT`.");
        let redrill = format!("Run `drillbook redrill {id} --observer NAME`.");
        let recorded = usize::from(finding.state == FindingState::Fixed);
        page.add(Block::List(
            [record, redrill]
                .into_iter()
                .skip(recorded)
                .map(Text::from)
                .collect(),
        ));
    }
    page
}

fn standing(finding: &Finding) -> String {
    let trials = |number| count(number, "clean trial");
    let progress = finding.progress;
    match finding.state {
        FindingState::Open => {
            format!(
                "A fix will need {} to be verified.",
                trials(progress.needed)
            )
        }
        FindingState::Fixed => format!("The fix awaits {}.", trials(progress.remaining)),
        FindingState::Verified => {
            format!(
                "The same fault fired again after the fix, in {}.",
                trials(progress.clean)
            )
        }
        FindingState::Accepted => {
            let until = finding.accepted_until.map(|day| format!(" until {day}"));
            format!(
                "It is a known risk{}, and is not fixed.",
                until.unwrap_or_default()
            )
        }
        FindingState::Retired => "The prediction was wrong. Nothing was fixed.".into(),
    }
}

fn step(step: &FindingStep) -> HistoryStep {
    let tone = match step.kind {
        Kind::Opened | Kind::SeenAgain | Kind::Reopened | Kind::Regressed => Tone::Bad,
        Kind::Fixed | Kind::Counted => Tone::Warning,
        Kind::Verified => Tone::Good,
        _ => Tone::Neutral,
    };
    let by = step
        .by
        .as_ref()
        .map(|name| format!(", {name}"))
        .unwrap_or_default();
    let link = step.run.clone().map(SitePlace::Run);
    let what = Text {
        words: step.sentence.clone(),
        link,
        tone: (tone != Tone::Neutral).then_some(tone),
    };
    HistoryStep {
        when: moment(step.at) + &by,
        what,
        quote: step.text.clone(),
    }
}
