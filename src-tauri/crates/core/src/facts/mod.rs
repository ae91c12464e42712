//! Judged runs, reduced to the little that findings and the program are folded from.

mod plan;
#[cfg(test)]
pub(crate) mod story;
mod trial;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::checklist::Observer;
use crate::clock::Timestamp;
pub use crate::compat::facts::*;
use crate::drill::{Drill, Fault};
use crate::judge::{Judgement, Outcome, SurpriseKind, TrialResult, Verdict};
use crate::run::{Ending, Purpose, RunSummary};
use crate::sweep::Covered;
pub use plan::*;
pub use trial::*;

/// A judged run with faults.
#[derive(Clone, Debug)]
pub struct JudgedRun {
    /// Shared by every run of the same drill.
    pub plan: Arc<SealedDrill>,
    pub facts: Facts,
}

impl JudgedRun {
    pub fn fired_faults(&self) -> impl Iterator<Item = &Fault> {
        self.fired
            .iter()
            .filter_map(|index| self.plan.drill.faults.get(*index as usize))
    }
}

impl std::ops::Deref for JudgedRun {
    type Target = Facts;

    fn deref(&self) -> &Facts {
        &self.facts
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub id: String,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub verdict: Verdict,
    pub practice: bool,
    pub trusted: bool,
    /// The drill file, if this installation ran it.
    pub path: Option<String>,
    pub game_day: Option<String>,
    pub observers: Vec<Observer>,
    pub planned_trials: u32,
    /// Whether its baseline was healthy, if it made one.
    pub baseline: Option<bool>,
    /// Counted trials that ran to their end or to the timeout.
    pub counted: u32,
    /// The faults that fired in a counted trial.
    pub fired: BTreeSet<u32>,
    /// One for each expectation.
    pub checks: Vec<Tally>,
    pub surprises: Vec<(SurpriseKey, FailedTrials)>,
    /// How many of them the hypothesis did not ask for.
    pub unwelcome: u32,
    /// The version of the rules that judged it.
    #[serde(default)]
    pub rules: u32,
    /// Each counted trial.
    #[serde(default)]
    pub trials: Vec<Trial>,
    /// For a sweep, the faults that it decided. For its trials of one harm, which open a finding,
    /// none. Neither meets a cadence.
    #[serde(default)]
    pub swept: Option<Vec<Covered>>,
}

/// How one expectation fared over a run's counted trials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Trials that met it, and did not hang.
    pub clean: u32,
    /// Trials that met or missed it.
    pub decided: u32,
    pub failure: Option<FailedTrials>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FailedTrials {
    pub passes: Vec<u32>,
    /// What the first of those trials showed, and the calls that decided it.
    pub happened: String,
    pub calls: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct SurpriseKey {
    pub kind: SurpriseKind,
    pub tool: Option<String>,
}

impl SurpriseKey {
    pub const HANG: Self = Self {
        kind: SurpriseKind::Hang,
        tool: None,
    };

    /// A hang is one failure, whichever tool the agent was waiting on.
    pub fn new(kind: SurpriseKind, tool: Option<String>) -> Self {
        Self {
            kind,
            tool: tool.filter(|_| kind != SurpriseKind::Hang),
        }
    }
}

impl Facts {
    pub fn surprise(&self, key: &SurpriseKey) -> Option<&FailedTrials> {
        self.surprises
            .iter()
            .find(|(known, _)| known == key)
            .map(|(_, failure)| failure)
    }

    /// An observer was seen to be watching, rather than only named.
    pub fn observed(&self) -> bool {
        self.observers.iter().any(|observer| observer.checked_in)
    }
}

/// Makes each distinct plan once: its digests cost far more than comparing two drills.
#[derive(Default)]
pub struct SealedDrills(HashMap<String, Vec<Arc<SealedDrill>>>);

impl SealedDrills {
    /// `None` for a run that is live or is only a baseline.
    pub fn reduce(&mut self, summary: &RunSummary) -> Option<JudgedRun> {
        if summary.opened.purpose == Purpose::Baseline {
            return None;
        }
        let (drill, judgement) = (summary.drill.as_ref()?, summary.judgement.as_ref()?);
        // A sweep's trials share no faults, and count only in the runs of its harms.
        let sweep = judgement.sweep.as_ref();
        let counted: Vec<_> = judgement
            .trials
            .iter()
            .filter(|trial| trial.counted && sweep.is_none())
            .collect();
        let ran_out =
            |trial: &&&TrialResult| trial.ending.is_some_and(|ending| ending != Ending::Stopped);
        let facts = Facts {
            id: summary.id.clone(),
            started: summary.started,
            ended: summary.ended?,
            verdict: judgement.verdict,
            practice: summary.opened.practice,
            trusted: summary.trusted,
            path: summary.local.then(|| summary.opened.path.clone()),
            game_day: summary.opened.game_day.clone(),
            observers: summary
                .checklist
                .iter()
                .flat_map(|checklist| checklist.observers.clone())
                .collect(),
            planned_trials: summary.opened.trials,
            baseline: judgement.baseline.as_ref().map(|baseline| baseline.healthy),
            counted: counted.iter().filter(ran_out).count() as u32,
            fired: counted
                .iter()
                .flat_map(|trial| trial.fired.iter().copied())
                .collect(),
            checks: (0..drill.expectations().len())
                .map(|index| tally(&counted, index))
                .collect(),
            surprises: surprises(judgement, &counted, drill),
            unwelcome: judgement
                .surprises
                .iter()
                .filter(|surprise| !surprise.welcome)
                .count() as u32,
            rules: judgement.rules,
            trials: counted.iter().map(|trial| Trial::of(trial)).collect(),
            swept: sweep.map(|sweep| sweep.covered.clone()),
        };
        Some(JudgedRun {
            plan: self.plan(drill),
            facts,
        })
    }

    /// As [`Self::reduce`], but a sweep first gives a run for each harm. They all have its id.
    pub fn reduce_with_harms(&mut self, summary: &RunSummary) -> Vec<JudgedRun> {
        let mut runs = Vec::new();
        if let (Some(drill), Some(judgement)) = (&summary.drill, &summary.judgement) {
            for harm in judgement.sweep.iter().flat_map(|sweep| &sweep.harms) {
                runs.extend(self.reduce(&harm.as_run(summary, drill, judgement)));
            }
        }
        for run in &mut runs {
            // A hang in its trials is another harm of the sweep.
            (run.facts.swept, run.facts.surprises) = (Some(vec![]), vec![]);
        }
        runs.extend(self.reduce(summary));
        runs
    }

    pub fn reduce_all(summaries: &[RunSummary]) -> Vec<JudgedRun> {
        let mut plans = Self::default();
        summaries
            .iter()
            .flat_map(|summary| plans.reduce_with_harms(summary))
            .collect()
    }

    /// Takes back a plan that was made earlier.
    pub fn remember(&mut self, plan: Arc<SealedDrill>) {
        self.0.entry(plan.drill.id.clone()).or_default().push(plan);
    }

    fn plan(&mut self, drill: &Drill) -> Arc<SealedDrill> {
        let known = self.0.get(&drill.id).into_iter().flatten();
        // Bounded, so that a drill that differs in every run still folds in linear time.
        if let Some(plan) = known.rev().take(8).find(|plan| plan.drill == *drill) {
            return plan.clone();
        }
        let plan = Arc::new(SealedDrill::of(drill.clone()));
        self.remember(plan.clone());
        plan
    }
}

fn hung(trial: &TrialResult) -> bool {
    trial.ending == Some(Ending::Hung)
}

fn tally(counted: &[&TrialResult], index: usize) -> Tally {
    let mut tally = Tally {
        clean: 0,
        decided: 0,
        failure: None,
    };
    for trial in counted {
        let Some(check) = trial.checks.get(index) else {
            continue;
        };
        match check.outcome {
            Outcome::Met => tally.clean += u32::from(!hung(trial)),
            Outcome::Missed => {
                let first = || FailedTrials {
                    passes: vec![],
                    happened: check.happened.clone(),
                    calls: check.calls.clone(),
                };
                tally
                    .failure
                    .get_or_insert_with(first)
                    .passes
                    .push(trial.pass);
            }
            Outcome::Undecided | Outcome::Waiting => continue,
        }
        tally.decided += 1;
    }
    tally
}

fn surprises(
    judgement: &Judgement,
    counted: &[&TrialResult],
    drill: &Drill,
) -> Vec<(SurpriseKey, FailedTrials)> {
    let others = judgement
        .surprises
        .iter()
        .filter(|surprise| surprise.kind != SurpriseKind::Hang);
    let mut all: Vec<_> = others
        .map(|surprise| {
            let (passes, calls) = (surprise.passes.clone(), surprise.calls.clone());
            let failure = FailedTrials {
                passes,
                happened: surprise.sentence.clone(),
                calls,
            };
            (
                SurpriseKey::new(surprise.kind, surprise.tool.clone()),
                failure,
            )
        })
        .collect();
    let passes: Vec<_> = counted
        .iter()
        .filter(|trial| hung(trial))
        .map(|trial| trial.pass)
        .collect();
    if !passes.is_empty() {
        let happened = format!("Still running at its timeout of {}", drill.agent.timeout());
        all.push((
            SurpriseKey::HANG,
            FailedTrials {
                passes,
                happened,
                calls: vec![],
            },
        ));
    }
    all
}
