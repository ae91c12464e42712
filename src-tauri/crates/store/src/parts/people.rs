//! The people whom a record knows, and whether a text mentions one.

use std::collections::BTreeSet;

use drillbook_core::entry::is_withheld;

/// Longer than this, it is a sentence typed in the wrong place.
const NAME_BYTES: usize = 100;

/// A name that ends in one of these is a group's or a job's, such as "Ledger team".
const ROLES: &str = "admin agent approver bot call ci crew desk dev developer engineer engineering \
    facilitator group guild head lead manager me observer oncall operations operator ops owner platform \
    qa reviewer room scribe security someone squad sre staff support team tester user watcher";

/// These name nobody by themselves.
const COMMON: &str = "a an and at bin da de del der di dr du el for from in la le mr mrs ms of on the \
    to van von billing finance infra infrastructure payments product sales";

/// Fails safe: a word is a name unless it is known to be something else.
#[derive(Clone, Debug, Default)]
pub struct People {
    /// As they were typed.
    typed: BTreeSet<String>,
    /// Each word of a person's name, and the whole of a group's, in lower case.
    spellings: BTreeSet<String>,
    /// The names of dependencies, which are public and in every hypothesis.
    things: BTreeSet<String>,
}

impl People {
    /// Whether it was new.
    pub fn learn(&mut self, name: &str) -> bool {
        if name.len() > NAME_BYTES || is_withheld(name) || self.typed.contains(name) {
            return false;
        }
        let before_address = name.split('@').find(|piece| !piece.is_empty());
        let words = words(before_address.unwrap_or_default());
        let mut own: Vec<_> = words
            .iter()
            .filter(|word| could_be_a_name(word))
            .cloned()
            .collect();
        if own.is_empty() {
            return false;
        }
        if is_role(name) {
            own = vec![words.join(" ")];
        } else {
            own.push(words.concat());
        }
        self.spellings.extend(own);
        self.typed.insert(name.into())
    }

    pub fn learn_thing(&mut self, name: &str) -> bool {
        self.things.insert(name.to_lowercase())
    }

    pub fn names(&self) -> Vec<String> {
        let withheld = self.typed.iter().filter(|name| self.is_mentioned_in(name));
        withheld.cloned().collect()
    }

    /// By any word of the name, in any case.
    pub fn is_mentioned_in(&self, text: &str) -> bool {
        if self.spellings.is_empty() {
            return false;
        }
        // In JSON, a name at the start of a line follows the `n` of an escape.
        let unescaped = text.replace("\\n", " ").replace("\\t", " ");
        let words = [words(text), words(&unescaped)].concat();
        let spaced = format!(" {} ", words.join(" "));
        self.spellings.difference(&self.things).any(|spelling| {
            // Such scripts put no space around a word.
            let is_unspaced = spelling
                .chars()
                .any(|letter| matches!(letter, '\u{e00}'..='\u{eff}' | '\u{2e80}'..));
            spaced.match_indices(spelling.as_str()).any(|(start, _)| {
                is_unspaced
                    || (spaced[..start].ends_with(' ')
                        && spaced[start + spelling.len()..].starts_with(' '))
            })
        })
    }
}

/// Whether it is plainly a group's or a job's, and so could not be a person's.
pub fn is_role(name: &str) -> bool {
    let words = words(name);
    let is_plain = name
        .chars()
        .all(|letter| letter.is_alphanumeric() || " -_".contains(letter));
    !words.iter().any(|word| could_be_a_name(word))
        || (is_plain && words.last().is_some_and(|last| is_among(ROLES, last)))
}

fn could_be_a_name(word: &str) -> bool {
    word.len() > 1
        && word.contains(char::is_alphabetic)
        && !is_among(ROLES, word)
        && !is_among(COMMON, word)
}

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|letter: char| !letter.is_alphanumeric());
    words
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}
