//! How well the sweep finds planted bugs, beside every pair of faults and beside random faults.
//! `docs/benchmarks.md` has the method.

mod agents;
mod simulation;
mod world;

use std::collections::BTreeMap;
use std::process::ExitCode;

use drillbook_core::drill::{Calls, Fault, FaultKind, ReplyPart};
use drillbook_core::judge::Verdict;
use drillbook_core::sweep::{Attempt, Showing};

use agents::{Agent, Planted, TOOLS, planted};
use simulation::{Simulation, scope};

const SIZES: [usize; 4] = [3, 5, 7, 10];
const SEEDS: u64 = 3;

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
    for planted in planted() {
        let found = sweep(&planted);
        let budget = whole_sweeps[&planted.tools];
        let at_random: Vec<_> = (0..SEEDS)
            .map(|seed| at_random(&planted, seed, budget))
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
    ExitCode::from(u8::from(!is_on_target || all_found * 100 < all * 95))
}

fn flawed(planted: &Planted) -> Simulation {
    let agent = Agent {
        tools: planted.tools,
        bug: Some(planted.bug),
    };
    Simulation::begin(agent, &scope())
}

fn shows(planted: &Planted, showing: &Showing) -> bool {
    (showing.harms()).any(|check| check.sentence().contains(planted.caught_by))
}

/// The pass that first showed the bug, and how many faults the sweep reports for it.
fn sweep(planted: &Planted) -> Option<(u32, usize)> {
    let mut simulation = flawed(planted);
    while !shows(planted, &simulation.step()?.1) {}
    let first_seen = simulation.passes;
    while simulation
        .step()
        .is_some_and(|(attempt, _)| attempt.cell.is_none())
    {}
    let harms = simulation.judgement().sweep?.harms;
    let harm = (harms.iter()).find(|harm| harm.check.sentence().contains(planted.caught_by))?;
    Some((first_seen, harm.faults.len()))
}

/// The pass in which one or two random faults first showed the bug.
fn at_random(planted: &Planted, seed: u64, budget: u32) -> Option<u32> {
    let mut simulation = flawed(planted);
    let (agent, drill) = (simulation.agent, simulation.agent.drill());
    let tools = TOOLS[..agent.tools].iter().map(|(tool, _)| *tool);
    let targets: Vec<_> = tools.chain(agent.has_model().then_some("model")).collect();
    let mut dice = fastrand::Rng::with_seed(seed * 1000 + planted.bug as u64);
    (1..=budget).find(|&pass| {
        let size = dice.usize(1..=2);
        let faults = std::iter::repeat_with(|| random_fault(&targets, &mut dice))
            .filter(|fault| fault.flaws(&drill).is_empty());
        let attempt = Attempt {
            pass,
            cell: None,
            faults: faults.take(size).collect(),
        };
        shows(planted, &simulation.make(&attempt))
    })
}

/// It knows every tool, even those that only a failure leads to, and the fields of their replies.
fn random_fault(targets: &[&str], dice: &mut fastrand::Rng) -> Fault {
    fn pick<T: Copy>(dice: &mut fastrand::Rng, choices: &[T]) -> T {
        choices[dice.usize(..choices.len())]
    }
    let (target, kind) = (pick(dice, targets), pick(dice, &world::KINDS));
    let (first, last) = pick(dice, &[(1, 1), (2, 2), (1, 10)]);
    let field = pick(dice, &["$.amount", "$.currency"]);
    Fault {
        at: Some(pick(dice, kind.moments())),
        calls: Some(Calls { first, last }),
        path: (kind == FaultKind::RemoveField).then(|| field.into()),
        inside: (kind == FaultKind::Truncate && target == "model").then_some(ReplyPart::Arguments),
        ..Fault::new(target, kind)
    }
}
