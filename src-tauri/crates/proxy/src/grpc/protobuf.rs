//! Shows a protobuf message without its schema: `message { 1: "ord_7" 2: 500 }`.
//!
//! Its texts stay text, so that the redactor finds the secrets in them. It is not JSON on purpose:
//! the fields have no names, so a check that looks for one must find the arguments unknown.

use std::fmt::Write;

const DEEPEST: usize = 16;

enum Value<'a> {
    Number(u64),
    /// A float or an integer; only the schema says which.
    Fixed(&'a [u8]),
    Delimited(&'a [u8]),
}

pub fn describe(message: &[u8]) -> String {
    let mut shown = String::from("message ");
    if !write_fields(&mut shown, message, 0) {
        write_bytes(&mut shown, message);
    }
    shown
}

/// The first half of its fields, which is a sound message too.
pub fn first_half(message: &[u8]) -> Option<&[u8]> {
    let mut rest = message;
    for _ in 0..count_fields(message)? / 2 {
        take_field(&mut rest)?;
    }
    Some(&message[..message.len() - rest.len()])
}

/// `None` unless it is all fields.
fn count_fields(mut message: &[u8]) -> Option<usize> {
    let mut count = 0;
    while !message.is_empty() {
        take_field(&mut message)?;
        count += 1;
    }
    Some(count)
}

fn write_fields(shown: &mut String, mut message: &[u8], depth: usize) -> bool {
    if depth > DEEPEST || count_fields(message).is_none() {
        return false;
    }
    shown.push('{');
    while let Some((number, value)) = take_field(&mut message) {
        let _ = write!(shown, " {number}: ");
        match value {
            Value::Number(number) => drop(write!(shown, "{}", number as i64)),
            Value::Fixed(bytes) => {
                shown.push_str("0x");
                for byte in bytes.iter().rev() {
                    let _ = write!(shown, "{byte:02x}");
                }
            }
            Value::Delimited(bytes) => {
                if is_plain_text(bytes) || !write_fields(shown, bytes, depth + 1) {
                    write_bytes(shown, bytes);
                }
            }
        }
    }
    shown.push_str(" }");
    true
}

/// Many a text would parse as a message too. A message whose first field is text begins with `\n`.
fn is_plain_text(bytes: &[u8]) -> bool {
    let is_written = |letter: char| !letter.is_control() || letter.is_ascii_whitespace();
    !bytes.starts_with(b"\n")
        && str::from_utf8(bytes).is_ok_and(|text| text.chars().all(is_written))
}

fn write_bytes(shown: &mut String, bytes: &[u8]) {
    let _ = match str::from_utf8(bytes) {
        Ok(text) => write!(shown, "{}", serde_json::Value::from(text)),
        Err(_) => write!(shown, "\"{}\"", bytes.escape_ascii()),
    };
}

fn take_field<'a>(rest: &mut &'a [u8]) -> Option<(u64, Value<'a>)> {
    let key = take_number(rest)?;
    let value = match key & 7 {
        0 => Value::Number(take_number(rest)?),
        1 => Value::Fixed(rest.split_off(..8)?),
        2 => {
            let length = usize::try_from(take_number(rest)?).ok()?;
            Value::Delimited(rest.split_off(..length)?)
        }
        5 => Value::Fixed(rest.split_off(..4)?),
        _ => return None,
    };
    Some((key >> 3, value)).filter(|(number, _)| (1..1 << 29).contains(number))
}

fn take_number(rest: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use drillbook_core::drill::Arguments;

    use super::*;

    #[test]
    fn a_message_is_shown_with_its_texts_and_never_passes_for_arguments() {
        for (message, shown) in [
            (&b""[..], "message { }"),
            (b"\x0a\x03a=b\x10\xf4\x03", r#"message { 1: "a=b" 2: 500 }"#),
            (b"\x0a\x02hi\x10\xf5\x03", r#"message { 1: "hi" 2: 501 }"#),
            (b"\x1a\x03\x0a\x01x", r#"message { 3: { 1: "x" } }"#),
            (b"\x0d\0\0\x80\x3f", "message { 1: 0x3f800000 }"),
            (b"\x0a\x02\xffk", r#"message { 1: "\xffk" }"#),
            (b"\x0a\x7f{}", r#"message "\n{}""#),
        ] {
            let described = describe(message);
            assert_eq!(described.replace('\x7f', ""), shown);
            assert!(Arguments::read(&described, None, &Default::default()).unparsed);
        }
    }
}
