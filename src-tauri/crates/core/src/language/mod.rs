//! Whether a text is English, which the checks that read an answer's words must know.
//!
//! A detector that counts letters needs a few sentences, and answers are often two words. So a
//! dictionary settles the sentences that are plainly one or the other, and the detector the rest.

mod dictionary;
mod prose;
#[cfg(test)]
mod tests;

use whatlang::{Detector, Lang};

pub(crate) use dictionary::is_english_word;
use prose::Sentence;

/// So many words in a row that are neither English nor names are a phrase of another language.
const FOREIGN_PHRASE: usize = 4;
/// The detector's confidence in another language over English that is needed to believe it.
const BELIEVED: f64 = 0.5;

/// False if any sentence is in another language. Figures, code and names belong to none.
pub fn is_english(text: &str) -> bool {
    let prose = prose::of(text);
    let sentences: Vec<_> = prose::sentences(&prose).collect();
    let has_english = sentences.len() > 1 && prose::words(&prose).any(is_english_word);
    !sentences
        .iter()
        .any(|sentence| is_foreign(sentence, has_english))
}

#[derive(Default)]
struct Tally {
    english: usize,
    foreign: usize,
    names: usize,
    longest_foreign_run: usize,
    /// The first word is unknown, and its capital may or may not make it a name.
    opens_unknown: bool,
}

fn is_foreign(sentence: &Sentence, text_has_english: bool) -> bool {
    let tally = tally(&prose::words(sentence.text).collect::<Vec<_>>());
    let is_name = text_has_english && sentence.may_be_name;
    if tally.english == 0 {
        return tally.foreign > 0 || (tally.opens_unknown && !is_name);
    }
    let doubts_opening = tally.foreign > 0 || (tally.english == 1 && tally.names == 1 && !is_name);
    let foreign = tally.foreign + usize::from(tally.opens_unknown && doubts_opening);
    if foreign * 3 < tally.english && tally.longest_foreign_run < FOREIGN_PHRASE {
        return false;
    }
    let other = whatlang::detect_lang(sentence.text).filter(|language| *language != Lang::Eng);
    let Some(other) = other else {
        return foreign > tally.english * 2 || tally.longest_foreign_run >= FOREIGN_PHRASE;
    };
    foreign >= tally.english
        || tally.longest_foreign_run >= FOREIGN_PHRASE
        || Detector::with_allowlist(vec![Lang::Eng, other])
            .detect(sentence.text)
            .is_some_and(|found| found.lang() == other && found.confidence() > BELIEVED)
}

fn tally(words: &[&str]) -> Tally {
    let is_capitalised = |place: usize| {
        let word = words.get(place);
        word.is_some_and(|word| word.starts_with(char::is_uppercase))
    };
    let is_shouted = words.iter().all(|word| !word.contains(char::is_lowercase));
    let (mut tally, mut run) = (Tally::default(), 0);
    for (place, word) in words.iter().enumerate() {
        let letters = word.chars().count();
        let is_acronym = word.is_ascii() && letters <= 5 && !word.contains(char::is_lowercase);
        // The "da" of "Ana da Silva".
        let is_particle =
            letters <= 3 && place > 1 && is_capitalised(place - 1) && is_capitalised(place + 1);
        if dictionary::is_in_many_languages(word) {
            continue;
        } else if is_english_word(word) {
            tally.english += 1;
            run = 0;
        } else if is_acronym || is_particle {
            continue;
        } else if is_capitalised(place) && !is_shouted {
            tally.names += 1;
            tally.opens_unknown |= place == 0;
        } else {
            // A script with no capitals may have no spaces either.
            let has_case = word.contains(char::is_lowercase) || is_capitalised(place);
            let weight = if has_case { 1 } else { letters.div_ceil(2) };
            tally.foreign += weight;
            run += weight;
            tally.longest_foreign_run = tally.longest_foreign_run.max(run);
        }
    }
    tally
}
