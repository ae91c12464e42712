//! Game days as a terminal shows them.

use drillbook_core::game_day::{DayStage, Presence};
use drillbook_core::judge::Verdict;
use drillbook_core::words::count;
use drillbook_engine::game_day::debrief::{ItemDebrief, ItemInput, get_item_debrief};
use drillbook_engine::game_day::view::{GameDayView, ListedDay, ObserverStatus, list_game_days};
use drillbook_engine::{Engine, Result};
use serde::Serialize;

use super::view;
use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Cell, Page, Tone};
use crate::rows::verdict_cell;

pub async fn list(console: &Console, engine: &Engine) -> Result<Exit> {
    let days = list_game_days(engine, ()).await?;
    console.print(&days, |page| {
        if days.is_empty() {
            page.line("No game day is planned. `drillbook gameday plan --help` shows how.");
            return;
        }
        let rows = days.iter().map(|view| {
            let (plan, drills) = (&view.day.plan, count(view.day.items.len(), "drill"));
            [
                &view.day.id,
                &plan.title,
                &view.when,
                &drills,
                &view.sentence,
            ]
            .map(Cell::from)
            .into()
        });
        page.table(&["Day", "Title", "When", "Agenda", "State"], rows);
        days.iter().for_each(|day| describe_what_follows(day, page));
    });
    Ok(Exit::Done)
}

#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    view: GameDayView,
    /// One for each item of the agenda, once it has had its all-clear.
    debriefs: Vec<Option<ItemDebrief>>,
}

pub async fn day(console: &Console, engine: &Engine, id: &str) -> Result<Exit> {
    let view = view(engine, id).await?;
    let mut debriefs = vec![];
    for (item, progress) in (0..).zip(&view.listed.day.items) {
        debriefs.push(match progress.all_clear {
            true => Some(
                get_item_debrief(
                    engine,
                    ItemInput {
                        day: id.into(),
                        item,
                    },
                )
                .await?,
            ),
            false => None,
        });
    }
    let shown = Shown { view, debriefs };
    console.print(&shown, |page| shown.describe(page));
    Ok(Exit::Done)
}

impl Shown {
    fn describe(&self, page: &mut Page) {
        let (view, day) = (&self.view, &self.view.listed.day);
        page.heading(format!("{} ({})", day.plan.title, day.id))
            .line(&view.listed.when);

        let items = day.plan.agenda.iter().zip(&day.items).zip(&view.verdicts);
        let rows = (1..)
            .zip(items)
            .map(|(number, ((item, progress), verdict))| {
                let state = match (&progress.run, &progress.skipped) {
                    (Some(run), _) => verdict_cell(*verdict, &format!(" ({run})")),
                    (_, Some(reason)) => Tone::Warning.of(format!("no-go: {reason}")),
                    _ if progress.calls.is_empty() => "".into(),
                    _ => Tone::Faint.of(count(progress.calls.len(), "vote")),
                };
                let redrill = item
                    .finding
                    .as_ref()
                    .map(|id| format!(" (re-drill of {id})"));
                vec![
                    format!("{number}. {}{}", item.title, redrill.unwrap_or_default()).into(),
                    state,
                ]
            });
        page.heading("Agenda").table(&[], rows);
        let observer = |observer: &ObserverStatus| {
            let state = match observer.present {
                _ if day.is_over() && day.check_ins.contains_key(&observer.name) => "checked in",
                Some(Presence::Room) => "in the room",
                Some(Presence::Link) => "watching by link",
                None if observer.lost => "connection lost",
                None => "not checked in",
            };
            vec![
                (&observer.name).into(),
                state.into(),
                Tone::Faint.of(&observer.watches),
            ]
        };
        page.heading("Observers")
            .table(&[], view.observers.iter().map(observer));

        for (item, debrief) in day.plan.agenda.iter().zip(&self.debriefs) {
            if let Some(debrief) = debrief {
                describe_debrief(debrief, page.heading(format!("Debrief: {}", item.title)));
            }
        }
        page.line("").line(&view.listed.sentence);
        describe_what_follows(&view.listed, page);
        if let Some(next) = next_command(view.listed.stage) {
            page.line(format!("Next: drillbook gameday {next} {}", day.id));
        }
    }
}

fn describe_what_follows(listed: &ListedDay, page: &mut Page) {
    if let Some(next) = &listed.follows {
        page.line(format!(
            "{} is next due on {}. To plan it: drillbook gameday cancel {} --reason Missed",
            listed.day.plan.title, next.when, listed.day.id
        ));
    }
}

fn describe_debrief(debrief: &ItemDebrief, page: &mut Page) {
    let calls = debrief.calls.iter().map(|room_call| {
        let said = if room_call.call.holds {
            "hold"
        } else {
            "break"
        };
        let outcome = match room_call.right {
            Some(true) => Tone::Good.of("guessed right"),
            Some(false) => Tone::Warning.of("guessed wrong"),
            None => Tone::Faint.of(match debrief.verdict {
                Some(Verdict::Aborted) => "not scored: the run was stopped",
                Some(_) => "not scored: the run was inconclusive",
                None => "not scored yet: the run has no verdict",
            }),
        };
        let said = format!("said it would {said}, {}% sure", room_call.call.percent);
        vec![(&room_call.call.by).into(), said.into(), outcome]
    });
    page.table(&[], calls);
    for prompt in &debrief.prompts {
        let evidence = prompt
            .evidence
            .iter()
            .map(|line| vec![Tone::Faint.of(line)]);
        let answer = (!prompt.answer.is_empty()).then(|| vec![(&prompt.answer).into()]);
        page.line(&prompt.question)
            .table(&[], evidence.chain(answer));
    }
    if !debrief.unowned.is_empty() {
        page.line(Tone::Warning.of(format!(
            "Still with no owner: {}",
            debrief.unowned.join(", ")
        )));
    }
}

fn next_command(stage: DayStage) -> Option<&'static str> {
    Some(match stage {
        DayStage::Planned | DayStage::Brief => "begin",
        DayStage::Checklist => "go",
        DayStage::Run => "all-clear",
        DayStage::Debrief => "next",
        DayStage::WrapUp => "end",
        DayStage::Ended | DayStage::Cancelled => return None,
    })
}
