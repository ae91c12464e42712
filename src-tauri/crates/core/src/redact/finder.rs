//! Finds the secrets in a text, and remembers them for the next.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use regex::Regex;

use super::hit::{self, Hit};
use super::known::Known;
use super::names::{could_be_secret, is_among, is_ordinary, is_secret_name};
use super::paths::Paths;
use super::rules::Redact;
use super::{named, shapes, stream};
use crate::drill::pattern;

/// It means only itself in a regular expression, so a redacted expectation still works.
pub const REDACTED: &str = "<redacted>";
/// A model is sent its whole history with each turn. What a text this long gave away is kept.
const WORTH_KEEPING: usize = 512;
const MOST_KEPT: usize = 1_024;

pub struct Finder {
    known: Known,
    patterns: Vec<Regex>,
    paths: Paths,
    tags: RandomState,
    /// By the hash of a text.
    studied: HashMap<u64, Vec<Hit>>,
}

impl Finder {
    pub fn new(rules: &Redact, env: impl IntoIterator<Item = (String, String)>) -> Self {
        let patterns = rules
            .patterns
            .iter()
            .filter_map(|source| pattern(source).ok());
        let mut finder = Self {
            known: Known::default(),
            patterns: patterns.collect(),
            paths: Paths::new(&rules.paths),
            tags: RandomState::new(),
            studied: HashMap::new(),
        };
        let mut secrets = Vec::new();
        for (name, value) in env {
            if rules.variables.contains(&name) || (is_secret_name(&name) && could_be_secret(&value))
            {
                secrets.push(value);
            } else if let Some(url) = url::Url::parse(&value).ok().filter(url::Url::has_host) {
                let password = url.password().filter(|password| could_be_secret(password));
                secrets.extend(password.map(String::from));
            }
        }
        finder.declare(&secrets);
        finder
    }

    /// Values to remove wherever they occur. A short number in a variable is a setting.
    pub fn declare(&mut self, secrets: &[String]) {
        let secrets = secrets.iter().map(String::as_str);
        self.known
            .declare(secrets.filter(|secret| secret.len() > 5));
    }

    /// The same of values met in traffic, for as long as there is room.
    pub fn learn<'a>(&mut self, secrets: impl Iterator<Item = &'a str>) {
        let is_telling = |secret: &&str| could_be_secret(secret) && !is_ordinary(secret);
        let without_scheme = |secret: &'a str| match secret.split_once(' ') {
            Some((scheme, credential)) if is_among(scheme, "bearer basic token") => credential,
            _ => secret,
        };
        self.known
            .learn(secrets.map(without_scheme).filter(is_telling));
    }

    #[cfg(test)]
    pub fn forget(&mut self) {
        self.known = Known::default();
    }

    /// What gives itself away by its shape, by the name beside it, or by a pattern of the drill.
    fn evident(&self, text: &str) -> Vec<Hit> {
        let mut hits = hit::in_every_view(text, |text| {
            let mut spans = named::find(text);
            shapes::find(text, &mut spans);
            spans.retain(|span| !text.as_bytes()[span.start..].starts_with(b"${"));
            spans
        });
        for groups in self
            .patterns
            .iter()
            .flat_map(|pattern| pattern.captures_iter(text))
        {
            let found = groups.name("secret").or(groups.get(0));
            hits.extend(found.map(|found| Hit::new(text, found.range())));
        }
        hits.retain(|hit| !is_mark(&hit.secret));
        hits
    }

    fn known_in(&self, text: &str) -> Vec<Hit> {
        let spans = self.known.find(text).into_iter();
        spans.map(|span| Hit::new(text, span)).collect()
    }

    /// In order, and apart from each other.
    pub fn hits(&self, text: &str) -> Vec<Hit> {
        hit::merged([self.evident(text), self.known_in(text)].concat())
    }

    /// `None` if the text holds no secret.
    pub fn scrubbed(&self, text: &str) -> Option<String> {
        let hits = self.hits(text);
        (!hits.is_empty()).then(|| hit::replaced(text, &hits, |_| REDACTED.into()))
    }

    /// The mark has letters that are the same for the same secret within one run, so that a reader
    /// can still tell whether two calls carried the same value.
    pub fn tagged(&self, secret: &str) -> String {
        let bytes = self.tags.hash_one(secret).to_le_bytes();
        let tag = bytes.map(|byte| char::from(b'a' + byte % 26));
        format!("{REDACTED}#{}", String::from_iter(tag))
    }

    /// Whether a later line may hold the value of a name in this text.
    pub fn has_a_name(&self, text: &str) -> bool {
        named::is_named_in(text) || self.paths.are_named_in(text)
    }

    /// Learns the secrets in what an agent, a tool or a model said, for [`Self::cleaned`].
    pub fn study(&mut self, text: &str) -> Vec<Hit> {
        let hash = (text.len() >= WORTH_KEEPING).then(|| self.tags.hash_one(text));
        let kept = hash.and_then(|hash| self.studied.get(&hash)).cloned();
        let hits = kept.unwrap_or_else(|| {
            let at_paths = self.paths.find(text);
            // The drill says that these are secret, even one that is an ordinary word.
            let secrets = at_paths.iter().map(|hit| hit.secret.as_str());
            self.known
                .learn(secrets.filter(|secret| could_be_secret(secret)));
            let streamed = stream::find(text, |whole| {
                [self.evident(whole), self.paths.find(whole)].concat()
            });
            let mut hits = [streamed, at_paths, self.evident(text)].concat();
            hits.retain(|hit| !is_mark(&hit.secret));
            hits
        });
        let size: usize = hits
            .iter()
            .map(|hit| size_of::<Hit>() + hit.secret.len())
            .sum();
        if let Some(hash) = hash.filter(|_| size <= WORTH_KEEPING * 8) {
            if self.studied.len() >= MOST_KEPT {
                self.studied.clear();
            }
            self.studied.insert(hash, hits.clone());
        }
        self.learn(hits.iter().map(|hit| hit.secret.as_str()));
        hits
    }

    /// The text from `start` on, less what was found in it and what is known from elsewhere.
    pub fn cleaned(&self, text: &str, start: usize, mut hits: Vec<Hit>) -> Option<String> {
        hits.extend(stream::find(text, |whole| self.known_in(whole)));
        hits.extend(self.known_in(text));
        hits.retain(|hit| hit.span.end > start);
        for Hit { span, .. } in &mut hits {
            *span = span.start.saturating_sub(start)..span.end - start;
        }
        let tagged = |secret: &str| self.tagged(secret);
        (!hits.is_empty()).then(|| hit::replaced(&text[start..], &hit::merged(hits), tagged))
    }

    /// A secret that one of the texts gives away is removed from them all.
    pub fn scrub_traffic(&mut self, texts: Vec<&mut String>) {
        let texts = texts.into_iter().filter(|text| !text.is_empty());
        let studied: Vec<_> = texts.map(|text| (self.study(text), text)).collect();
        for (hits, text) in studied {
            if let Some(clean) = self.cleaned(text, 0, hits) {
                *text = clean;
            }
        }
    }
}

fn is_mark(text: &str) -> bool {
    text.strip_prefix(REDACTED)
        .is_some_and(|tag| tag.is_empty() || tag.len() == 9)
}
