//! Writes the drill that an incident calls for.

use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};

use drillbook_core::drill::{Expectation, edit};
use drillbook_core::incident::{DraftDetails, Incident};
use serde::{Deserialize, Serialize};

use super::find;
use crate::connect::prediction::latest_survey;
use crate::drills::DrillFile;
use crate::typed::given;
use crate::{Engine, Error, Result};

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct DraftIncidentDrill {
    pub incident: String,
    /// The drill to take the agent and its wiring from. The default is one that has the dependency.
    pub from: Option<PathBuf>,
    pub details: Option<DraftDetails>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IncidentDraft {
    pub path: PathBuf,
    /// What the team must write before it can run.
    pub to_do: Vec<String>,
    /// What it breaks, and each thing that it expects, as sentences.
    pub faults: Vec<String>,
    pub predictions: Vec<String>,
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
            Some(engine.glance_at_drill(&path)?).filter(|file| incident.can_draft_from(&file.drill))
        }
        None => base_for(engine, &incident).await?,
    };
    let base = base.ok_or_else(|| {
        Error::not_found(format!(
            "A draft starts from a staging drill on this machine that has that agent and the dependency `{}`, and there is none. Connect the agent first (`drillbook init`).",
            incident.report.target.dependency
        ))
    })?;
    let details = input.details.unwrap_or_default();
    let details = DraftDetails {
        field: given("The field", details.field)?,
        value: given("The value", details.value)?,
        ..details
    };
    let (drill, map) = latest_survey(engine, &base).await?;
    let mut draft = (incident.sound_draft(&drill, &map, &details)).map_err(Error::bad_input)?;
    let path = base.folder().join(format!("{}.yaml", draft.id));
    let text = edit::to_yaml(&draft).map_err(Error::setup)?;
    let mut to_do = vec![];
    if path.exists() {
        let earlier = engine.glance_at_drill(&path)?;
        let kept = "An earlier draft was there, and is kept. Edit it, or delete it to draft anew.";
        to_do.extend((earlier.text != text).then(|| kept.to_owned()));
        draft = earlier.drill;
    } else {
        let file = std::fs::File::create_new(&path);
        let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
        written.map_err(|error| Error::io("write", &path, error))?;
    }
    if (draft.hypothesis.as_ref()).is_none_or(|hypothesis| hypothesis.statement.is_empty()) {
        to_do.push("Write what the team predicts in `hypothesis.statement`.".into());
    }
    Ok(IncidentDraft {
        path,
        to_do,
        faults: draft.faults.iter().map(|fault| fault.sentence()).collect(),
        predictions: draft
            .expectations()
            .iter()
            .map(Expectation::sentence)
            .collect(),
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
    let listed = engine.team_drills().into_iter();
    let mut tried = BTreeSet::new();
    let paths = ran.chain(listed.map(|drill| drill.path));
    let mut files = paths
        .filter(|path| tried.insert(path.clone()))
        .filter_map(|path| engine.glance_at_drill(&path).ok());
    Ok(files.find(|file| incident.can_draft_from(&file.drill)))
}
