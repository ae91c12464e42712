//! What a reader is shown of the record.
//!
//! A text that mentions a person is made private when it is recorded. But the record may learn of
//! the person only later, and what is signed cannot be changed. So a reader who gets no names has
//! each text screened again, and gets no chain whose signed skeleton holds a name.

use std::collections::BTreeSet;
use std::sync::Arc;

use drillbook_core::entry::{Entry, Event, is_withheld};

use crate::chain::{ChainedEntry, Layer, Line, decompress};
use crate::history::Holding;
use crate::parts::{People, Screen, join, split};
use crate::{BoxFuture, Error, Part, Parts, Result, Scope, Store};

/// A writer learns names from this many of the latest batches, so that a large record does not slow it.
pub const RECENT_BATCHES: i64 = 200;
const BATCHES_AT_ONCE: i64 = 100;

#[derive(Clone)]
pub struct Shown {
    pub parts: Parts,
    /// Whose names are withheld wherever they turn up.
    people: Option<Arc<People>>,
}

impl From<Parts> for Shown {
    fn from(parts: Parts) -> Self {
        Self {
            parts,
            people: None,
        }
    }
}

impl Shown {
    /// The chosen parts, less any in which this entry mentions a person.
    pub fn parts_of(&self, line: &Line) -> Parts {
        let Some(people) = &self.people else {
            return self.parts;
        };
        let mentions_someone = |part: &Part| {
            let texts = line
                .parts
                .get(*part)
                .map(|texts| serde_json::from_str::<Vec<String>>(texts.get()));
            // The first is the salt.
            texts.is_some_and(|texts| {
                texts.map_or(true, |texts| {
                    texts
                        .iter()
                        .skip(1)
                        .any(|text| people.is_mentioned_in(text))
                })
            })
        };
        self.parts
            .list()
            .into_iter()
            .filter(mentions_someone)
            .fold(self.parts, Parts::without)
    }

    /// `None` if this version does not know it.
    pub fn event(&self, line: &Line, chained: &ChainedEntry) -> Option<Event> {
        let event = line.event(chained, self.parts_of(line))?;
        let Some(mut screen) = self.screen().filter(|_| chained.layer() == Layer::Outline) else {
            return Some(event);
        };
        let split = split(&event, &mut screen).ok()?;
        if !split.mentions_someone {
            return Some(event);
        }
        let kept = Part::ALL.map(|part| {
            split.parts[part as usize]
                .as_deref()
                .filter(|_| self.parts.has(part))
        });
        serde_json::from_str(&join(&split.skeleton, kept).ok()?).ok()
    }

    pub fn holding(&self, line: &Line, chained: &ChainedEntry) -> Holding {
        Holding::of(line, chained, || self.parts_of(line))
    }

    fn screen(&self) -> Option<Screen> {
        Some(Screen::knowing(People::clone(self.people.as_ref()?)))
    }
}

/// What goes out with some subjects, for a person to read first.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Disclosure {
    /// Each distinct title, hypothesis and other text that people wrote freely.
    pub free_text: Vec<String>,
    /// The names that are withheld wherever they turn up.
    pub withheld_names: Vec<String>,
    /// The subjects that lack some signed entries, because those hold a name that cannot be detached.
    pub left_out: Vec<String>,
}

impl Store {
    /// As [`Self::showing`], but without names nothing shows that mentions a person whom the record knows.
    pub async fn sharing(&self, parts: Parts) -> Result<Self> {
        let people = match parts.has(Part::Names) {
            true => None,
            false => Some(Arc::new(self.people(i64::MAX).await?)),
        };
        Ok(Self {
            shown: Shown { parts, people },
            ..self.clone()
        })
    }

    pub fn disclosure<'a>(&'a self, scope: &'a Scope) -> BoxFuture<'a, Result<Disclosure>> {
        Box::pin(async move {
            let (mut free_text, mut left_out) = (BTreeSet::new(), BTreeSet::new());
            for head in self.heads(scope).await? {
                let gather = |entry: Entry| {
                    let texts =
                        split(&entry.event, &mut Screen::default()).map(|split| split.free_text);
                    free_text.extend(texts.unwrap_or_default());
                };
                self.walk(&head.id, Some(Layer::Outline), 0, gather).await?;
                if self.holds_a_name(&head.id).await? {
                    left_out.insert(head.subject);
                }
            }
            free_text.retain(|text: &String| !is_withheld(text) && !text.trim().is_empty());
            Ok(Disclosure {
                free_text: free_text.into_iter().collect(),
                withheld_names: self
                    .shown
                    .people
                    .iter()
                    .flat_map(|people| people.names())
                    .collect(),
                left_out: left_out.into_iter().collect(),
            })
        })
    }

    /// Whether the chain's skeleton mentions a person whose name this view withholds.
    pub(crate) async fn holds_a_name(&self, chain: &str) -> Result<bool> {
        let Some(mut screen) = self.shown.screen() else {
            return Ok(false);
        };
        let mut found = false;
        let look = |entry: Entry| {
            found |= split(&entry.event, &mut screen).map_or(true, |split| split.mentions_someone)
        };
        self.showing(Parts::NONE)
            .walk(chain, Some(Layer::Outline), 0, look)
            .await?;
        Ok(found)
    }

    /// Everyone who is named in the latest `batches` of the record.
    pub(crate) fn people(&self, mut batches: i64) -> BoxFuture<'_, Result<People>> {
        Box::pin(async move {
            let (mut screen, mut before) = (Screen::default(), i64::MAX);
            while batches > 0 {
                let page = sqlx::query_as(
                    "SELECT n, lines FROM batches WHERE layers & 1 AND n < ? ORDER BY n DESC LIMIT ?",
                );
                let page: Vec<(i64, Vec<u8>)> = page
                    .bind(before)
                    .bind(BATCHES_AT_ONCE)
                    .fetch_all(&self.reading)
                    .await?;
                batches = if page.is_empty() {
                    0
                } else {
                    batches - BATCHES_AT_ONCE
                };
                for (place, lines) in page {
                    before = place;
                    learn_from(&lines, &mut screen)?;
                }
            }
            Ok(screen.people)
        })
    }
}

fn learn_from(frame: &[u8], screen: &mut Screen) -> Result<()> {
    for text in decompress(frame)?.lines() {
        // Most lines are calls, which name nobody and need not be parsed.
        if [r#""names":"#, r#""owner":""#, r#""kind":"sealed""#]
            .iter()
            .any(|mark| text.contains(mark))
        {
            let (line, chained) = Line::parse(text).map_err(Error::damaged)?;
            if let Some(event) = line.event(&chained, Parts::ALL) {
                split(&event, screen).map_err(Error::damaged)?;
            }
        }
    }
    Ok(())
}
