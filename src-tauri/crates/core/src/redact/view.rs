//! A text with one layer of escapes and colours taken off, which knows where each part came from.

use std::borrow::Cow;
use std::ops::Range;

use memchr::{memchr, memchr3};

/// JSON inside JSON inside JSON, with colours inside that.
const MOST_LAYERS: usize = 4;

pub struct View<'a> {
    pub text: Cow<'a, str>,
    /// For each layer taken off, the outermost first: its escapes, in order.
    layers: Vec<Vec<Escape>>,
}

struct Escape {
    written: Range<u32>,
    read: Range<u32>,
}

impl<'a> View<'a> {
    pub fn of(text: &'a str) -> Self {
        Self {
            text: text.into(),
            layers: Vec::new(),
        }
    }

    /// What is between the quotes of a JSON string, as its reader gets it.
    pub fn of_string(inside: &'a str) -> Self {
        let mut view = Self::of(inside);
        view.take_off(|bytes| memchr(b'\\', bytes));
        view
    }

    /// False if there was nothing more to take off.
    pub fn deepen(&mut self) -> bool {
        let has_colours = memchr(0x1b, self.text.as_bytes()).is_some();
        self.layers.len() < MOST_LAYERS
            && self.take_off(|bytes| match has_colours {
                true => {
                    (bytes.iter()).position(|letter| matches!(letter, b'\\' | b'%' | b'&' | 0x1b))
                }
                false => memchr3(b'\\', b'%', b'&', bytes),
            })
    }

    /// `find` gives the first place at which an escape may begin.
    fn take_off(&mut self, find: impl Fn(&[u8]) -> Option<usize>) -> bool {
        let (mut plain, mut escapes) = (String::new(), Vec::new());
        let (mut done, mut from) = (0, 0);
        while let Some(ahead) = find(&self.text.as_bytes()[from..]) {
            let start = from + ahead;
            from = start + 1;
            let Some((length, letter)) = escape(&self.text[start..]) else {
                continue;
            };
            plain.push_str(&self.text[done..start]);
            let read_from = plain.len() as u32;
            plain.extend(letter);
            (done, from) = (start + length, start + length);
            escapes.push(Escape {
                written: start as u32..done as u32,
                read: read_from..plain.len() as u32,
            });
        }
        if escapes.is_empty() {
            return false;
        }
        self.text = (plain + &self.text[done..]).into();
        self.layers.push(escapes);
        true
    }

    /// Where a part of this view stands in the text as it was written.
    pub fn written(&self, span: Range<usize>) -> Range<usize> {
        self.layers.iter().rev().fold(span, |span, escapes| {
            let shifted = |place: usize, passed: usize| match passed.checked_sub(1) {
                Some(last) => {
                    let Escape { written, read } = &escapes[last];
                    place + written.end as usize - read.end as usize
                }
                None => place,
            };
            // A colour at either edge stays outside.
            let before = escapes.partition_point(|escape| escape.read.end as usize <= span.start);
            let within = escapes.partition_point(|escape| (escape.read.start as usize) < span.end);
            shifted(span.start, before)..shifted(span.end, within.max(before))
        })
    }
}

/// The length of the escape that `text` starts with, and the letter that it stands for.
fn escape(text: &str) -> Option<(usize, Option<char>)> {
    let hex = |digits: Range<usize>| {
        let digits = text.get(digits).filter(|digits| !digits.starts_with('+'))?;
        u16::from_str_radix(digits, 16).ok()
    };
    let ascii = |code: u16| char::from_u32(code.into()).filter(char::is_ascii);
    let (length, letter) = match text.as_bytes() {
        [0x1b, b'[', rest @ ..] => {
            let is_setting = |letter: &&u8| letter.is_ascii_digit() || b";:?".contains(letter);
            let settings = rest.iter().take_while(is_setting).count();
            let is_ended = rest.get(settings)?.is_ascii_alphabetic();
            return is_ended.then_some((settings + 3, None));
        }
        [b'\\', b'u', ..] => {
            let low = hex(8..12).filter(|_| text[6..].starts_with("\\u"));
            let letter = char::decode_utf16([hex(2..6)?].into_iter().chain(low))
                .next()?
                .ok()?;
            (6 * letter.len_utf16(), letter)
        }
        [b'\\', b'x', ..] => (4, ascii(hex(2..4)?)?),
        [b'\\', b'0', b'3', b'3', ..] => (4, '\u{1b}'),
        [b'\\', b'n', ..] => (2, '\n'),
        [b'\\', b'r', ..] => (2, '\r'),
        [b'\\', b't', ..] => (2, '\t'),
        [b'\\', sign @ (b'\\' | b'"' | b'\'' | b'/'), ..] => (2, char::from(*sign)),
        [b'%', ..] => (3, ascii(hex(1..3)?)?),
        [b'&', b'q', b'u', b'o', b't', b';', ..] => (6, '"'),
        [b'&', b'l', b't', b';', ..] => (4, '<'),
        [b'&', b'g', b't', b';', ..] => (4, '>'),
        _ => return None,
    };
    Some((length, Some(letter)))
}
