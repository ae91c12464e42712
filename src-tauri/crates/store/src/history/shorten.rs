//! Takes out of a call what a recent one also had.

use std::cmp::Reverse;

use drillbook_core::run::Call;

use super::delta::{Delta, shared_ends};
use super::{
    Histories, Kept, LONGEST_TEXT, MOST_PROMPTS, PROMPT_END, Repeats, SHORTEST_REQUEST, Texts,
};

/// How many recent calls a request is compared with in full.
const TRIES: usize = 4;
/// A request is written out again once reading it would take this many times its size. A history
/// that grows never is, since all that its reader goes through is in it.
const MOST_COST: usize = 8;
/// What it takes to read an entry, whatever is in it.
const ENTRY_COST: usize = 256;

impl Histories {
    /// Leaves in the call only what is new. `None` if it is left whole.
    pub fn shorten(&mut self, call: &mut Call) -> Option<Repeats> {
        let Some(texts) = Texts::of(call) else {
            self.forget(call.id);
            return None;
        };
        let shortened = self.shorten_by(&texts, call);
        let (repeats, cost) = shortened.unzip();
        if let Some(repeats) = repeats.as_ref().filter(|repeats| repeats.last) {
            self.forget(repeats.call);
        }
        self.keep(Kept {
            call: call.id,
            cost: cost.unwrap_or(texts.bytes()),
            texts,
            seq: 0,
        });
        repeats
    }

    fn shorten_by(&self, texts: &Texts, call: &mut Call) -> Option<(Repeats, usize)> {
        let (earlier, request) = self.closest(&texts.request)?;
        let model = call.model.as_mut()?;
        let count = model.prompts.len();
        let can_be_parted = count <= MOST_PROMPTS
            && texts.prompts.len() <= LONGEST_TEXT
            && texts.prompts.matches(PROMPT_END).count() == count;
        let prompts = can_be_parted
            .then(|| Delta::between(&earlier.texts.prompts, &texts.prompts))
            .filter(|prompts| !prompts.steps.is_empty());
        let new_prompts = prompts.as_ref().map_or(&texts.prompts, |delta| &delta.new);
        let cost = earlier.cost + ENTRY_COST + request.new.len() + new_prompts.len();
        if cost > texts.bytes() * MOST_COST {
            return None;
        }
        let mut repeats = Repeats {
            call: earlier.call,
            last: request.repeated() + SHORTEST_REQUEST / 2 >= earlier.texts.request.len(),
            request: request.steps,
            prompts: Vec::new(),
        };
        call.request = request.new;
        if let Some(Delta { steps, new }) = prompts {
            (repeats.prompts, model.prompts) = (steps, vec![new]);
        }
        Some((repeats, cost))
    }

    /// Agents that work side by side each have a history of their own.
    fn closest(&self, request: &str) -> Option<(&Kept, Delta)> {
        let mut likeliest: Vec<_> = self.0.iter().rev().collect();
        likeliest.sort_by_cached_key(|kept| {
            let (start, end) = shared_ends(kept.texts.request.as_bytes(), request.as_bytes());
            Reverse((start + end) / SHORTEST_REQUEST)
        });
        let mut best: Option<(&Kept, Delta)> = None;
        for kept in likeliest.into_iter().take(TRIES) {
            let delta = Delta::between(&kept.texts.request, request);
            let least = best.as_ref().map_or(request.len(), |best| best.1.new.len());
            let is_close = delta.new.len() <= request.len() / 8;
            if delta.new.len() < least {
                best = Some((kept, delta));
            }
            if is_close {
                break;
            }
        }
        best.filter(|(_, delta)| delta.repeated() >= SHORTEST_REQUEST / 2)
    }
}
