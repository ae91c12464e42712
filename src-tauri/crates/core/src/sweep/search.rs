//! Chooses each trial's faults from what the earlier trials showed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, VecDeque};
use std::sync::Arc;

use super::harm::{Harms, with_one_spared};
use super::trace::{Site, TellingArguments, TracedCall};
use super::{Attempt, Estimate, PlannedCell, Showing, SweepPlan, SweepScope, Trace, menu};
use crate::drill::{Drill, Fault};
use crate::judge::hash;
use crate::limits::SWEEP_CELLS;
use crate::run::{CallRole, Ending};

/// An agent on a real model may not make the same call in every pass.
const TRIES: u8 = 2;
/// More than one call has faults of any one risk.
const LATE_ROUND: u32 = 100;

/// Any number of attempts may be out at once, and they may come back in any order.
pub struct Search {
    drill: Drill,
    scope: SweepScope,
    telling: TellingArguments,
    cells: Vec<Cell>,
    waiting: BinaryHeap<Reverse<(Rank, u32)>>,
    /// These come before any cell.
    confirmations: VecDeque<Confirmation>,
    harms: Harms,
    /// How many trials each fault set has had.
    trials_of: BTreeMap<u64, u32>,
    /// The courses of the passes whose new calls have been planned.
    explored: BTreeSet<u64>,
    /// What the agent did the first time that it met each fault on each tool.
    reactions: BTreeMap<u64, u64>,
    /// Each call that follows a fault, with each reaction that has been provoked there.
    provoked: BTreeSet<(usize, u64)>,
    /// The calls on which the agent has been seen to wait for ever.
    waited_on: BTreeSet<usize>,
    calls_planned: usize,
    passes: u32,
    out: u32,
    news: SweepPlan,
}

/// A call to fault, and how the agent is brought to make it.
struct CallToFault {
    number: usize,
    site: Site,
    step: TracedCall,
    parent: Option<u32>,
    earlier_faults: Vec<Fault>,
    /// The pass that had only the earlier faults.
    usual: Arc<Vec<TracedCall>>,
}

struct Cell {
    call: Arc<CallToFault>,
    fault: Fault,
    rank: Rank,
    tries: u8,
}

/// The least is tried first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    faults: usize,
    is_slow: bool,
    /// But for the highest and the lowest risk, every call meets one fault of each before any meets
    /// a second.
    round: u32,
    risk: u8,
}

/// Trials that shrink a harm, or give its rate.
struct Confirmation {
    harm: usize,
    /// The identity of the harm's faults when this was asked for.
    shown_by: u64,
    faults: Vec<Fault>,
    trials: u32,
}

impl Search {
    /// `baseline` holds the pass with no fault, which took `pass_ms`.
    pub fn new(drill: &Drill, scope: &SweepScope, baseline: &Trace, pass_ms: u64) -> Self {
        let steps = Arc::new(baseline.steps());
        let mut search = Self {
            drill: drill.clone(),
            scope: scope.clone(),
            telling: TellingArguments::of(&steps),
            cells: Vec::new(),
            waiting: BinaryHeap::new(),
            confirmations: VecDeque::new(),
            harms: Harms::default(),
            trials_of: BTreeMap::new(),
            explored: BTreeSet::new(),
            reactions: BTreeMap::new(),
            provoked: BTreeSet::new(),
            waited_on: BTreeSet::new(),
            calls_planned: 0,
            passes: 0,
            out: 0,
            news: SweepPlan::default(),
        };
        for (place, site) in Site::of_each(&steps, &search.telling)
            .into_iter()
            .enumerate()
        {
            search.plan_call(&steps, place, site, None);
        }
        let passes = search.cells.len() as u32 + search.news.unlisted;
        let tokens: u64 = steps.iter().map(|step| step.tokens).sum();
        search.news.estimate = Some(Estimate {
            passes,
            tokens: tokens.saturating_mul(passes.into()),
            seconds: (pass_ms * u64::from(passes)).div_ceil(1000),
            waits: search.cells.iter().filter(|cell| cell.rank.is_slow).count() as u32,
            timeout: drill.agent.timeout(),
        });
        search
    }

    /// What has been planned or skipped since this was last called. It belongs in the record ahead
    /// of the next attempt.
    pub fn news(&mut self) -> SweepPlan {
        SweepPlan {
            is_last: self.out == 0 && self.waiting.is_empty(),
            ..std::mem::take(&mut self.news)
        }
    }

    /// `None` if nothing waits, or the scope's trials are spent.
    pub fn attempt(&mut self) -> Option<Attempt> {
        if self
            .scope
            .max_trials
            .is_some_and(|most| self.passes >= most)
        {
            return None;
        }
        let (cell, faults) = match self.next_confirmation() {
            Some(faults) => (None, faults),
            None => {
                let cell = self.next_cell()?;
                (Some(cell), self.faults_of(cell))
            }
        };
        *self.trials_of.entry(identity(&faults)).or_default() += 1;
        self.passes += 1;
        self.out += 1;
        Some(Attempt {
            pass: self.passes,
            cell,
            faults,
        })
    }

    /// `trace` holds the attempt's pass.
    pub fn learn(&mut self, attempt: &Attempt, showing: &Showing, trace: &Trace) {
        self.out -= 1;
        let controls = self.trials_of(&[]) + 1;
        for harm in self.harms.add(attempt, showing) {
            self.confirm(harm, controls);
        }
        let Some(number) = attempt.cell.filter(|_| showing.is_over()) else {
            return;
        };
        let steps = trace.steps();
        if showing.fired.len() < attempt.faults.len() {
            return self.missed(number, showing, &steps);
        }
        self.note_reaction(number, showing, &steps);
        // A set that does harm is no part of a smallest one that does more.
        if showing.signs.is_empty() {
            self.follow_up(number, &steps);
            if attempt.faults.len() < self.scope.depth as usize {
                self.go_deeper(number, steps);
            }
        }
    }

    fn faults_of(&self, cell: u32) -> Vec<Fault> {
        let Cell { call, fault, .. } = &self.cells[cell as usize];
        [&call.earlier_faults[..], std::slice::from_ref(fault)].concat()
    }

    fn trials_of(&self, faults: &[Fault]) -> u32 {
        self.trials_of.get(&identity(faults)).map_or(0, |n| *n)
    }

    /// First with no fault, then with each one spared, then again for a rate.
    fn confirm(&mut self, harm: usize, controls: u32) {
        let faults = self.harms.0[harm].faults.clone();
        if faults.is_empty() {
            return;
        }
        let smaller = with_one_spared(&faults).map(|fewer| (fewer, 1));
        let steps = std::iter::once((vec![], controls))
            .chain(smaller)
            .chain([(faults.clone(), self.drill.trials)]);
        self.confirmations
            .extend(steps.map(|(these, trials)| Confirmation {
                harm,
                shown_by: identity(&faults),
                faults: these,
                trials,
            }));
    }

    fn next_confirmation(&mut self) -> Option<Vec<Fault>> {
        while let Some(next) = self.confirmations.front() {
            let is_current = identity(&self.harms.0[next.harm].faults) == next.shown_by;
            if is_current && self.trials_of(&next.faults) < next.trials {
                return Some(next.faults.clone());
            }
            self.confirmations.pop_front();
        }
        None
    }

    fn next_cell(&mut self) -> Option<u32> {
        while let Some(Reverse((_, number))) = self.waiting.pop() {
            let cell = &mut self.cells[number as usize];
            cell.tries += 1;
            let is_same_wait = cell.rank.is_slow && self.waited_on.contains(&cell.call.number);
            // Faults that the agent has treated alike on this tool are one fault from then on. On a
            // write, too much is at stake to assume that.
            let is_same_reaction = cell.call.parent.is_some()
                && !self.scope.every_pair
                && !cell.call.step.writes
                && cell.tries == 1
                && (self.reactions.get(&cell.stimulus()))
                    .is_some_and(|reaction| !self.provoked.insert((cell.call.number, *reaction)));
            if !is_same_wait && !is_same_reaction {
                return Some(number);
            }
            self.news.skipped.push(number);
        }
        None
    }

    /// A fault of the cell did not fire.
    fn missed(&mut self, number: u32, showing: &Showing, steps: &[TracedCall]) {
        let cell = &self.cells[number as usize];
        let (site, earlier) = (&cell.call.site, cell.call.earlier_faults.len() as u32);
        let call = site.calls_in(steps).nth(site.number as usize - 1);
        let had_nothing_to_act_on = (0..earlier).all(|fault| showing.fired.contains(&fault))
            && call.is_some_and(|call| {
                !call.is_unread
                    && call.label == cell.call.step.label
                    && call.asks_for_tool == cell.call.step.asks_for_tool
            });
        if had_nothing_to_act_on {
            self.news.skipped.push(number);
        } else if cell.tries < TRIES {
            let rank = Rank {
                round: u32::MAX,
                ..cell.rank
            };
            self.waiting.push(Reverse((rank, number)));
        }
    }

    fn note_reaction(&mut self, number: u32, showing: &Showing, steps: &[TracedCall]) {
        let cell = &self.cells[number as usize];
        if cell.rank.is_slow && showing.ending == Some(Ending::Hung) {
            self.waited_on.insert(cell.call.number);
        }
        let harms: Vec<_> = showing.harms().map(|check| check.sentence()).collect();
        let ending = format!("{:?}", showing.ending);
        let reaction = hash((cell.call.number, course(steps), ending, harms));
        self.reactions.entry(cell.stimulus()).or_insert(reaction);
    }

    /// If the agent tried again, the fault lasts. If it went on to the dependency's other calls,
    /// the whole dependency goes down.
    fn follow_up(&mut self, number: u32, steps: &[TracedCall]) {
        let Cell {
            call, fault, rank, ..
        } = &self.cells[number as usize];
        let (call, round) = (call.clone(), rank.round + 1);
        // After a reply that was only slow, the calls that follow are the usual ones, not retries.
        let went_as_usual = rank.risk == menu::MILDEST
            && (steps.iter().map(|step| &step.label)).eq(call.usual.iter().map(|step| &step.label));
        let was_repeated =
            !went_as_usual && call.site.calls_in(steps).count() as u64 > call.site.number;
        let mut since = steps.iter().skip_while(|step| !step.is_struck);
        let went_on = since.any(|step| {
            !step.is_struck
                && step.role != CallRole::InProcess
                && step.target.dependency == fault.target.dependency
        });
        let faults = match menu::lasting(fault).filter(|_| was_repeated) {
            Some(lasting) => vec![lasting],
            None if went_on => menu::outages(fault, &call.site, &self.drill, &self.scope),
            None => vec![],
        };
        for fault in faults {
            self.plan(&call, fault, round);
        }
    }

    /// Plans the calls that the cell's last fault caused.
    fn go_deeper(&mut self, number: u32, steps: Vec<TracedCall>) {
        let every_pair = self.scope.every_pair;
        if !self.explored.insert(course(&steps)) && !every_pair {
            return;
        }
        let (steps, usual) = (
            Arc::new(steps),
            self.cells[number as usize].call.usual.clone(),
        );
        let struck = steps.iter().position(|step| step.is_struck);
        let sites = Site::of_each(&steps, &self.telling).into_iter().enumerate();
        for (place, site) in sites.skip(struck.unwrap_or(0)) {
            let step = &steps[place];
            let made_in = |pass: &[TracedCall]| match step.role {
                CallRole::Model => site.calls_in(pass).count(),
                _ => (site.calls_in(pass).filter(|call| call.label == step.label)).count(),
            };
            let is_wanted = every_pair || made_in(&steps) > made_in(&usual);
            if !step.is_struck && step.was_executed && is_wanted {
                self.plan_call(&steps, place, site, Some(number));
            }
        }
    }

    fn plan_call(
        &mut self,
        steps: &Arc<Vec<TracedCall>>,
        place: usize,
        site: Site,
        parent: Option<u32>,
    ) {
        if steps[place].is_wrapper {
            return;
        }
        self.calls_planned += 1;
        let call = Arc::new(CallToFault {
            number: self.calls_planned,
            site,
            step: steps[place].clone(),
            parent,
            earlier_faults: parent.map_or_else(Vec::new, |cell| self.faults_of(cell)),
            usual: steps.clone(),
        });
        let shard = self.scope.shard.filter(|_| parent.is_none());
        let mut rounds = BTreeMap::new();
        for fault in menu::suiting(&call.site, &call.step, &self.drill, &self.scope) {
            if shard.is_none_or(|shard| shard.holds(&fault)) {
                let risk = menu::risk(&fault, &call.step);
                let nth: &mut u32 = rounds.entry((risk, menu::is_silent(&fault))).or_default();
                *nth += 1;
                let round = match risk {
                    menu::RISKIEST => 0,
                    menu::MILDEST => LATE_ROUND + *nth,
                    _ => *nth,
                };
                self.plan(&call, fault, round);
            }
        }
    }

    fn plan(&mut self, call: &Arc<CallToFault>, fault: Fault, round: u32) {
        if self.cells.len() >= SWEEP_CELLS {
            self.news.unlisted += 1;
            return;
        }
        let rank = Rank {
            faults: call.earlier_faults.len() + 1,
            is_slow: menu::is_silent(&fault),
            round,
            risk: menu::risk(&fault, &call.step),
        };
        self.news.cells.push(PlannedCell {
            parent: call.parent,
            call: call.site.words(&call.step.label),
            inject: fault.inject,
            variant: menu::variant(&fault),
        });
        self.waiting.push(Reverse((rank, self.cells.len() as u32)));
        self.cells.push(Cell {
            call: call.clone(),
            fault,
            rank,
            tries: 0,
        });
    }
}

impl Cell {
    /// The same for this fault on any call to its tool.
    fn stimulus(&self) -> u64 {
        let (step, fault) = (&self.call.step, &self.fault);
        let variant = menu::variant(fault);
        hash((&step.label, step.asks_for_tool, fault.inject, variant))
    }
}

fn identity(faults: &[Fault]) -> u64 {
    hash(format!("{faults:?}"))
}

/// The same for passes in which the agent made the same calls, met a fault at the same ones, and
/// left the same work done.
fn course(steps: &[TracedCall]) -> u64 {
    let calls = steps.iter().map(|step| {
        let did_work = step.has_effect && step.was_executed;
        (&step.label, step.is_struck, did_work)
    });
    hash(calls.collect::<Vec<_>>())
}
