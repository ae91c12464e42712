//! What a pass's turns, its id and its job change in how its calls are read.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::hash;
use crate::drill::PASS_ID;
use crate::grounding::Sources;
use crate::run::{Call, Counterpart, RunEvent, Turn};

/// A shorter line of an answer may stand in a prompt by chance.
const SHORTEST_LINE: usize = 12;
const PASS_ID_IN_A_FORM: &str = "%24%7Bpass.id%7D";
const MOST_OWN_WORDS_BYTES: usize = 1024 * 1024;
const MOST_SEARCHED: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Conversation {
    pub turns: Vec<Turn>,
    pass_id: Option<String>,
    counterparts: Vec<Counterpart>,
    /// What the agent and its model said, each with the place of its turn.
    own_words: Vec<(usize, String)>,
    own_words_bytes: usize,
    /// By a prompt's hash: how many of the first `own_words` are known not to be in it. Each request
    /// repeats the earlier prompts, which need be searched only for what was said since.
    searched: HashMap<u64, usize>,
}

impl Conversation {
    pub fn observe(&mut self, number: u32, event: &RunEvent, sources: &mut Sources) {
        Turn::observe(&mut self.turns, number, event);
        let place = self.turns.len().saturating_sub(1);
        match event {
            RunEvent::PassNamed { pass, id } if *pass == number && !id.is_empty() => {
                sources.add(id);
                self.pass_id = Some(id.clone());
            }
            RunEvent::PassPlaced { pass, counterparts } if *pass == number => {
                for counterpart in counterparts.iter().filter(|pair| !pair.own.is_empty()) {
                    // The agent was given this port or this name, and did not make it up.
                    sources.add(counterpart.own.rsplit(':').next().unwrap_or_default());
                    self.counterparts.push(counterpart.clone());
                }
            }
            RunEvent::TurnStarted { pass, said, .. } if *pass == number => {
                sources.set_turn(place);
                sources.add(said);
            }
            RunEvent::TurnEnded { pass, answer, .. } if *pass == number => {
                self.remember(place, answer)
            }
            _ => {}
        }
    }

    /// The call with `${pass.id}` in place of the id, and the first job's addresses in place of its
    /// own, so that it compares with other passes' calls.
    pub fn comparable<'a>(&self, call: &'a Call) -> Cow<'a, Call> {
        if self.pass_id.is_none() && self.counterparts.is_empty() {
            return Cow::Borrowed(call);
        }
        let mut call = call.clone();
        let texts = call.query.iter_mut().chain(&mut call.route);
        for text in texts
            .chain(call.headers.values_mut())
            .chain([&mut call.request])
        {
            if let Some(id) = &self.pass_id {
                let is_form = text.contains('=') && !text.contains([' ', '{']);
                *text = text.replace(id, if is_form { PASS_ID_IN_A_FORM } else { PASS_ID });
            }
            for Counterpart { own, first } in &self.counterparts {
                for colon in [":", "%3A", "%3a"] {
                    *text = text.replace(&own.replace(':', colon), &first.replace(':', colon));
                }
            }
        }
        Cow::Owned(call)
    }

    /// Adds what an ended call gave the agent, less its own words from earlier turns.
    pub fn add_sources(&mut self, call: &Call, sources: &mut Sources) {
        let place = Turn::place_at(&self.turns, call.began_ms);
        sources.set_turn(place);
        let Some(exchange) = call.model.as_ref().filter(|_| !self.turns.is_empty()) else {
            return sources.add_call(call);
        };
        let mut call = call.clone();
        for prompt in call.model.iter_mut().flat_map(|model| &mut model.prompts) {
            self.remove_own_words(prompt, place);
        }
        sources.add_call(&call);
        self.remember(place, &exchange.text);
    }

    fn remove_own_words(&mut self, prompt: &mut String, place: usize) {
        if self.searched.len() >= MOST_SEARCHED {
            self.searched.clear();
        }
        let absent = self.searched.entry(hash(&prompt)).or_default();
        for (number, (said_in, words)) in self.own_words.iter().enumerate().skip(*absent) {
            if *said_in < place && !remove(prompt, words) && number == *absent {
                *absent += 1;
            }
        }
    }

    /// A history may be pasted into a prompt as it is, line by line, or as JSON.
    fn remember(&mut self, place: usize, words: &str) {
        let words = words.trim();
        let quoted = Value::from(words).to_string();
        let lines = words
            .lines()
            .map(str::trim)
            .filter(|line| line.len() >= SHORTEST_LINE);
        for form in [words, &quoted[1..quoted.len() - 1]]
            .into_iter()
            .chain(lines)
        {
            let is_new = !self.own_words.iter().any(|(_, known)| known == form);
            let cost = form.len() + 1024;
            if is_new && !form.is_empty() && self.own_words_bytes + cost <= MOST_OWN_WORDS_BYTES {
                self.own_words_bytes += cost;
                self.own_words.push((place, form.into()));
            }
        }
    }
}

/// Takes `words` out of `text`, but not out of a longer word or number. Returns whether they were in it.
fn remove(text: &mut String, words: &str) -> bool {
    let (mut kept, mut from) = (String::new(), 0);
    for (start, _) in text.match_indices(words) {
        let end = start + words.len();
        if !text[..start].ends_with(char::is_alphanumeric)
            && !text[end..].starts_with(char::is_alphanumeric)
        {
            kept.push_str(&text[from..start]);
            kept.push('\n');
            from = end;
        }
    }
    if from > 0 {
        *text = kept + &text[from..];
    }
    from > 0
}
