//! A model is sent its whole history with each turn. The record keeps each part of it once.
//!
//! The writer takes out of a call what an earlier one also had, and readers put it back, so nothing
//! outside the store meets a shortened call. It works on texts that are already redacted.

mod delta;
mod recall;
mod shorten;

use std::collections::VecDeque;

use drillbook_core::limits::MESSAGE_BYTES;
use drillbook_core::run::Call;
use serde::{Deserialize, Serialize};

use crate::chain::{ChainedEntry, Line};
use crate::{Part, Parts};
use delta::Step;

/// A shorter request is written out each time.
const SHORTEST_REQUEST: usize = 1024;
const LONGEST_TEXT: usize = 2 * MESSAGE_BYTES;
const MOST_PROMPTS: usize = 1024 * 1024;
/// What a later entry may repeat. Readers of stored records rely on these, so they may never fall.
const KEPT_CALLS: usize = 32;
const KEPT_BYTES: usize = 16 * 1024 * 1024;
/// Follows each prompt where they are taken as one text.
const PROMPT_END: char = '\u{1e}';
const WITHHELD: &str = "[body withheld]";

/// What an entry's call has in common with the latest earlier entry of the call with this id.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Repeats {
    call: u64,
    request: Vec<Step>,
    /// With no steps, the prompts are written out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    prompts: Vec<Step>,
    /// No later entry repeats that one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    last: bool,
}

/// How an entry holds its call's request and prompts.
pub enum Holding {
    Whole,
    Shortened(Repeats),
    /// Shortened, and this reader lacks even what was left.
    Withheld,
}

impl Holding {
    /// `shown` gives the parts that the reader may have.
    pub fn of(line: &Line, chained: &ChainedEntry, shown: impl FnOnce() -> Parts) -> Self {
        let Some(repeats) = &chained.repeats else {
            return Self::Whole;
        };
        let has_bodies = line.parts.get(Part::Bodies).is_some() && shown().has(Part::Bodies);
        match has_bodies || chained.digests.get(Part::Bodies).is_none() {
            true => Self::Shortened(repeats.clone()),
            false => Self::Withheld,
        }
    }
}

#[derive(Clone)]
struct Texts {
    request: String,
    prompts: String,
}

impl Texts {
    /// `None` for a call that no other may repeat.
    fn of(call: &Call) -> Option<Self> {
        let is_long = (SHORTEST_REQUEST..=LONGEST_TEXT).contains(&call.request.len());
        let prompts = &call.model.as_ref().filter(|_| is_long)?.prompts;
        Some(Self {
            request: call.request.clone(),
            prompts: joined(prompts),
        })
    }

    /// Those of a shortened call that repeats these.
    fn repeated_in(self, call: &Call, repeats: &Repeats) -> Option<Self> {
        let prompts = match (&call.model.as_ref()?.prompts[..], &repeats.prompts[..]) {
            (whole, []) => joined(whole),
            ([new], steps) => delta::apply(self.prompts, steps, new, LONGEST_TEXT)?,
            _ => return None,
        };
        let request = delta::apply(self.request, &repeats.request, &call.request, LONGEST_TEXT)?;
        Some(Self { request, prompts })
    }

    fn bytes(&self) -> usize {
        self.request.len() + self.prompts.len()
    }
}

fn joined(prompts: &[String]) -> String {
    let mut text = String::with_capacity(prompts.iter().map(|prompt| prompt.len() + 1).sum());
    for prompt in prompts {
        text.push_str(prompt);
        text.push(PROMPT_END);
    }
    text
}

struct Kept {
    call: u64,
    texts: Texts,
    /// For a reader: its entry.
    seq: i64,
    /// For the writer: about how many bytes a reader goes through to put it together.
    cost: usize,
}

/// The latest long requests of a run. Its writer and a reader who goes through it keep the same.
#[derive(Default)]
pub struct Histories(VecDeque<Kept>);

impl Histories {
    fn get(&self, call: u64) -> Option<&Kept> {
        self.0.iter().find(|kept| kept.call == call)
    }

    fn forget(&mut self, call: u64) -> Option<Texts> {
        let place = self.0.iter().position(|kept| kept.call == call)?;
        Some(self.0.remove(place)?.texts)
    }

    fn keep(&mut self, kept: Kept) {
        self.forget(kept.call);
        self.0.push_back(kept);
        let bytes = |all: &Self| all.0.iter().map(|kept| kept.texts.bytes()).sum::<usize>();
        while self.0.len() > KEPT_CALLS || (self.0.len() > 1 && bytes(self) > KEPT_BYTES) {
            self.0.pop_front();
        }
    }

    /// Makes the next call of a run whole. Where that cannot be done, its request and its prompts
    /// read as withheld, and this returns false.
    pub fn restore(&mut self, seq: i64, call: &mut Call, holding: &Holding) -> bool {
        let earlier = match holding {
            Holding::Shortened(repeats) if repeats.last => self.forget(repeats.call),
            Holding::Shortened(repeats) => self.get(repeats.call).map(|kept| kept.texts.clone()),
            Holding::Whole | Holding::Withheld => None,
        };
        self.restore_from(earlier, seq, call, holding)
    }

    fn restore_from(
        &mut self,
        earlier: Option<Texts>,
        seq: i64,
        call: &mut Call,
        holding: &Holding,
    ) -> bool {
        let texts = match holding {
            Holding::Whole => Texts::of(call),
            Holding::Shortened(repeats) => earlier.and_then(|texts| fill(call, texts, repeats)),
            Holding::Withheld => None,
        };
        let is_whole = texts.is_some() || matches!(holding, Holding::Whole);
        if !is_whole {
            call.request = WITHHELD.into();
            if let Some(model) = &mut call.model {
                model.prompts = vec![WITHHELD.into()];
            }
        }
        match texts {
            Some(texts) => self.keep(Kept {
                call: call.id,
                texts,
                seq,
                cost: 0,
            }),
            None => drop(self.forget(call.id)),
        }
        is_whole
    }
}

fn fill(call: &mut Call, earlier: Texts, repeats: &Repeats) -> Option<Texts> {
    let texts = earlier.repeated_in(call, repeats)?;
    if !repeats.prompts.is_empty() {
        let prompts = texts.prompts.split_terminator(PROMPT_END);
        prompts.clone().nth(MOST_PROMPTS).is_none().then_some(())?;
        call.model.as_mut()?.prompts = prompts.map(String::from).collect();
    }
    call.request.clone_from(&texts.request);
    Some(texts)
}
