//! A conversation's turns, folded from a pass's events.

use serde::Serialize;

use super::RunEvent;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Turn {
    /// Its place in the drill's conversation, from 1.
    pub turn: u32,
    pub began_ms: f64,
    pub said: String,
    /// `None` until it has ended.
    pub answer: Option<String>,
    /// Some or all of the answer was not read.
    pub is_partial: bool,
}

impl Turn {
    /// Adds what `event` says of a turn in pass `number`.
    pub fn observe(turns: &mut Vec<Self>, number: u32, event: &RunEvent) {
        match event {
            RunEvent::TurnStarted {
                pass,
                turn,
                at_ms,
                said,
            } if *pass == number => turns.push(Self {
                turn: *turn,
                began_ms: *at_ms,
                said: said.clone(),
                ..Self::default()
            }),
            RunEvent::TurnEnded {
                pass,
                answer,
                is_partial,
                ..
            } if *pass == number => {
                if let Some(last) = turns.last_mut() {
                    (last.answer, last.is_partial) = (Some(answer.clone()), *is_partial);
                }
            }
            _ => {}
        }
    }

    /// The place in `turns` of the one that a call which began then belongs to.
    pub fn place_at(turns: &[Self], at_ms: f64) -> usize {
        turns
            .partition_point(|turn| turn.began_ms <= at_ms)
            .saturating_sub(1)
    }
}
