//! Splits a JSON array that comes piece by piece. A frame is an item with the marks before it.

use bytes::{Bytes, BytesMut};
use drillbook_core::limits::MESSAGE_BYTES;

use super::{Frame, Splitter};

#[derive(Default)]
pub struct ArrayFramer {
    held: BytesMut,
    is_overflowing: bool,
    /// In objects. Lists need no count, since each item is an object.
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl ArrayFramer {
    fn ends_item(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' if self.is_in_string => self.is_escaped = true,
            b'"' => self.is_in_string = !self.is_in_string,
            _ if self.is_in_string => {}
            b'{' => self.depth += 1,
            b'}' if self.depth > 0 => {
                self.depth -= 1;
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }
}

impl Splitter for ArrayFramer {
    fn next(&mut self, chunk: &mut Bytes) -> Option<Frame> {
        if chunk.is_empty() {
            return None;
        }
        let end = chunk.iter().position(|byte| self.ends_item(*byte));
        let taken = chunk.split_to(end.map_or(chunk.len(), |at| at + 1));
        self.held.extend_from_slice(&taken);
        let is_last = end.is_some();
        if self.is_overflowing || self.held.len() > MESSAGE_BYTES {
            self.is_overflowing = !is_last;
            let bytes = self.held.split().freeze();
            return Some(Frame::Part { bytes, is_last });
        }
        end.and_then(|_| self.finish())
    }

    fn finish(&mut self) -> Option<Frame> {
        (!self.held.is_empty()).then(|| Frame::Message(self.held.split().freeze()))
    }
}
