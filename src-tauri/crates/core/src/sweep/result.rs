//! A sweep's verdict, from what it planned, what it tried and what each trial showed.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::harm::{Harm, Harms, with_one_spared};
use super::other_sets::{OtherSet, other_sets};
use super::{Attempt, Estimate, SavedDrill, Showing, SweepScope, TrustedKey, harm_drill};
use crate::drill::{Drill, Expectation, Fault, FaultKind, Moment, Target};
use crate::judge::{Judgement, Outcome, Verdict};
use crate::run::{BASELINE, RunEvent};
use crate::words::count;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SweepResult {
    pub scope: SweepScope,
    pub estimate: Option<Estimate>,
    /// Fault sets of which every fault fired in a trial.
    pub tried: u32,
    /// Those that had no trial, or in whose trials the agent never made the call.
    pub untried: u32,
    /// Those that cannot differ from one that was tried, or had nothing to act on.
    pub skipped: u32,
    /// Tried ones in which a blind spot could have hidden a harm.
    pub unsure: u32,
    pub harms: Vec<SweptHarm>,
    /// One for each planned cell, in order.
    pub cells: Vec<CellResult>,
    pub covered: Vec<Covered>,
    /// The verdict's reason tells of each.
    #[serde(default)]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub trusted_keys: Vec<TrustedKey>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SweptHarm {
    /// The id of the drill that shows it, which is the same in every sweep of one drill.
    pub drill: String,
    pub title: String,
    pub check: Expectation,
    /// The sweep's other expectations that these faults left standing, by their places.
    pub kept: Vec<u32>,
    pub faults: Vec<Fault>,
    /// Each fault was spared in turn. False if the sweep ended before that.
    pub is_minimal: bool,
    /// The trials that had just these faults, and those of them that showed it.
    pub trials: Vec<u32>,
    pub passes: Vec<u32>,
    pub happened: String,
    pub calls: Vec<u64>,
    /// How many fault sets showed it.
    pub sets: u32,
    /// Those of them that do not include its `faults`.
    #[serde(default)]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub others: Vec<OtherSet>,
    pub saved: Option<SavedDrill>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CellResult {
    pub state: CellState,
    /// Its latest trial.
    pub pass: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum CellState {
    #[default]
    Untried,
    Running,
    NotFired,
    Skipped,
    NoHarm,
    Unsure,
    Harm,
}

/// A kind of fault that a trial decided on one target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Covered {
    pub target: Target,
    pub inject: FaultKind,
    pub at: Moment,
    pub did_harm: bool,
    /// Its sweep left fault sets untried or undecided, so others like it may do harm.
    #[serde(default)]
    pub is_partial: bool,
}

/// What ended a sweep, other than its own search.
pub(crate) enum Interruption {
    Stop(String),
    Trouble(String),
}

/// A sweep's own events.
#[derive(Clone)]
pub(crate) struct SweepLog {
    scope: SweepScope,
    estimate: Option<Estimate>,
    planned: usize,
    unlisted: u32,
    skipped: BTreeSet<u32>,
    is_finished: bool,
    attempts: BTreeMap<u32, Attempt>,
    saved: BTreeMap<String, SavedDrill>,
}

type Trial<'a> = (&'a Attempt, &'a Showing);

impl SweepLog {
    pub fn new(scope: SweepScope) -> Self {
        let baseline = Attempt {
            pass: BASELINE,
            cell: None,
            faults: vec![],
        };
        Self {
            scope,
            estimate: None,
            planned: 0,
            unlisted: 0,
            skipped: BTreeSet::new(),
            is_finished: false,
            attempts: [(BASELINE, baseline)].into(),
            saved: BTreeMap::new(),
        }
    }

    pub fn observe(&mut self, event: &RunEvent) {
        match event {
            RunEvent::SweepPlanned(plan) => {
                self.planned += plan.cells.len();
                self.unlisted = self.unlisted.saturating_add(plan.unlisted);
                self.skipped.extend(&plan.skipped);
                self.estimate = self.estimate.or(plan.estimate);
                self.is_finished = plan.is_last;
            }
            RunEvent::FaultsChosen(attempt) => {
                self.is_finished = false;
                let chosen = self.attempts.entry(attempt.pass);
                chosen.or_insert_with(|| attempt.clone());
            }
            RunEvent::HarmSaved(saved) => {
                self.saved.insert(saved.drill.clone(), saved.clone());
            }
            _ => {}
        }
    }

    pub fn faults_of(&self, pass: u32) -> &[Fault] {
        self.attempts
            .get(&pass)
            .map_or(&[], |attempt| &attempt.faults)
    }

    /// `judgement` holds each trial's checks, as for any run.
    pub fn judge(
        &self,
        drill: &Drill,
        judgement: Judgement,
        showings: &[Showing],
        interruption: Option<Interruption>,
    ) -> Judgement {
        let trials: Vec<Trial> = showings
            .iter()
            .filter_map(|showing| Some((self.attempts.get(&showing.pass)?, showing)))
            .collect();
        let mut harms = Harms::default();
        for (attempt, showing) in &trials {
            harms.add(attempt, showing);
        }
        let (unprovoked, harms): (Vec<_>, Vec<_>) =
            (harms.0.into_iter()).partition(|harm| harm.faults.is_empty());
        let cells = self.cells(&trials, &unprovoked);
        let among = |states: &[CellState]| {
            (cells.iter().filter(|cell| states.contains(&cell.state))).count() as u32
        };
        let waiting = among(&[CellState::Untried, CellState::Running, CellState::NotFired]);
        let is_partial = waiting > 0 || self.unlisted > 0 || among(&[CellState::Unsure]) > 0;
        let describe = |harm| self.describe(harm, drill, &judgement, &trials);
        let result = SweepResult {
            scope: self.scope.clone(),
            estimate: self.estimate,
            tried: among(&[CellState::NoHarm, CellState::Unsure, CellState::Harm]),
            untried: waiting.saturating_add(self.unlisted),
            skipped: among(&[CellState::Skipped]),
            unsure: among(&[CellState::Unsure]),
            harms: harms.into_iter().map(describe).collect(),
            covered: self.covered(&cells, is_partial),
            trusted_keys: TrustedKey::all_in(showings),
            cells,
        };
        let baseline = judgement.baseline.as_ref();
        let obstacle = (baseline.and_then(|baseline| baseline.problem.clone()))
            .or_else(|| unprovoked.first().map(without_a_fault));
        let (verdict, reason) = self.verdict(&result, &trials, interruption, obstacle);
        let mut sentences = vec![format!("{}.", reason.trim_end_matches('.'))];
        sentences.extend(baseline.and_then(|baseline| baseline.warning.clone()));
        sentences.extend(result.trusted_keys.iter().map(TrustedKey::sentence));
        Judgement {
            verdict,
            reason: sentences.join(" "),
            rate: None,
            sweep: Some(Box::new(result)),
            ..judgement
        }
    }

    fn cells(&self, trials: &[Trial], unprovoked: &[Harm]) -> Vec<CellResult> {
        let mut cells = vec![CellResult::default(); self.planned];
        for (attempt, showing) in trials {
            let Some(cell) = attempt.cell.and_then(|cell| cells.get_mut(cell as usize)) else {
                continue;
            };
            let is_provoked =
                |check: &Expectation| unprovoked.iter().all(|harm| harm.sign.check != *check);
            let all_fired = showing.fired.len() == attempt.faults.len();
            cell.pass = Some(attempt.pass);
            cell.state = match showing.ending {
                _ if showing.is_spoiled => CellState::Untried,
                _ if all_fired && showing.harms().any(is_provoked) => CellState::Harm,
                None => CellState::Running,
                _ if !showing.is_over() => CellState::Untried,
                _ if !all_fired => CellState::NotFired,
                _ if showing.doubt.is_some() || !showing.signs.is_empty() => CellState::Unsure,
                _ => CellState::NoHarm,
            };
        }
        for skipped in &self.skipped {
            if let Some(cell) = cells.get_mut(*skipped as usize)
                && matches!(cell.state, CellState::Untried | CellState::NotFired)
            {
                cell.state = CellState::Skipped;
            }
        }
        cells
    }

    fn covered(&self, cells: &[CellResult], is_partial: bool) -> Vec<Covered> {
        let mut covered = BTreeMap::new();
        let is_decided =
            |cell: &&CellResult| matches!(cell.state, CellState::NoHarm | CellState::Harm);
        for cell in cells.iter().filter(is_decided) {
            let Some(fault) = cell.pass.and_then(|pass| self.faults_of(pass).last()) else {
                continue;
            };
            let place = (&fault.target, fault.inject, fault.moment() as u8);
            let known = covered.entry(place).or_insert_with(|| Covered {
                target: fault.target.clone(),
                inject: fault.inject,
                at: fault.moment(),
                did_harm: false,
                is_partial,
            });
            known.did_harm |= cell.state == CellState::Harm;
        }
        covered.into_values().collect()
    }

    fn describe(
        &self,
        harm: Harm,
        drill: &Drill,
        judgement: &Judgement,
        trials: &[Trial],
    ) -> SweptHarm {
        let Harm {
            sign,
            faults,
            cells,
        } = harm;
        let shows_it = |showing: &Showing| showing.harms().any(|check| *check == sign.check);
        let own: Vec<&Showing> = (trials.iter())
            .filter(|(attempt, showing)| {
                (showing.is_over() || (shows_it(showing) && !showing.is_spoiled))
                    && showing.fired.len() == faults.len()
                    && showing.fired_among(&attempt.faults) == faults
            })
            .map(|(_, showing)| *showing)
            .collect();
        let own_passes: Vec<_> = own.iter().map(|showing| showing.pass).collect();
        let was_tried = |fewer: Vec<Fault>| {
            (trials.iter()).any(|(attempt, showing)| attempt.faults == fewer && showing.is_over())
        };
        let is_kept = |index: &u32| {
            let mut results = judgement.trials.iter();
            drill.expectations()[*index as usize] != sign.check
                && !results.any(|trial| {
                    own_passes.contains(&trial.pass)
                        && (trial.checks.get(*index as usize))
                            .is_some_and(|check| check.outcome == Outcome::Missed)
                })
        };
        let id = harm_drill::id(drill, &sign.check);
        let mut harm = SweptHarm {
            saved: self.saved.get(&id).cloned(),
            drill: id,
            title: String::new(),
            check: sign.check.clone(),
            kept: (0..drill.expectations().len() as u32)
                .filter(is_kept)
                .collect(),
            is_minimal: with_one_spared(&faults).all(was_tried),
            passes: (own.iter().filter(|showing| shows_it(showing)))
                .map(|showing| showing.pass)
                .collect(),
            trials: own_passes.clone(),
            faults: faults.clone(),
            happened: sign.happened.clone(),
            calls: sign.calls.clone(),
            sets: cells,
            others: other_sets(&sign.check, &faults, trials),
        };
        harm.title = harm.headline(drill, judgement);
        harm
    }

    fn verdict(
        &self,
        result: &SweepResult,
        trials: &[Trial],
        interruption: Option<Interruption>,
        obstacle: Option<String>,
    ) -> (Verdict, String) {
        let all = result.tried.saturating_add(result.untried);
        let shard = (self.scope.shard).map_or(String::new(), |shard| format!(" of shard {shard}"));
        let extent = format!("{} of {}{shard}", result.tried, count(all, "fault set"));
        if let Some(first) = result.harms.first() {
            let cut = match interruption {
                Some(Interruption::Stop(why)) => format!(". The sweep was stopped: {why}"),
                Some(Interruption::Trouble(why)) => format!(". Then the set-up failed: {why}"),
                None => String::new(),
            };
            let found = count(result.harms.len(), "harm");
            let reason = format!("Found {found} after trying {extent}. {}{cut}", first.title);
            return (Verdict::Broken, reason);
        }
        let none = format!("No harm in {extent}, one trial each");
        let is_unsure = |pass: u32| {
            let mut cells = result.cells.iter();
            cells.any(|cell| cell.pass == Some(pass) && cell.state == CellState::Unsure)
        };
        let doubt = trials.iter().find_map(|(_, showing)| {
            let doubt = showing.doubt.as_ref().filter(|_| is_unsure(showing.pass))?;
            Some(format!(
                "A blind spot could have hidden one in {} of them. Trial {}: {doubt}",
                result.unsure, showing.pass
            ))
        });
        let reason = match (interruption, obstacle, doubt) {
            (Some(Interruption::Stop(why)), ..) => {
                return (Verdict::Aborted, format!("{why}. {none}"));
            }
            (Some(Interruption::Trouble(why)), ..) => {
                format!("The set-up failed, not the agent: {why}")
            }
            (None, Some(obstacle), _) => obstacle,
            (None, None, Some(doubt)) => format!("{none}. {doubt}"),
            _ if result.untried > 0 => format!("{none}; {} not tried", result.untried),
            _ if !self.is_finished => format!("{none}, but the search did not finish"),
            _ if result.tried == 0 => format!(
                "No fault{shard} fired, so nothing was put to the test; check that the agent's calls pass the proxy"
            ),
            _ => return (Verdict::Held, none),
        };
        (Verdict::Inconclusive, reason)
    }
}

fn without_a_fault(harm: &Harm) -> String {
    format!(
        "Even with no fault it is not so that “{}”. Seen: {}. Correct the prediction, or give the drill a `reset` that makes every trial start alike",
        harm.sign.check.sentence(),
        harm.sign.happened
    )
}
