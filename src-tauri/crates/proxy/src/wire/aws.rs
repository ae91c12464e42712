//! The binary event stream of AWS. A frame is its length, its headers' length, a CRC-32 of those
//! two, the headers, the payload, and a CRC-32 of all before it.

use bytes::{BufMut, Bytes, BytesMut};
use drillbook_core::limits::MESSAGE_BYTES;

use super::{Frame, Splitter};

const PRELUDE: usize = 12;
const CHECKSUM: usize = 4;
const STRING: u8 = 7;

fn number(bytes: &[u8], at: usize) -> Option<u32> {
    Some(u32::from_be_bytes(*bytes.get(at..)?.first_chunk()?))
}

/// The length of the frame that begins so, if its prelude is sound.
fn length(start: &[u8]) -> Option<usize> {
    let total = number(start, 0)? as usize;
    let is_sound = number(start, 8)? == crc32fast::hash(&start[..8]);
    (is_sound && total >= PRELUDE + CHECKSUM).then_some(total)
}

pub struct Event<'a> {
    headers: &'a [u8],
    pub payload: &'a [u8],
}

impl<'a> Event<'a> {
    /// `None` for a frame that a client would refuse.
    pub fn parse(frame: &'a [u8]) -> Option<Self> {
        let end = length(frame).filter(|total| *total == frame.len())? - CHECKSUM;
        let (headers, payload) = frame[PRELUDE..end].split_at_checked(number(frame, 4)? as usize)?;
        (number(frame, end)? == crc32fast::hash(&frame[..end])).then_some(Self { headers, payload })
    }

    pub fn header(&self, wanted: &str) -> Option<&'a str> {
        let mut rest = self.headers;
        loop {
            let (size, after) = rest.split_first()?;
            let (name, after) = after.split_at_checked(usize::from(*size))?;
            let (kind, after) = after.split_first()?;
            let (size, after) = match *kind {
                6 | STRING => {
                    let (size, after) = after.split_first_chunk()?;
                    (u16::from_be_bytes(*size), after)
                }
                fixed => (
                    *[0, 0, 1, 2, 4, 8, 0, 0, 8, 16].get(usize::from(fixed))?,
                    after,
                ),
            };
            let (value, after) = after.split_at_checked(usize::from(size))?;
            if name == wanted.as_bytes() {
                return str::from_utf8(value).ok();
            }
            rest = after;
        }
    }

    pub fn name(&self) -> &'a str {
        let name = self.header(":event-type");
        name.or(self.header(":exception-type")).unwrap_or_default()
    }

    pub fn with_payload(&self, payload: &[u8]) -> Bytes {
        assemble(self.headers, payload)
    }
}

/// An event, or an exception if it is named like one.
pub fn frame(name: &str, payload: &[u8]) -> Bytes {
    let (key, kind) = match name.ends_with("Exception") {
        true => (":exception-type", "exception"),
        false => (":event-type", "event"),
    };
    let mut headers = Vec::new();
    for (key, value) in [
        (key, name),
        (":content-type", "application/json"),
        (":message-type", kind),
    ] {
        headers.put_u8(key.len() as u8);
        headers.put_slice(key.as_bytes());
        headers.put_u8(STRING);
        headers.put_u16(value.len() as u16);
        headers.put_slice(value.as_bytes());
    }
    assemble(&headers, payload)
}

pub fn assemble(headers: &[u8], payload: &[u8]) -> Bytes {
    let mut frame = Vec::new();
    frame.put_u32((PRELUDE + headers.len() + payload.len() + CHECKSUM) as u32);
    frame.put_u32(headers.len() as u32);
    frame.put_u32(crc32fast::hash(&frame));
    frame.put_slice(headers);
    frame.put_slice(payload);
    frame.put_u32(crc32fast::hash(&frame));
    frame.into()
}

#[derive(Default)]
pub struct Framer {
    held: BytesMut,
    /// What is left of a frame that is not held.
    passing: usize,
}

impl Splitter for Framer {
    fn next(&mut self, chunk: &mut Bytes) -> Option<Frame> {
        while !chunk.is_empty() {
            if self.passing > 0 {
                let bytes = chunk.split_to(self.passing.min(chunk.len()));
                self.passing -= bytes.len();
                let is_last = self.passing == 0;
                return Some(Frame::Part { bytes, is_last });
            }
            let missing = length(&self.held).unwrap_or(PRELUDE) - self.held.len();
            self.held.put(chunk.split_to(missing.min(chunk.len())));
            self.passing = match length(&self.held) {
                _ if self.held.len() < PRELUDE => continue,
                Some(total) if total == self.held.len() => return self.finish(),
                Some(total) if total <= MESSAGE_BYTES => continue,
                Some(total) => total - PRELUDE,
                // After a broken prelude, nothing tells where a frame begins.
                None => usize::MAX,
            };
            let (bytes, is_last) = (self.held.split().freeze(), false);
            return Some(Frame::Part { bytes, is_last });
        }
        None
    }

    fn finish(&mut self) -> Option<Frame> {
        (!self.held.is_empty()).then(|| Frame::Message(self.held.split().freeze()))
    }
}
