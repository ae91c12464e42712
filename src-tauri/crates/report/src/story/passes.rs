//! A run's timeline: for each pass, what the tool did beside what the agent got.

use drillbook_core::run::{BASELINE, Call, Did, Ending, PassEnded, RunEvent};
use drillbook_core::words::count;

use super::{RunStory, duration, shown};
use crate::document::{Bar, Block, Document, Lanes, Text, Tone};

/// The export that each page links to has the whole body.
const EXCERPT: usize = 2_000;

pub(super) fn add(page: &mut Document, story: &RunStory) {
    let endings: Vec<&PassEnded> = (story.outline.iter())
        .filter_map(|entry| match entry.event.as_run()? {
            RunEvent::PassEnded(ended) => Some(ended),
            _ => None,
        })
        .collect();
    if !story.passes.is_empty() {
        page.add(Block::Heading("Timeline".into()));
    }
    for (pass, calls, total) in &story.passes {
        let ended = endings.iter().find(|ended| ended.pass == *pass);
        let name = if *pass == BASELINE {
            "Baseline".into()
        } else {
            format!("Trial {pass}")
        };
        page.add(Block::Subheading(name));
        let ending = ended.map_or("It did not end on the record.".into(), |ended| {
            ending(ended)
        });
        page.say(format!(
            "Drillbook recorded {}. {ending}",
            count(*total, "call")
        ));
        if !calls.is_empty() {
            let last = calls
                .iter()
                .map(|call| call.ended_ms.unwrap_or(call.began_ms));
            let length_ms = last
                .chain(ended.map(|ended| ended.at_ms))
                .fold(0.0, f64::max);
            let bars = calls.iter().map(|call| bar(call, length_ms)).collect();
            page.add(Block::Timeline(Lanes { length_ms, bars }));
            let shown = calls
                .iter()
                .filter(|call| !call.is_counted_at_the_wire())
                .count();
            let first = if shown as u64 == *total {
                "The"
            } else {
                "The first"
            };
            let summary = format!("{first} {}", count(shown, "call"));
            page.add(Block::Folded {
                summary,
                blocks: details(calls),
            });
        }
        page.blocks
            .extend(ended.and_then(|ended| excerpt("The answer".into(), &ended.answer)));
    }
    if endings.len() > story.passes.len() {
        let rest = count(endings.len() - story.passes.len(), "more trial");
        page.say(format!("The run's entries hold {rest}."));
    }
}

fn ending(ended: &PassEnded) -> String {
    let after = duration(ended.at_ms);
    match ended.ending {
        Ending::Exited { code } => format!("The agent exited with code {code} after {after}."),
        Ending::Signalled { signal } => {
            format!("The agent was ended by signal {signal} after {after}.")
        }
        Ending::Hung => format!("The agent was still running at its timeout, after {after}."),
        Ending::Stopped => format!("The agent was stopped after {after}."),
    }
}

fn bar(call: &Call, length_ms: f64) -> Bar {
    let faulted = !call.faults.is_empty();
    let tone = match call.did {
        _ if faulted => Tone::Bad,
        Did::Succeeded => Tone::Neutral,
        _ => Tone::Warning,
    };
    let (from_ms, to_ms) = (call.began_ms, call.ended_ms.unwrap_or(length_ms));
    Bar {
        lane: call.dependency.clone(),
        label: call.name(),
        from_ms,
        to_ms,
        tone,
        faulted,
    }
}

fn details(calls: &[Call]) -> Vec<Block> {
    let row = |call: &Call| {
        let words = call.words();
        let got = if call.faults.is_empty() || call.duplicate {
            words.got.into()
        } else {
            Text::badge(format!("{} (fault)", words.got), Tone::Bad)
        };
        let remark = words.remark.map(|remark| format!(" ({remark})"));
        vec![
            duration(call.began_ms).into(),
            format!("`{}`{}", words.name, remark.unwrap_or_default()).into(),
            words.outcome.into(),
            got,
        ]
    };
    let head = vec!["At", "Call", "The tool", "The agent got"];
    let table = Block::Table {
        head,
        rows: calls.iter().map(row).collect(),
    };
    let bodies = calls
        .iter()
        .filter(|call| call.model.is_none())
        .flat_map(|call| {
            let label = |what| format!("{} at {}, {what}", call.name(), duration(call.began_ms));
            let delivered = call.delivered.as_deref().unwrap_or_default();
            [
                ("request", &*call.request),
                ("reply", &call.reply),
                ("as delivered", delivered),
            ]
            .map(|(what, text)| excerpt(label(what), text))
        });
    std::iter::once(table).chain(bodies.flatten()).collect()
}

fn excerpt(label: String, text: &str) -> Option<Block> {
    let kept = &shown(text)?[..text.floor_char_boundary(EXCERPT)];
    let more = if kept.len() < text.len() { "…" } else { "" };
    Some(Block::Verbatim {
        label,
        text: format!("{kept}{more}"),
    })
}
