//! Production incidents, and the drills that they call for.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use drillbook_core::clock::Timestamp;
use drillbook_core::drill::{FaultKind, Moment, Target, edit};
use drillbook_core::entry::Event;
use drillbook_core::incident::{Incident, IncidentFigures, IncidentReport, Incidents};
use drillbook_core::program::{ProgramEvent, ProgramScope};
use drillbook_core::suggest::did_you_mean;
use serde::{Deserialize, Serialize};

use crate::drills::{DrillFile, drills_in};
use crate::program::get_program;
use crate::typed::{given, optional, required};
use crate::{Engine, Error, Result, random_id};

commands!(
    list_incidents,
    log_incident,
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
    Ok(Incidents::of(&folded.runs, &folded.program))
}

async fn find(engine: &Engine, id: &str) -> Result<Incident> {
    let found = all(engine)
        .await?
        .all
        .into_iter()
        .find(|it| it.id.eq_ignore_ascii_case(id.trim()));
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
    if report.occurred > engine.now() {
        let day = report.occurred.date_naive();
        return Err(Error::bad_input(format!(
            "{day} is in the future. Give when it occurred."
        )));
    }
    if let Some(moment) = report
        .moment
        .filter(|it| !report.fault.moments().contains(it))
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
    let id = format!("I-{}", random_id(4));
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

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct DraftIncidentDrill {
    pub incident: String,
    /// The drill to take the agent and its wiring from. The default is one that has the dependency.
    pub from: Option<PathBuf>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IncidentDraft {
    pub path: PathBuf,
    /// What the team must write before it can run.
    pub to_do: Vec<String>,
}

/// Writes the draft beside the drill that it is copied from, so that relative paths still work. A
/// draft that is already there is left as it is.
pub async fn draft_incident_drill(
    engine: &Engine,
    input: DraftIncidentDrill,
) -> Result<IncidentDraft> {
    let incident = find(engine, &input.incident).await?;
    // Glanced at, so that no variable's value is written into the new file.
    let base = match input.from {
        Some(path) => {
            Some(DrillFile::glance(&path)?).filter(|it| incident.can_draft_from(&it.drill))
        }
        None => base_for(engine, &incident).await?,
    };
    let base = base.ok_or_else(|| {
        Error::not_found(format!(
            "A draft starts from a staging drill on this machine that has that agent and the dependency `{}`, and there is none. Connect the agent first (`drillbook init`).",
            incident.report.target.dependency
        ))
    })?;
    let draft = incident.draft(&base.drill);
    let path = base.folder().join(format!("{}.yaml", draft.id));
    if !path.exists() {
        let text = edit::to_yaml(&draft).map_err(Error::setup)?;
        let written =
            std::fs::File::create_new(&path).and_then(|mut it| it.write_all(text.as_bytes()));
        written.map_err(|error| Error::io("write", &path, error))?;
    }
    let flaws = draft
        .flaws()
        .into_iter()
        .map(|flaw| format!("`{}`: {}", flaw.key, flaw.message));
    let prediction = "Write what the team predicts in `hypothesis.statement`.".into();
    Ok(IncidentDraft {
        path,
        to_do: flaws.chain([prediction]).collect(),
    })
}

async fn base_for(engine: &Engine, incident: &Incident) -> Result<Option<DrillFile>> {
    let folded = engine.folded().await?;
    let runs = folded
        .runs
        .iter()
        .rev()
        .filter(|run| !run.practice && incident.can_draft_from(&run.plan.drill));
    let ran = runs
        .filter_map(|run| run.path.as_deref().map(Path::new))
        .map(Path::to_owned);
    let listed = engine
        .drill_folder()
        .and_then(|folder| drills_in(&folder).ok());
    let mut tried = BTreeSet::new();
    let paths = ran.chain(listed.into_iter().flatten().map(|it| it.path));
    let mut files = paths
        .filter(|path| tried.insert(path.clone()))
        .filter_map(|path| DrillFile::glance(&path).ok());
    Ok(files.find(|file| incident.can_draft_from(&file.drill)))
}
