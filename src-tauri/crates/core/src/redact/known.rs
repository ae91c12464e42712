//! Values that are known to be secret, and are removed wherever they turn up.

use std::collections::{HashSet, VecDeque};
use std::fmt::Write;
use std::ops::Range;

use aho_corasick::AhoCorasick;

/// Removing a shorter value wherever it occurs would shred ordinary text.
const SHORTEST: usize = 6;
/// A number is removed only where it stands whole, so it may be as short as a PIN.
const SHORTEST_NUMBER: usize = 4;
const LONGEST: usize = 4_096;
/// How much of a known secret gives it away, at the end of a text that was cut short.
const TELLING_PREFIX: usize = 8;
/// Past so many spellings learned from traffic, the oldest are forgotten.
const REMEMBERED: usize = 2_048;
/// The latest are searched for apart, so that learning one does not rebuild the search for all.
const FRESH: usize = 32;

#[derive(Default)]
pub struct Known {
    declared: Search,
    older: Search,
    fresh: Search,
    all: HashSet<String>,
}

#[derive(Default)]
struct Search {
    values: VecDeque<String>,
    automaton: Option<AhoCorasick>,
}

impl Search {
    fn rebuild(&mut self) {
        let automaton = (!self.values.is_empty()).then(|| AhoCorasick::new(&self.values));
        self.automaton = automaton.and_then(Result::ok);
    }
}

impl Known {
    /// From the drill or the variables. These are never forgotten.
    pub fn declare<'a>(&mut self, secrets: impl Iterator<Item = &'a str>) {
        let new = self.unknown(secrets);
        self.declared.values.extend(new);
        self.declared.rebuild();
    }

    pub fn learn<'a>(&mut self, secrets: impl Iterator<Item = &'a str>) {
        let new = self.unknown(
            secrets
                .filter(|secret| secret.len() <= LONGEST)
                .take(REMEMBERED),
        );
        if new.is_empty() {
            return;
        }
        if self.fresh.values.len() >= FRESH {
            self.older.values.append(&mut self.fresh.values);
            let excess = self.older.values.len().saturating_sub(REMEMBERED);
            for forgotten in self.older.values.drain(..excess) {
                self.all.remove(&forgotten);
            }
            self.older.rebuild();
        }
        self.fresh.values.extend(new);
        self.fresh.rebuild();
    }

    fn unknown<'a>(&mut self, secrets: impl Iterator<Item = &'a str>) -> Vec<String> {
        let shortest = |piece: &str| {
            if is_number(piece) {
                SHORTEST_NUMBER
            } else {
                SHORTEST
            }
        };
        let pieces = secrets.flat_map(str::lines).map(str::trim);
        let pieces = pieces.filter(|piece| piece.len() >= shortest(piece));
        pieces
            .flat_map(spellings)
            .filter(|spelling| self.all.insert(spelling.clone()))
            .collect()
    }

    pub fn find(&self, text: &str) -> Vec<Range<usize>> {
        let searches = [&self.declared, &self.older, &self.fresh];
        let automata = searches
            .iter()
            .filter_map(|search| search.automaton.as_ref());
        let found = automata.flat_map(|automaton| automaton.find_overlapping_iter(text));
        let stands_whole = |span: &Range<usize>| {
            let (lead, follows) = (&text[..span.start], &text[span.end..]);
            let is_within = |letter: char| letter.is_ascii_alphanumeric();
            let goes_on = lead.trim_end_matches('.').ends_with(is_within) && !lead.ends_with("\\n");
            span.len() >= SHORTEST || !(goes_on || follows.starts_with(is_within))
        };
        let latest = self.fresh.values.iter().rev().take(FRESH);
        let cut = self.declared.values.iter().chain(latest);
        found
            .map(|found| found.range())
            .filter(stands_whole)
            .chain(cut.filter_map(|value| cut_short(text, value)))
            .collect()
    }
}

fn is_number(text: &str) -> bool {
    text.bytes().all(|letter| letter.is_ascii_digit())
}

/// As it is, inside JSON once and twice, as Python writes JSON, and inside a URL.
fn spellings(secret: &str) -> [String; 6] {
    let in_json = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let in_form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let (once, mut in_ascii) = (in_json(secret), String::new());
    for unit in once.encode_utf16() {
        let _ = match u8::try_from(unit).ok().filter(u8::is_ascii) {
            Some(letter) => in_ascii.write_char(letter.into()),
            None => write!(in_ascii, "\\u{unit:04x}"),
        };
    }
    let in_path = in_form.replace('+', "%20");
    [
        secret.into(),
        in_json(&once),
        once,
        in_ascii,
        in_path,
        in_form,
    ]
}

fn cut_short(text: &str, secret: &str) -> Option<Range<usize>> {
    let prefix = secret.get(..TELLING_PREFIX)?;
    let tail = text.floor_char_boundary(text.len().saturating_sub(secret.len()));
    let mut starts = text[tail..]
        .match_indices(prefix)
        .map(|(start, _)| tail + start);
    starts
        .find(|&start| secret.starts_with(&text[start..]))
        .map(|start| start..text.len())
}
