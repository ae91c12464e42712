//! The manager's view of the record and the team's folder of drills.

mod export;

use std::path::{Path, PathBuf};

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::Event;
use drillbook_core::program::{
    DrillOnFile, Program, ProgramEvent, ProgramScope, ProposedItem, Sources,
};
use drillbook_core::suggest::did_you_mean;
use drillbook_core::yaml::Problem;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

pub use self::export::*;
use crate::drills::drills_in;
use crate::typed::{optional, required};
use crate::{Engine, Error, Result};

commands!(get_status, propose_agenda, archive_drill, export_program, export_calendar);

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(default)]
#[ts(optional_fields)]
pub struct StatusInput {
    pub team: Option<String>,
    pub agent: Option<String>,
    /// In place of the folder of drills that was last opened.
    pub folder: Option<PathBuf>,
}

#[derive(Debug, Serialize, TS)]
pub struct Status {
    #[serde(flatten)]
    pub program: Program,
    /// Drill files that cannot be read, and so may be missing from the figures.
    pub problems: Vec<Problem>,
}

pub async fn get_status(engine: &Engine, input: StatusInput) -> Result<Status> {
    let StatusInput { team, agent, folder } = input;
    let (named, reader) = (folder.is_some(), engine.clone());
    let folder = folder.or_else(|| engine.drill_folder());
    let listing = folder.clone();
    let files = tokio::task::spawn_blocking(move || match listing {
        Some(folder) => drills_on_file(&reader, &folder),
        None => Ok(Default::default()),
    });
    let folded = engine.folded().await?;
    let (files, problems) = match (files.await.map_err(Error::setup)?, folder) {
        // The record alone still makes a program when the usual folder has gone.
        (Err(error), Some(folder)) if !named => {
            (vec![], vec![Problem::with_file(&folder.to_string_lossy(), error.message)])
        }
        (files, _) => files?,
    };
    let sources = Sources {
        runs: &folded.runs,
        findings: &folded.findings,
        entries: &folded.program,
        days: &folded.days,
        files: &files,
    };
    let program = Program::of(sources, ProgramScope { team, agent }, engine.now());
    // A mistyped name would otherwise pass `status --check` for ever.
    known("team", &program.scope.team, &program.all_teams)?;
    known("agent", &program.scope.agent, &program.all_agents)?;
    Ok(Status { program, problems })
}

pub async fn get_program(
    engine: &Engine,
    ProgramScope { team, agent }: ProgramScope,
) -> Result<Program> {
    Ok(get_status(engine, StatusInput { team, agent, folder: None }).await?.program)
}

fn known(what: &str, name: &Option<String>, names: &[String]) -> Result<()> {
    match name {
        Some(name) if !names.contains(name) => {
            let hint = did_you_mean(name, names);
            Err(Error::not_found(format!("No drill has the {what} `{name}`; {hint}")))
        }
        _ => Ok(()),
    }
}

fn drills_on_file(engine: &Engine, folder: &Path) -> Result<(Vec<DrillOnFile>, Vec<Problem>)> {
    let folder = folder.canonicalize().map_err(|error| Error::io("open", folder, error))?;
    let (mut files, mut problems) = (vec![], vec![]);
    for listed in drills_in(&folder)? {
        problems.extend(listed.problems.into_iter().take(1));
        let Some(view) = listed.view.filter(|_| !engine.is_practice(&listed.path)) else {
            continue;
        };
        let written = listed.path.metadata().and_then(|it| it.modified()).map(Timestamp::from);
        let written = written.map_or(engine.now(), |at| at.min(engine.now())).date_naive();
        files.push(DrillOnFile {
            drill: view.drill,
            path: listed.path.display().to_string(),
            written,
        });
    }
    Ok((files, problems))
}

/// What the next game day should run.
pub async fn propose_agenda(engine: &Engine, scope: ProgramScope) -> Result<Vec<ProposedItem>> {
    Ok(get_program(engine, scope).await?.agenda)
}

#[derive(Deserialize, TS)]
#[ts(optional_fields)]
pub struct ArchiveDrill {
    pub drill: String,
    pub reason: String,
    pub by: Option<String>,
}

/// Takes a drill off the cadence until it is run again. Its findings still count.
pub async fn archive_drill(engine: &Engine, input: ArchiveDrill) -> Result<()> {
    let (by, text) = (optional("The name", input.by)?, required("A reason", input.reason)?);
    let drills = get_program(engine, ProgramScope::default()).await?.drills;
    if !drills.iter().any(|it| it.id == input.drill) {
        let hint = did_you_mean(&input.drill, drills.iter().map(|it| &it.id));
        return Err(Error::not_found(format!(
            "The program has no drill `{}`; {hint}",
            input.drill
        )));
    }
    let event = Event::Program(ProgramEvent::DrillArchived { by, text });
    engine.store().append(&input.drill, event).await?;
    Ok(())
}
