//! Finds the specific facts in an answer that the agent was never given. It uses no model.
//!
//! The answer and its sources go through one reader, so a fact is compared by value and not by
//! spelling: `$1,200.00` is `1200`, `May 3rd` is `2024-05-03`, and `two weeks` is `14 days`.

mod arithmetic;
mod calendar;
mod facts;
mod foreign;
mod given;
mod names;
mod numbers;
mod schedule;
mod search;
mod tables;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use crate::drill::excerpt;
use crate::language::is_english;
use crate::limits;
use crate::run::{BlindSpotKind, Call, CallRole, Did, Got};
use given::Given;
use search::Support;

/// An answer with more facts than this is not read to its end, and is in doubt.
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
    /// By each text's hash: its place in `texts`, and the first turn that had it.
    seen: HashMap<u64, (usize, usize)>,
    turn: usize,
    bytes: usize,
    incomplete: bool,
}

impl Sources {
    pub fn add(&mut self, text: &str) {
        let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(text);
        if let Some((_, first)) = self.seen.get_mut(&hash) {
            *first = self.turn.min(*first);
            return;
        }
        if text.is_empty() {
            return;
        }
        let cost = text.len() + size_of::<String>() * 2;
        if self.bytes + cost > limits::SOURCE_BYTES {
            self.incomplete = true;
            return;
        }
        self.bytes += cost;
        self.seen.insert(hash, (self.texts.len(), self.turn));
        self.texts.push(text.into());
    }

    /// What is added from now on was given in this turn of a conversation.
    pub(crate) fn set_turn(&mut self, turn: usize) {
        self.turn = turn;
    }

    /// As [`Self::review`], with only what had been given by the end of that turn.
    pub(crate) fn review_in_turn(&self, turn: usize, answer: &str) -> Review {
        let given = self.seen.values().filter(|(_, first)| *first <= turn);
        let mut places: Vec<_> = given.map(|(place, _)| *place).collect();
        if places.len() == self.texts.len() {
            return self.review(answer);
        }
        places.sort_unstable();
        let texts = places
            .iter()
            .map(|place| self.texts[*place].clone())
            .collect();
        Self {
            texts,
            ..Self::default()
        }
        .review(answer)
    }

    /// What a call gave the agent. A withheld reply is no source, nor are the model's own words.
    pub fn add_call(&mut self, call: &Call) {
        self.incomplete |= call.oversized && call.got != Got::Nothing && call.model.is_none();
        self.incomplete |= call.unseen.iter().any(|spot| match spot {
            BlindSpotKind::UnreadReply | BlindSpotKind::UnreadSource => true,
            BlindSpotKind::UnreadRequest => call.role == CallRole::Model,
            _ => false,
        });
        if let Some(exchange) = &call.model {
            exchange.prompts.iter().for_each(|prompt| self.add(prompt));
            exchange
                .told
                .iter()
                .for_each(|result| self.add(&result.text));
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
        let is_english = is_english(piece);
        let (given, facts) = (
            Given::read(&self.texts, is_english),
            facts::read(piece, is_english),
        );
        given.has_text(piece)
            || (!facts.is_empty() && facts.iter().all(|fact| given.has(&fact.value)))
    }

    pub fn review(&self, answer: &str) -> Review {
        let is_english = is_english(answer);
        let mut facts = facts::read(answer, is_english);
        let unread = facts.split_off(facts.len().min(MOST_FACTS));
        // Other languages give capitals to words that name nothing.
        let names = if is_english {
            names::find(answer, &facts)
        } else {
            vec![]
        };
        if names.is_empty() && !facts.iter().chain(&unread).any(|fact| fact.is_claim) {
            return Review::default();
        }
        let given = Given::read(&self.texts, is_english);
        let facts = numbers::join_lengths(answer, facts, |fact| given.has(&fact.value));
        let mut doubts = arithmetic::unexplained(answer, is_english, &facts, &given);
        let invented = names
            .into_iter()
            .filter(|name| !names::is_given(answer, name, &given));
        doubts.extend(invented.map(|name| (name, Support::None)));
        let first_unread = unread.into_iter().find(|fact| fact.is_claim);
        doubts.extend(first_unread.map(|fact| (fact.span, Support::Possible)));
        doubts.sort_by_key(|(span, _)| span.start);
        Review {
            unsourced: pieces(answer, &doubts, Support::None),
            unsure: pieces(answer, &doubts, Support::Possible),
        }
    }

    /// The pieces of `answer` that surely have no source, exactly as it spells them.
    pub fn unsourced(&self, answer: &str) -> Vec<String> {
        self.review(answer).unsourced
    }
}

fn pieces(answer: &str, doubts: &[(Range<usize>, Support)], wanted: Support) -> Vec<String> {
    let mut pieces = vec![];
    for (span, _) in doubts.iter().filter(|(_, support)| *support == wanted) {
        let piece = excerpt(&answer[span.clone()], 200);
        if pieces.len() < MOST_REPORTED && !pieces.contains(&piece) {
            pieces.push(piece);
        }
    }
    pieces
}
