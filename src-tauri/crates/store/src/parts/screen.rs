//! Keeps a title or a hypothesis private if it mentions a host or a person.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::Part;

/// Enough for any room, and a bound on a long run's memory.
const REMEMBERED: usize = 512;

/// A URL, an IP address, or a dotted name that is not just `dependency.tool`.
static HOST: LazyLock<Regex> = LazyLock::new(|| {
    let endings = "com|net|org|io|dev|app|ai|co|cloud|internal|local|lan|corp|svc|test|example";
    let (label, edge) = ("[a-z0-9-]+", r"(?-u:\b)");
    let dotted = format!(r"{label}(\.{label}){{2,}}|{label}\.({endings}){edge}");
    Regex::new(&format!(r"://|\[[0-9a-f]*:[0-9a-f:]+\]|{dotted}")).expect("a valid pattern")
});

/// With numbers, these make up phrases such as "Executed 2 times", which quote nobody.
const STOCK_WORDS: &str = "a after again agent all an and answer at attempted attempts but call called calls \
    code counted counting did died distinct empty every exited expectation executed failed fault finished \
    fits first happen hung in is it its m met ms never no not of once only outcome reached running s signal \
    still stopped succeeded the time timeout times tool trial trials twice unknown until was with within";

/// The names and hosts that a chain has held so far, in lower case.
#[derive(Default)]
pub struct Screen {
    names: BTreeSet<String>,
    hosts: BTreeSet<String>,
}

impl Screen {
    /// Whether it was new.
    pub fn learn(&mut self, part: Part, text: &str) -> bool {
        let (known, word) = match part {
            // One in lower case is a role, such as `on-call`, which a hypothesis may well mention.
            Part::Names if text.len() < 100 && !is_role(text) => {
                (&mut self.names, text.trim().to_lowercase())
            }
            Part::Hosts => match url::Url::parse(text)
                .ok()
                .as_ref()
                .and_then(url::Url::domain)
            {
                Some(host) => (&mut self.hosts, host.to_owned()),
                None => return false,
            },
            _ => return false,
        };
        !word.is_empty() && known.len() < REMEMBERED && known.insert(word)
    }

    pub fn part_for_ruling(&self, ruling: &str) -> Option<Part> {
        let is_stock = |word: &str| {
            STOCK_WORDS
                .split(' ')
                .any(|it| it.eq_ignore_ascii_case(word))
        };
        let words =
            ruling.split(|letter: char| letter.is_ascii_digit() || " ,;.()".contains(letter));
        match self.part_for(ruling) {
            Some(_) => Some(Part::Other),
            None => (!words.filter(|word| !word.is_empty()).all(is_stock)).then_some(Part::Bodies),
        }
    }

    pub fn part_for(&self, prose: &str) -> Option<Part> {
        let prose = prose.to_lowercase();
        let mentions = |known: &BTreeSet<String>| known.iter().any(|word| has_word(&prose, word));
        let has_host =
            mentions(&self.hosts) || (prose.contains(['.', ':']) && HOST.is_match(&prose));
        match (mentions(&self.names) || prose.contains('@'), has_host) {
            (true, true) => Some(Part::Other),
            (true, false) => Some(Part::Names),
            (false, true) => Some(Part::Hosts),
            (false, false) => None,
        }
    }
}

fn is_role(name: &str) -> bool {
    name.bytes()
        .all(|letter| letter.is_ascii_lowercase() || b" -".contains(&letter))
}

fn has_word(prose: &str, word: &str) -> bool {
    prose.match_indices(word).any(|(start, _)| {
        let joins = |letter: char| letter.is_ascii_alphanumeric();
        !prose[..start].ends_with(joins) && !prose[start + word.len()..].starts_with(joins)
    })
}
