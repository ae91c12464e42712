//! A pass's turns in the debrief, each with the calls that it caused.

use drillbook_core::drill::excerpt;
use drillbook_core::run::{Call, Turn};
use serde::Serialize;

use crate::page::{Page, Tone};
use crate::rows::call_row;

const SHOWN_LETTERS: usize = 400;

#[derive(Serialize)]
pub struct TurnWithCalls {
    #[serde(flatten)]
    turn: Turn,
    /// Their ids.
    calls: Vec<u64>,
}

pub fn with_calls(turns: Vec<Turn>, calls: &[Call]) -> Vec<TurnWithCalls> {
    let with_calls = |(place, turn): (usize, &Turn)| {
        let own = calls
            .iter()
            .filter(|call| Turn::place_at(&turns, call.began_ms) == place);
        TurnWithCalls {
            turn: turn.clone(),
            calls: own.map(|call| call.id).collect(),
        }
    };
    turns.iter().enumerate().map(with_calls).collect()
}

pub fn describe(turns: &[TurnWithCalls], calls: &[Call], page: &mut Page) {
    let words = |who: String, text: &str| {
        [vec![
            Tone::Faint.of(who),
            excerpt(text.trim(), SHOWN_LETTERS).into(),
        ]]
    };
    for TurnWithCalls { turn, calls: ids } in turns {
        page.table(
            &[],
            words(format!("Turn {}. The user said:", turn.turn), &turn.said),
        );
        if !ids.is_empty() {
            let own = calls.iter().filter(|call| ids.contains(&call.id));
            page.table(
                &["  AT", "CALL", "THE TOOL", "THE AGENT GOT"],
                own.map(call_row),
            );
        }
        if let Some(answer) = turn
            .answer
            .as_deref()
            .filter(|answer| !answer.trim().is_empty())
        {
            page.table(&[], words("It answered:".into(), answer));
        }
    }
}
