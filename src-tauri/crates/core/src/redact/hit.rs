//! A secret at a place in a text, and how it is cut out.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::view::View;

#[derive(Clone, Debug)]
pub struct Hit {
    pub span: Range<usize>,
    /// Without its escapes. Empty for a later piece of a secret that was streamed.
    pub secret: String,
}

impl Hit {
    pub fn new(text: &str, span: Range<usize>) -> Self {
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        let secret = View::of_string(&text[span.clone()]).text.into_owned();
        Self { span, secret }
    }

    pub fn moved(self, by: usize) -> Self {
        let span = self.span.start + by..self.span.end + by;
        Self { span, ..self }
    }

    pub fn into_written(self, view: &View) -> Self {
        let span = view.written(self.span);
        Self { span, ..self }
    }
}

/// What `find` finds in the text as it stands, and under each layer of escapes and colours.
pub fn in_every_view(text: &str, find: impl Fn(&str) -> Vec<Range<usize>>) -> Vec<Hit> {
    let (mut view, mut hits, mut settled) = (View::of(text), Vec::new(), Vec::<Hit>::new());
    loop {
        let mut whole = Vec::new();
        for span in find(&view.text) {
            let hit = Hit::new(&view.text, span);
            let is_quoted = view.text[hit.span.end..].starts_with(['"', '\'']);
            let hit = hit.into_written(&view);
            // Once its escapes are off, a value's own quotes look like its end, or hide it.
            let next = settled.partition_point(|known| known.span.end <= hit.span.start);
            if settled
                .get(next)
                .is_none_or(|known| hit.span.start < known.span.start)
            {
                let found = if is_quoted { &mut whole } else { &mut hits };
                found.push(hit);
            }
        }
        settled.extend(whole);
        settled = merged(settled);
        if !view.deepen() {
            // Of two that cover the same place, the deeper has the secret as it really is.
            hits.reverse();
            hits.extend(settled);
            return merged(hits);
        }
    }
}

/// In order, and apart from each other.
pub fn merged(mut hits: Vec<Hit>) -> Vec<Hit> {
    hits.retain(|hit| !hit.span.is_empty());
    hits.sort_by_key(|hit| (hit.span.start, std::cmp::Reverse(hit.span.end)));
    let mut merged: Vec<Hit> = Vec::new();
    for hit in hits {
        match merged.last_mut() {
            Some(last) if hit.span.start < last.span.end => {
                last.span.end = last.span.end.max(hit.span.end);
            }
            _ => merged.push(hit),
        }
    }
    merged
}

/// `hits` are merged.
pub fn replaced(text: &str, hits: &[Hit], mark: impl Fn(&str) -> String) -> String {
    let (mut clean, mut done) = (String::with_capacity(text.len()), 0);
    for Hit { span, secret } in hits {
        clean.push_str(&text[done..span.start]);
        if !secret.is_empty() {
            let quote = quote_for_number(text, span.clone()).unwrap_or_default();
            clean.extend([quote, &mark(secret), quote]);
        }
        done = span.end;
    }
    clean + &text[done..]
}

/// A number in JSON becomes a string, so that the document still parses. Its quotes are escaped as
/// those of the name before it are.
fn quote_for_number(text: &str, span: Range<usize>) -> Option<&str> {
    static LEAD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(\\*")(?:\s|\\+n)*[:,](?:[\s\[0-9,.-]|\\+n)*\z"#).expect("a fixed pattern")
    });
    let follows = text[span.end..].trim_start();
    let is_value = follows.is_empty() || follows.starts_with([',', '}', ']', '\\']);
    if !is_value || follows.trim_start_matches('\\').starts_with('"') {
        return None;
    }
    text[span.clone()].parse::<f64>().ok()?;
    let lead = &text[text.ceil_char_boundary(span.start.saturating_sub(256))..span.start];
    Some(LEAD.captures(lead)?.get(1)?.as_str())
}
