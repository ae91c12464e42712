//! The cadence and the incidents that a site shows.

use std::collections::{BTreeSet, HashMap};

use drillbook_core::incident::Incidents;
use drillbook_core::program::{Program, ProgramEvent, ProgramScope, Sources};
use drillbook_report::story::Standing;
use drillbook_store::Store;

use crate::{Engine, Result};

/// Worked out from the whole record, and told in the words that `shown` has. It comes with the id
/// of every incident, withdrawn or not, since a site never loses a file.
pub(super) async fn of(engine: &Engine, shown: &Store) -> Result<(Standing, Vec<String>)> {
    let folded = engine.folded().await?;
    let counted = folded
        .runs
        .iter()
        .filter(|run| run.trusted && !run.practice);
    let latest: HashMap<_, _> = counted
        .clone()
        .map(|run| (&run.plan.drill.id, &run.id))
        .collect();
    let sources = Sources {
        runs: &folded.runs,
        findings: &folded.findings,
        entries: &folded.program,
        days: &[],
        files: &[],
    };
    let program = counted
        .map(|run| run.ended)
        .max()
        .map(|now| Program::of(sources, ProgramScope::default(), now));

    let entries = shown.entries("program").await?;
    let told = Incidents::of(&[], &entries).all.into_iter();
    let mut told: HashMap<_, _> = told
        .map(|incident| (incident.id, incident.report))
        .collect();
    let mut incidents = Incidents::of(&folded.runs, &folded.program).all;
    incidents.retain_mut(|incident| {
        told.remove(&incident.id)
            .map(|report| incident.report = report)
            .is_some()
    });
    let logged = ProgramEvent::among(&entries)
        .into_iter()
        .filter(|(entry, event)| entry.trusted && matches!(event, ProgramEvent::IncidentLogged(_)));
    let ids: BTreeSet<_> = logged.map(|(entry, _)| entry.subject.clone()).collect();

    let standing = Standing {
        as_of: program
            .as_ref()
            .map(|program| program.today)
            .unwrap_or_default(),
        schedules: program
            .into_iter()
            .flat_map(|program| program.drills)
            .filter_map(|drill| Some((latest.get(&drill.id)?.to_string(), drill.schedule)))
            .collect(),
        incidents,
    };
    Ok((standing, ids.into_iter().collect()))
}
