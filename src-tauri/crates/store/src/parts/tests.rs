use std::collections::BTreeMap;

use drillbook_core::entry::Event;
use drillbook_core::run::{Call, Note, Opened, RunEvent};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::split::Split;
use super::*;

fn split_alone(event: &impl Serialize) -> Split {
    split(event, &mut Screen::default()).unwrap()
}

fn rejoined(split: &Split) -> String {
    join(
        &split.skeleton,
        split.parts.each_ref().map(Option::as_deref),
    )
    .unwrap()
}

#[test]
fn text_that_nobody_classified_is_private() {
    #[derive(Serialize)]
    enum Shape {
        Round,
        Labelled { label: String },
        Pair(String, u8),
    }
    #[derive(Serialize)]
    struct Added {
        topic: &'static str,
        fresh: String,
        by_key: BTreeMap<String, Vec<String>>,
        by_number: BTreeMap<u8, Shape>,
    }
    let shapes = [
        Shape::Round,
        Shape::Labelled {
            label: "hush4".into(),
        },
        Shape::Pair("hush5".into(), 7),
    ];
    let added = Added {
        topic: "later",
        fresh: "hush1".into(),
        by_key: [("hush2".into(), vec!["hush3".into()])].into(),
        by_number: (1..).zip(shapes).collect(),
    };
    let split = split_alone(&added);
    assert!(!split.skeleton.contains("hush"), "{}", split.skeleton);
    assert!(split.skeleton.contains(r#""1":"Round""#));
    assert_eq!(rejoined(&split), serde_json::to_string(&added).unwrap());
    assert!(!Parts::chosen(&[Part::Bodies, Part::Notes, Part::Other]).has(Part::Other));
}

#[test]
fn a_title_is_public_unless_it_names_a_host_or_a_person() {
    for (title, public) in [
        ("payments.issue_refund dies, e.g. mid-refund", true),
        ("The Danaides drill", true),
        ("The facilitator pages on-call", true),
        ("pay.staging.acme.de dies", false),
        ("Ledger.Internal dies", false),
        ("10.1.2.3 dies", false),
        ("Ask Dana Whitfield first", false),
        ("ask dana first", false),
        ("WHITFIELD's drill", false),
    ] {
        let facilitator = Some("Dana Whitfield".into());
        let opened = Opened {
            title: title.into(),
            facilitator,
            ..Opened::default()
        };
        let split = split_alone(&Event::Run(RunEvent::Opened(opened)));
        assert_eq!(split.skeleton.contains(title), public, "{title}");
    }
}

#[test]
fn the_judges_words_are_public_only_if_they_quote_nothing() {
    for (ruling, part) in [
        ("Executed 2 times", None),
        ("Exited with code 1 after 1.5 s", None),
        ("No source for “45”", Some(Part::Bodies)),
        ("The set-up failed: 10.0.0.7 is down", Some(Part::Other)),
    ] {
        assert_eq!(Screen::default().part_for_ruling(ruling), part, "{ruling}");
    }
}

#[test]
fn a_role_or_a_dependency_is_no_person() {
    let mut people = People::default();
    people.learn_thing("search");
    for name in [
        "Ledger team",
        "On-call",
        "search",
        "kim",
        "lee.okafor@example.test",
        "山田",
    ] {
        people.learn(name);
    }
    for (text, mentions) in [
        ("The ledger has one row, and on-call is paged", false),
        ("search.query times out, for example", false),
        ("Skim the reply", false),
        ("Tell the ledger-team", true),
        ("Kim is paged", true),
        (r#"{"to":"all\nOkafor"}"#, true),
        ("山田さんに連絡", true),
    ] {
        assert_eq!(people.is_mentioned_in(text), mentions, "{text}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), ..ProptestConfig::default() })]

    #[test]
    fn any_text_comes_back_exactly(text in r#"(\[body withheld\]| withheld\]|["\\{\[,\n]|.){0,8}"#) {
        let call = Call { tool: Some(text.clone()), request: text.clone(), ..Call::default() };
        let note = Note { by: text.clone(), text, ..Note::default() };
        for event in [RunEvent::Call(call.into()), RunEvent::Note(note)].map(Event::Run) {
            let split = split_alone(&event);
            prop_assert_eq!(rejoined(&split), serde_json::to_string(&event).unwrap());
            prop_assert!(serde_json::from_str::<Event>(&split.skeleton).is_ok());
        }
    }
}
