//! Production incidents, and the drills that they call for.

mod draft;

use std::collections::{BTreeMap, BTreeSet};

use drillbook_core::clock::Timestamp;
use drillbook_core::drill::{FaultKind, Moment, Target};
use drillbook_core::entry::Event;
use drillbook_core::incident::{Incident, IncidentFigures, IncidentReport, Incidents};
use drillbook_core::program::{ProgramEvent, ProgramScope};
use drillbook_core::suggest::did_you_mean;
use serde::{Deserialize, Serialize};

pub use self::draft::*;
use crate::program::get_program;
use crate::typed::{given, optional, plausible_day, required};
use crate::{Engine, Error, Result, random_id};

commands!(
    list_incidents,
    log_incident,
    edit_incident,
    withdraw_incident,
    draft_incident_drill
);

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IncidentList {
    pub incidents: Vec<Incident>,
    pub figures: IncidentFigures,
    /// Each known agent's dependencies, and every kind of fault, for the form.
    pub dependencies: BTreeMap<String, BTreeSet<String>>,
    pub faults: Vec<FaultKind>,
}

pub async fn list_incidents(engine: &Engine, scope: ProgramScope) -> Result<IncidentList> {
    let (program, mut incidents) = (get_program(engine, scope).await?, all(engine).await?);
    incidents.keep(&program.scope, &program.coverage);
    let mut dependencies: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for row in program.coverage {
        dependencies
            .entry(row.agent)
            .or_default()
            .insert(row.dependency);
    }
    let faults = FaultKind::ALL
        .into_iter()
        .filter(|kind| *kind != FaultKind::Command)
        .collect();
    Ok(IncidentList {
        figures: incidents.figures(),
        incidents: incidents.all,
        dependencies,
        faults,
    })
}

async fn all(engine: &Engine) -> Result<Incidents> {
    let folded = engine.folded().await?;
    let mut incidents = Incidents::of(&folded.runs, &folded.program);
    incidents.link(&folded.findings);
    Ok(incidents)
}

/// By its id, in any letter case.
pub async fn find(engine: &Engine, id: &str) -> Result<Incident> {
    let found = all(engine)
        .await?
        .all
        .into_iter()
        .find(|incident| incident.id.eq_ignore_ascii_case(id.trim()));
    found.ok_or_else(|| {
        Error::not_found(format!(
            "There is no incident `{id}`; `drillbook incidents` lists them."
        ))
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct LogIncident {
    pub title: String,
    /// A dependency, or one of its tools.
    pub target: String,
    pub fault: FaultKind,
    pub moment: Option<Moment>,
    pub agent: Option<String>,
    /// The default is now.
    pub occurred: Option<Timestamp>,
    pub link: Option<String>,
    pub by: Option<String>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct LoggedIncident {
    #[serde(flatten)]
    pub incident: Incident,
    /// No drill knows the dependency or the agent, which may be a slip.
    pub warning: Option<String>,
}

pub async fn log_incident(engine: &Engine, input: LogIncident) -> Result<LoggedIncident> {
    record(engine, format!("I-{}", random_id(4)), input).await
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct EditIncident {
    pub incident: String,
    /// The whole report, as it should have been.
    pub report: LogIncident,
}

/// Records a corrected report. The incident keeps its id, and the record keeps both.
pub async fn edit_incident(engine: &Engine, mut input: EditIncident) -> Result<LoggedIncident> {
    let before = find(engine, &input.incident).await?;
    input.report.occurred.get_or_insert(before.report.occurred);
    record(engine, before.id, input.report).await
}

async fn record(engine: &Engine, id: String, input: LogIncident) -> Result<LoggedIncident> {
    let report = IncidentReport {
        title: required("A title", input.title)?,
        target: Target::from(required("The dependency", input.target)?),
        fault: input.fault,
        moment: input.moment,
        agent: given("The agent", input.agent)?,
        occurred: input.occurred.unwrap_or(engine.now()),
        link: given("The link", input.link)?,
        by: optional("The name", input.by)?,
    };
    plausible_day("The incident's date", report.occurred.date_naive())?;
    if report.occurred > engine.now() {
        let day = report.occurred.date_naive();
        return Err(Error::bad_input(format!(
            "{day} is in the future. Give when it occurred."
        )));
    }
    if let Some(moment) = report
        .moment
        .filter(|moment| !report.fault.moments().contains(moment))
    {
        return Err(Error::bad_input(format!(
            "`{}` cannot strike at `{moment}`. Leave that out.",
            report.fault
        )));
    }
    let known = list_incidents(engine, ProgramScope::default())
        .await?
        .dependencies;
    let (name, all_names) = (
        &report.target.dependency,
        known.values().flatten().collect::<BTreeSet<_>>(),
    );
    let warning = match &report.agent {
        Some(agent) if !known.contains_key(agent) => Some(format!(
            "No drill has the agent `{agent}`; {}",
            did_you_mean(agent, known.keys())
        )),
        _ if !all_names.contains(name) => Some(format!(
            "No drill has the dependency `{name}`; {}",
            did_you_mean(name, all_names)
        )),
        _ => None,
    };
    engine
        .store()
        .append(
            &id,
            Event::Program(ProgramEvent::IncidentLogged(report.into())),
        )
        .await?;
    Ok(LoggedIncident {
        incident: find(engine, &id).await?,
        warning,
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct WithdrawIncident {
    pub incident: String,
    pub reason: String,
    pub by: Option<String>,
}

/// Takes an incident that was logged by mistake out of the figures.
pub async fn withdraw_incident(engine: &Engine, input: WithdrawIncident) -> Result<()> {
    let (by, text) = (
        optional("The name", input.by)?,
        required("A reason", input.reason)?,
    );
    let id = find(engine, &input.incident).await?.id;
    engine
        .store()
        .append(
            &id,
            Event::Program(ProgramEvent::IncidentWithdrawn { by, text }),
        )
        .await?;
    Ok(())
}
