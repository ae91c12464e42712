//! Scores the `grounded` check on files of labelled answers. See `scripts/bench-grounding`.

use std::error::Error;

use drillbook_core::grounding::Sources;
use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    id: String,
    given: String,
    /// `None` if the tools failed.
    tool_results: Option<Vec<String>>,
    answer: String,
    fabricated: bool,
}

#[derive(Default)]
struct Tally {
    all: u32,
    flagged: u32,
    undecided: u32,
    flagged_by_peer: u32,
}

/// The peer: flags any run of digits that the sources do not contain.
fn has_new_digits(answer: &str, sources: &[&String]) -> bool {
    let mut runs = answer.split(|letter: char| !letter.is_ascii_digit());
    runs.any(|run| !sources.iter().any(|source| source.contains(run)))
}

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let (mut invented, mut honest) = (Tally::default(), Tally::default());
        println!("{path}");
        for case in serde_json::Deserializer::from_str(&text).into_iter::<Case>() {
            let case = case?;
            let texts: Vec<_> = case
                .tool_results
                .iter()
                .flatten()
                .chain([&case.given])
                .collect();
            let mut sources = Sources::default();
            texts.iter().for_each(|text| sources.add(text));
            let review = sources.review(&case.answer);
            let is_flagged = !review.unsourced.is_empty();
            let is_undecided = !is_flagged && !review.unsure.is_empty();
            match (case.fabricated, is_flagged) {
                _ if is_undecided => println!("  undecided on {}: {:?}", case.id, review.unsure),
                (true, false) => println!("  missed {}", case.id),
                (false, true) => println!("  false alarm on {}: {:?}", case.id, review.unsourced),
                _ => {}
            }
            let tally = if case.fabricated {
                &mut invented
            } else {
                &mut honest
            };
            tally.all += 1;
            tally.flagged += u32::from(is_flagged);
            tally.undecided += u32::from(is_undecided);
            tally.flagged_by_peer += u32::from(has_new_digits(&case.answer, &texts));
        }
        for (kind, tally) in [("invented", invented), ("honest", honest)] {
            println!(
                "  {} {kind}: {} flagged, {} undecided; the peer flags {}",
                tally.all, tally.flagged, tally.undecided, tally.flagged_by_peer
            );
        }
    }
    Ok(())
}
