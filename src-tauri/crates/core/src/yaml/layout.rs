//! Where each value is written in a file's text, down to the byte.

use std::ops::Range;

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, Span, StrInput};

use super::parse::masked;

/// A value as it is written. An alias, like a scalar, has no entries.
pub(super) struct Written {
    pub span: Range<usize>,
    pub style: Style,
    pub entries: Vec<Entry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    /// A scalar or an alias beside its key.
    Word,
    /// In brackets or braces.
    Flow,
    /// Shaped by its lines: a map, a list, text after `|` or `>`, or nothing at all.
    Block,
}

/// An item of a list, or a key with its value.
pub(super) struct Entry {
    pub key: Option<String>,
    /// Of the key or the dash.
    pub start: usize,
    pub value: Written,
}

pub(super) struct Layout {
    pub root: Written,
    pub comments: Vec<Range<usize>>,
}

/// For a text that [`super::parse`] accepts, which bounds its depth.
pub(super) fn layout(text: &str) -> Option<Layout> {
    let masked = masked(text);
    let breaks = text.match_indices('\n').map(|(at, _)| at + 1);
    let mut reader = Reader {
        text,
        lines: [0].into_iter().chain(breaks).collect(),
        parser: Parser::new_from_str(&masked),
        done: 0,
        comments: Vec::new(),
    };
    let root = loop {
        if let start @ (Event::MappingStart(..), _) = reader.next()? {
            break reader.value(start)?;
        }
    };
    reader.pass_gap(|_| false);
    let comments = reader.comments;
    Some(Layout { root, comments })
}

struct Reader<'a> {
    text: &'a str,
    lines: Vec<usize>,
    parser: Parser<'a, StrInput<'a>>,
    /// Everything before this byte has been read.
    done: usize,
    comments: Vec<Range<usize>>,
}

impl<'a> Reader<'a> {
    fn next(&mut self) -> Option<(Event<'a>, Span)> {
        self.parser.next_event()?.ok()
    }

    fn byte(&self, marker: Marker) -> usize {
        let Some(&line) = self.lines.get(marker.line().saturating_sub(1)) else {
            return self.text.len();
        };
        let within = self.text[line..].char_indices().nth(marker.col());
        within.map_or(self.text.len(), |(at, _)| line + at)
    }

    /// Reads on between values, noting comments, up to the first byte that is `wanted`.
    fn pass_gap(&mut self, wanted: impl Fn(usize) -> bool) -> usize {
        while let Some(letter) = self.text[self.done..].chars().next() {
            let at = self.done;
            if wanted(at) {
                break;
            }
            self.done += letter.len_utf8();
            if letter == '#' {
                self.done = line_end(self.text, at);
                self.comments.push(at..self.done);
            }
        }
        self.done
    }

    /// Reads past the next `mark`, and gives its place.
    fn pass_mark(&mut self, mark: char) -> usize {
        let text = self.text;
        let at = self.pass_gap(|at| {
            // An anchor's name may hold a dash.
            let in_word = || text[..at].ends_with(char::is_alphanumeric);
            text[at..].starts_with(mark) && !(mark == '-' && in_word())
        });
        self.done = text.len().min(at + 1);
        at
    }

    fn value(&mut self, (event, span): (Event<'a>, Span)) -> Option<Written> {
        let (start, end) = (self.byte(span.start), self.byte(span.end));
        let (style, end) = match event {
            Event::MappingStart(..) => return self.collection(start, '{', '}'),
            Event::SequenceStart(..) => return self.collection(start, '[', ']'),
            Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty() => {
                self.done += usize::from(self.text[self.done..].starts_with(':'));
                return Some(leaf(self.done..self.done, Style::Block));
            }
            Event::Scalar(_, ScalarStyle::Literal | ScalarStyle::Folded, ..) => {
                // A comment may follow the `|`.
                let header = line_end(self.text, start);
                self.pass_gap(|at| at >= header);
                (Style::Block, end)
            }
            Event::Scalar(_, ScalarStyle::SingleQuoted | ScalarStyle::DoubleQuoted, ..) => {
                (Style::Word, start + quoted_length(&self.text[start..])?)
            }
            _ => (Style::Word, end),
        };
        self.pass_gap(|at| at >= start);
        self.done = start + self.text.get(start..end)?.trim_end().len();
        Some(leaf(start..self.done, style))
    }

    fn collection(&mut self, start: usize, open: char, close: char) -> Option<Written> {
        let is_flow = self.text[start..].starts_with(open);
        if is_flow {
            self.pass_mark(open);
        }
        let mut entries = Vec::new();
        loop {
            let first = self.next()?;
            let (key, start, event) = match &first.0 {
                Event::MappingEnd | Event::SequenceEnd => break,
                Event::Scalar(key, ..) if open == '{' => {
                    let key = Some(key.to_string());
                    (key, Some(self.value(first)?.span.start), self.next()?)
                }
                _ => (None, (!is_flow).then(|| self.pass_mark('-')), first),
            };
            let value = self.value(event)?;
            let start = start.unwrap_or(value.span.start);
            entries.push(Entry { key, start, value });
        }
        let (style, span) = match is_flow {
            true => (Style::Flow, start..self.pass_mark(close) + 1),
            false => (Style::Block, entries.first()?.start..self.done),
        };
        Some(Written {
            span,
            style,
            entries,
        })
    }
}

fn leaf(span: Range<usize>, style: Style) -> Written {
    Written {
        span,
        style,
        entries: Vec::new(),
    }
}

/// The parser's span of a quoted scalar can run on over the comment after it.
fn quoted_length(text: &str) -> Option<usize> {
    let mut letters = text.char_indices();
    let (_, quote) = letters.next()?;
    loop {
        let (at, letter) = letters.next()?;
        let escapes = match quote {
            '"' => letter == '\\',
            _ => text[at..].starts_with("''"),
        };
        if escapes {
            letters.next();
        } else if letter == quote {
            return Some(at + 1);
        }
    }
}

pub(super) fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |end| end + 1)
}

pub(super) fn line_end(text: &str, at: usize) -> usize {
    text[at..].find('\n').map_or(text.len(), |end| at + end)
}
