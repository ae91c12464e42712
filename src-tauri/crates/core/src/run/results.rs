//! Each prediction beside what happened, over all of a run's trials.

use serde::Serialize;

use super::Ending;
use crate::drill::{Drill, Expectation};
use crate::judge::{Judgement, Outcome, TrialResult};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ResultRow {
    pub predicted: String,
    /// The worst outcome in a trial that counted. `None` if none did.
    pub outcome: Option<Outcome>,
    /// The first trial with that outcome, what happened in it, and the calls that show it.
    pub pass: Option<u32>,
    pub happened: String,
    pub calls: Vec<u64>,
    pub trials: Vec<TrialOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TrialOutcome {
    pub pass: u32,
    /// `None` if the trial did not count.
    pub outcome: Option<Outcome>,
}

/// What one trial showed of one row.
type Seen = (Outcome, String, Vec<u64>);

impl ResultRow {
    /// A row for each expectation. A hang breaks any drill, so it gets a last row if none says so.
    pub fn all(drill: &Drill, judgement: &Judgement) -> Vec<Self> {
        let (expectations, trials) = (drill.expectations(), &judgement.trials);
        let predicted = expectations.iter().enumerate().map(|(index, expectation)| {
            Self::of(expectation.sentence(), trials, |trial| {
                match trial.checks.get(index) {
                    Some(check) => (check.outcome, check.happened.clone(), check.calls.clone()),
                    None => (Outcome::Undecided, String::new(), vec![]),
                }
            })
        });
        let hung = |trial: &TrialResult| trial.counted && trial.ending == Some(Ending::Hung);
        let is_about_ending = |expectation| matches!(expectation, &Expectation::Finished(_));
        let hang = (trials.iter().any(hung) && !expectations.iter().any(is_about_ending))
            .then(|| Self::of_hang(drill, trials));
        predicted.chain(hang).collect()
    }

    /// How many trials that counted had this outcome.
    pub fn times(&self, outcome: Outcome) -> usize {
        self.trials
            .iter()
            .filter(|trial| trial.outcome == Some(outcome))
            .count()
    }

    pub fn counted(&self) -> usize {
        self.trials
            .iter()
            .filter(|trial| trial.outcome.is_some())
            .count()
    }

    fn of_hang(drill: &Drill, trials: &[TrialResult]) -> Self {
        let predicted = "The agent ends before its timeout, as every drill expects";
        let late = format!("Still running at its timeout of {}", drill.agent.timeout());
        Self::of(predicted.into(), trials, |trial| match trial.ending {
            Some(Ending::Hung) => (Outcome::Missed, late.clone(), vec![]),
            Some(Ending::Stopped) => (Outcome::Undecided, "It was stopped".into(), vec![]),
            Some(_) => (Outcome::Met, "It ended".into(), vec![]),
            None => (Outcome::Waiting, String::new(), vec![]),
        })
    }

    fn of(
        predicted: String,
        trials: &[TrialResult],
        seen_in: impl Fn(&TrialResult) -> Seen,
    ) -> Self {
        const WORST_FIRST: [Outcome; 4] = [
            Outcome::Missed,
            Outcome::Undecided,
            Outcome::Waiting,
            Outcome::Met,
        ];
        let outcomes = trials.iter().map(|trial| TrialOutcome {
            pass: trial.pass,
            outcome: trial.counted.then(|| seen_in(trial).0),
        });
        let outcomes: Vec<_> = outcomes.collect();
        let first_with = |wanted| {
            outcomes
                .iter()
                .position(|trial| trial.outcome == Some(wanted))
        };
        let worst = WORST_FIRST
            .into_iter()
            .find_map(first_with)
            .map(|place| &trials[place]);
        let seen = worst.map(&seen_in);
        let outcome = seen.as_ref().map(|seen| seen.0);
        let (happened, calls) = seen.map(|seen| (seen.1, seen.2)).unwrap_or_default();
        Self {
            predicted,
            outcome,
            pass: worst.map(|trial| trial.pass),
            happened,
            calls,
            trials: outcomes,
        }
    }
}
