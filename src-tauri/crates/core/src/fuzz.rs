//! What the seeded fuzz tests share. `scripts/fuzz` runs them for longer.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    }
}

/// One of the texts, with a few runs of its letters replaced by marks, repeated or removed.
pub fn mutated(
    texts: &'static [&'static str],
    marks: &'static [&'static str],
) -> impl Strategy<Value = String> {
    let length = prop_oneof![3 => 0..2usize, 1 => 0..40usize];
    let change = (
        any::<Index>(),
        length,
        prop::option::weighted(0.8, select(marks)),
    );
    (select(texts), prop::collection::vec(change, 1..4)).prop_map(|(text, changes)| {
        let mut letters: Vec<char> = text.chars().collect();
        for (place, length, mark) in changes {
            let start = place.index(letters.len() + 1);
            let run = start..letters.len().min(start + length);
            let new = match mark {
                Some(mark) => mark.chars().collect(),
                None => letters[run.clone()].repeat(2),
            };
            letters.splice(run, new);
        }
        String::from_iter(letters)
    })
}
