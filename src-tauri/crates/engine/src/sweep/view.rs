//! A sweep as screens show it, live or ended.

use std::collections::BTreeMap;
use std::path::PathBuf;

use drillbook_core::digest::digest;
use drillbook_core::drill::{Fault, FaultKind, Tier};
use drillbook_core::finding::{Finding, Subject};
use drillbook_core::run::{BASELINE, Purpose, RunEvent};
use drillbook_core::sweep::{PlannedCell, Search, SweepResult, SweepScope, SweptHarm, Trace};
use serde::Serialize;

use crate::run::view::{RunInput, RunView, get_run, summary};
use crate::{Engine, Error, Result};

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SweepView {
    /// Its judgement's `sweep` is taken out, and is `result`.
    pub run: RunView,
    pub result: SweepResult,
    /// What it was expected to take, once the baseline has shown that.
    pub estimate: Option<String>,
    /// The kinds of fault that it was not unlocked for.
    pub left_out: Vec<FaultKind>,
    /// What each of the result's cells is.
    pub cells: Vec<PlannedCell>,
    pub harms: Vec<HarmView>,
    /// Each trial's faults as sentences, by its pass.
    #[cfg_attr(feature = "typescript", ts(type = "Partial<Record<number, string[]>>"))]
    pub faults: BTreeMap<u32, Vec<String>>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct HarmView {
    pub harm: SweptHarm,
    /// A sentence for each.
    pub faults: Vec<String>,
    pub prediction: String,
    /// It opens when the sweep ends.
    pub finding: Option<Finding>,
}

pub async fn get_sweep(engine: &Engine, input: RunInput) -> Result<SweepView> {
    let mut run = get_run(engine, input).await?;
    let Some(result) = run.judgement.sweep.take() else {
        let id = &run.summary.id;
        return Err(Error::bad_input(format!("Run {id} is not a sweep.")));
    };
    let sentences = |faults: &[Fault]| -> Vec<_> { faults.iter().map(Fault::sentence).collect() };
    let (mut cells, mut faults) = (Vec::new(), BTreeMap::new());
    for event in run.outline.iter().filter_map(|entry| entry.event.as_run()) {
        match event {
            RunEvent::SweepPlanned(plan) => cells.extend_from_slice(&plan.cells),
            RunEvent::FaultsChosen(attempt) => {
                faults.insert(attempt.pass, sentences(&attempt.faults));
            }
            _ => {}
        }
    }
    // While it is live, the outline is read a moment after the judgement.
    cells.truncate(result.cells.len());
    let folded = engine.folded().await?;
    let describe = |harm: &SweptHarm| {
        let subject = Subject::Expectation(digest(&harm.check));
        let is_its_own = |finding: &&Finding| {
            (&finding.drill, &finding.subject) == (&harm.drill, &subject)
                && finding.practice == run.summary.opened.practice
        };
        HarmView {
            harm: harm.clone(),
            faults: sentences(&harm.faults),
            prediction: harm.check.sentence(),
            finding: folded.findings.all.iter().find(is_its_own).cloned(),
        }
    };
    Ok(SweepView {
        harms: result.harms.iter().map(describe).collect(),
        estimate: result.estimate.map(|estimate| estimate.sentence()),
        left_out: result.scope.left_out(),
        result: *result,
        cells,
        faults,
        run,
    })
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SweepOffer {
    pub path: PathBuf,
    pub estimate: String,
}

/// What a sweep of a baseline's drill would take. `None` if that drill cannot be swept.
pub async fn offer_sweep(engine: &Engine, input: RunInput) -> Result<Option<SweepOffer>> {
    let run = summary(engine, &input.run).await?;
    let judgement = run.judgement.as_ref();
    let is_healthy = (judgement.and_then(|judgement| judgement.baseline.as_ref()))
        .is_some_and(|baseline| baseline.healthy);
    let file = (run.local && is_healthy && run.opened.purpose == Purpose::Baseline)
        .then(|| engine.glance_at_drill(run.opened.path.as_ref()).ok())
        .flatten()
        .filter(|file| {
            file.drill.faults.is_empty() && file.drill.environment.tier == Tier::Staging
        });
    let Some(file) = file else { return Ok(None) };
    let (mut trace, mut pass_ms) = (Trace::new(&file.drill), 0);
    let reading = engine.store().replay(&run.id, 0, |entry| {
        let Some(event) = entry.event.as_run() else {
            return;
        };
        trace.observe(event);
        if let RunEvent::PassEnded(ended) = event
            && ended.pass == BASELINE
        {
            pass_ms = ended.at_ms as u64;
        }
    });
    reading.await?;
    let scope = SweepScope::usual_for(&file.drill);
    let news = Search::new(&file.drill, &scope, &trace, pass_ms).news();
    let estimate = news.estimate.filter(|estimate| estimate.passes > 0);
    Ok(estimate.map(|estimate| SweepOffer {
        path: file.path,
        estimate: estimate.sentence(),
    }))
}
