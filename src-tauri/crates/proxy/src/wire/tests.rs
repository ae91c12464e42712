use std::io::Write;

use bytes::Bytes;
use drillbook_core::limits::MESSAGE_BYTES;
use http::HeaderMap;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;

fn seeded() -> ProptestConfig {
    ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    }
}

fn frames(framing: Framing, limit: usize, chunks: &[&[u8]]) -> Vec<Frame> {
    let (mut framer, mut frames) = (Framer::with_limit(framing, limit), Vec::new());
    for chunk in chunks {
        let mut chunk = Bytes::copy_from_slice(chunk);
        frames.extend(std::iter::from_fn(|| framer.next(&mut chunk)));
    }
    frames.extend(framer.finish());
    frames
}

fn bytes_of(frame: &Frame) -> &[u8] {
    let (Frame::Message(bytes) | Frame::Part { bytes, .. }) = frame;
    bytes
}

/// Bytes that mean something to the parsers, in any order.
fn noise() -> impl Strategy<Value = Vec<u8>> {
    let words = [
        "\r", "\n", "data", ":", " ", "id", "{", "}", "[", "]", "\"", "\\", ",", "é", "1",
    ];
    let word = prop_oneof![
        9 => proptest::sample::select(words.to_vec()).prop_map(|word| word.as_bytes().to_vec()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    proptest::collection::vec(word, 0..40).prop_map(|words| words.concat())
}

fn json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        any::<i32>().prop_map(Value::from),
        r#"[a-c"\\{}\[\],é\n]{0,6}"#.prop_map(Value::from),
        r#"[x"\\é]{300}"#.prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 24, 3, |inner| {
        prop_oneof![
            proptest::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            proptest::collection::vec(("id|name|a", inner), 0..3).prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn events_are_the_same_at_every_split_point(
        events in proptest::collection::vec(proptest::collection::vec("[a-z:é ]{0,5}", 1..3), 1..4),
        newline in proptest::sample::select(vec!["\n", "\r\n", "\r"]),
    ) {
        let event = |lines: &Vec<String>| {
            let data: String = lines.iter().map(|line| format!("data: {line}{newline}")).collect();
            format!(": alive{newline}{data}{newline}")
        };
        let stream = events.iter().map(event).collect::<String>().into_bytes();
        let expected: Vec<_> = events.iter().map(|lines| lines.join("\n")).collect();
        let splits = (0..=stream.len()).map(|at| vec![&stream[..at], &stream[at..]]);
        for chunks in splits.chain([stream.chunks(1).collect()]) {
            let frames = frames(Framing::Events, MESSAGE_BYTES, &chunks);
            let events = frames.iter().map(bytes_of).filter(|frame| *frame != b"\n");
            prop_assert_eq!(events.map(|event| text(&sse::data(event))).collect::<Vec<_>>(), expected.clone());
        }
    }

    #[test]
    fn lines_are_the_same_at_every_split_point(stream in noise()) {
        let expected: Vec<_> = stream.split_inclusive(|byte| *byte == b'\n').collect();
        for at in 0..=stream.len() {
            let frames = frames(Framing::Lines, MESSAGE_BYTES, &[&stream[..at], &stream[at..]]);
            prop_assert_eq!(frames.iter().map(bytes_of).collect::<Vec<_>>(), expected.clone());
        }
    }

    #[test]
    fn no_byte_is_lost_and_no_message_passes_the_limit(stream in noise(), limit in 1..30usize, size in 1..9usize) {
        for framing in [Framing::Lines, Framing::Events, Framing::Whole] {
            let frames = frames(framing, limit, &stream.chunks(size).collect::<Vec<_>>());
            prop_assert_eq!(frames.iter().map(bytes_of).collect::<Vec<_>>().concat(), stream.clone());
            let is_too_long = |frame: &Frame| matches!(frame, Frame::Message(bytes) if bytes.len() > limit);
            prop_assert!(!frames.iter().any(is_too_long));
        }
    }

    #[test]
    fn new_data_replaces_the_old_in_any_event(event in noise(), data in "[a-z{}:\n]{0,12}") {
        let rewritten = sse::with_data(&[b":\n", &event[..]].concat(), data.as_bytes());
        prop_assert_eq!(text(&sse::data(&rewritten)), data);
    }

    #[test]
    fn an_outline_keeps_the_id_and_name_of_any_message(arguments in json(), size in 1..50usize) {
        let message = json!({"a": {"a": arguments, "name": "refund"}, "id": "7\"}"}).to_string();
        let mut skim = Skim::default();
        message.as_bytes().chunks(size).for_each(|chunk| skim.feed(chunk));
        let outline: Value = serde_json::from_slice(&skim.outline()).unwrap();
        prop_assert_eq!((&outline["id"], &outline["a"]["name"]), (&json!("7\"}"), &json!("refund")));
    }

    #[test]
    fn noise_makes_no_outline_longer_than_itself_and_its_nulls(stream in noise()) {
        prop_assert!(Skim::of(&stream).len() <= 4 * stream.len() + 2);
    }
}

fn decoder(encoding: &str) -> Decoder {
    Decoder::of(&HeaderMap::from_iter([(
        http::header::CONTENT_ENCODING,
        encoding.parse().unwrap(),
    )]))
}

fn gzip(plain: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn each_encoding_decodes_at_every_split_point() {
    let plain = b"hello";
    let mut deflate = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
    deflate.write_all(plain).unwrap();
    for (encoding, packed) in [
        ("GZIP", gzip(plain)),
        ("deflate", deflate.finish().unwrap()),
        ("zstd", zstd::encode_all(&plain[..], 1).unwrap()),
        ("br", b"\x0b\x02\x80hello\x03".to_vec()),
    ] {
        for at in 0..=packed.len() {
            let mut decoder = decoder(encoding);
            let halves = [&packed[..at], &packed[at..]];
            let decoded = halves.map(|half| decoder.feed(&Bytes::copy_from_slice(half)).unwrap());
            assert_eq!(decoded.concat(), plain, "{encoding} at {at}");
        }
    }
}

#[test]
fn a_bomb_and_an_unknown_encoding_are_left_unread() {
    let bomb = zstd::encode_all(&vec![0; MESSAGE_BYTES + 1][..], 1).unwrap();
    assert_eq!(decoder("zstd").feed(&bomb.into()), None);
    assert_eq!(decoder("compress").feed(&"x".into()), None);
}
