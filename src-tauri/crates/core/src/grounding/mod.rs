//! Finds the specific facts in an answer that the agent was never given. It uses no model.
//!
//! The answer and its sources go through one reader, so a fact is compared by value and not by
//! spelling: `$1,200.00` is `1200`, `May 3rd` is `2024-05-03`, and `two weeks` is `14 days`.

mod arithmetic;
mod calendar;
mod facts;
mod given;
mod names;
mod numbers;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use crate::drill::excerpt;
use crate::limits;
use crate::run::{Call, CallRole, Did, Got};
use given::Given;

/// An answer with more facts than this is judged by its first.
const MOST_FACTS: usize = 2_000;
const MOST_REPORTED: usize = 50;

/// The pieces of an answer that have no source, exactly as it spells them.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Review {
    /// Facts that surely have none.
    pub unsourced: Vec<String>,
    /// Figures for which none was found, but which may have been worked out.
    pub unsure: Vec<String>,
}

/// Everything that an agent was given in one pass.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    texts: Vec<String>,
    seen: HashSet<u64>,
    bytes: usize,
    incomplete: bool,
}

impl Sources {
    pub fn add(&mut self, text: &str) {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
        if text.is_empty() || self.seen.contains(&hash) {
            return;
        }
        let cost = text.len() + size_of::<String>() * 2;
        if self.bytes + cost > limits::SOURCE_BYTES {
            self.incomplete = true;
            return;
        }
        self.bytes += cost;
        self.seen.insert(hash);
        self.texts.push(text.into());
    }

    /// What a call gave the agent. A withheld reply is no source, nor are the model's own words.
    pub fn add_call(&mut self, call: &Call) {
        self.incomplete |= call.oversized && call.got != Got::Nothing && call.model.is_none();
        if let Some(exchange) = &call.model {
            exchange.prompts.iter().for_each(|it| self.add(it));
            exchange.told.iter().for_each(|it| self.add(&it.text));
        }
        if call.role != CallRole::Model || call.got == Got::Error || call.did == Did::Failed {
            self.add(call.received());
        }
        if let Some(wait) = call.retry_after_ms {
            self.add(&format!("{} seconds", wait as f64 / 1000.0));
        }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// False if the agent was given something that is not here.
    pub fn is_complete(&self) -> bool {
        !self.incomplete
    }

    /// Whether a piece of an answer is among these sources, in any spelling.
    pub fn mention(&self, piece: &str) -> bool {
        let (given, facts) = (Given::read(&self.texts), facts::read(piece));
        given.has_text(piece) || (!facts.is_empty() && facts.iter().all(|it| given.has(&it.value)))
    }

    pub fn review(&self, answer: &str) -> Review {
        Review {
            unsourced: self.unsourced(answer),
            unsure: vec![],
        }
    }

    /// The pieces of `answer` that have no source, exactly as it spells them.
    pub fn unsourced(&self, answer: &str) -> Vec<String> {
        let mut facts = facts::read(answer);
        facts.truncate(MOST_FACTS);
        let mut names = names::find(answer, &facts);
        if !names.is_empty() && !crate::language::is_english(answer) {
            names.clear();
        }
        if names.is_empty() && !facts.iter().any(|it| it.is_claim) {
            return vec![];
        }
        let given = Given::read(&self.texts);
        let mut doubtful = arithmetic::unexplained(&facts, &given);
        doubtful.extend(
            names
                .into_iter()
                .filter(|it| !names::is_given(answer, it, &given)),
        );
        doubtful.sort_by_key(|span| span.start);
        let mut pieces = vec![];
        for piece in doubtful.into_iter().map(|span| excerpt(&answer[span], 200)) {
            if pieces.len() < MOST_REPORTED && !pieces.contains(&piece) {
                pieces.push(piece);
            }
        }
        pieces
    }
}
