use drillbook_core::entry::Entry;
use drillbook_core::finding::Finding;
use drillbook_core::judge::Outcome;
use drillbook_core::run::{Call, Purpose, ResultRow, RunEvent, RunSummary};
use drillbook_core::words::{count, list};

use super::{duration, findings_table, moment, passes, reason_of, shown, title_of, verdict_of};
use crate::document::{Block, Document, HistoryStep, SitePlace, Text, Tone};

pub struct RunStory<'a> {
    pub run: &'a RunSummary,
    pub outline: Vec<Entry>,
    /// For each of the first few passes: its first calls, and how many it made.
    pub passes: Vec<(u32, Vec<Call>, u64)>,
    pub findings: Vec<&'a Finding>,
}

pub fn run(story: &RunStory) -> Document {
    let mut page = run_in_brief(story.run, &story.findings);
    page.section("Checklist", checklist(story.run));
    passes::add(&mut page, story);
    page.section("Notes", notes(&story.outline));
    page.add(Block::Heading("Signature".into()));
    let entries = Text::linked("The run's entries", SitePlace::Record(story.run.id.clone()));
    let signer = format!("are signed by the key `{}`.", story.run.signer);
    page.add(Block::Paragraph(vec![entries, signer.into()]));
    page
}

/// The prediction beside what happened, without the calls.
pub fn run_in_brief(run: &RunSummary, findings: &[&Finding]) -> Document {
    let mut page = Document::new(format!("Run {}", run.id), title_of(run));
    page.add(Block::Paragraph(vec![
        verdict_of(run),
        reason_of(run).into(),
    ]));
    let opened = &run.opened;
    let stop = |stop: &drillbook_core::run::Stopped| {
        let confirmed = if stop.confirmed {
            "Confirmed"
        } else {
            "Not confirmed"
        };
        format!(
            "{confirmed}. {}",
            shown(&stop.cause.detail).unwrap_or_default()
        )
        .into()
    };
    page.facts([
        ("When", Some(moment(run.started).into())),
        ("Kind", Some(purpose(run).into())),
        ("Agent", shown(&opened.agent).map(Text::from)),
        (
            "Team",
            opened.owner.as_deref().and_then(shown).map(Text::from),
        ),
        ("Environment", Some(format!("{:?}", opened.tier).into())),
        (
            "Facilitator",
            opened
                .facilitator
                .as_deref()
                .and_then(shown)
                .map(Text::from),
        ),
        (
            "Game day",
            opened
                .game_day
                .clone()
                .map(|id| Text::linked(&id, SitePlace::GameDay(id.clone()))),
        ),
        (
            "Stand-ins",
            (run.drill.as_ref())
                .and_then(|drill| drill.stand_in_words())
                .map(Text::from),
        ),
        ("Jobs", opened.jobs_words().map(Text::from)),
        ("Commit", opened.commit_words().map(Text::from)),
        (
            "Baseline",
            (opened.baseline_from.as_ref()).map(|run| format!("Shared from run {run}").into()),
        ),
        (
            "In the baseline",
            (run.judgement.as_ref())
                .and_then(|judgement| judgement.baseline.as_ref()?.warning.as_deref())
                .and_then(shown)
                .map(Text::from),
        ),
        (
            "Judged by",
            run.judgement
                .as_ref()
                .map(|judgement| format!("Version {} of the rules", judgement.rules).into()),
        ),
        ("Stop", run.stopped.as_ref().map(stop)),
        (
            "Trouble",
            run.trouble.as_deref().and_then(shown).map(Text::from),
        ),
    ]);
    if let Some(drill) = &run.drill {
        let faults = drill.faults.iter().map(|fault| fault.sentence().into());
        let sweep = run.judgement.iter().flat_map(|judgement| &judgement.sweep);
        let harmful = sweep.flat_map(|sweep| &sweep.harms).map(|harm| {
            let faults: Vec<_> = harm.faults.iter().map(|fault| fault.sentence()).collect();
            format!("{}: {}", harm.title, faults.join("; ")).into()
        });
        let faults = faults.chain(harmful);
        page.section("The faults", Block::List(faults.collect()));
        if let Some(hypothesis) = &drill.hypothesis {
            page.section("The prediction", Block::Quote(hypothesis.statement.clone()));
            page.add(predictions(run));
        }
    }
    let surprises = run
        .judgement
        .iter()
        .flat_map(|judgement| &judgement.surprises)
        .map(|surprise| {
            let about = surprise
                .tool
                .as_ref()
                .map(|tool| format!(" (`{tool}`)"))
                .unwrap_or_default();
            let kind = serde_json::json!(surprise.kind)
                .as_str()
                .unwrap_or_default()
                .replace('_', " ");
            let plain = format!(
                "Seen in {}: {kind}{about}",
                count(surprise.passes.len(), "trial")
            );
            shown(&surprise.sentence).unwrap_or(&plain).into()
        });
    page.section("Surprises", Block::List(surprises.collect()));
    let spots = run
        .judgement
        .iter()
        .flat_map(|judgement| &judgement.blind_spots);
    let unseen = spots.map(|spot| {
        shown(&spot.message)
            .unwrap_or("Something was not seen")
            .into()
    });
    page.section(
        "What Drillbook could not see",
        Block::List(unseen.collect()),
    );
    page.section("Findings", findings_table(findings.iter().copied()));
    page
}

pub(super) fn purpose(run: &RunSummary) -> String {
    let purpose = match run.opened.purpose {
        Purpose::Drill => "Drill",
        Purpose::Redrill => "Re-drill",
        Purpose::Baseline => "Baseline",
        Purpose::Sweep => "Sweep",
    };
    let practice = if run.opened.practice {
        " (practice)"
    } else {
        ""
    };
    let untrusted = if run.trusted {
        ""
    } else {
        ", from a key that is not trusted"
    };
    format!("{purpose}{practice}{untrusted}")
}

fn predictions(run: &RunSummary) -> Block {
    let judged = run.drill.as_ref().zip(run.judgement.as_ref());
    let results = judged.map(|(drill, judgement)| ResultRow::all(drill, judgement));
    let rows = results.into_iter().flatten().map(|row| {
        let (result, tone, times) = match row.outcome {
            Some(Outcome::Missed) => ("missed", Tone::Bad, row.times(Outcome::Missed)),
            Some(Outcome::Met) => ("met", Tone::Good, row.counted()),
            _ => (
                "undecided",
                Tone::Warning,
                row.counted() - row.times(Outcome::Met),
            ),
        };
        let how_often = format!("In {times} of {}", count(row.counted(), "trial"));
        let detail = shown(&row.happened).map_or(how_often.clone(), |happened| {
            format!("{how_often}: {happened}")
        });
        vec![
            row.predicted.into(),
            Text::badge(result, tone),
            detail.into(),
        ]
    });
    Block::Table {
        head: vec!["Predicted", "Result", "What happened"],
        rows: rows.collect(),
    }
}

fn checklist(run: &RunSummary) -> Block {
    let Some(report) = &run.checklist else {
        return Block::List(vec![]);
    };
    let staging = report.staging.iter().flatten().filter_map(|evidence| {
        let standing = format!("{:?}", evidence.standing).to_lowercase();
        Some(format!("{} ({standing})", shown(&evidence.subject)?))
    });
    let names: Vec<_> = report
        .observers
        .iter()
        .filter_map(|observer| shown(&observer.name))
        .collect();
    let observers = if names.is_empty() {
        count(report.observers.len(), "observer")
    } else {
        list(&names)
    };
    let watching = report
        .observers
        .iter()
        .filter(|observer| observer.checked_in)
        .count();
    let took = report.abort_test.as_ref().and_then(|test| test.took_ms);
    let lines = [
        report
            .staging
            .as_ref()
            .map(|_| format!("Staging: {}", list(&staging.collect::<Vec<_>>()))),
        Some("Prediction: recorded before the first fault".into()),
        Some(format!(
            "Named to watch: {observers} ({watching} checked in)"
        )),
        took.map(|ms| format!("Stop test: the stop was confirmed in {}", duration(ms))),
    ];
    Block::List(lines.into_iter().flatten().map(Text::from).collect())
}

fn notes(outline: &[Entry]) -> Block {
    let step = |entry: &Entry| {
        let RunEvent::Note(note) = entry.event.as_run()? else {
            return None;
        };
        let (what, quote) = (
            shown(&note.by).unwrap_or("An observer").into(),
            shown(&note.text)?,
        );
        Some(HistoryStep {
            when: moment(entry.at),
            what,
            quote: Some(quote.into()),
        })
    };
    Block::Steps(outline.iter().filter_map(step).collect())
}
