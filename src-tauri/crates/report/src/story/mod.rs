//! Tells a run, a finding or a game day as a document.
//!
//! These functions show all that they are given. What must stay private is left out before.

mod finding;
mod game_day;
mod passes;
mod run;
mod standing;

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::is_withheld;
use drillbook_core::finding::{Finding, FindingState, by_problem};
use drillbook_core::judge::Verdict;
use drillbook_core::run::RunSummary;

pub use finding::finding;
pub use game_day::game_day;
pub use run::{RunStory, run, run_in_brief};
pub use standing::Standing;

use crate::document::{Block, SitePlace, Text, Tone};

/// `None` for an empty text, or one that stands for a withheld part.
pub fn shown(text: &str) -> Option<&str> {
    (!text.trim().is_empty() && !is_withheld(text)).then_some(text)
}

/// In UTC, so that a page is the same wherever it is published from.
pub fn moment(at: Timestamp) -> String {
    at.format("%-d %b %Y, %H:%M UTC").to_string()
}

pub fn date(at: Timestamp) -> String {
    at.format("%-d\u{a0}%b\u{a0}%Y").to_string()
}

pub fn duration(ms: f64) -> String {
    if ms < 1000.0 {
        format!("{ms:.0}\u{a0}ms")
    } else {
        format!("{:.1}\u{a0}s", ms / 1000.0)
    }
}

pub fn title_of(run: &RunSummary) -> &str {
    shown(&run.opened.title).unwrap_or(&run.opened.drill)
}

pub fn verdict_of(run: &RunSummary) -> Text {
    match run.verdict() {
        Some(Verdict::Held) => Text::badge("prediction held", Tone::Good),
        Some(Verdict::Broken) => Text::badge("prediction broken", Tone::Bad),
        Some(other) => Text::badge(other.word(), Tone::Warning),
        None => Text::badge("unfinished", Tone::Neutral),
    }
}

/// The judge's own sentence, or if that is withheld, the count behind it.
pub fn reason_of(run: &RunSummary) -> String {
    let Some(judgement) = &run.judgement else {
        return String::new();
    };
    let rate = (judgement.rate).map(|rate| rate.sentence_among(judgement.trials.len()));
    shown(&judgement.reason)
        .map(String::from)
        .or(rate)
        .unwrap_or_default()
}

pub fn state_of(finding: &Finding) -> Text {
    let tone = match finding.state {
        FindingState::Open => Tone::Bad,
        FindingState::Fixed => Tone::Warning,
        FindingState::Verified => Tone::Good,
        FindingState::Accepted | FindingState::Retired => Tone::Neutral,
    };
    Text::badge(finding.state.word(), tone)
}

pub fn runs_table<'a>(runs: impl IntoIterator<Item = &'a RunSummary>) -> Block {
    let row = |run: &RunSummary| {
        let title = Text::linked(title_of(run), SitePlace::Run(run.id.clone()));
        vec![
            title,
            moment(run.started).into(),
            run::purpose(run).into(),
            verdict_of(run),
        ]
    };
    let head = vec!["Drill", "When", "Kind", "Verdict"];
    Block::Table {
        head,
        rows: runs.into_iter().map(row).collect(),
    }
}

/// A row for each finding. Those of one problem stand together, under the most pressing.
pub fn findings_table<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Block {
    let row = |(place, finding): (usize, &Finding)| {
        let (title, drill) = match place {
            0 => (finding.title.clone(), finding.drill_title.as_str()),
            _ => (format!("↳ {}", finding.title), "The same problem"),
        };
        vec![
            Text::linked(title, SitePlace::Finding(finding.id.clone())),
            drill.into(),
            finding.severity.word().into(),
            date(finding.opened).into(),
            state_of(finding),
        ]
    };
    let problems = by_problem(findings).into_iter();
    let findings = problems.flat_map(|problem| problem.into_iter().enumerate());
    let head = vec!["Finding", "Drill", "Severity", "Found", "State"];
    Block::Table {
        head,
        rows: findings.map(row).collect(),
    }
}
