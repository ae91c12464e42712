//! One server-sent event.

use std::borrow::Cow;

use bytes::Bytes;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

fn lines(event: &[u8]) -> impl Iterator<Item = &[u8]> {
    let event = event.strip_prefix(BYTE_ORDER_MARK).unwrap_or(event);
    event
        .split(|byte| matches!(byte, b'\r' | b'\n'))
        .filter(|line| !line.is_empty())
}

fn field<'a>(line: &'a [u8], name: &str) -> Option<&'a [u8]> {
    match line.strip_prefix(name.as_bytes())? {
        [b':', b' ', value @ ..] | [b':', value @ ..] => Some(value),
        [] => Some(b""),
        _ => None,
    }
}

pub fn name(event: &[u8]) -> Option<&[u8]> {
    lines(event).filter_map(|line| field(line, "event")).last()
}

pub fn data(event: &[u8]) -> Cow<'_, [u8]> {
    let values: Vec<&[u8]> = lines(event)
        .filter_map(|line| field(line, "data"))
        .collect();
    match values[..] {
        [only] => Cow::Borrowed(only),
        _ => Cow::Owned(values.join(&b'\n')),
    }
}

/// The same event, its name and id included, with other data.
pub fn with_data(event: &[u8], data: &[u8]) -> Bytes {
    let mut rewritten = Vec::with_capacity(data.len() + 64);
    for line in lines(event).filter(|line| field(line, "data").is_none()) {
        rewritten.extend(line);
        rewritten.push(b'\n');
    }
    for line in data.split(|byte| *byte == b'\n') {
        rewritten.extend(b"data: ");
        rewritten.extend(line);
        rewritten.push(b'\n');
    }
    rewritten.push(b'\n');
    rewritten.into()
}

pub fn has_id(event: &[u8]) -> bool {
    lines(event).any(|line| field(line, "id").is_some())
}
