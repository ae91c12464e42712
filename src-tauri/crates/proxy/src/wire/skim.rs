//! Reads the outline of a JSON message of any size, in constant memory.
//!
//! The outline keeps the top two levels, with long strings cut and anything deeper as `null`. That
//! is enough to tell a message's id and method, its tool's name, and whether it failed.

const KEPT_DEPTH: usize = 2;
const STRING_BYTES: usize = 256;
const OUTLINE_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Skim {
    outline: Vec<u8>,
    depth: usize,
    /// The length so far of the string that is being read.
    string: Option<usize>,
    is_escaped: bool,
    is_cut: bool,
    /// Where the last complete member ends in the outline, and the depth there.
    sound_to: (usize, usize),
    is_complete: bool,
}

impl Skim {
    pub fn feed(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            match self.string {
                _ if self.is_complete || self.outline.len() > OUTLINE_BYTES => return,
                Some(length) => self.in_string(byte, length),
                // An event's field names come before the message.
                None if self.depth == 0 && byte != b'{' => {}
                None => self.in_structure(byte),
            }
        }
    }

    fn in_string(&mut self, byte: u8, length: usize) {
        let ends = byte == b'"' && !self.is_escaped;
        self.is_escaped = byte == b'\\' && !self.is_escaped;
        self.string = (!ends).then_some(length + 1);
        if self.depth > KEPT_DEPTH {
            return;
        }
        // Cutting anywhere else could split a character or an escape, so all of it goes.
        if length == STRING_BYTES && !ends {
            self.outline.truncate(self.outline.len() - STRING_BYTES);
            self.is_cut = true;
        }
        if ends || !self.is_cut {
            self.outline.push(byte);
        }
    }

    fn in_structure(&mut self, byte: u8) {
        let is_kept = self.depth <= KEPT_DEPTH;
        match byte {
            b'{' | b'[' => {
                self.depth += 1;
                if self.depth == KEPT_DEPTH + 1 {
                    self.outline.extend(b"null");
                    self.sound_to = (self.outline.len(), KEPT_DEPTH);
                }
                if self.depth > KEPT_DEPTH {
                    return;
                }
            }
            b'}' | b']' => {
                self.depth -= 1;
                self.is_complete = self.depth == 0;
            }
            b'"' => (self.string, self.is_cut) = (Some(0), false),
            b',' if is_kept => self.sound_to = (self.outline.len(), self.depth),
            _ => {}
        }
        if is_kept && !byte.is_ascii_whitespace() {
            self.outline.push(byte);
        }
    }

    /// The outline of what has been read, closed if the message has not ended yet.
    pub fn outline(&self) -> Vec<u8> {
        if self.is_complete {
            return self.outline.clone();
        }
        let (length, depth) = self.sound_to;
        [&self.outline[..length], &b"}}"[..depth]].concat()
    }

    pub fn of(bytes: &[u8]) -> Vec<u8> {
        let mut skim = Self::default();
        skim.feed(bytes);
        skim.outline()
    }
}
