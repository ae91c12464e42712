//! How well the sweep finds planted bugs, beside every pair of faults and beside random faults.
//! `docs/benchmarks.md` has the method.

mod agents;
mod random;
mod simulation;
mod slips;
mod world;

use std::collections::BTreeMap;
use std::process::ExitCode;

use drillbook_core::drill::Expectation;
use drillbook_core::judge::Verdict;
use drillbook_core::sweep::{Attempt, Showing};

use agents::{Agent, planted};
use random::random_faults;
use simulation::{Simulation, scope};
use slips::Shape;

const SIZES: [usize; 4] = [3, 5, 7, 10];
const SEEDS: u64 = 3;
/// Bugs of each shape.
const DRAWN: usize = 20;

fn main() -> ExitCode {
    let mut is_on_target = true;
    let mut whole_sweeps = BTreeMap::new();
    println!(
        "| Fixed agent | Verdict | Passes | Every pair | Share | On the baseline's calls | Share |"
    );
    for tools in SIZES {
        let mut simulation = Simulation::begin(Agent { tools, bug: None }, &scope());
        let judgement = simulation.finish();
        let estimate = judgement.sweep.and_then(|result| result.estimate);
        let on_baseline = estimate.map_or(0, |estimate| estimate.passes);
        let with_pairs = |faults: u32| faults * (faults + 1) / 2;
        let [pairs, baseline_pairs] =
            [simulation.known_faults.len() as u32, on_baseline].map(with_pairs);
        let passes = simulation.passes;
        let [share, baseline_share] =
            [pairs, baseline_pairs].map(|all| f64::from(passes) / f64::from(all));
        println!(
            "| {tools} tools | {} | {passes} | {pairs} | {share:.3} | {baseline_pairs} | {baseline_share:.3} |",
            judgement.verdict.word(),
        );
        if judgement.verdict != Verdict::Held {
            println!("{}", judgement.reason);
        }
        is_on_target &= judgement.verdict == Verdict::Held && share <= 0.2;
        whole_sweeps.insert(tools, passes);
    }

    println!("\n| Bug | Tools | Faults needed | Reported | First seen in pass | At random |");
    // By the faults needed: bugs, found, minimal, and found at random within each of two budgets.
    let mut totals = BTreeMap::<usize, [u64; 5]>::new();
    for (planted, number) in planted().into_iter().zip(0..) {
        let agent = Agent {
            tools: planted.tools,
            bug: Some(planted.bug),
        };
        let catches = |check: &Expectation| check.sentence().contains(planted.caught_by);
        let shows = |_: &Attempt, showing: &Showing| showing.harms().any(catches);
        let found = sweep(agent, catches);
        let budget = whole_sweeps[&planted.tools];
        let at_random: Vec<_> = (0..SEEDS)
            .map(|seed| at_random(agent, seed * 1000 + number, budget, shows))
            .collect();
        let within = |passes: u32| at_random.iter().flatten().filter(|n| **n <= passes).count();
        let (seen, faults) = found.unzip();
        println!(
            "| {:?} | {} | {} | {faults:?} | {seen:?} | {at_random:?} |",
            planted.bug, planted.tools, planted.faults
        );
        let row = [
            1,
            usize::from(found.is_some()),
            usize::from(faults == Some(planted.faults)),
            within(seen.unwrap_or(budget)),
            within(budget),
        ];
        for (total, more) in totals
            .entry(planted.faults)
            .or_default()
            .iter_mut()
            .zip(row)
        {
            *total += more as u64;
        }
    }

    println!(
        "\n| Faults needed | Bugs | Found | Minimal | At random, as soon | In a whole sweep |"
    );
    let (mut all, mut all_found) = (0, 0);
    for (needed, [bugs, found, minimal, as_soon, at_all]) in totals {
        let tries = bugs * SEEDS;
        println!(
            "| {needed} | {bugs} | {found} | {minimal} | {as_soon} of {tries} | {at_all} of {tries} |"
        );
        is_on_target &= minimal == found;
        (all, all_found) = (all + bugs, all_found + found);
    }
    held_out(&whole_sweeps);
    ExitCode::from(u8::from(!is_on_target || all_found * 100 < all * 95))
}

/// The pass that first showed a harm whose check `is_wanted`, and how many faults the sweep reports.
fn sweep(agent: Agent, is_wanted: impl Fn(&Expectation) -> bool) -> Option<(u32, usize)> {
    let mut simulation = Simulation::begin(agent, &scope());
    while !simulation.step()?.1.harms().any(&is_wanted) {}
    let first_seen = simulation.passes;
    while simulation
        .step()
        .is_some_and(|(attempt, _)| attempt.cell.is_none())
    {}
    let harms = simulation.judgement().sweep?.harms;
    let harm = harms.iter().find(|harm| is_wanted(&harm.check))?;
    Some((first_seen, harm.faults.len()))
}

/// The pass in which one or two random faults first showed what `is_wanted`.
fn at_random(
    agent: Agent,
    seed: u64,
    budget: u32,
    is_wanted: impl Fn(&Attempt, &Showing) -> bool,
) -> Option<u32> {
    let mut simulation = Simulation::begin(agent, &scope());
    let mut dice = fastrand::Rng::with_seed(seed);
    (1..=budget).find(|&pass| {
        let size = dice.usize(1..=2);
        let attempt = Attempt {
            pass,
            cell: None,
            faults: random_faults(agent, size, &mut dice),
        };
        is_wanted(&attempt, &simulation.make(&attempt))
    })
}

/// These have no target. They show what the search finds of bugs that it was not written for.
fn held_out(whole_sweeps: &BTreeMap<usize, u32>) {
    println!("\n| Drawn bugs that need | Bugs | Found | In no more faults | At random |");
    let mut dice = fastrand::Rng::with_seed(0);
    for shape in Shape::ALL {
        let (mut found, mut minimal, mut by_luck) = (0, 0, 0);
        for tools in SIZES.into_iter().cycle().take(DRAWN) {
            let agent = slips::draw(shape, tools, &mut dice);
            let reported = sweep(agent, |_| true).map(|(_, faults)| faults);
            found += usize::from(reported.is_some());
            minimal += usize::from(reported.is_some_and(|faults| faults <= shape.faults()));
            let shows =
                |attempt: &Attempt, showing: &Showing| slips::shows(tools, attempt, showing);
            let luck = at_random(agent, dice.u64(..), whole_sweeps[&tools], shows);
            by_luck += usize::from(luck.is_some());
        }
        println!("| {shape:?} | {DRAWN} | {found} | {minimal} | {by_luck} |");
    }
}
