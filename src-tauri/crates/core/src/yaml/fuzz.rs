//! Fuzzes the tree, the writer and the edits.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use serde_json::{Value as Json, json};

use super::*;
use crate::drill::Drill;
use crate::drill::edit::with_value;
use crate::fuzz::{mutated, seeded};

const FILES: &[&str] = &[
    "\
version: 1  # é
id: 'it''s'
about: |  # why
  Order #1042.
environment: { tier: staging }
agent:
  command: [python, \"a \\\" b\", ${pay.url}]
  input: >-
    Refund it.
dependencies:
  pay: &base
    protocol: mcp
    url: http://pay.test
  desk:
    <<: *base
faults:
- target: pay.refund  # the write
  inject: drop
- { target: desk, inject: hang }
",
    "{ id: é, # the name\n  faults: [\n    { target: a, when: {} }, # one\n    [b]\n  ], owner: }\n",
    r#"{"id": "\ud83d\ude02", "faults": [{"target": "a"}, {"with": [1, null, "${a.b}"]}]}"#,
];

#[rustfmt::skip]
const MARKS: &[&str] = &[
    "", " ", "  ", "\n", "\r", "\r\n", "\t", ":", ": ", "- ", "? ", ",", "#", " #", "[", "]", "{", "}",
    "'", "\"", "\\", "|", ">", "&a ", "*a", "*base", "!!str ", "<<", "${", "${x}", "---", "...", "```",
    "%", "~", "null", "0x1", "1e3", "+", "a", "é", "😂", r"\ud83d\ude02", "\0", "\u{7f}", "\u{85}",
    "\u{a0}", "\u{2028}", "\u{e000}", "\u{feff}",
];

fn any_value() -> impl Strategy<Value = Json> {
    let text = || prop::collection::vec(select(MARKS), 0..4).prop_map(|marks| marks.concat());
    let leaf = prop_oneof![
        4 => text().prop_map(Json::from),
        1 => select(vec![json!(null), json!(true), json!(-3), json!(0.5)]),
    ];
    leaf.prop_recursive(2, 8, 3, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Json::from),
            prop::collection::vec((text(), inner), 0..3).prop_map(Json::from_iter),
        ]
    })
}

fn paths(node: &Node) -> Vec<Vec<String>> {
    let children: Vec<(String, &Node)> = match &node.value {
        Value::Scalar { .. } => Vec::new(),
        Value::List(items) => (0..).map(|n: u32| n.to_string()).zip(items).collect(),
        Value::Map(fields) => (fields.iter())
            .map(|field| (field.key.clone(), &field.node))
            .collect(),
    };
    let from = |(step, child): (String, &Node)| {
        let below = std::iter::once(Vec::new()).chain(paths(child));
        below.map(move |rest| [vec![step.clone()], rest].concat())
    };
    children.into_iter().flat_map(from).collect()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_file_is_a_drill_or_has_a_problem_on_one_of_its_lines(text in mutated(FILES, MARKS)) {
        if let Err(problems) = Drill::from_yaml(&text) {
            let lines = text.split(['\n', '\r']).count() + 1;
            prop_assert!(!problems.is_empty());
            for problem in problems {
                prop_assert!(problem.line.is_none_or(|line| line <= lines), "{}", problem);
            }
        }
    }

    #[test]
    fn an_edit_of_any_file_is_refused_or_leaves_the_other_keys_as_they_were(
        text in mutated(FILES, MARKS),
        place in any::<Index>(),
        value in prop::option::of(any_value()),
    ) {
        let Ok(before) = parse(&text) else { return Ok(()) };
        let mut paths = paths(&before);
        paths.push(vec!["new".into()]);
        let path: Vec<&str> = place.get(&paths).iter().map(String::as_str).collect();
        if let Ok(edited) = with_value(&text, &path, value.as_ref()) {
            let after = parse(&edited).unwrap();
            for field in before.fields().iter().filter(|field| !same_word(&field.key, path[0])) {
                let is_kept = after.get(&field.key).is_some_and(|node| node.reads_as(&field.node));
                prop_assert!(is_kept || field.key == path[0], "{}", edited);
            }
        }
    }

    #[test]
    fn what_is_written_reads_back_the_same(value in any_value()) {
        assert_reads_back(&value);
    }
}

fn assert_reads_back(value: &Json) {
    let node = minimal(value).unwrap();
    for text in [block("key", &node, 0), format!("key: {}", flow(&node))] {
        let read = parse(&text).map(|root| root.json()).ok();
        assert_eq!(read, Some(json!({"key": value})), "{text}");
    }
}

#[test]
fn text_that_looks_like_the_parsers_own_marks_stays_text() {
    for text in ["\u{e000}", "${", "${a\\", "a:\u{a0}b", "${\u{a0}", "<<"] {
        assert_reads_back(&json!({ text: text }));
    }
}
