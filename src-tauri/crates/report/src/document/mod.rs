//! A page as plain data. Its two renderers are the only places where text meets markup.

pub mod html;
pub mod markdown;
#[cfg(test)]
mod tests;
mod timeline;

use std::fmt::Display;

pub use crate::compat::document::*;
pub use timeline::{Bar, Lanes};

#[derive(Default)]
pub struct Document {
    /// What sort of thing it is about, such as "Run 4f2a".
    pub kicker: String,
    pub title: String,
    pub blocks: Vec<Block>,
}

pub enum Block {
    Heading(String),
    Subheading(String),
    Paragraph(Vec<Text>),
    Quote(String),
    Verbatim {
        label: String,
        text: String,
    },
    Figures(Vec<(usize, &'static str)>),
    Facts(Vec<(&'static str, Text)>),
    List(Vec<Text>),
    Table {
        head: Vec<&'static str>,
        rows: Vec<Vec<Text>>,
    },
    Steps(Vec<HistoryStep>),
    Timeline(Lanes),
    /// Closed until the reader opens it.
    Folded {
        summary: String,
        blocks: Vec<Block>,
    },
}

pub struct HistoryStep {
    pub when: String,
    pub what: Text,
    pub quote: Option<String>,
}

#[derive(Clone, Default)]
pub struct Text {
    pub words: String,
    /// Followed only inside a site; a page by itself shows the words.
    pub link: Option<SitePlace>,
    pub tone: Option<Tone>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Good,
    Bad,
    Warning,
    Neutral,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SitePlace {
    Overview,
    Runs,
    Run(String),
    Finding(String),
    GameDay(String),
    /// The signed entries about a subject.
    Record(String),
}

impl SitePlace {
    /// From the top of the site.
    pub fn path(&self) -> String {
        match self {
            Self::Overview => "index.html".into(),
            Self::Runs => "runs.html".into(),
            Self::Run(id) => format!("runs/{id}.html"),
            Self::Finding(id) => format!("findings/{id}.html"),
            Self::GameDay(id) => format!("game-days/{id}.html"),
            Self::Record(id) => format!("record/{id}.jsonl"),
        }
    }
}

impl<T: Display> From<T> for Text {
    fn from(words: T) -> Self {
        Self {
            words: words.to_string(),
            link: None,
            tone: None,
        }
    }
}

impl Text {
    pub fn linked(words: impl Display, link: SitePlace) -> Self {
        Self {
            link: Some(link),
            ..words.into()
        }
    }

    pub fn badge(words: impl Display, tone: Tone) -> Self {
        Self {
            tone: Some(tone),
            ..words.into()
        }
    }
}

impl Document {
    pub fn new(kicker: impl Display, title: impl Display) -> Self {
        Self {
            kicker: kicker.to_string(),
            title: title.to_string(),
            blocks: Vec::new(),
        }
    }

    pub fn add(&mut self, block: Block) {
        self.blocks.push(block);
    }

    pub fn say(&mut self, text: impl Into<Text>) {
        self.add(Block::Paragraph(vec![text.into()]));
    }

    /// Leaves out the facts that have no value.
    pub fn facts(&mut self, facts: impl IntoIterator<Item = (&'static str, Option<Text>)>) {
        let known = facts
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)));
        self.add(Block::Facts(
            known.filter(|(_, value)| !value.words.is_empty()).collect(),
        ));
    }

    /// Left out, heading and all, if the block is empty.
    pub fn section(&mut self, heading: &str, block: Block) {
        let is_empty = match &block {
            Block::List(items) => items.is_empty(),
            Block::Table { rows, .. } => rows.is_empty(),
            Block::Steps(steps) => steps.is_empty(),
            _ => false,
        };
        if !is_empty {
            self.blocks.extend([Block::Heading(heading.into()), block]);
        }
    }

    /// Adds another page as a section of this one.
    pub fn append(&mut self, other: Self) {
        self.add(Block::Heading(format!("{}: {}", other.kicker, other.title)));
        self.blocks
            .extend(other.blocks.into_iter().map(|block| match block {
                Block::Heading(text) => Block::Subheading(text),
                other => other,
            }));
    }
}

/// Splits at the backticks that sentences put around a tool's name: odd pieces are code.
fn pieces(words: &str) -> impl Iterator<Item = (bool, &str)> {
    let pieces = if words.matches('`').count().is_multiple_of(2) {
        usize::MAX
    } else {
        1
    };
    words
        .splitn(pieces, '`')
        .enumerate()
        .map(|(index, piece)| (index % 2 == 1, piece))
}

/// XML forbids most control characters, and some others would reorder the text around them.
fn printable(letter: char) -> char {
    let hidden = matches!(letter, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
    if hidden || (letter.is_control() && !matches!(letter, '\n' | '\t')) {
        '\u{fffd}'
    } else {
        letter
    }
}
