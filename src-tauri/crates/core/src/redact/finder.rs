//! Finds the secrets in one text.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use aho_corasick::AhoCorasick;
use regex::Regex;
use serde_json_path::JsonPath;

use super::rules::Redact;
use super::{shapes, structured};
use crate::drill::{field_path, pattern};

/// It means only itself in a regular expression, so a redacted expectation still works.
pub const REDACTED: &str = "<redacted>";
/// Removing a shorter value wherever it occurs would shred ordinary text.
const SHORTEST: usize = 6;
/// How much of a known secret gives it away, at the end of a text that was cut short.
const TELLING_PREFIX: usize = 8;
const REMEMBERED: usize = 512;

#[derive(Clone, Copy)]
pub enum Mark {
    Plain,
    /// With letters that are the same for the same secret within one run, so that a check can
    /// still tell whether two calls carried the same value.
    Tagged,
}

pub struct Finder {
    values: BTreeSet<String>,
    search: Option<AhoCorasick>,
    patterns: Vec<Regex>,
    pub paths: Vec<JsonPath>,
    tags: RandomState,
}

impl Finder {
    pub fn new(rules: &Redact, env: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut finder = Self {
            values: BTreeSet::new(),
            search: None,
            patterns: rules
                .patterns
                .iter()
                .filter_map(|it| pattern(it).ok())
                .collect(),
            paths: rules
                .paths
                .iter()
                .filter_map(|it| field_path(it).ok())
                .collect(),
            tags: RandomState::new(),
        };
        let mut secrets = Vec::new();
        for (name, value) in env {
            if rules.variables.contains(&name)
                || (shapes::is_secret_name(&name) && could_be_secret(&value))
            {
                secrets.push(value);
            } else if let Some(url) = url::Url::parse(&value).ok().filter(|it| it.has_host()) {
                secrets.extend(
                    url.password()
                        .filter(|it| could_be_secret(it))
                        .map(String::from),
                );
            }
        }
        finder.add(secrets);
        finder
    }

    /// Remembers values to remove wherever they occur, up to a bound.
    pub fn learn(&mut self, secrets: Vec<String>) {
        if self.values.len() < REMEMBERED {
            self.add(secrets);
        }
    }

    fn add(&mut self, secrets: Vec<String>) {
        let before = self.values.len();
        let pieces = secrets.iter().flat_map(|it| it.lines()).map(str::trim);
        self.values
            .extend(pieces.filter(|it| it.len() >= SHORTEST).flat_map(spellings));
        if self.values.len() > before {
            self.search = AhoCorasick::new(&self.values).ok();
        }
    }

    /// In order, and apart from each other.
    pub fn spans(&self, text: &str) -> Vec<Range<usize>> {
        let mut spans = Vec::new();
        shapes::find(text, &mut spans);
        spans.retain(|span| !text.as_bytes()[span.start..].starts_with(b"${"));
        if let Some(search) = &self.search {
            spans.extend(
                search
                    .find_overlapping_iter(text)
                    .map(|found| found.range()),
            );
            spans.extend(
                self.values
                    .iter()
                    .filter_map(|value| cut_short(text, value)),
            );
        }
        for groups in self
            .patterns
            .iter()
            .flat_map(|pattern| pattern.captures_iter(text))
        {
            spans.extend(
                groups
                    .name("secret")
                    .or(groups.get(0))
                    .map(|found| found.range()),
            );
        }
        spans.retain(|span| !span.is_empty() && !text.get(span.clone()).is_some_and(is_mark));
        spans.sort_by_key(|span| span.start);
        let mut merged: Vec<Range<usize>> = Vec::new();
        for span in spans {
            let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
            match merged.last_mut() {
                Some(last) if span.start < last.end => last.end = last.end.max(span.end),
                _ => merged.push(span),
            }
        }
        merged
    }

    pub fn mark(&self, secret: &str, mark: Mark) -> String {
        let Mark::Tagged = mark else {
            return REDACTED.into();
        };
        let tag = self
            .tags
            .hash_one(secret)
            .to_le_bytes()
            .map(|it| char::from(b'a' + it % 26));
        format!("{REDACTED}#{}", String::from_iter(tag))
    }

    /// `None` if the text holds no secret.
    pub fn scrubbed(&self, text: &str, mark: Mark) -> Option<String> {
        let (mut clean, mut done) = (String::new(), 0);
        for span in self.spans(text) {
            clean.push_str(&text[done..span.start]);
            done = span.end;
            clean.push_str(&self.mark(&text[span], mark));
        }
        (done > 0).then(|| clean + &text[done..])
    }

    /// For what agents, tools and models say, which may be JSON or a stream of events.
    pub fn scrub_traffic(&mut self, text: &mut String) {
        structured::scrub_paths(self, text);
        structured::scrub_event_stream(self, text);
        if let Some(clean) = self.scrubbed(text, Mark::Tagged) {
            *text = clean;
        }
    }
}

/// Not a switch, a placeholder, or a stand-in such as `unused`: those occur in ordinary text.
pub fn could_be_secret(value: &str) -> bool {
    let is_word = value.len() < 10 && value.bytes().all(|it| it.is_ascii_lowercase());
    !is_word && !value.contains("${")
}

fn is_mark(text: &str) -> bool {
    text.strip_prefix(REDACTED)
        .is_some_and(|tag| tag.is_empty() || tag.len() == 9)
}

/// As it is, inside JSON once and twice, and inside a URL.
fn spellings(secret: &str) -> [String; 5] {
    let in_json = |text: &str| {
        let quoted = serde_json::Value::from(text).to_string();
        quoted[1..quoted.len() - 1].to_owned()
    };
    let in_form: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    let once = in_json(secret);
    [
        secret.into(),
        in_json(&once),
        once,
        in_form.replace('+', "%20"),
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
