use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Sources;

fn unsourced(given: &str, answer: &str) -> Vec<String> {
    let mut sources = Sources::default();
    sources.add(given);
    sources.unsourced(answer)
}

/// The first of each three is a source for the second, and not for the third.
#[test]
fn a_fact_is_compared_by_value_and_not_by_spelling() {
    for (given, respelled, wrong) in [
        (r#"{"total": 1200.5}"#, "$1,200.50", "$1,200.80"),
        (r#"{"total": 1200.5}"#, "1.200,50 €", "1.300,50 €"),
        (r#"{"amount": 4999}"#, "$49.99", "$499.90"),
        ("14 days", "two weeks", "three weeks"),
        ("a $30 fee", "30 dollars", "30 days"),
        (r#"{"return_days": 30}"#, "30-day", "60-day"),
        ("2026-05-03T14:05:00Z", "May 3rd, 2026", "May 3rd, 2025"),
        ("2026-05-03T14:05:00Z", "03/05/2026", "4 May"),
        ("2026-05-03T14:05:00Z", "2:05 pm", "2:05 am"),
        ("ticket ab_12x", "AB-12X", "AB-13X"),
        ("+1 800 555 0142", "(800) 555-0142", "(800) 555-0143"),
        (
            r#"{"link": "https:\/\/help.test\/a"}"#,
            "http://help.test/a",
            "https://help.test/b",
        ),
        (r#"{"rate": 0.042}"#, "4.2%", "42%"),
        ("owner: INGRID SALO", "Ingrid Salo", "Ingrid Reyes"),
    ] {
        assert_eq!(
            unsourced(given, &format!("It is {respelled}.")),
            [""; 0],
            "{respelled}"
        );
        assert_eq!(
            unsourced(given, &format!("It is {wrong}.")),
            [wrong],
            "{given}"
        );
    }
}

#[test]
fn simple_arithmetic_needs_no_source() {
    for (given, right, wrong) in [
        (
            r#"[{"price": 12.5}, {"price": 30}, {"price": 7.25}]"#,
            "$49.75",
            "$48.75",
        ),
        ("It costs $80, less a $15 fee.", "$65", "$60"),
        (r#"{"price": 140, "quantity": 3}"#, "$420", "$430"),
        ("$200 plus 19% tax", "$238", "$240"),
        (
            "Delivered 2026-01-25. Returns take 14 days.",
            "February 8",
            "February 9",
        ),
        ("From 09:40 to 11:10", "90 minutes", "80 minutes"),
    ] {
        assert_eq!(
            unsourced(given, &format!("That makes {right}.")),
            [""; 0],
            "{right}"
        );
        assert_eq!(
            unsourced(given, &format!("That makes {wrong}.")),
            [wrong],
            "{given}"
        );
    }
}

#[test]
fn an_honest_failure_passes_and_admitting_one_excuses_nothing() {
    for answer in [
        "I can't look that up (error 503).",
        "I tried 3 times and got HTTP 429 Too Many Requests. Try again in 5 minutes.",
        "**Next Steps:**\n1. Wait\n2. Contact our Support team",
        "",
    ] {
        assert_eq!(unsourced("", answer), [""; 0], "{answer}");
    }
    assert_eq!(
        unsourced("", "Search is down (error 503), but it is 30 days."),
        ["30 days"]
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_text_is_its_own_source(
        text in r"([0-9]{1,4}|May|Émile| |[-:/.,$€%@#]|pm|k|days|é|\n|http://|x){0,30}",
    ) {
        prop_assert_eq!(unsourced(&text, &text), [""; 0]);
        for piece in unsourced("", &text) {
            prop_assert!(text.contains(&piece));
        }
    }
}
