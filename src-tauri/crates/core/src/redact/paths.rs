//! The values that a drill's `redact.paths` name.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use serde_json_path::JsonPath;

use super::hit::{self, Hit};
use super::view::View;
use super::{leaves, named};
use crate::drill::field_path;
use crate::json;

/// How deep JSON is looked for in the strings of JSON.
const MOST_NESTED: usize = 4;

pub struct Paths {
    paths: Vec<JsonPath>,
    /// The last name of each path that has one.
    names: Vec<String>,
    search: Option<Regex>,
}

impl Paths {
    pub fn new(sources: &[String]) -> Self {
        let names: Vec<_> = sources.iter().filter_map(|path| last_name(path)).collect();
        let mut any: Vec<_> = names.iter().map(|name| regex::escape(name)).collect();
        // `card` must not hide `card_number`.
        any.sort_by_key(|name| std::cmp::Reverse(name.len()));
        let paths = sources.iter().filter_map(|path| field_path(path).ok());
        Self {
            paths: paths.collect(),
            search: (!any.is_empty())
                .then(|| Regex::new(&any.join("|")).ok())
                .flatten(),
            names,
        }
    }

    pub fn find(&self, text: &str) -> Vec<Hit> {
        let is_plainly_named =
            self.names.len() == self.paths.len() && self.names.iter().all(|name| name.is_ascii());
        if self.paths.is_empty() || (is_plainly_named && !self.are_named_in(text)) {
            return vec![];
        }
        self.find_at(text, 0)
    }

    pub fn are_named_in(&self, text: &str) -> bool {
        let search = self.search.as_ref();
        search.is_some_and(|search| search.is_match(text))
    }

    /// In a JSON document, or else in each line that ends with one, and by name in all the rest.
    fn find_at(&self, text: &str, depth: usize) -> Vec<Hit> {
        if let Some(hits) = self.in_document(text, depth) {
            return hits;
        }
        let (mut hits, mut unread_from, mut end) = (Vec::new(), 0, 0);
        let by_name = |span: Range<usize>| {
            let found = hit::in_every_view(&text[span.clone()], |text| match &self.search {
                Some(search) => named::find_given(text, search),
                None => vec![],
            });
            found.into_iter().map(move |hit| hit.moved(span.start))
        };
        for line in text.split_inclusive('\n') {
            let start = end;
            end += line.len();
            // An indented line is a part of a larger document, where the paths lead elsewhere.
            let Some(opening) = line
                .find(['{', '['])
                .filter(|_| !line.starts_with([' ', '\t']))
            else {
                continue;
            };
            if line[..opening].trim_end().ends_with("\":") || line[..opening].ends_with('=') {
                continue;
            }
            if let Some(found) = self.in_document(&line[opening..], depth) {
                hits.extend(by_name(unread_from..start + opening));
                hits.extend(found.into_iter().map(|hit| hit.moved(start + opening)));
                unread_from = end;
            }
        }
        hits.extend(by_name(unread_from..text.len()));
        hits
    }

    fn in_document(&self, text: &str, depth: usize) -> Option<Vec<Hit>> {
        let start = text.len() - text.trim_start_matches('\u{feff}').trim_start().len();
        let text = Some(&text[start..]).filter(|text| text.starts_with(['{', '[']))?;
        let document = json::read(text)?;
        let nodes = self
            .paths
            .iter()
            .flat_map(|path| path.query_located(&document).all());
        let wanted: HashSet<_> = nodes
            .map(|node| node.location().to_json_pointer())
            .collect();
        let mut hits = Vec::new();
        leaves::visit(text, |pointer, span| {
            let value = &text[span.clone()];
            if wanted.contains(pointer) {
                let scalars = leaves::scalars(value).into_iter();
                hits.extend(
                    scalars.map(|scalar| Hit::new(value, scalar).moved(start + span.start)),
                );
            } else if depth < MOST_NESTED && value.starts_with('"') && self.are_named_in(value) {
                let inside = leaves::unquoted(text, span);
                let view = View::of_string(&text[inside.clone()]);
                let found = self.find_at(&view.text, depth + 1).into_iter();
                hits.extend(found.map(|hit| hit.into_written(&view).moved(start + inside.start)));
            }
        });
        Some(hits)
    }
}

fn last_name(path: &str) -> Option<String> {
    static STEP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\[ *\?[^\]]*\]|'([^']+)'|"([^"]+)"|([\pL_][\w-]*)"#).expect("a fixed pattern")
    });
    let names = STEP.captures_iter(path);
    let names = names.filter_map(|step| step.iter().skip(1).flatten().next());
    names.last().map(|name| name.as_str().to_owned())
}
