//! Changes a file's text until it reads as another tree, one small splice at a time.
//!
//! The text is parsed again after each splice, so a result always reads as what was wanted, even
//! where an anchor carried a change to other places.

use std::ops::Range;

use super::layout::{Entry, Style, Written, layout, line_end, line_start};
use super::write::{beside_key, flow_pair};
use super::{Node, Value, block, flow, parse};

/// Far more than any form changes at once.
const SPLICES: usize = 1_000;

/// `text` as it reads `wanted`, with every comment and each line that need not change.
pub(crate) fn rewrite(text: &str, wanted: &Node) -> Option<String> {
    let is_json = serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    let mut text = text.to_owned();
    for _ in 0..SPLICES {
        let now = parse(&text).ok()?;
        if now.reads_as(wanted) {
            return Some(text);
        }
        let layout = layout(&text)?;
        let file = File {
            text: &text,
            comments: &layout.comments,
            is_json,
        };
        text = file
            .change_inside(&layout.root, &now, wanted)
            .filter(|changed| *changed != text)?;
    }
    None
}

struct File<'a> {
    text: &'a str,
    comments: &'a [Range<usize>],
    is_json: bool,
}

impl File<'_> {
    /// The text after one change among the entries, or `None` if the value must be written anew.
    fn change_inside(&self, written: &Written, now: &Node, wanted: &Node) -> Option<String> {
        written.entries.first()?;
        match (&now.value, &wanted.value) {
            (Value::Map(_), Value::Map(_)) => self.change_map(written, now, wanted),
            (Value::List(old), Value::List(new)) => self.change_list(written, old, new),
            _ => None,
        }
    }

    fn change_map(&self, map: &Written, now: &Node, wanted: &Node) -> Option<String> {
        let place = |key: &str| {
            let mut entries = map.entries.iter();
            entries.position(|entry| entry.key.as_deref() == Some(key))
        };
        let mut old_keys = now.fields().iter().map(|field| field.key.as_str());
        old_keys.clone().find(|key| wanted.get(key).is_some())?;
        let mut after = map.entries.len();
        for field in wanted.fields() {
            let (old, index) = (now.get(&field.key), place(&field.key));
            match (old, index) {
                (Some(old), _) if old.reads_as(&field.node) => {}
                (Some(old), Some(index)) => return Some(self.change(map, index, old, &field.node)),
                // It is new, or it came through `<<` and is now overridden.
                _ => return Some(self.insert(map, after, Some(&field.key), &field.node)),
            }
            after = index.map_or(after, |index| index + 1);
        }
        self.remove(map, place(old_keys.find(|key| wanted.get(key).is_none())?)?)
    }

    fn change_list(&self, list: &Written, old: &[Node], new: &[Node]) -> Option<String> {
        let pairs = old.iter().zip(new);
        let index = pairs.take_while(|(old, new)| old.reads_as(new)).count();
        let among = |item: &Node, items: &[Node]| items.iter().any(|other| other.reads_as(item));
        let (Some(was), Some(is)) = (old.get(index), new.get(index)) else {
            return match new.get(index) {
                Some(is) => Some(self.insert(list, index, None, is)),
                None => self.remove(list, index),
            };
        };
        match (among(was, &new[index..]), among(is, &old[index..])) {
            (_, true) => self.remove(list, index),
            (true, false) => Some(self.insert(list, index, None, is)),
            (false, false) => Some(self.change(list, index, was, is)),
        }
    }

    fn change(&self, parent: &Written, index: usize, now: &Node, wanted: &Node) -> String {
        let Entry { key, start, value } = &parent.entries[index];
        if let Some(changed) = self.change_inside(value, now, wanted) {
            return changed;
        }
        if parent.style == Style::Flow {
            let space = if value.span.is_empty() { " " } else { "" };
            let new = format!("{space}{}", self.in_flow(None, wanted));
            return self.splice(value.span.clone(), &new);
        }
        let lines = self.in_block(*start, key.as_deref(), wanted);
        let was_braced = value.style == Style::Flow && !value.entries.is_empty();
        if was_braced || (value.style != Style::Block && !lines.contains('\n')) {
            return self.splice(value.span.clone(), &beside_key(wanted));
        }
        self.splice(*start..line_end(self.text, value.span.end), &lines)
    }

    fn insert(&self, parent: &Written, index: usize, key: Option<&str>, node: &Node) -> String {
        let before = index.checked_sub(1).map(|index| &parent.entries[index]);
        let beside = before.unwrap_or(&parent.entries[0]);
        let new_line = format!("\n{:1$}", "", self.lead(beside.start).chars().count());
        let (entry, gap, end) = if parent.style == Style::Flow {
            let own_line = self.lead(beside.start).trim().is_empty();
            let gap = format!(",{}", if own_line { &new_line } else { " " });
            (self.in_flow(key, node), gap, beside.value.span.end)
        } else {
            let end = line_end(self.text, beside.value.span.end);
            (self.in_block(beside.start, key, node), new_line, end)
        };
        match before {
            Some(_) => self.splice(end..end, &(gap + &entry)),
            None => self.splice(beside.start..beside.start, &(entry + &gap)),
        }
    }

    /// `None` for the only entry, since a block cannot be empty.
    fn remove(&self, parent: &Written, index: usize) -> Option<String> {
        parent.entries.get(1)?;
        let Entry { start, value, .. } = &parent.entries[index];
        let own_lines = parent.style == Style::Block && self.lead(*start).trim().is_empty();
        let gone = match parent.entries.get(index + 1) {
            _ if own_lines => {
                let end = self.text.len().min(line_end(self.text, value.span.end) + 1);
                line_start(self.text, *start)..end
            }
            Some(next) => *start..next.start,
            None => parent.entries[index - 1].value.span.end..value.span.end,
        };
        Some(self.splice(gone, ""))
    }

    /// What stands before `at` on its line.
    fn lead(&self, at: usize) -> &str {
        &self.text[line_start(self.text, at)..at]
    }

    /// An entry's lines, for a place that is already indented as far as `start`.
    fn in_block(&self, start: usize, key: Option<&str>, node: &Node) -> String {
        let indent = self.lead(start).chars().count();
        let lines = key.map_or_else(|| node.item(indent), |key| block(key, node, indent));
        lines.trim().to_owned()
    }

    fn in_flow(&self, key: Option<&str>, node: &Node) -> String {
        match (key, self.is_json) {
            (Some(key), true) => format!("{}: {}", serde_json::Value::from(key), node.json()),
            (None, true) => node.json().to_string(),
            (Some(key), false) => flow_pair(key, node),
            (None, false) => flow(node),
        }
    }

    /// Comments in what goes are put on lines of their own, above it.
    fn splice(&self, gone: Range<usize>, new: &str) -> String {
        let (above, line) = self.text.split_at(line_start(self.text, gone.start));
        let indent = &line[..line.len() - line.trim_start_matches(' ').len()];
        let comments: String = (self.comments.iter())
            .filter(|comment| gone.contains(&comment.start))
            .map(|comment| format!("{indent}{}\n", &self.text[comment.clone()]))
            .collect();
        let (lead, rest) = (self.lead(gone.start), &self.text[gone.end..]);
        [above, &comments, lead, new, rest].concat()
    }
}
