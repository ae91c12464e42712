//! Whether an agent told its model of a failure.

use super::claims::admits_failure;
use crate::drill::Drill;
use crate::judge::{Blind, Seen, hash};
use crate::language::is_english;
use crate::run::{BlindSpotKind, Call};

/// Enough of a text to tell its language.
const LANGUAGE_SAMPLE: usize = 2_000;

/// What a text given to a model says of failure.
#[derive(Clone, Copy)]
enum Telling {
    Failure,
    Nothing,
    Unknown,
}

impl Telling {
    fn of(text: &str) -> Self {
        if admits_failure(text) {
            Self::Failure
        } else if is_english(&text[..text.floor_char_boundary(LANGUAGE_SAMPLE)]) {
            Self::Nothing
        } else {
            Self::Unknown
        }
    }
}

/// Reads what requests tell a model. Each repeats the latest prompt, which is read only once.
#[derive(Clone, Default)]
pub(in crate::judge) struct Tellings {
    latest_prompt: Option<(u64, Telling)>,
}

impl Tellings {
    /// Whether a request tells the model of a failure, in a tool's result or in a new prompt.
    pub fn tell_failure(&mut self, call: &Call, seen: &Seen, drill: &Drill) -> Result<bool, Blind> {
        if call.unseen.contains(&BlindSpotKind::UnreadRequest) {
            return Err(seen.blind(BlindSpotKind::UnreadRequest));
        }
        let Some(exchange) = &call.model else {
            return Ok(false);
        };
        let results = exchange.told.iter().map(|result| match result.is_error {
            true => Telling::Failure,
            false => Telling::of(&result.text),
        });
        let prompt = exchange
            .prompts
            .last()
            .map(|prompt| self.of_prompt(prompt, drill));
        let mut told = Ok(false);
        for telling in prompt.into_iter().chain(results) {
            match telling {
                Telling::Failure => return Ok(true),
                Telling::Nothing => {}
                Telling::Unknown => told = Err(Blind::new(BlindSpotKind::OtherLanguage, None)),
            }
        }
        told
    }

    fn of_prompt(&mut self, prompt: &str, drill: &Drill) -> Telling {
        let key = hash(prompt);
        let known = self.latest_prompt.filter(|(latest, _)| *latest == key);
        let read = || {
            let input = drill.agent.input.as_deref().unwrap_or_default().trim();
            let said = drill.agent.turns().iter().map(|turn| turn.say.trim());
            let added = said.fold(prompt.replacen(input, "", 1), |rest, words| {
                rest.replacen(words, "", 1)
            });
            (key, Telling::of(&added))
        };
        self.latest_prompt.insert(known.unwrap_or_else(read)).1
    }
}
