//! Splits a stream into messages. The frames, joined again, are exactly the stream.

use bytes::{Bytes, BytesMut};
use drillbook_core::limits::MESSAGE_BYTES;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// One message a line.
    Lines,
    /// Server-sent events, each ended by a blank line.
    Events,
    /// The whole stream is one message.
    Whole,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Frame {
    /// A message, with its terminator.
    Message(Bytes),
    /// A part of a message that is too large to hold.
    Part { bytes: Bytes, is_last: bool },
}

/// Divides a stream into frames. A format that is none of the usual framings has its own.
pub trait Splitter: Send + Sync {
    /// Takes the next frame off the front of `chunk`. `None` means that `chunk` is used up.
    fn next(&mut self, chunk: &mut Bytes) -> Option<Frame>;

    /// What is left when the stream ends.
    fn finish(&mut self) -> Option<Frame>;

    /// The frames of a stream that is already whole.
    fn split(&mut self, stream: &Bytes) -> Vec<Bytes> {
        let mut rest = stream.clone();
        let mut frames: Vec<_> = std::iter::from_fn(|| self.next(&mut rest)).collect();
        frames.extend(self.finish());
        let bytes = |(Frame::Message(bytes) | Frame::Part { bytes, .. })| bytes;
        frames.into_iter().map(bytes).collect()
    }
}

pub struct Framer {
    framing: Framing,
    limit: usize,
    held: BytesMut,
    is_overflowing: bool,
    is_line_empty: bool,
    follows_cr: bool,
}

impl Framer {
    pub fn new(framing: Framing) -> Self {
        Self::with_limit(framing, MESSAGE_BYTES)
    }

    pub fn with_limit(framing: Framing, limit: usize) -> Self {
        let held = BytesMut::new();
        Self {
            framing,
            limit,
            held,
            is_overflowing: false,
            is_line_empty: true,
            follows_cr: false,
        }
    }
}

impl Splitter for Framer {
    fn next(&mut self, chunk: &mut Bytes) -> Option<Frame> {
        if chunk.is_empty() {
            return None;
        }
        let end = self.find_end(chunk);
        let mut bytes = chunk.split_to(end.unwrap_or(chunk.len()));
        self.is_overflowing |= self.held.len() + bytes.len() > self.limit;
        if end.is_none() && !self.is_overflowing {
            self.held.extend_from_slice(&bytes);
            return None;
        }
        if !self.held.is_empty() {
            self.held.extend_from_slice(&bytes);
            bytes = std::mem::take(&mut self.held).freeze();
        }
        if !self.is_overflowing {
            return Some(Frame::Message(bytes));
        }
        self.is_overflowing = end.is_none();
        Some(Frame::Part {
            bytes,
            is_last: end.is_some(),
        })
    }

    fn finish(&mut self) -> Option<Frame> {
        let bytes = std::mem::take(&mut self.held).freeze();
        if std::mem::take(&mut self.is_overflowing) {
            return Some(Frame::Part {
                bytes,
                is_last: true,
            });
        }
        (!bytes.is_empty()).then_some(Frame::Message(bytes))
    }
}

impl Framer {
    fn find_end(&mut self, chunk: &[u8]) -> Option<usize> {
        match self.framing {
            Framing::Whole => None,
            Framing::Lines => memchr::memchr(b'\n', chunk).map(|at| at + 1),
            Framing::Events => self.find_blank_line(chunk),
        }
    }

    /// A line ends in LF, CRLF or CR. An event that ends in CR cannot wait for an LF that may never
    /// come, so an LF that comes later is a frame of its own.
    fn find_blank_line(&mut self, chunk: &[u8]) -> Option<usize> {
        let mut at = 0;
        if std::mem::take(&mut self.follows_cr) && chunk[0] == b'\n' {
            at = 1;
            if self.held.is_empty() && !self.is_overflowing {
                return Some(at);
            }
        }
        while at < chunk.len() {
            let Some(length) = memchr::memchr2(b'\r', b'\n', &chunk[at..]) else {
                self.is_line_empty = false;
                break;
            };
            let is_blank = std::mem::replace(&mut self.is_line_empty, true) && length == 0;
            at += length + 1;
            if chunk[at - 1] == b'\r' {
                self.follows_cr = at == chunk.len();
                at += usize::from(chunk.get(at) == Some(&b'\n'));
            }
            if is_blank {
                return Some(at);
            }
        }
        None
    }
}

impl Framing {
    /// The messages of a stream that is already whole.
    pub fn split(self, stream: &Bytes) -> Vec<Bytes> {
        Framer::with_limit(self, usize::MAX).split(stream)
    }
}
