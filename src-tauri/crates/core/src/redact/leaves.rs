//! Where each value of a JSON text stands. Secrets are cut out in place, so that the rest keeps its
//! order, its spacing and every digit.

use std::fmt::Write;
use std::ops::Range;

/// Visits each value with its JSON pointer, a list or an object after what is in it. A string's span
/// has its quotes. It stops after the first whole value, and takes a text that was cut short.
pub fn visit(text: &str, mut visit: impl FnMut(&str, Range<usize>)) {
    struct Open {
        start: usize,
        pointer_length: usize,
        /// The next item's, in a list.
        index: Option<usize>,
    }
    let (bytes, mut place) = (text.as_bytes(), 0);
    let (mut open, mut pointer, mut wants_key) = (Vec::<Open>::new(), String::new(), false);
    while let Some(&letter) = bytes.get(place) {
        let mut start = place;
        place += 1;
        if letter.is_ascii_whitespace() || letter == b':' {
            continue;
        }
        if letter == b',' {
            wants_key = open.last().is_some_and(|parent| parent.index.is_none());
            continue;
        }
        if let b'}' | b']' = letter {
            let Some(closed) = open.pop() else { return };
            pointer.truncate(closed.pointer_length);
            (start, wants_key) = (closed.start, false);
        } else {
            place = token_end(bytes, start);
            if let Some(parent) = open.last_mut() {
                if let Some(index) = &mut parent.index {
                    pointer.truncate(parent.pointer_length);
                    let _ = write!(pointer, "/{index}");
                    *index += 1;
                } else if std::mem::take(&mut wants_key) {
                    let key = super::view::View::of_string(&text[unquoted(text, start..place)]);
                    pointer.truncate(parent.pointer_length);
                    let _ = write!(
                        pointer,
                        "/{}",
                        key.text.replace('~', "~0").replace('/', "~1")
                    );
                    continue;
                }
            }
            if let b'{' | b'[' = letter {
                wants_key = letter == b'{';
                open.push(Open {
                    start,
                    pointer_length: pointer.len(),
                    index: (letter == b'[').then_some(0),
                });
                continue;
            }
        }
        visit(&pointer, start..place);
        if open.is_empty() {
            return;
        }
    }
}

fn token_end(bytes: &[u8], start: usize) -> usize {
    let mut place = start + 1;
    match bytes[start] {
        b'{' | b'[' => {}
        quote @ (b'"' | b'\'') => {
            while let Some(&letter) = bytes.get(place) {
                place += if letter == b'\\' { 2 } else { 1 };
                if letter == quote {
                    break;
                }
            }
        }
        _ => {
            let is_within =
                |letter: &&u8| !letter.is_ascii_whitespace() && !b",:]}".contains(letter);
            place += bytes[place..].iter().take_while(is_within).count();
        }
    }
    place.min(bytes.len())
}

/// A value's span, less its quotes if it has any.
pub fn unquoted(text: &str, span: Range<usize>) -> Range<usize> {
    let value = &text[span.clone()];
    match value.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            span.start + 1..span.end - usize::from(value[1..].ends_with(quote))
        }
        _ => span,
    }
}

/// The strings and numbers in the value that `text` starts with.
pub fn scalars(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    visit(text, |_, span| {
        let value = &text[span.clone()];
        if !value.starts_with(['{', '[']) && !["null", "true", "false"].contains(&value) {
            found.push(unquoted(text, span));
        }
    });
    found
}
