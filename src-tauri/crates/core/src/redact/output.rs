//! Holds back the end of the agent's output, where a secret may be only half written.

use super::finder::Finder;
use crate::run::{OutputStream, RunEvent};

/// A longer line is let go in pieces, less its last `OVERLAP` bytes.
const LONGEST_LINE: usize = 64 * 1024;
const OVERLAP: usize = 16 * 1024;
/// A name may stand some lines above its value, so this much of what was let go is read again.
const CONTEXT: usize = 1024;

pub struct Held {
    pass: u32,
    stream: OutputStream,
    at_ms: f64,
    text: String,
    context: String,
}

impl Held {
    pub fn new(pass: u32, stream: OutputStream) -> Self {
        Self {
            pass,
            stream,
            at_ms: 0.0,
            text: String::new(),
            context: String::new(),
        }
    }

    pub fn push(&mut self, finder: &mut Finder, at_ms: f64, chunk: &str) -> Option<RunEvent> {
        self.at_ms = at_ms;
        self.text.push_str(chunk);
        let mut end = match chunk.rfind('\n') {
            Some(newline) => self.text.len() - chunk.len() + newline + 1,
            None if self.text.len() > LONGEST_LINE => {
                self.text.floor_char_boundary(self.text.len() - OVERLAP)
            }
            None => return None,
        };
        // A secret that reaches the cut, such as a PEM block, waits with the line that names it.
        let mut spans = finder.hits(&self.text).into_iter().map(|hit| hit.span);
        if let Some(open) = spans.find(|span| span.start < end && end <= span.end) {
            end = self.text[..open.start]
                .rfind('\n')
                .map_or(0, |newline| newline + 1);
        }
        self.release(finder, end)
    }

    pub fn flush(&mut self, finder: &mut Finder) -> Option<RunEvent> {
        self.release(finder, self.text.len())
    }

    fn release(&mut self, finder: &mut Finder, end: usize) -> Option<RunEvent> {
        let start = self.context.len();
        let mut read = std::mem::take(&mut self.context);
        read.extend(self.text.drain(..end));
        let hits = finder.study(&read);
        let text = finder.cleaned(&read, start, hits);
        let text = text.unwrap_or_else(|| read[start..].into());
        let last = match read.len().checked_sub(CONTEXT) {
            Some(excess) => {
                read[read.ceil_char_boundary(excess)..]
                    .split_once('\n')
                    .unwrap_or_default()
                    .1
            }
            None => &read,
        };
        if finder.has_a_name(last) {
            self.context = last.into();
        }
        let Self {
            pass,
            stream,
            at_ms,
            ..
        } = *self;
        (end > 0).then_some(RunEvent::Output {
            pass,
            stream,
            at_ms,
            text,
        })
    }
}
