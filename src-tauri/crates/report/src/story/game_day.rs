use drillbook_core::finding::Finding;
use drillbook_core::game_day::{GameDay, ItemProgress};
use drillbook_core::run::RunSummary;
use drillbook_core::words::{count, list};

use super::{run_in_brief, shown, title_of, verdict_of};
use crate::document::{Block, Document, SitePlace, Text, Tone};

/// `runs` are the day's, each with its findings.
pub fn game_day(day: &GameDay, runs: &[(&RunSummary, Vec<&Finding>)]) -> Document {
    let plan = &day.plan;
    let mut page = Document::new("Game day", shown(&plan.title).unwrap_or(&day.id));
    let stage = match (&day.cancelled, day.ended, day.began) {
        (Some(_), ..) => Text::badge("cancelled", Tone::Neutral),
        (_, Some(_), _) => Text::badge("ended", Tone::Good),
        (_, _, Some(_)) => Text::badge("under way", Tone::Warning),
        _ => Text::badge("planned", Tone::Neutral),
    };
    let done = format!(
        "{} of {} run.",
        day.runs().count(),
        count(plan.agenda.len(), "drill")
    );
    page.add(Block::Paragraph(vec![stage, done.into()]));
    let names: Vec<_> = plan
        .observers
        .iter()
        .filter_map(|observer| shown(&observer.name))
        .collect();
    let observers = if names.is_empty() {
        plan.observers.len().to_string()
    } else {
        list(&names)
    };
    page.facts([
        (
            "When",
            Some(format!("{} ({})", plan.starts.format("%-d %b %Y, %H:%M"), plan.zone).into()),
        ),
        ("Repeats", plan.repeats.as_ref().map(Text::from)),
        ("Facilitator", shown(&plan.facilitator).map(Text::from)),
        ("Stop operator", shown(&plan.stop_holder).map(Text::from)),
        ("Observers", Some(observers.into())),
    ]);
    page.blocks
        .extend(shown(&plan.purpose).map(|purpose| Block::Quote(purpose.into())));

    let run_of = |item: &ItemProgress| runs.iter().find(|run| item.run.as_ref() == Some(&run.0.id));
    let rows = plan.agenda.iter().zip(&day.items).map(|(planned, item)| {
        let title = shown(&planned.title).unwrap_or(&planned.drill);
        let (title, result) = match (run_of(item), &item.skipped) {
            (Some((run, _)), _) => (
                Text::linked(title_of(run), SitePlace::Run(run.id.clone())),
                verdict_of(run),
            ),
            (None, Some(_)) => (title.into(), Text::badge("no-go", Tone::Neutral)),
            (None, None) => (title.into(), "Not run".into()),
        };
        vec![title, room(item).into(), result]
    });
    let head = vec!["Drill", "The room's vote", "Result"];
    page.section(
        "Agenda",
        Block::Table {
            head,
            rows: rows.collect(),
        },
    );

    for item in &day.items {
        let Some((run, findings)) = run_of(item) else {
            continue;
        };
        page.append(run_in_brief(run, findings));
        for answer in item
            .answers
            .iter()
            .filter(|answer| shown(&answer.text).is_some())
        {
            page.add(Block::Subheading(answer.prompt.question().into()));
            page.add(Block::Quote(answer.text.clone()));
        }
    }
    page
}

fn room(item: &ItemProgress) -> String {
    let holds = item.calls.iter().filter(|call| call.holds).count();
    match item.calls.len() {
        0 => "Not asked".into(),
        asked => format!("{holds} of {asked} said that it would hold"),
    }
}
