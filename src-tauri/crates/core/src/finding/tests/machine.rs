//! Random histories, checked against the rule said in the plainest way.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

#[derive(Clone, Debug)]
enum Move {
    Run {
        trials: String,
        aborted: bool,
        trusted: bool,
        softer: bool,
    },
    Fix {
        trusted: bool,
    },
    Accept,
    Retire,
    Reopen,
    Wait,
}

fn moves() -> impl Strategy<Value = Vec<Move>> {
    let often = || prop::bool::weighted(0.85);
    let trials = prop::sample::select(vec![".", "...", ".......", "........", "x.", "xxx", "..-"]);
    let run =
        (trials, often(), often(), often()).prop_map(|(trials, whole, trusted, same)| Move::Run {
            trials: trials.into(),
            aborted: !whole,
            trusted,
            softer: !same,
        });
    let rare = prop::sample::select(vec![Move::Accept, Move::Retire, Move::Reopen, Move::Wait]);
    let fix = often().prop_map(|trusted| Move::Fix { trusted });
    prop::collection::vec(prop_oneof![6 => run, 2 => fix, 1 => rare], 1..14)
}

fn play(story: &mut Story, step: &Move) {
    let (by, text) = (String::new(), String::new());
    match step {
        Move::Run {
            trials,
            aborted,
            trusted,
            softer,
        } => {
            story.drill["faults"][0]["chance"] = json!(softer.then_some(0.1));
            if *aborted {
                story.aborted(trials)
            } else {
                _ = story.run(trials)
            }
            story.runs.last_mut().unwrap().trusted = *trusted;
        }
        Move::Fix { trusted } => story.fix().trusted = *trusted,
        Move::Accept => _ = story.say(accept("2027-01-20")),
        Move::Retire => _ = story.say(FindingEvent::PredictionRetired { by, text }),
        Move::Reopen => _ = story.say(FindingEvent::FindingReopened { by, text }),
        Move::Wait => _ = story.wait(10),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_is_verified_exactly_when_enough_clean_trials_follow_a_fix(moves in moves()) {
        let mut story = Story::new();
        story.run("xxx");
        let (mut since_fix, mut before) = (None, story.finding());
        for step in &moves {
            play(&mut story, step);
            let finding = story.finding();
            match step {
                Move::Run { softer: true, .. } => {}
                Move::Run { trials, .. } if trials.contains('x') => since_fix = None,
                Move::Run { trials, aborted: false, trusted: true, .. } if !trials.contains('-') => {
                    since_fix = since_fix.map(|clean| clean + trials.len() as u32);
                }
                _ if before.state == Verified => {}
                Move::Fix { trusted: true } if before.state != Retired => since_fix = Some(0),
                Move::Accept | Move::Retire => since_fix = None,
                _ => {}
            }
            let enough = since_fix.is_some_and(|clean| clean >= finding.progress.needed);
            prop_assert_eq!(finding.state == Verified, enough);
            prop_assert_eq!(finding.state == Fixed, since_fix.is_some() && !enough);
            prop_assert!((3..=20).contains(&finding.progress.needed));
            prop_assert!(finding.history.starts_with(&before.history));
            before = finding;
        }
    }

    #[test]
    fn the_order_of_arrival_changes_nothing(moves in moves(), seed in 1..1000usize) {
        let mut story = Story::new();
        story.run("xxx");
        moves.iter().for_each(|step| play(&mut story, step));
        // Two machines that worked offline, with times coarse enough to tie.
        let coarse = |at: Timestamp| Timestamp::from_timestamp(at.timestamp() / 14_400 * 14_400, 0);
        story.runs.iter_mut().for_each(|run| run.ended = run.ended.and_then(coarse));
        for entry in &mut story.entries {
            (entry.at, entry.chain) = (coarse(entry.at).unwrap(), (entry.seq % 2).to_string());
        }
        let in_order = story.findings();
        story.runs.sort_by_key(|run| crate::digest::digest(&(seed, &run.id)));
        story.entries.sort_by_key(|entry| crate::digest::digest(&(seed, entry.seq)));
        prop_assert_eq!(story.findings(), in_order);
    }
}
