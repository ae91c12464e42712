//! The runs of one build, as a page for its pull request.

use drillbook_core::ci::{Attempt, Change, Changes};
use drillbook_core::drill::excerpt;
use drillbook_core::run::RunSummary;
use drillbook_core::words::count;

use crate::document::{Block, Document, Text, Tone};
use crate::story::{reason_of, verdict_of};

/// A comment on a pull request has a limit, and an agent can say anything.
const QUOTED: usize = 300;

pub fn summary(attempts: &[Attempt]) -> Document {
    let (mut runs, mut verdicts, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
    let mut unjudged = 0;
    for attempt in attempts {
        match attempt {
            Attempt::Ran { summary, changes } => {
                runs.push((&**summary, changes));
                unjudged +=
                    usize::from(!summary.verdict().is_some_and(|said| said.is_conclusive()));
                verdicts.push(vec![
                    summary.opened.title.as_str().into(),
                    verdict_of(summary),
                    excerpt(&reason_of(summary), QUOTED).into(),
                ]);
            }
            Attempt::Failed { file, why } => {
                unjudged += 1;
                let verdict = Text::badge("no verdict", Tone::Warning);
                verdicts.push(vec![file.into(), verdict, excerpt(why, QUOTED).into()]);
            }
            Attempt::Skipped { file, why } => skipped.push(format!("{file}: {why}").into()),
        }
    }
    let new = rows(&runs, |changes| &changes.new);
    let known = rows(&runs, |changes| &changes.known);
    let fixed = rows(&runs, |changes| &changes.fixed);
    let mut title = format!(
        "Drills: {} new, {} known, {} fixed",
        new.len(),
        known.len(),
        fixed.len()
    );
    if unjudged > 0 {
        title += &format!("; {} decided nothing", count(unjudged, "drill"));
    }
    let mut page = Document::new(occasion(&runs), title);
    for (heading, rows) in [("New", new), ("Known", known), ("Fixed", fixed)] {
        let head = vec!["Finding", "Drill", "Standing", "What happened"];
        page.section(heading, Block::Table { head, rows });
    }
    if runs.iter().any(|(_, changes)| !changes.fixed.is_empty()) {
        page.say("These did not show in this build. Only a re-drill verifies a fix.");
    }
    let (head, rows) = (vec!["Drill", "Verdict", "Why"], verdicts);
    page.section("Runs", Block::Table { head, rows });
    let played = runs.iter().filter_map(|(run, _)| {
        let words = run.drill.as_ref()?.stand_in_words()?;
        Some(format!("{}: {words}", run.opened.title).into())
    });
    page.section("Stand-ins", Block::List(played.collect()));
    page.section("Skipped", Block::List(skipped));
    page
}

fn rows(runs: &[(&RunSummary, &Changes)], list: fn(&Changes) -> &Vec<Change>) -> Vec<Vec<Text>> {
    let row = |run: &RunSummary, change: &Change| {
        vec![
            format!("`{}` {}", change.id, excerpt(&change.title, QUOTED)).into(),
            run.opened.title.as_str().into(),
            change.standing.as_str().into(),
            excerpt(change.happened.as_deref().unwrap_or_default(), QUOTED).into(),
        ]
    };
    let mut rows = Vec::new();
    for (run, changes) in runs {
        rows.extend(list(changes).iter().map(|change| row(run, change)));
    }
    rows
}

fn occasion(runs: &[(&RunSummary, &Changes)]) -> String {
    let mut commits: Vec<_> = (runs.iter())
        .filter_map(|(run, _)| run.opened.commit_words())
        .collect();
    commits.sort();
    commits.dedup();
    match count(runs.len(), "run") {
        runs if commits.is_empty() => format!("{runs}."),
        runs => format!("{runs}, of commit {}.", commits.join(" and ")),
    }
}
