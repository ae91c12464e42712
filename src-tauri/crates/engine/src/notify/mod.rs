//! Reminders, and what is posted to the team's webhook on request.

mod reminders;

use drillbook_core::program::Program;

pub use self::reminders::{Reminder, take_reminders};
use crate::announce::{deliver, dispatch};
pub use crate::webhook::Delivery;
use crate::{Engine, Result};

commands!(take_reminders, test_webhook);

const OVERDUE_LINES: usize = 10;

fn overdue_message(program: &Program) -> Option<String> {
    let overdue: Vec<_> = program
        .attention
        .iter()
        .filter(|item| item.kind.is_overdue())
        .collect();
    let line = |item: &&drillbook_core::program::Attention| {
        format!("\n• {}: {}", item.title, item.sentence)
    };
    let lines: String = overdue.iter().take(OVERDUE_LINES).map(line).collect();
    let more = overdue
        .len()
        .checked_sub(OVERDUE_LINES)
        .filter(|more| *more > 0);
    let more = more.map_or(String::new(), |more| format!("\n…and {more} more."));
    program.overdue.then(|| format!("Overdue:{lines}{more}"))
}

/// Posts what is overdue, if anything is, and waits for the webhook's answer.
pub async fn post_overdue(engine: &Engine, program: &Program) -> Result<()> {
    match overdue_message(program) {
        Some(message) => deliver(engine, message).await,
        None => Ok(()),
    }
}

pub async fn test_webhook(engine: &Engine, (): ()) -> Result<()> {
    deliver(
        engine,
        "Drillbook will post starts, stops, verdicts and what is overdue here.".into(),
    )
    .await
}
