//! Keeps a title or a hypothesis private if it mentions a host or a person.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::{Part, People};

/// A bound on a long run's memory.
const REMEMBERED: usize = 512;

/// A URL, an IP address, or a dotted name that is not just `dependency.tool`.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "com|net|org|io|dev|app|ai|co|cloud|internal|local|lan|corp|svc|test|example";
    let (label, edge) = ("[a-z0-9-]+", r"(?-u:\b)");
    let dotted = format!(r"{label}(\.{label}){{2,}}|{label}\.({endings}){edge}");
    Regex::new(&format!(r"://|\[[0-9a-f]*:[0-9a-f:]+\]|{dotted}")).expect("a valid pattern")
});

/// With numbers, these make up phrases such as "Executed 2 times", which quote nobody.
const STOCK_WORDS: &str = "a after again agent all an and answer at attempted attempts but call called calls check \
    code counted counting did died distinct empty every exited expectation executed failed fault finished \
    fits first happen hung in is it its m met ms never no not of once only outcome reached running s signal \
    still stopped succeeded the time timeout times tool trial trials twice unknown until was with within";

/// The people and hosts that have been seen so far.
#[derive(Default)]
pub struct Screen {
    pub people: People,
    /// In lower case.
    hosts: BTreeSet<String>,
}

impl Screen {
    pub fn knowing(people: People) -> Self {
        Self {
            people,
            hosts: BTreeSet::new(),
        }
    }

    /// Whether it was new.
    pub fn learn(&mut self, part: Part, text: &str) -> bool {
        match part {
            Part::Names => self.people.learn(text),
            Part::Hosts if self.hosts.len() < REMEMBERED => {
                let address = url::Url::parse(text).ok();
                let host = address.as_ref().and_then(url::Url::domain);
                host.is_some_and(|host| self.hosts.insert(host.into()))
            }
            _ => false,
        }
    }

    pub fn part_for_ruling(&self, ruling: &str) -> Option<Part> {
        let is_stock = |word: &str| {
            STOCK_WORDS
                .split(' ')
                .any(|stock| stock.eq_ignore_ascii_case(word))
        };
        let words =
            ruling.split(|letter: char| letter.is_ascii_digit() || " ,;.()".contains(letter));
        match self.part_for(ruling) {
            Some(_) => Some(Part::Other),
            None => (!words.filter(|word| !word.is_empty()).all(is_stock)).then_some(Part::Bodies),
        }
    }

    pub fn part_for(&self, prose: &str) -> Option<Part> {
        let has_name = self.people.is_mentioned_in(prose) || prose.contains('@');
        let prose = prose.to_lowercase();
        let has_host = self.hosts.iter().any(|host| has_word(&prose, host))
            || (prose.contains(['.', ':']) && HOST.is_match(&prose));
        match (has_name, has_host) {
            (true, true) => Some(Part::Other),
            (true, false) => Some(Part::Names),
            (false, true) => Some(Part::Hosts),
            (false, false) => None,
        }
    }
}

fn has_word(prose: &str, word: &str) -> bool {
    prose.match_indices(word).any(|(start, _)| {
        let joins = |letter: char| letter.is_ascii_alphanumeric();
        !prose[..start].ends_with(joins) && !prose[start + word.len()..].starts_with(joins)
    })
}
