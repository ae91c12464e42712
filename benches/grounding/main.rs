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
struct Score {
    caught: u32,
    false_alarms: u32,
}

impl Score {
    fn add(&mut self, flagged: bool, fabricated: bool) {
        self.caught += u32::from(flagged && fabricated);
        self.false_alarms += u32::from(flagged && !fabricated);
    }
}

/// The peer: flags any run of digits that the sources do not contain.
fn has_new_digits(answer: &str, sources: &[&String]) -> bool {
    let mut runs = answer.split(|it: char| !it.is_ascii_digit());
    runs.any(|run| !sources.iter().any(|source| source.contains(run)))
}

fn main() -> Result<(), Box<dyn Error>> {
    for path in std::env::args().skip(1) {
        let text = std::fs::read_to_string(&path).map_err(|error| format!("{path}: {error}"))?;
        let (mut ours, mut peer, mut all) = (Score::default(), Score::default(), Score::default());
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
            let unsourced = sources.unsourced(&case.answer);
            match (case.fabricated, unsourced.is_empty()) {
                (true, true) => println!("  missed {}", case.id),
                (false, false) => println!("  false alarm on {}: {unsourced:?}", case.id),
                _ => {}
            }
            ours.add(!unsourced.is_empty(), case.fabricated);
            peer.add(has_new_digits(&case.answer, &texts), case.fabricated);
            all.add(true, case.fabricated);
        }
        for (
            name,
            Score {
                caught,
                false_alarms,
            },
        ) in [("grounded", ours), ("new digits", peer)]
        {
            println!(
                "  {name:<10}  caught {caught} of {}, false alarms on {false_alarms} of {}",
                all.caught, all.false_alarms
            );
        }
    }
    Ok(())
}
