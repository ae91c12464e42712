//! The messages in a body. Each follows a byte that says whether it is compressed, and its length.

use bytes::Bytes;
use drillbook_core::limits::MESSAGE_BYTES;
use http::{HeaderMap, HeaderValue};

use super::protobuf;
use crate::wire::Decoder;

const PREFIX_BYTES: usize = 5;

/// Where each whole message ends.
pub fn ends(body: &[u8]) -> impl Iterator<Item = usize> {
    let mut end = 0_usize;
    std::iter::from_fn(move || {
        let length = u32::from_be_bytes(*body.get(end + 1..)?.first_chunk()?);
        let next = (end + PREFIX_BYTES).checked_add(length as usize);
        end = next.filter(|next| *next <= body.len())?;
        Some(end)
    })
}

pub fn are_whole(body: &[u8]) -> bool {
    ends(body).last().unwrap_or(0) == body.len()
}

/// Each whole message, decompressed where that can be done within the limit.
pub fn contents(headers: &HeaderMap, body: &Bytes) -> impl Iterator<Item = Bytes> {
    let encoding = headers.get("grpc-encoding").map(HeaderValue::as_bytes);
    let (mut start, mut inflated) = (0, 0);
    ends(body).map(move |end| {
        let (is_compressed, content) = (body[start] != 0, body.slice(start + PREFIX_BYTES..end));
        start = end;
        let Some(encoding) = encoding.filter(|_| is_compressed && inflated < MESSAGE_BYTES) else {
            return content;
        };
        let decoded = Decoder::named(encoding).feed(&content);
        inflated += decoded.as_ref().map_or(MESSAGE_BYTES, Bytes::len);
        decoded.unwrap_or(content)
    })
}

/// A line for each whole message.
pub fn describe(headers: &HeaderMap, body: &Bytes) -> String {
    let lines = contents(headers, body).map(|content| protobuf::describe(&content));
    Vec::from_iter(lines).join("\n")
}

pub fn frame(content: &[u8]) -> Bytes {
    let length = (content.len() as u32).to_be_bytes();
    [&[0][..], &length, content].concat().into()
}
