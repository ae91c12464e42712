//! Text for a terminal. Whatever is put on a page is shown as text: only a tone adds escape codes.

use std::fmt::{Display, Write};

use clap::builder::styling::{AnsiColor, Style};
use drillbook_core::clock::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Good,
    Bad,
    Warning,
}

impl Tone {
    pub fn of(self, text: impl Display) -> Cell {
        Cell {
            text: defused(&text.to_string()),
            tone: self,
        }
    }

    fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Good => AnsiColor::Green.on_default().bold(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Warning => AnsiColor::Yellow.on_default().bold(),
        }
    }
}

pub struct Cell {
    text: String,
    tone: Tone,
}

impl<T: Display> From<T> for Cell {
    fn from(text: T) -> Self {
        Tone::Plain.of(text)
    }
}

#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn line(&mut self, text: impl Into<Cell>) -> &mut Self {
        self.words([text.into()])
    }

    /// One line of several tones, with a space between them.
    pub fn words(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        for (index, cell) in cells.into_iter().enumerate() {
            self.0.push_str(if index == 0 { "" } else { " " });
            self.push(&cell);
        }
        self.0.push('\n');
        self
    }

    /// A title, set off from what comes before it.
    pub fn heading(&mut self, text: impl Display) -> &mut Self {
        if !self.0.trim().is_empty() {
            self.0.push('\n');
        }
        self.line(Tone::Strong.of(text))
    }

    /// Aligned columns, each cell on one line. With no `titles`, the rows are indented instead.
    pub fn table(
        &mut self,
        titles: &[&str],
        rows: impl IntoIterator<Item = Vec<Cell>>,
    ) -> &mut Self {
        let head = (!titles.is_empty())
            .then(|| titles.iter().map(|title| Tone::Faint.of(title)).collect());
        let mut rows: Vec<Vec<Cell>> = head.into_iter().chain(rows).collect();
        let mut widths = Vec::new();
        for (column, cell) in rows.iter_mut().flat_map(|row| row.iter_mut().enumerate()) {
            cell.text = cell.text.trim_end().replace(['\n', '\t'], " ");
            widths.resize(widths.len().max(column + 1), 0);
            widths[column] = cell.text.chars().count().max(widths[column]);
        }
        for row in &rows {
            let mut gap = if titles.is_empty() { 2 } else { 0 };
            for (cell, width) in row.iter().zip(&widths) {
                if !cell.text.is_empty() {
                    self.0
                        .extend(std::iter::repeat_n(' ', std::mem::take(&mut gap)));
                    self.push(cell);
                }
                gap += width - cell.text.chars().count() + 2;
            }
            self.0.push('\n');
        }
        self
    }

    /// A table under a heading, or nothing if there are no rows.
    pub fn section(
        &mut self,
        heading: &str,
        titles: &[&str],
        rows: impl Iterator<Item = Vec<Cell>>,
    ) {
        let mut rows = rows.peekable();
        if rows.peek().is_some() {
            self.heading(heading).table(titles, rows);
        }
    }

    pub fn text(&self) -> &str {
        &self.0
    }

    fn push(&mut self, cell: &Cell) {
        let style = cell.tone.style();
        let _ = write!(self.0, "{style}{}{style:#}", cell.text);
    }
}

/// In the reader's time zone.
pub fn local(at: Timestamp) -> impl Display {
    at.with_timezone(&chrono::Local).format("%Y-%m-%d %H:%M")
}

/// Whether a terminal would obey the character, or reorder text around it, rather than show it.
pub fn is_command(c: char) -> bool {
    let reorders = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || c.is_control() && !matches!(c, '\n' | '\t')
}

fn defused(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_command(c) {
            shown.extend(c.escape_default())
        } else {
            shown.push(c)
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_drive_the_terminal() {
        let mut page = Page::default();
        page.line("a\x1b]0;title\x07\r\u{9b}2J\u{202e}é");
        assert_eq!(
            page.text(),
            "a\\u{1b}]0;title\\u{7}\\r\\u{9b}2J\\u{202e}é\n"
        );
    }

    #[test]
    fn a_cell_cannot_forge_a_row() {
        let mut page = Page::default();
        page.table(
            &[],
            [
                vec!["a\nheld".into(), "1".into()],
                vec!["é".into(), "2".into()],
            ],
        );
        assert_eq!(page.text(), "  a held  1\n  é       2\n");
    }
}
