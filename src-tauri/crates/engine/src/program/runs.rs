//! The runs behind the program's figures, picked from the whole record.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use drillbook_core::clock::Timestamp;
use drillbook_core::facts::JudgedRun;
use drillbook_core::judge::Verdict;
use drillbook_core::program::ProgramScope;
use drillbook_core::run::RunSummary;
use drillbook_store::RunFilter;
use serde::{Deserialize, Serialize};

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
    /// This agent's, whether or not they count in the program.
    pub of_agent: Option<String>,
    /// Each must be in the run's id, title, drill, agent, owner or the reason for its verdict.
    pub words: Option<String>,
    /// When it started.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    pub limit: Option<u32>,
}

/// Newest first.
pub async fn search_runs(engine: &Engine, search: RunSearch) -> Result<Vec<RunSummary>> {
    let filter = RunFilter {
        among: judged_as_asked(engine, &search).await?,
        drill: search.drill,
        agent: search.of_agent,
        words: search.words,
        since: search.since,
        until: search.until,
        limit: search.limit,
        ..RunFilter::default()
    };
    Ok(engine.store().runs(&filter).await?)
}

/// The runs that fit what only the folded record knows, or `None` if nothing of that is asked.
async fn judged_as_asked(engine: &Engine, search: &RunSearch) -> Result<Option<Vec<String>>> {
    let RunSearch {
        verdict,
        team,
        agent,
        observed,
        ..
    } = search.clone();
    let in_program = team.is_some() || agent.is_some() || observed.is_some();
    if !in_program && verdict.is_none() {
        return Ok(None);
    }
    let folded = engine.folded().await?;
    let mut runs: Vec<&JudgedRun> = folded.runs.iter().collect();
    runs.retain(|run| verdict.is_none_or(|verdict| run.verdict == verdict));
    if in_program {
        let program = get_program(engine, ProgramScope { team, agent }).await?;
        let drills: HashSet<_> = program.drills.iter().map(|drill| &drill.id).collect();
        runs.retain(|run| run.trusted && !run.practice && drills.contains(&run.plan.drill.id));
        if let Some(observed) = observed {
            let weeks = program.first_week..=program.today;
            runs.retain(|run| run.verdict.is_conclusive() && run.observed() == observed);
            runs.retain(|run| run.swept.is_none());
            runs.retain(|run| weeks.contains(&run.ended.date_naive()));
        }
    }
    Ok(Some(runs.iter().map(|run| run.id.clone()).collect()))
}

/// What the runs can be filtered by.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunChoices {
    /// Each drill's latest title, by its id.
    pub drills: BTreeMap<String, String>,
    pub agents: BTreeSet<String>,
}

pub async fn run_choices(engine: &Engine, (): ()) -> Result<RunChoices> {
    let mut choices = RunChoices::default();
    for run in engine.folded().await?.runs.iter() {
        let drill = &run.plan.drill;
        choices
            .drills
            .insert(drill.id.clone(), drill.title().into());
        choices.agents.insert(drill.agent.name().into());
    }
    Ok(choices)
}
