//! Fuzzes the readers of an agent's own event streams and terminal output.

use proptest::prelude::*;
use serde_json::json;

use super::*;
use crate::fuzz::{mutated, seeded};

const SAID: &[&str] = &[
    ": alive\r\nevent: token\r\ndata: {\"text\": \"Ré\"}\r\n\r\ndata: {\"text\": \"fund\"}\n\ndata: [DONE]\n\n",
    "data: {\"choices\": [{\"delta\": {\"content\": \"Paid.\"}}]}\n\ndata: plain\ndata: words\n\n",
    "{\"type\": \"text-delta\", \"delta\": \"a\"}\n{\"text\": [\"\\ud83d\", NaN]}\n",
    "2027-01-01 10:00:00 INFO began\n\x1b[1mWait…\x1b[0m\r\x1b[2K\x1b[1APaid\x08\x08.\n",
];

#[rustfmt::skip]
const MARKS: &[&str] = &[
    "", " ", "\n", "\r", "\n\n", "data:", "event: error\n", ":", ",", "[", "]", "{", "}", "\"", "\\",
    "é", "😂", "\u{feff}", "\0", "\x08", "\x1b", "\x1b[", "\x1b[99999A", "\x1b[99999C", "\x1b[99999G",
];

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn no_reply_or_output_panics_or_grows_without_bound(body in mutated(SAID, MARKS), broke_off: bool) {
        for path in [None, Some("$.text"), Some("$..*")] {
            let agent = json!({"request": {"url": "http://agent.test", "answer": path}});
            let agent = serde_json::from_value(agent).unwrap();
            let body = body.as_str();
            for source in [Source::Reply { body, broke_off }, Source::Stdout(body), Source::File(Some(body))] {
                prop_assert!(read(&agent, source).text.len() <= 64 * body.len());
            }
        }
    }
}
