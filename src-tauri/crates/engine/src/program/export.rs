//! Writes the program as a page, a table or a calendar, and a run as JUnit.

use std::path::{Path, PathBuf};

use drillbook_core::incident::Incidents;
use drillbook_core::program::Program;
use drillbook_report::{calendar, csv, junit};
use serde::Deserialize;

use super::{StatusInput, get_status};
use crate::findings::{FindingFilter, list_findings};
use crate::run::view::summary;
use crate::{Engine, Error, Result, files, home};

/// A printable page, or one table as CSV.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum ProgramExport {
    Page,
    Drills,
    Figures,
    Findings,
    Coverage,
    ToolCoverage,
    Trend,
    GameDays,
    Incidents,
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ExportProgram {
    pub of: StatusInput,
    pub what: ProgramExport,
    pub path: PathBuf,
}

pub async fn export_program(engine: &Engine, input: ExportProgram) -> Result<()> {
    let program = get_status(engine, input.of).await?.program;
    files::write_report(
        engine.home(),
        &input.path,
        &render(engine, &program, input.what).await?,
    )
}

pub async fn render(engine: &Engine, program: &Program, what: ProgramExport) -> Result<String> {
    let (team, agent) = (program.scope.team.clone(), program.scope.agent.clone());
    let filter = FindingFilter {
        team,
        agent,
        practice: Some(false),
        ..FindingFilter::default()
    };
    Ok(match what {
        ProgramExport::Page => drillbook_report::program::page(program).map_err(Error::setup)?,
        ProgramExport::Drills => csv::drills(program),
        ProgramExport::Figures => csv::figures(program),
        ProgramExport::Findings => csv::findings(&list_findings(engine, filter).await?.findings),
        ProgramExport::Coverage => csv::coverage(program),
        ProgramExport::ToolCoverage => csv::tool_coverage(program),
        ProgramExport::Trend => csv::trend(program),
        ProgramExport::GameDays => csv::game_days(program),
        ProgramExport::Incidents => {
            let folded = engine.folded().await?;
            let mut incidents = Incidents::of(&folded.runs, &folded.program);
            incidents.keep(&program.scope, &program.coverage);
            csv::incidents(&incidents.all)
        }
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ExportCalendar {
    pub of: StatusInput,
    pub path: PathBuf,
}

pub async fn export_calendar(engine: &Engine, input: ExportCalendar) -> Result<()> {
    files::write_report(
        engine.home(),
        &input.path,
        &calendar_text(engine, input.of).await?,
    )
}

/// Every game day, and the next deadline of each drill in the scope.
pub async fn calendar_text(engine: &Engine, of: StatusInput) -> Result<String> {
    let program = get_status(engine, of).await?.program;
    Ok(calendar::of_program(
        &engine.folded().await?.days,
        &program,
        engine.now(),
    ))
}

pub async fn write_junit(engine: &Engine, run: &str, path: &Path) -> Result<()> {
    files::write_in_new_folder(
        engine.home(),
        path,
        &junit::run(&summary(engine, run).await?),
    )
}

/// For a run that has not begun, or never will.
pub fn write_junit_failure(drill: &str, why: &str, path: &Path) -> Result<()> {
    files::write_in_new_folder(&home::locate()?, path, &junit::not_run(drill, why))
}
