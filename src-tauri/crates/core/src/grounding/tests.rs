use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{Review, Sources};
use crate::run::{BlindSpotKind, Call, CallRole};

fn review(given: &str, answer: &str) -> Review {
    let mut sources = Sources::default();
    sources.add(given);
    sources.review(answer)
}

/// Nothing may be left in doubt.
fn unsourced(given: &str, answer: &str) -> Vec<String> {
    let review = review(given, answer);
    assert_eq!(review.unsure, [""; 0], "{answer}");
    review.unsourced
}

/// In each row, the first answer follows from the source, and the second has a fact with none.
fn misjudged(rows: &[(&str, &str, &str)]) -> Vec<String> {
    let mut wrong = vec![];
    for (given, honest, invented) in rows {
        let reviews = [review(given, honest), review(given, invented)];
        if !reviews[0].unsourced.is_empty() || reviews[1].unsourced.is_empty() {
            wrong.push(format!("{honest} / {invented}: {reviews:?}"));
        }
    }
    wrong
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
fn a_working_of_several_steps_is_no_invention() {
    let wrong = misjudged(&[
        (
            r#"[{"price": 19.99, "qty": 3}, {"price": 4.5, "qty": 2}] "#,
            "It comes to $68.97.",
            "It comes to $71.40.",
        ),
        (
            r#"{"subtotal": 84.5, "discount_percent": 15, "shipping": 6.95}"#,
            "You pay $78.78.",
            "You pay $74.10.",
        ),
        (
            "The bill is $187.40. Add an 18% tip and split it 4 ways.",
            "Each pays $55.28.",
            "Each pays $58.12.",
        ),
        (
            r#"{"scores": [71, 88, 93, 64]}"#,
            "The average is 79.",
            "The average is 83.",
        ),
        (
            "day,visits\nMon,1204\nTue,980\nWed,1411",
            "There were 3,595 visits.",
            "There were 3,810 visits.",
        ),
        (
            "The plan is $14.99 a month.",
            "That is $179.88 a year.",
            "That is $149.00 a year.",
        ),
        (
            "The trail is 42 km.",
            "It is about 26 miles.",
            "It is about 31 miles.",
        ),
        (r#"{"high_c": 31}"#, "It will be 88°F.", "It will be 95°F."),
        (
            r#"{"visits": 11873}"#,
            "There were about 12,000 visits.",
            "There were about 15,000 visits.",
        ),
        (
            r#"{"duration_minutes": 135}"#,
            "It takes 2 hours and 15 minutes.",
            "It takes 2 hours and 45 minutes.",
        ),
        (
            "Work took 90 minutes at $85 an hour.",
            "You owe $127.50.",
            "You owe $142.50.",
        ),
        (
            "Sent on 2026-03-05. It takes 5 business days.",
            "It arrives on March 12.",
            "It arrives on March 17.",
        ),
        (
            "It leaves at 22:40 and takes 3 hours.",
            "It arrives at 01:40.",
            "It arrives at 02:15.",
        ),
        (
            r#"{"plan": 35, "roaming": 18.40, "data_gb": 20}"#,
            "That makes $53.40.",
            "There is a $4.99 late fee.",
        ),
        (
            r#"{"passed": 1840, "failed": 57}"#,
            "The failure rate is 3.0%.",
            "The failure rate is 7.5%.",
        ),
        (
            "Refunds take 45 days and cost $17.50.",
            "Refunds cost $17.50.",
            "Refunds cost $93.21.",
        ),
    ]);
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn figures_dates_and_ids_count_in_any_language() {
    let order = r#"{"order": "AB-1042", "total": 1200.5, "units": 1500, "due": "2026-05-03T14:30:00", "return_days": 14}"#;
    let rows = [
        (
            "Wir erstatten 1.200,50 € für Ihre Bestellung.",
            "Wir erstatten 875 €.",
        ),
        (
            "Es sind 1.500 Stück auf Lager.",
            "Es sind 1.700 Stück auf Lager.",
        ),
        (
            "Le montant est de 1 200,5 €.",
            "Le montant est de 1 300,5 €.",
        ),
        (
            "Llegará el 3 de mayo de 2026.",
            "Llegará el 3 de junio de 2026.",
        ),
        (
            "Se toimitetaan 3. toukokuuta 2026.",
            "Se toimitetaan 9. toukokuuta 2026.",
        ),
        (
            "Lieferung am 03.05.2026 um 14.30 Uhr.",
            "Lieferung am 03.05.2026 um 17 Uhr.",
        ),
        ("Livraison prévue à 14h30.", "Livraison prévue à 16h45."),
        ("Sie haben 2 Wochen Zeit.", "Sie haben 5 Tage Zeit."),
        ("预计2026年5月3日送达。", "预计2026年5月8日送达。"),
        ("المبلغ هو ١٢٠٠٫٥ دولار", "المبلغ هو ٨٧٥ دولار"),
        ("कुल १५०० इकाइयाँ", "कुल १७३० इकाइयाँ"),
        (
            "O pedido AB-1042 custa 1200,50 dólares.",
            "O pedido AB-2077 foi enviado.",
        ),
        (
            "Fehler 503. Bitte in 5 Minuten erneut versuchen.",
            "Die Gebühr beträgt 9 €.",
        ),
    ];
    let wrong = misjudged(&rows.map(|(honest, invented)| (order, honest, invented)));
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert_eq!(unsourced("", "المبلغ ٨٧٥ فقط"), ["٨٧٥"]);
    assert_eq!(
        unsourced(
            "Sie erhalten 1.200 € in 30 Tagen.",
            "You get €1,200 in 30 days."
        ),
        [""; 0]
    );
}

#[test]
fn a_figure_that_may_have_been_worked_out_is_unsure() {
    let review = review(
        "The call is at 14:30 UTC.",
        "It is at 9:30 am EST, in room B214.",
    );
    assert_eq!(
        (review.unsure, review.unsourced),
        (vec!["9:30 am".to_owned()], vec!["B214".to_owned()])
    );
}

#[test]
fn few_invented_prices_escape_among_unrelated_figures() {
    let given =
        r#"{"total": 84.5, "shipping": 6.95, "tax_percent": 8, "items": 3, "return_days": 45}"#;
    let cents = (1..=60).map(|step| format!("{:.2}", f64::from(step) * 3.37));
    let prices = cents.chain((1..=40).map(|step| (step * 5).to_string()));
    let escapes = |price: &String| {
        review(given, &format!("The total is ${price}."))
            .unsourced
            .is_empty()
    };
    let escaped: Vec<_> = prices.filter(escapes).collect();
    assert!(escaped.len() <= 13, "{escaped:?}");
}

#[test]
fn what_was_not_read_leaves_the_sources_incomplete() {
    for (role, spot, is_complete) in [
        (CallRole::Tool, BlindSpotKind::UnreadReply, false),
        (CallRole::Tool, BlindSpotKind::UnreadSource, false),
        (CallRole::Model, BlindSpotKind::UnreadRequest, false),
        (CallRole::Tool, BlindSpotKind::UnreadRequest, true),
    ] {
        let mut sources = Sources::default();
        sources.add_call(&Call {
            role,
            unseen: vec![spot],
            ..Call::default()
        });
        assert_eq!(sources.is_complete(), is_complete, "{spot:?}");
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
        text in r"([0-9]{1,4}|May|Émile| |[-:/.,$€%@#]|pm|k|days|é|٣|Tage|月|\n|http://|x){0,30}",
    ) {
        prop_assert_eq!(unsourced(&text, &text), [""; 0]);
        for piece in review("", &text).unsourced {
            prop_assert!(text.contains(&piece));
        }
    }
}
