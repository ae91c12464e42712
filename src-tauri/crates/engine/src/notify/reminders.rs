//! Desktop reminders. They only remind: being due never starts anything.

use std::collections::BTreeSet;

use chrono::TimeDelta;
use drillbook_core::clock::Timestamp;
use drillbook_core::program::{Program, ProgramScope};
use drillbook_core::words::{count, list};
use serde::Serialize;

use crate::{Engine, Result, files};

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Reminder {
    pub title: String,
    pub body: String,
}

const OVERDUE: &str = "overdue";

/// The reminders that have not been given yet. Once a day, this also tells the webhook what is
/// overdue.
pub async fn take_reminders(engine: &Engine, (): ()) -> Result<Vec<Reminder>> {
    let program = crate::program::get_program(engine, ProgramScope::default()).await?;
    let path = engine.home().join("reminded.json");
    let given = std::fs::read(&path)
        .ok()
        .and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let given: BTreeSet<String> = given.unwrap_or_default();
    let mut due = standing(&program, engine.now());
    let keys: BTreeSet<_> = due.iter().map(|(key, _)| key.clone()).collect();
    due.retain(|(key, _)| !given.contains(key));
    if due.is_empty() {
        return Ok(vec![]);
    }
    files::replace(&path, serde_json::json!(keys).to_string())?;
    if due.iter().any(|(key, _)| key.starts_with(OVERDUE)) {
        super::dispatch(
            engine,
            super::overdue_message(&program).into_iter().collect(),
        );
    }
    let wanted = !engine.settings()?.no_reminders;
    Ok(due
        .into_iter()
        .filter(|_| wanted)
        .map(|(_, reminder)| reminder)
        .collect())
}

/// Each with a key that changes when it should be given again.
fn standing(program: &Program, now: Timestamp) -> Vec<(String, Reminder)> {
    let mut all = vec![];
    if program.overdue {
        let (title, body) = ("Something is overdue".into(), program.summary.clone());
        all.push((
            format!("{OVERDUE} {}", program.today),
            Reminder { title, body },
        ));
    }
    let soon = program
        .drills
        .iter()
        .filter(|drill| matches!(drill.schedule.days_left, Some(0..=1)));
    let soon: Vec<_> = soon.map(|drill| drill.title.as_str()).collect();
    if !soon.is_empty() {
        let title = format!("{} due by tomorrow", count(soon.len(), "drill"));
        let body = list(&soon[..soon.len().min(3)]);
        all.push((format!("soon {}", program.today), Reminder { title, body }));
    }
    if let Some(day) = program.next_game_day.as_ref().filter(|day| day.at > now) {
        let notices = [
            (TimeDelta::minutes(15), "is about to start"),
            (TimeDelta::days(1), "is within a day"),
        ];
        if let Some((_, words)) = notices.iter().find(|(notice, _)| day.at - now <= *notice) {
            let title = format!("{} {words}", day.title);
            let at = day.at.with_timezone(&chrono::Local).format("%A at %H:%M");
            let body = format!("{at}, with {}.", count(day.drills, "drill"));
            all.push((
                format!("{} {} {words}", day.id, day.at),
                Reminder { title, body },
            ));
        }
    }
    all
}
