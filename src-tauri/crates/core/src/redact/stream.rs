//! Finds a secret that is spread over server-sent events, by joining each field's pieces.

use std::collections::BTreeMap;
use std::ops::Range;

use super::hit::Hit;
use super::leaves;
use super::view::View;

pub fn find(text: &str, find: impl Fn(&str) -> Vec<Hit>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for pieces in fields(text).into_values().filter(|pieces| pieces.len() > 1) {
        let views: Vec<_> = pieces
            .iter()
            .map(|piece| View::of_string(&text[piece.clone()]))
            .collect();
        let whole: String = views.iter().map(|view| &*view.text).collect();
        let (found, mut end) = (super::hit::merged(find(&whole)), 0);
        for (piece, view) in pieces.iter().zip(&views) {
            let start = end;
            end += view.text.len();
            let first = found.partition_point(|hit| hit.span.end <= start);
            for Hit { span, secret } in found[first..].iter().take_while(|hit| hit.span.start < end)
            {
                let part = Hit {
                    span: span.start.max(start) - start..span.end.min(end) - start,
                    secret: if span.start < start { "" } else { secret }.into(),
                };
                hits.push(part.into_written(view).moved(piece.start));
            }
        }
    }
    hits
}

/// By JSON pointer: where each piece of that field's text stands.
fn fields(text: &str) -> BTreeMap<String, Vec<Range<usize>>> {
    let mut fields = BTreeMap::<String, Vec<_>>::new();
    if !text.contains("\ndata:") {
        return fields;
    }
    let mut end = 0;
    for line in text.split_inclusive('\n') {
        end += line.len();
        let Some(data) = line.strip_prefix("data:").map(str::trim_start) else {
            continue;
        };
        let (start, data) = (end - data.len(), data.trim_end());
        let mut add = |pointer: &str, span: Range<usize>| {
            let pieces = fields.entry(pointer.into()).or_default();
            pieces.push(start + span.start..start + span.end);
        };
        if !data.starts_with('{') {
            add("", 0..data.len());
            continue;
        }
        leaves::visit(data, |pointer, span| {
            if data[span.clone()].starts_with('"') {
                add(pointer, leaves::unquoted(data, span));
            }
        });
    }
    fields
}
