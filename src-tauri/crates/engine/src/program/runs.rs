//! The runs behind the program's figures, picked from the whole record.

use std::collections::HashSet;

use drillbook_core::facts::Run;
use drillbook_core::judge::Verdict;
use drillbook_core::program::ProgramScope;
use drillbook_core::run::RunSummary;
use drillbook_store::RunFilter;
use serde::Deserialize;

use super::get_program;
use crate::{Engine, Result};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct RunSearch {
    pub drill: Option<String>,
    pub verdict: Option<Verdict>,
    /// With any of these three, only runs that count in the program: no practice, and no
    /// untrusted signer.
    pub team: Option<String>,
    pub agent: Option<String>,
    /// The conclusive runs of the last 12 weeks with, or without, a checked-in observer.
    pub observed: Option<bool>,
    pub limit: Option<u32>,
}

/// Newest first.
pub async fn search_runs(engine: &Engine, search: RunSearch) -> Result<Vec<RunSummary>> {
    let RunSearch {
        drill,
        verdict,
        team,
        agent,
        observed,
        limit,
    } = search;
    let in_program = team.is_some() || agent.is_some() || observed.is_some();
    if !in_program && verdict.is_none() {
        // Only the store knows of baselines, and of runs that are still live.
        return Ok(engine
            .store()
            .runs(&RunFilter {
                drill,
                limit,
                ..RunFilter::default()
            })
            .await?);
    }
    let folded = engine.folded().await?;
    let mut runs: Vec<&Run> = folded.runs.iter().rev().collect();
    runs.retain(|run| drill.as_ref().is_none_or(|id| run.plan.drill.id == *id));
    runs.retain(|run| verdict.is_none_or(|verdict| run.verdict == verdict));
    if in_program {
        let program = get_program(engine, ProgramScope { team, agent }).await?;
        let drills: HashSet<_> = program.drills.iter().map(|it| &it.id).collect();
        runs.retain(|run| run.trusted && !run.practice && drills.contains(&run.plan.drill.id));
        if let Some(observed) = observed {
            let weeks = program.first_week..=program.today;
            runs.retain(|run| run.verdict.is_conclusive() && run.observed() == observed);
            runs.retain(|run| weeks.contains(&run.ended.date_naive()));
        }
    }
    let mut found = vec![];
    for run in runs
        .into_iter()
        .take(limit.map_or(usize::MAX, |limit| limit as usize))
    {
        found.extend(engine.store().run(&run.id).await?);
    }
    Ok(found)
}
