//! The manager's view of the record and the team's folder of drills.

mod export;
mod folder;
mod runs;

use std::path::PathBuf;

use drillbook_core::entry::Event;
use drillbook_core::program::{Program, ProgramEvent, ProgramScope, ProposedItem, Sources};
use drillbook_core::suggest::did_you_mean;
use drillbook_core::yaml::Problem;
use serde::{Deserialize, Serialize};

pub use self::export::*;
pub(crate) use self::folder::EarlyListing;
pub use self::runs::{RunChoices, RunSearch, run_choices, search_runs};
use crate::typed::{optional, required};
use crate::{Engine, Error, Result};

commands!(
    get_status,
    search_runs,
    run_choices,
    propose_agenda,
    archive_drill,
    export_program,
    export_calendar
);

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct StatusInput {
    pub team: Option<String>,
    pub agent: Option<String>,
    /// In place of the open folders of drills.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Status {
    #[serde(flatten)]
    pub program: Program,
    /// Drill files that cannot be read, and so may be missing from the figures.
    pub problems: Vec<Problem>,
}

pub async fn get_status(engine: &Engine, input: StatusInput) -> Result<Status> {
    let StatusInput {
        team,
        agent,
        folder,
    } = input;
    let folders = match &folder {
        Some(named) => {
            let folder = named.canonicalize();
            vec![folder.map_err(|error| Error::io("open", named, error))?]
        }
        None => engine.drill_folders(),
    };
    let named = folders.first().filter(|_| folder.is_some());
    let named = named.map(|folder| folder.display().to_string());
    let listing = folder::list(engine, folders);
    let folded = engine.folded().await?;
    let (files, problems) = listing.await.map_err(Error::setup)?;
    if let Some(unread) = problems
        .iter()
        .find(|one| Some(&one.file) == named.as_ref())
    {
        return Err(Error::bad_input(&unread.message));
    }
    let sources = Sources {
        runs: &folded.runs,
        findings: &folded.findings,
        entries: &folded.program,
        days: &folded.days,
        files: &files,
    };
    let mut program = Program::of(sources, ProgramScope { team, agent }, engine.now());
    folded
        .listed_tools
        .add_to(engine.store(), &mut program.coverage)
        .await?;
    // A mistyped name would otherwise pass `status --check` for ever.
    known("team", &program.scope.team, &program.all_teams)?;
    known("agent", &program.scope.agent, &program.all_agents)?;
    Ok(Status { program, problems })
}

pub async fn get_program(
    engine: &Engine,
    ProgramScope { team, agent }: ProgramScope,
) -> Result<Program> {
    Ok(get_status(
        engine,
        StatusInput {
            team,
            agent,
            folder: None,
        },
    )
    .await?
    .program)
}

fn known(what: &str, name: &Option<String>, names: &[String]) -> Result<()> {
    match name {
        Some(name) if !names.contains(name) => {
            let hint = did_you_mean(name, names);
            Err(Error::not_found(format!(
                "No drill has the {what} `{name}`; {hint}"
            )))
        }
        _ => Ok(()),
    }
}

/// What the next game day should run.
pub async fn propose_agenda(engine: &Engine, scope: ProgramScope) -> Result<Vec<ProposedItem>> {
    Ok(get_program(engine, scope).await?.agenda)
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct ArchiveDrill {
    pub drill: String,
    pub reason: String,
    pub by: Option<String>,
}

/// Takes a drill off the cadence until it is run again. Its findings still count.
pub async fn archive_drill(engine: &Engine, input: ArchiveDrill) -> Result<()> {
    let (by, text) = (
        optional("The name", input.by)?,
        required("A reason", input.reason)?,
    );
    let drills = get_program(engine, ProgramScope::default()).await?.drills;
    if !drills.iter().any(|drill| drill.id == input.drill) {
        let hint = did_you_mean(&input.drill, drills.iter().map(|drill| &drill.id));
        return Err(Error::not_found(format!(
            "The program has no drill `{}`; {hint}",
            input.drill
        )));
    }
    let event = Event::Program(ProgramEvent::DrillArchived { by, text });
    engine.store().append(&input.drill, event).await?;
    Ok(())
}
