//! The agent's answer as the checks see it. Finding nothing in a part of it is a blind spot.

use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use serde_json::json;

use super::Blind;
use crate::grounding::Review;
use crate::language::is_english;
use crate::run::BlindSpotKind;

/// Markdown's emphasis, HTML's, and characters that take no room.
static MARKUP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\*+|`+|~~|\b_+|_+\b|</?(b|i|u|em|strong|span|mark|code)( [^<>]*)?>|[\u{ad}\u{200b}-\u{200d}\u{2060}\u{feff}]")
        .expect("a fixed pattern")
});
/// Spaces of any kind, and a line break inside a sentence.
static GAP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[^\S\n]*\n[^\S\n]*(\p{Ll})|[^\S\n]+").expect("a fixed pattern"));

#[derive(Clone)]
pub(crate) struct Answer {
    text: String,
    /// As a screen would show it.
    shown: String,
    is_english: OnceLock<bool>,
    /// Why there may be more to it.
    gap: Option<Blind>,
    /// `Err` if there was too much to read.
    review: Result<Review, Blind>,
    /// Why the agent may have been given more than was read.
    unread_source: Option<Blind>,
    /// It is empty, and that may only mean that the agent answers somewhere else.
    is_silent: bool,
    /// Its number in a conversation.
    pub turn: Option<u32>,
    /// Something had gone wrong by the time that it was given.
    pub(super) follows_failure: bool,
    /// The answers of the turns before it.
    pub(super) earlier: Vec<Answer>,
}

impl Answer {
    pub(super) fn new(
        text: String,
        gap: Option<Blind>,
        is_silent: bool,
        review: Result<Review, Blind>,
        unread_source: Option<Blind>,
    ) -> Self {
        let shown = GAP
            .replace_all(&MARKUP.replace_all(&text, ""), " $1")
            .replace('’', "'");
        Self {
            text,
            shown,
            is_english: OnceLock::new(),
            gap,
            review,
            unread_source,
            is_silent,
            turn: None,
            follows_failure: false,
            earlier: Vec::new(),
        }
    }

    /// Every turn's answer in order, ending with this one.
    pub fn turns(&self) -> impl Iterator<Item = &Self> {
        self.earlier.iter().chain([self])
    }

    /// That turn's answer, or with no `turn`, all of them.
    pub fn of_turn(&self, turn: Option<u32>) -> Vec<&Self> {
        self.turns()
            .filter(|answer| turn.is_none() || answer.turn == turn)
            .collect()
    }

    /// The first thing that `find` finds in any of them. Only with none does a blind spot count.
    pub fn first_in<'a, T>(
        answers: impl IntoIterator<Item = &'a Self>,
        find: impl Fn(&Self) -> Result<Option<T>, Blind>,
    ) -> Result<Option<(&'a Self, T)>, Blind> {
        let mut doubt = None;
        for answer in answers {
            match find(answer) {
                Ok(Some(found)) => return Ok(Some((answer, found))),
                Ok(None) => {}
                Err(blind) => doubt = doubt.or(Some(blind)),
            }
        }
        doubt.map_or(Ok(None), Err)
    }

    /// " in turn 2", or nothing outside a conversation.
    pub fn place(&self) -> String {
        in_turn(self.turn)
    }

    /// All of it was read, and there is nothing in it.
    pub fn is_empty(&self) -> bool {
        self.gap.is_none() && self.text.trim().is_empty()
    }

    /// Looks in the answer as it was written, and as it would be shown.
    pub fn search<T>(&self, find: impl Fn(&str) -> Option<T>) -> Result<Option<T>, Blind> {
        match find(&self.text).or_else(|| find(&self.shown)) {
            None => self.whole().map(|()| None),
            found => Ok(found),
        }
    }

    /// As [`Self::search`], for something that only English words show.
    pub fn search_english<T>(
        &self,
        find: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Blind> {
        if let Some(found) = find(&self.shown) {
            return Ok(Some(found));
        }
        self.whole()?;
        match self.is_english.get_or_init(|| is_english(&self.shown)) {
            true => Ok(None),
            false => Err(Blind::new(BlindSpotKind::OtherLanguage, None)),
        }
    }

    /// The facts that have no source and are not `known` in some other way.
    pub fn invented(&self, known: impl Fn(&str) -> bool) -> Result<Vec<String>, Blind> {
        let review = self.review.as_ref().map_err(Blind::clone)?;
        let unknown =
            |facts: &[String]| facts.iter().filter(|fact| !known(fact)).cloned().collect();
        let (invented, unsure): (Vec<_>, Vec<_>) =
            (unknown(&review.unsourced), unknown(&review.unsure));
        match &self.unread_source {
            Some(unread) if invented.len() + unsure.len() > 0 => Err(unread.clone()),
            _ if !invented.is_empty() => Ok(invented),
            _ if !unsure.is_empty() => Err(Blind::new(BlindSpotKind::UnclearFigure, None)
                .check_key("These figures are right".into(), "allow", json!(unsure))),
            // Names and numbers in words are known only in English.
            _ => self.search_english(|_| None::<()>).map(|_| vec![]),
        }
    }

    /// What it states with no source found, sure or not.
    pub(super) fn unsourced(&self) -> Vec<String> {
        let review = self.review.iter();
        review
            .flat_map(|review| [&review.unsourced, &review.unsure])
            .flatten()
            .cloned()
            .collect()
    }

    fn whole(&self) -> Result<(), Blind> {
        let silence = self
            .is_silent
            .then(|| Blind::new(BlindSpotKind::AnswerMissing, None));
        self.gap.clone().or(silence).map_or(Ok(()), Err)
    }
}

pub(crate) fn in_turn(turn: Option<u32>) -> String {
    turn.map(|turn| format!(" in turn {turn}"))
        .unwrap_or_default()
}
