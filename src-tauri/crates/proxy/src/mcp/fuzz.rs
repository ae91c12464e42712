//! Fuzzes the reading and rewriting of JSON-RPC with real messages that are cut and corrupted.

use bytes::Bytes;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::message::{Message, batch, join, standardized, with_id};
use crate::wire::{Skim, json};

const MESSAGES: &[&str] = &[
    r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"a":[1.50,"é\"}"]}}}"#,
    r#" { "result" : {"task": {"taskId": "t"}, "content": [{"text": "\ud83d"}, NaN]}, "id" : "a:b" }"#,
    r#"[{"id":1,"method":"ping"} , {"method":"notifications/cancelled","params":{"requestId":1}},[],7]"#,
];

#[rustfmt::skip]
const MARKS: &[&str] = &[
    "", " ", "\n", "{", "}", "[", "]", ",", ":", "\"", "\\", "é", "\u{a0}", "\u{feff}", "null", "NaN", "1e999",
    "12345678901234567890123", "\"id\":2,", "\"\\u0069d\":3,", "\"name\":\"other\",", "{},", "\\ud83d",
];

fn message() -> impl Strategy<Value = Bytes> {
    let mark = prop_oneof![
        9 => select(MARKS).prop_map(|mark| mark.as_bytes().to_vec()),
        1 => any::<u8>().prop_map(|byte| vec![byte]),
    ];
    let changes = prop::collection::vec((any::<Index>(), 0..3usize, mark), 0..3);
    (select(MESSAGES), changes).prop_map(|(sound, changes)| {
        let mut bytes = sound.as_bytes().to_vec();
        for (place, length, mark) in changes {
            let start = place.index(bytes.len() + 1);
            bytes.splice(start..bytes.len().min(start + length), mark);
        }
        bytes.into()
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn the_tool_and_the_id_are_those_that_a_server_would_read(bytes in message()) {
        let Some((message, params)) = Message::with_params(&bytes) else { return Ok(()) };
        message.result_head();
        if let Ok(whole) = serde_json::from_slice::<Value>(&bytes) {
            prop_assert_eq!(json!(params.name), whole["params"]["name"].clone());
            prop_assert_eq!(json!(message.id), whole["id"].clone());
            let outline: Value = serde_json::from_slice(&Skim::of(&bytes)).unwrap();
            prop_assert_eq!(&outline["method"], &whole["method"]);
        }
    }

    #[test]
    fn a_batch_is_taken_apart_and_put_together_with_nothing_lost(bytes in message()) {
        if let Some(members) = batch(&bytes) {
            let each: Option<Vec<_>> = members.iter().map(|member| json::read(member)).collect();
            prop_assert_eq!(each.map(Value::from), json::read(&bytes));
            prop_assert_eq!(json::read(&join(&members, true)), json::read(&bytes));
        }
    }

    #[test]
    fn a_new_id_or_a_standard_copy_changes_nothing_else(bytes in message()) {
        let mut wanted = json::read(&bytes);
        if let Some(copy) = standardized(&bytes) {
            prop_assert_eq!(&serde_json::from_slice::<Value>(&copy).ok(), &wanted);
        }
        if let Some(Value::Object(fields)) = &mut wanted {
            fields.insert("id".into(), "new".into());
        }
        prop_assert_eq!(json::read(&with_id(&bytes, &"new".into())), wanted);
    }
}
