//! Text files as editors really save them.

use crate::limits::FILE_BYTES;

/// Windows-1252's characters for the bytes 0x80 to 0x9F. The rest are Latin-1's.
const WINDOWS_1252: &str = "€\u{81}‚ƒ„…†‡ˆ‰Š‹Œ\u{8d}Ž\u{8f}\u{90}‘’“”•–—˜™š›œ\u{9d}žŸ";

/// The file's text with `\n` line ends, from UTF-8, UTF-16 or Windows-1252.
///
/// The error completes a sentence that starts with the file's name.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    if bytes.len() > FILE_BYTES {
        return Err(format!(
            "is larger than the limit of {} KiB",
            FILE_BYTES / 1024
        ));
    }
    let text = match bytes {
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => utf16(bytes, u16::from_be_bytes)?,
        _ => str::from_utf8(bytes).map(str::to_owned).or_else(|error| {
            windows_1252(bytes).ok_or_else(|| {
                let line = 1 + bytes[..error.valid_up_to()]
                    .iter()
                    .filter(|&&b| b == b'\n')
                    .count();
                format!("is not UTF-8 at line {line}; save it as UTF-8")
            })
        })?,
    };
    // DOS tools end a file with Ctrl-Z.
    let text = text
        .trim_start_matches('\u{feff}')
        .trim_end_matches(['\u{1a}', '\0']);
    if text.contains('\0') {
        return Err("holds NUL bytes, so it is not text; save it as UTF-8".into());
    }
    Ok(text
        .replace("\r\r\n", "\n")
        .replace("\r\n", "\n")
        .replace('\r', "\n"))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (pairs, odd) = bytes.as_chunks();
    char::decode_utf16(pairs.iter().map(|pair| unit(*pair)))
        .collect::<Result<String, _>>()
        .ok()
        .filter(|_| odd.is_empty())
        .ok_or_else(|| "is damaged UTF-16; save it again as UTF-8".into())
}

/// Western text has an accent here and there. Long runs of high bytes are another alphabet, and
/// valid UTF-8 beside them is a mixture; a guess at either would corrupt it.
fn windows_1252(bytes: &[u8]) -> Option<String> {
    let mixed = bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
    let other_alphabet = bytes
        .windows(4)
        .any(|run| run.iter().all(|byte| !byte.is_ascii()));
    let character = |&byte: &u8| match byte {
        0x80..=0x9F => WINDOWS_1252.chars().nth(usize::from(byte - 0x80)),
        _ => Some(char::from(byte)),
    };
    (!mixed && !other_alphabet)
        .then(|| bytes.iter().map(character).collect())
        .flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "title: Café – “x”\nid: a\n";

    #[test]
    fn every_way_of_saving_gives_the_same_text() {
        let units = |text: &str, bytes: fn(u16) -> [u8; 2]| -> Vec<u8> {
            text.encode_utf16().flat_map(bytes).collect()
        };
        let marked = format!("\u{feff}{CLEAN}");
        for saved in [
            marked.clone().into_bytes(),
            CLEAN.replace('\n', "\r\n").into_bytes(),
            CLEAN.replace('\n', "\r").into_bytes(),
            units(&marked, u16::to_le_bytes),
            units(&marked, u16::to_be_bytes),
            units(CLEAN, u16::to_le_bytes),
            b"title: Caf\xe9 \x96 \x93x\x94\nid: a\n\x1a".to_vec(),
        ] {
            assert_eq!(decode(&saved).as_deref(), Ok(CLEAN), "{saved:?}");
        }
    }

    #[test]
    fn what_would_be_a_guess_is_refused() {
        assert!(
            decode(b"a: 1\nb: \xcf\xf0\xe8\xe2\xe5\xf2")
                .unwrap_err()
                .contains("line 2")
        );
        assert!(
            decode(b"a: \xc3\xa9 \xe9")
                .unwrap_err()
                .contains("not UTF-8")
        );
        assert!(decode(b"\xff\xfea\0b").unwrap_err().contains("UTF-16"));
        assert!(
            decode(&vec![b'a'; FILE_BYTES + 1])
                .unwrap_err()
                .contains("limit")
        );
    }
}
