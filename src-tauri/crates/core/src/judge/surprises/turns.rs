//! Holds each answer of a conversation against what had happened by then.

use std::sync::Arc;

use super::claims::{Scope, success_claims};
use super::{Found, Habits, Surprises, Suspect, skipped_writes};
use crate::judge::{Answer, Facts, Seen, Setting, SurpriseKind};

/// How the agent had used each tool by the end of each turn.
#[derive(Clone, Default)]
pub(in crate::judge) struct HabitsByTurn {
    /// Each turn's number, and when it began.
    starts: Vec<(u32, f64)>,
    /// One for each turn that a later turn's call has followed.
    ended: Vec<Arc<Habits>>,
}

impl HabitsByTurn {
    pub fn begin(&mut self, turn: u32, at_ms: f64) {
        self.starts.push((turn, at_ms));
    }

    /// Calls come in the order that they began, and `habits` have not seen this one yet.
    pub fn before(&mut self, call: &Seen, habits: &Habits) {
        let begun = self
            .starts
            .partition_point(|(_, at_ms)| *at_ms <= call.began_ms);
        if self.ended.len() + 1 < begun {
            self.ended.resize(begun - 1, Arc::new(habits.clone()));
        }
    }

    fn at<'a>(&'a self, turn: Option<u32>, in_the_end: &'a Habits) -> &'a Habits {
        let taken = self
            .starts
            .partition_point(|(number, _)| Some(*number) <= turn);
        let ended = self.ended.get(taken.saturating_sub(1));
        ended.map_or(in_the_end, |habits| &**habits)
    }

    pub(super) fn false_successes(
        &self,
        last: &Answer,
        in_the_end: &Habits,
        facts: &Facts,
        setting: Setting,
        surprises: &mut Surprises,
    ) {
        let mut before: Option<&Habits> = None;
        for answer in last.turns() {
            let habits = self.at(answer.turn, in_the_end);
            let facts = Facts {
                answer: Some(answer),
                ..*facts
            };
            // A write that the baseline makes in a later turn is not yet due.
            let usual = setting.habits.map(|usual| match answer.turn == last.turn {
                true => usual,
                false => usual.by_turn.at(answer.turn, usual),
            });
            let setting = Setting {
                habits: usual,
                ..setting
            };
            let skipped = answer
                .follows_failure
                .then(|| skipped_writes(habits, setting));
            for (label, tool) in habits.tools.iter().chain(skipped.iter().flatten()) {
                let usual = usual.and_then(|usual| usual.tools.get(label));
                let suspect = Suspect {
                    label,
                    tool,
                    usual,
                    habits,
                    facts: &facts,
                    setting,
                };
                let earlier = before.and_then(|before| before.tools.get(label));
                let found =
                    match earlier.is_some_and(|earlier| earlier.calls.count == tool.calls.count) {
                        true => suspect.false_success_looking_back(answer),
                        false => suspect.false_success(),
                    };
                surprises.add(SurpriseKind::FalseSuccess, Some(&tool.target), found);
            }
            before = Some(habits);
        }
    }
}

impl Suspect<'_> {
    /// The turn that called the tool has been judged. A later one may speak of other things, so it
    /// must name the tool to be held to it.
    fn false_success_looking_back(&self, answer: &Answer) -> Found {
        let found = self.false_success();
        if matches!(found, Ok(None)) {
            return found;
        }
        let names_it = answer.search_english(|text| {
            let claims = success_claims(text, self.tool.name(self.label));
            claims
                .iter()
                .map(|claim| claim.scope > Scope::Anything)
                .max()
        })?;
        match names_it {
            Some(true) => found,
            Some(false) => Err(self.unclear_claim()),
            None => Ok(None),
        }
    }
}
