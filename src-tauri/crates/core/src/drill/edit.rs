//! Writes drill files, and changes them without disturbing what their authors wrote.

use std::ops::Range;

use super::{Drill, Expectation, Hypothesis};
use crate::yaml::{self, Field, Mistake, Node, Value, block, flow, minimal};

/// A new file for the drill, with no defaults spelled out.
pub fn to_yaml(drill: &Drill) -> Result<String, String> {
    let root = minimal(drill).map_err(|it| it.message)?;
    let sections = root
        .fields()
        .iter()
        .map(|field| match block(&field.key, &field.node, 0) {
            section if section.lines().count() > 1 => format!("\n{section}\n"),
            line => line,
        });
    Ok(sections
        .collect::<String>()
        .replace("\n\n\n", "\n\n")
        .trim_end()
        .to_owned()
        + "\n")
}

/// The hypothesis as the file has it, with any `${env.NAME}` unread.
pub fn written_hypothesis(text: &str) -> Option<Hypothesis> {
    yaml::read(&yaml::parse(text).ok()?.field("hypothesis")?.node).ok()
}

/// `text` with this hypothesis. Every comment stays, and so does each line that did not change.
pub fn with_hypothesis(text: &str, hypothesis: &Hypothesis) -> Result<String, String> {
    let says_it = |edited: &String| written_hypothesis(edited).as_ref() == Some(hypothesis);
    let root = yaml::parse(text).map_err(|it| it.message)?;
    let file = Lines(text.lines().collect());
    let edited = file.edit_parts(&root, hypothesis).filter(says_it);
    let edited = match edited {
        Some(edited) => edited,
        None => file
            .rewrite_whole(&root, hypothesis)
            .map_err(|it| it.message)?,
    };
    let others = |root: &Node| -> Vec<String> {
        let fields = root
            .fields()
            .iter()
            .filter(|it| !yaml::same_word(&it.key, "hypothesis"));
        fields.map(|it| flow(&it.node)).collect()
    };
    match yaml::parse(&edited) {
        Ok(after) if says_it(&edited) && others(&after) == others(&root) => Ok(edited),
        _ => Err("this file's layout cannot be edited safely; change it in a text editor".into()),
    }
}

struct Lines<'a>(Vec<&'a str>);

impl Lines<'_> {
    fn rewrite_whole(&self, root: &Node, hypothesis: &Hypothesis) -> Result<String, Mistake> {
        let written = block("hypothesis", &minimal(hypothesis)?, 0);
        let all = self.0.len();
        Ok(match root.field("hypothesis") {
            Some(field) => {
                let span = self.span(field);
                self.text(0..span.start)
                    + &self.comments(span.clone())
                    + &written
                    + &self.text(span.end..all)
            }
            None => format!("{}\n\n{written}", self.text(0..all).trim_end()),
        })
    }

    /// `None` unless the hypothesis is a block with a statement and a list of `- ` items.
    fn edit_parts(&self, root: &Node, new: &Hypothesis) -> Option<String> {
        let node = &root.field("hypothesis")?.node;
        let old: Hypothesis = yaml::read(node).ok()?;
        let (statement, expect) = (node.field("statement")?, node.field("expect")?);
        let mut edits = vec![(
            self.span(expect),
            self.expectations(expect, &old.expect, &new.expect)?,
        )];
        if old.statement != new.statement {
            let span = self.span(statement);
            let written = block(
                "statement",
                &minimal(&new.statement).ok()?,
                statement.at.column - 1,
            );
            // Below its first line, a `#` is part of the statement.
            edits.push((
                span.clone(),
                self.comments(span.start..span.start + 1) + &written,
            ));
        }
        edits.sort_by_key(|(span, _)| span.start);
        let (mut edited, mut done) = (String::new(), 0);
        for (span, written) in edits {
            edited += &(self.text(done..span.start.max(done)) + &written);
            done = span.end;
        }
        Some(edited + &self.text(done..self.0.len()))
    }

    fn expectations(
        &self,
        field: &Field,
        old: &[Expectation],
        new: &[Expectation],
    ) -> Option<String> {
        let Value::List(items) = &field.node.value else {
            return None;
        };
        let span = self.span(field);
        let first_line = self.0.get(items.first()?.at.line - 1)?;
        let indent = first_line
            .find("- ")
            .filter(|_| items[0].at.line > field.at.line)?;
        // An item takes the comments above it along.
        let mut ends: Vec<usize> = items[1..]
            .iter()
            .map(|it| self.trim(it.at.line - 1))
            .collect();
        ends.push(span.end);
        let starts = [field.at.line].into_iter().chain(ends.clone());
        let chunks: Vec<Range<usize>> = starts.zip(ends).map(|(start, end)| start..end).collect();
        let left_behind = |index: usize| match old.get(index) {
            Some(gone) if !new.contains(gone) => self.comments(chunks[index].clone()),
            _ => String::new(),
        };
        let mut written = self.text(span.start..field.at.line);
        for (index, expectation) in new.iter().enumerate() {
            written += &left_behind(index);
            written += &match old.iter().position(|it| it == expectation) {
                Some(kept) => self.text(chunks[kept].clone()),
                None => minimal(expectation).ok()?.item(indent),
            };
        }
        Some(written + &(new.len()..old.len()).map(left_behind).collect::<String>())
    }

    /// The lines of a key and its value.
    fn span(&self, field: &Field) -> Range<usize> {
        let ends_it = |line: &&str| {
            let words = line.trim_start();
            let indent = line.len() - words.len();
            let beside = indent + 1 == field.at.column && !words.starts_with("- ");
            !is_blank(line) && (indent + 1 < field.at.column || beside)
        };
        let after = self.0.get(field.at.line..).unwrap_or_default();
        let end = field.at.line + after.iter().position(ends_it).unwrap_or(after.len());
        field.at.line - 1..self.trim(end)
    }

    /// Steps back from `end` over the blank lines and comments that introduce what follows.
    fn trim(&self, end: usize) -> usize {
        self.0
            .iter()
            .take(end)
            .rposition(|line| !is_blank(line))
            .map_or(0, |last| last + 1)
    }

    fn text(&self, span: Range<usize>) -> String {
        self.0
            .get(span)
            .unwrap_or_default()
            .iter()
            .map(|line| format!("{line}\n"))
            .collect()
    }

    /// The comments in lines that are about to go, each on a line of its own.
    fn comments(&self, span: Range<usize>) -> String {
        let comment = |line: &&str| {
            let indent = line.len() - line.trim_start().len();
            let (at, _) = line.match_indices('#').find(|&(at, _)| {
                let before = &line[..at];
                let quoted = before.matches('"').count() % 2 == 1;
                !quoted && (before.is_empty() || before.ends_with(' '))
            })?;
            Some(format!("{:indent$}{}\n", "", &line[at..]))
        };
        self.0
            .get(span)
            .unwrap_or_default()
            .iter()
            .filter_map(comment)
            .collect()
    }
}

fn is_blank(line: &str) -> bool {
    line.trim_start().is_empty() || line.trim_start().starts_with('#')
}
