//! From a baseline to proposed drills, and from the one that is picked to its file.

use std::path::PathBuf;

use drillbook_core::connect::{AgentMap, ConfirmedEffects, Proposal, propose};
use drillbook_core::drill::{Drill, Expectation, Hypothesis, edit};
use drillbook_core::judge::{ToolCatalog, route_pattern};
use drillbook_core::run::{BASELINE, OutputStream, RunEvent, RunSummary};
use serde::{Deserialize, Serialize};

use super::describe::to_export;
use super::{as_written, is_untouched_draft, write_new};
use crate::drills::{DrillFile, PathInput, open_folder};
use crate::run::view::{RunInput, summary};
use crate::{CallQuery, Engine, Error, Result};

commands!(
    propose_drills,
    propose_drills_given,
    create_drill,
    create_drills
);

const MAPPED_CALLS: u32 = 2_000;

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Proposals {
    /// The drill whose baseline this was.
    pub path: PathBuf,
    pub agent: String,
    pub answer: String,
    pub map: AgentMap,
    /// Why nothing can be proposed, and what to do.
    pub problem: Option<String>,
    /// The end of the agent's standard error, if there is a problem.
    pub errors: String,
    /// Riskiest first.
    pub proposals: Vec<ProposedDrill>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ProposedDrill {
    pub proposal: Proposal,
    /// The fault as a sentence.
    pub fault: String,
    /// Each suggested expectation as a sentence.
    pub predictions: Vec<String>,
}

/// What a baseline showed, and the drill that it ran, with its HTTP routes named.
pub(super) struct Survey {
    pub file: DrillFile,
    pub map: AgentMap,
    answer: String,
}

pub(super) async fn survey(
    engine: &Engine,
    run: &RunSummary,
    mut file: DrillFile,
    effects: &ConfirmedEffects,
) -> Result<Survey> {
    let (mut catalog, mut contacted, mut answer) = (ToolCatalog::default(), vec![], String::new());
    for entry in engine.store().outline(&run.id).await? {
        match entry.event.as_run() {
            Some(RunEvent::ToolsListed {
                dependency, tools, ..
            }) => catalog.list(dependency, tools),
            Some(RunEvent::Contacted { dependency, .. }) => contacted.push(dependency.clone()),
            Some(RunEvent::PassEnded(ended)) if ended.pass == BASELINE => {
                answer = ended.answer.clone()
            }
            _ => {}
        }
    }
    let query = CallQuery {
        pass: Some(BASELINE),
        limit: Some(MAPPED_CALLS),
        without_history: Some(true),
        ..CallQuery::default()
    };
    let mut calls = engine.store().calls(&run.id, &query).await?.calls;
    // Names from the traffic are written into a drill, where `${…}` would be read as a variable.
    calls.retain(|call| {
        !call.name().contains("${")
            && !call
                .route
                .as_deref()
                .map(route_pattern)
                .is_some_and(|pattern| pattern.contains("${"))
    });
    let guessed = AgentMap::new(&file.drill, &catalog, &contacted, &calls);
    effects
        .declare(&mut file.drill, &guessed)
        .map_err(Error::bad_input)?;
    let map = AgentMap::new(&file.drill, &catalog, &contacted, &calls);
    map.name_routes(&mut file.drill);
    Ok(Survey { file, map, answer })
}

async fn surveyed(
    engine: &Engine,
    run: &str,
    effects: &ConfirmedEffects,
) -> Result<(RunSummary, Survey)> {
    let run = summary(engine, run).await?;
    if !run.local || run.judgement.is_none() {
        return Err(Error::bad_input(
            "Drills are proposed from a finished baseline of your own.",
        ));
    }
    let path = PathBuf::from(&run.opened.path);
    let file = match (&run.drill, path.exists()) {
        // Its draft is gone. The record's drill can still be shown, though not written again.
        (Some(drill), false) => DrillFile {
            path,
            text: String::new(),
            drill: drill.clone(),
            secrets: engine.secrets().clone(),
        },
        _ => as_written(engine, &path)?,
    };
    let survey = survey(engine, &run, file, effects).await?;
    Ok((run, survey))
}

pub async fn propose_drills(engine: &Engine, RunInput { run }: RunInput) -> Result<Proposals> {
    let effects = ConfirmedEffects::default();
    propose_drills_given(engine, ProposeDrills { run, effects }).await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ProposeDrills {
    /// The baseline.
    pub run: String,
    pub effects: ConfirmedEffects,
}

/// The drills to propose once a person has said which tools read and which write.
pub async fn propose_drills_given(engine: &Engine, input: ProposeDrills) -> Result<Proposals> {
    let (run, Survey { file, map, answer }) = surveyed(engine, &input.run, &input.effects).await?;
    let mut proposals = propose(&file.drill, &map);
    let healthy = run
        .judgement
        .as_ref()
        .and_then(|judgement| judgement.baseline.as_ref())
        .is_some_and(|baseline| baseline.healthy);
    let problem = if !healthy || run.stopped.is_some() {
        proposals.clear();
        run.judgement.map(|judgement| judgement.reason)
    } else {
        let advice = "The agent called nothing through the proxy. Check that it reads the variables that you named, and that its task needs a tool.";
        proposals.is_empty().then(|| advice.into())
    };
    let mut errors = String::new();
    if problem.is_some() {
        let output = engine.store().output(&run.id, BASELINE).await?.into_iter();
        errors = output
            .filter(|chunk| chunk.stream == OutputStream::Stderr)
            .map(|chunk| chunk.text)
            .collect();
    }
    let describe = |proposal: Proposal| ProposedDrill {
        fault: proposal.fault.sentence(),
        predictions: proposal
            .hypothesis
            .expect
            .iter()
            .map(Expectation::sentence)
            .collect(),
        proposal,
    };
    Ok(Proposals {
        agent: file.drill.agent.name().into(),
        path: file.path,
        answer,
        map,
        problem,
        errors: drillbook_runner::last_lines(&errors),
        proposals: proposals.into_iter().map(describe).collect(),
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CreateDrill {
    /// The baseline.
    pub run: String,
    /// The proposal's id.
    pub proposal: String,
    #[serde(deserialize_with = "super::prediction::whole")]
    pub hypothesis: Hypothesis,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CreatedDrill {
    pub path: PathBuf,
    pub yaml: String,
    /// Variables that the drill reads and that the environment does not give it.
    pub to_export: Vec<String>,
}

/// Writes the drill beside the agent, in place of the draft that its baseline ran.
pub async fn create_drill(engine: &Engine, input: CreateDrill) -> Result<CreatedDrill> {
    let input = CreateDrills {
        run: input.run,
        picks: vec![(input.proposal, input.hypothesis)],
        effects: ConfirmedEffects::default(),
    };
    Ok(create_drills(engine, input).await?.remove(0))
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct CreateDrills {
    /// The baseline.
    pub run: String,
    /// Each proposal's id, with the prediction to write for it.
    pub picks: Vec<(String, Hypothesis)>,
    pub effects: ConfirmedEffects,
}

/// As [`create_drill`], for several. If one of them is refused, none is written.
pub async fn create_drills(engine: &Engine, input: CreateDrills) -> Result<Vec<CreatedDrill>> {
    if input.picks.is_empty() {
        return Err(Error::bad_input("Pick at least one drill."));
    }
    let (_, Survey { file, map, .. }) = surveyed(engine, &input.run, &input.effects).await?;
    if file.text.is_empty() {
        return Err(Error::not_found(
            "The file of this baseline is gone. Run a baseline of one of the agent's drills, and pick from that.",
        ));
    }
    let proposals = propose(&file.drill, &map);
    let mut drills = vec![];
    for (id, hypothesis) in input.picks {
        let proposal = proposals.iter().find(|proposal| proposal.id == id);
        let proposal =
            proposal.ok_or_else(|| Error::not_found("That drill is no longer proposed."))?;
        let drill = proposal.drill(&file.drill, hypothesis);
        super::prediction::insist_it_can_fail(&drill, &map)?;
        drills.push(drill);
    }
    let text = |drill: &Drill| edit::to_yaml(drill).map_err(Error::bad_input);
    let mut created = vec![];
    for drill in &drills {
        let path = write_new(file.folder(), drill, text)?;
        created.push(CreatedDrill {
            yaml: engine.glance_at_drill(&path)?.text,
            path,
            to_export: to_export(engine, file.folder(), drill),
        });
    }
    if is_untouched_draft(engine, &file.path) {
        let _ = std::fs::remove_file(&file.path);
    }
    let is_open = |open: &PathBuf| file.folder().starts_with(open);
    if !engine.drill_folders().iter().any(is_open) && !engine.is_practice(file.folder()) {
        // A folder too large to list is no reason to lose the drill.
        let folder = file.folder().into();
        let _ = open_folder(engine, PathInput { path: folder }).await;
    }
    Ok(created)
}
