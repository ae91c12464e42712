//! What is left on a terminal once a text has been printed to it.

use anstyle_parse::{DefaultCharAccumulator, Params, Parser, Perform};

/// The screen has no width and no top, so nothing wraps and nothing scrolls away.
struct Screen {
    lines: Vec<Vec<char>>,
    row: usize,
    column: usize,
}

pub fn render(text: &str) -> String {
    if !text.contains(|letter: char| letter.is_ascii_control() && !matches!(letter, '\n' | '\t')) {
        return text.into();
    }
    let mut screen = Screen {
        lines: vec![Vec::new()],
        row: 0,
        column: 0,
    };
    let mut parser = Parser::<DefaultCharAccumulator>::new();
    text.bytes()
        .for_each(|byte| parser.advance(&mut screen, byte));
    let lines: Vec<String> = screen.lines.iter().map(String::from_iter).collect();
    lines.join("\n")
}

/// For a text that is not shown on a terminal, where a carriage return overwrites nothing.
pub fn without_codes(text: &str) -> String {
    render(&text.replace("\r\n", "\n").replace('\r', "\n"))
}

impl Perform for Screen {
    fn print(&mut self, letter: char) {
        let line = &mut self.lines[self.row];
        // A gap of any width reads as one space, which also bounds what a text can make of itself.
        if self.column > line.len() {
            line.push(' ');
            self.column = line.len();
        }
        match line.get_mut(self.column) {
            Some(cell) => *cell = letter,
            None => line.push(letter),
        }
        self.column += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\t' => self.print('\t'),
            b'\r' => self.column = 0,
            b'\x08' => self.column = self.column.saturating_sub(1),
            b'\n' | b'\x0b' | b'\x0c' => {
                (self.row, self.column) = (self.row + 1, 0);
                if self.row == self.lines.len() {
                    self.lines.push(Vec::new());
                }
            }
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, params: &Params, intermediates: &[u8], _: bool, action: u8) {
        if !intermediates.is_empty() {
            return;
        }
        let first = usize::from(params.iter().flatten().next().copied().unwrap_or(0));
        let (count, last_row) = (first.max(1), self.lines.len() - 1);
        match (action, first) {
            (b'A', _) => self.row = self.row.saturating_sub(count),
            (b'B', _) => self.row = last_row.min(self.row + count),
            (b'C', _) => self.column += count,
            (b'D', _) => self.column = self.column.saturating_sub(count),
            (b'E', _) => (self.row, self.column) = (last_row.min(self.row + count), 0),
            (b'F', _) => (self.row, self.column) = (self.row.saturating_sub(count), 0),
            (b'G', _) => self.column = count - 1,
            (b'K', 0) => self.lines[self.row].truncate(self.column),
            (b'K', 2) => self.lines[self.row].clear(),
            (b'J', 0) => {
                self.lines[self.row].truncate(self.column);
                self.lines.truncate(self.row + 1);
            }
            _ => {}
        }
    }
}
