//! Text files as editors really save them.

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{UTF_16BE, UTF_16LE};

use crate::limits::FILE_BYTES;

/// Where the bytes leave it open, the detector takes the encoding of this country: Windows-1252.
const LIKELY_COUNTRY: &[u8] = b"fr";

/// The file's text with `\n` line ends.
///
/// The error completes a sentence that starts with the file's name.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    decode_within(bytes, FILE_BYTES)
}

/// As [`decode`], for a kind of file with a limit of its own.
pub fn decode_within(bytes: &[u8], limit: usize) -> Result<String, String> {
    if bytes.len() > limit {
        return Err(format!("is larger than the limit of {} KiB", limit / 1024));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    // YAML allows UTF-16 with no byte-order mark, which the detector does not look for.
    let encoding = match bytes {
        [1..=0x7F, 0, ..] => UTF_16LE,
        [0, 1..=0x7F, ..] => UTF_16BE,
        _ => detector.guess(Some(LIKELY_COUNTRY), Utf8Detection::Allow),
    };
    let (text, encoding, is_damaged) = encoding.decode(bytes);
    // UTF-8 with one stray byte would be read as a code page, and every accent in it garbled.
    let has_utf_8 = || bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii());
    if is_damaged || (encoding.is_single_byte() && has_utf_8()) {
        return Err("is damaged, or mixes encodings; save it again as UTF-8".into());
    }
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

#[cfg(test)]
mod tests {
    use encoding_rs::{WINDOWS_1251, WINDOWS_1252};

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
            units(CLEAN, u16::to_be_bytes),
            b"title: Caf\xe9 \x96 \x93x\x94\nid: a\n\x1a".to_vec(),
        ] {
            assert_eq!(decode(&saved).as_deref(), Ok(CLEAN), "{saved:?}");
        }
    }

    #[test]
    fn a_few_western_letters_are_not_taken_for_another_code_page() {
        let phrases = "Señor Muñoz|¿Qué pasó?|São João|ações|Größe prüfen|Søren på Ærø|£5 or €6\
            |crème brûlée à côté|20 °C ± ½|Þórður|città così|don’t — “ever”…|Škoda™|naïve œuvre";
        let each_letter = (0xA0..=0xFF_u8).map(|byte| format!("a{}b", char::from(byte)));
        let texts = phrases.split('|').map(String::from).chain(each_letter);
        let misread: Vec<_> = texts
            .map(|text| format!("title: {text}\nid: a\n"))
            .filter(|text| decode(&WINDOWS_1252.encode(text).0).as_ref() != Ok(text))
            .collect();
        assert!(misread.is_empty(), "{misread:?}");
    }

    #[test]
    fn another_alphabet_is_read_in_its_own_code_page() {
        let text = "title: Возврат денег не прошел, а клиент ждет ответа\n";
        assert_eq!(decode(&WINDOWS_1251.encode(text).0).as_deref(), Ok(text));
    }

    #[test]
    fn what_cannot_be_read_whole_is_refused() {
        for (bytes, cause) in [
            (&b"a: caf\xc3\xa9 caf\xe9\n"[..], "mixes encodings"),
            (b"\xff\xfea\0b", "damaged"),
            (&vec![b'a'; FILE_BYTES + 1], "limit"),
        ] {
            assert!(decode(bytes).unwrap_err().contains(cause), "{cause}");
        }
    }
}
