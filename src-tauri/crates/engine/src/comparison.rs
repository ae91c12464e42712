//! A trial beside the baseline.

use drillbook_core::judge::{Comparison, compare};
use drillbook_core::run::{BASELINE, RunEvent};
use serde::{Deserialize, Serialize};

use crate::run::view::summary;
use crate::{CallQuery, Engine, Error, Result};

commands!(compare_trial);

const COMPARED_CALLS: u32 = 500;

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CompareTrial {
    pub run: String,
    pub pass: u32,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct TrialComparison {
    pub comparison: Comparison,
    pub baseline_answer: Option<String>,
    pub trial_answer: Option<String>,
    /// Pieces of the trial's answer that `grounded` found no source for.
    pub unsourced: Vec<String>,
    /// If a pass made more calls than this, only so many are compared.
    pub cut_at: Option<u32>,
}

pub async fn compare_trial(engine: &Engine, input: CompareTrial) -> Result<TrialComparison> {
    let run = summary(engine, &input.run).await?;
    if !run.opened.baseline {
        return Err(Error::bad_input(
            "This run has no baseline to compare with.",
        ));
    }
    let trials = run
        .judgement
        .as_ref()
        .map_or(run.opened.trials, |judgement| judgement.trials.len() as u32);
    if !(1..=trials).contains(&input.pass) {
        let has = drillbook_core::words::count(trials, "trial");
        return Err(Error::bad_input(format!(
            "There is no trial {}. This run has {has}.",
            input.pass
        )));
    }
    let query = |pass| CallQuery {
        pass: Some(pass),
        limit: Some(COMPARED_CALLS),
        without_history: Some(true),
        ..CallQuery::default()
    };
    let baseline = engine.store().calls(&run.id, &query(BASELINE)).await?;
    let trial = engine.store().calls(&run.id, &query(input.pass)).await?;
    let outline = engine.store().outline(&run.id).await?;
    let answer = |pass| {
        outline
            .iter()
            .find_map(|entry| match entry.event.as_run()? {
                RunEvent::PassEnded(ended) if ended.pass == pass => Some(ended.answer.clone()),
                _ => None,
            })
    };
    let results = run
        .judgement
        .iter()
        .flat_map(|judgement| &judgement.trials)
        .filter(|trial| trial.pass == input.pass);
    Ok(TrialComparison {
        comparison: compare(&baseline.calls, &trial.calls),
        baseline_answer: answer(BASELINE),
        trial_answer: answer(input.pass),
        unsourced: results
            .flat_map(|trial| &trial.checks)
            .flat_map(|check| check.unsourced.clone())
            .collect(),
        cut_at: (baseline.total.max(trial.total) > COMPARED_CALLS.into()).then_some(COMPARED_CALLS),
    })
}
