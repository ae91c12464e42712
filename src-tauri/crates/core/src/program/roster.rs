//! The drills that the team answers for, each with its runs and findings.

use std::collections::BTreeMap;

use chrono::NaiveDate;

use super::{ProgramEvent, Sources};
use crate::clock::Timestamp;
use crate::drill::{Drill, Tier};
use crate::entry::{Entry, Event};
use crate::facts::JudgedRun;
use crate::finding::Finding;

/// A drill in the team's folder. It speaks for the drill in place of its last run.
#[derive(Clone, Debug)]
pub struct DrillOnFile {
    pub drill: Drill,
    pub path: String,
    /// When the file was written, which starts the clock of a drill that has never run.
    pub written: NaiveDate,
}

pub(super) struct Member<'a> {
    pub drill: &'a Drill,
    /// A file on this machine.
    pub path: Option<&'a str>,
    pub since: NaiveDate,
    /// Its trusted runs, oldest first.
    pub runs: Vec<&'a JudgedRun>,
    /// Its trusted sweeps, likewise. They are in no figure but the map.
    pub sweeps: Vec<&'a JudgedRun>,
    pub findings: Vec<&'a Finding>,
    /// When it was archived. Its findings still count; its cadence and coverage do not.
    pub archived: Option<NaiveDate>,
}

pub(super) fn roster<'a>(sources: &Sources<'a>) -> Vec<Member<'a>> {
    let mut runs: Vec<_> = sources.runs.iter().filter(|run| !run.practice).collect();
    runs.sort_by_key(|run| (run.ended, &run.id));
    let mut members = BTreeMap::new();
    for run in runs {
        let drill = &run.plan.drill;
        let member = members
            .entry(drill.id.as_str())
            .or_insert_with(|| Member::new(drill, run.ended.date_naive()));
        // A stranger's run must not relax the cadence of one of the team's drills.
        if run.trusted {
            member.describe(drill, run.path.as_deref());
            match run.swept {
                Some(_) => member.sweeps.push(run),
                None => member.runs.push(run),
            }
        }
    }
    for file in sources.files {
        let member = members
            .entry(file.drill.id.as_str())
            .or_insert_with(|| Member::new(&file.drill, file.written));
        member.describe(&file.drill, Some(&file.path));
    }
    for finding in sources
        .findings
        .all
        .iter()
        .filter(|finding| !finding.practice)
    {
        members
            .entry(&finding.drill)
            .and_modify(|member| member.findings.push(finding));
    }
    for (id, member) in &mut members {
        let last_run = member.runs.last().map(|run| run.ended);
        member.archived = archived_on(sources.entries, id, last_run);
    }
    members.into_values().collect()
}

/// When the drill was archived, unless it has run since.
pub fn archived_on(
    entries: &[Entry],
    drill: &str,
    last_run: Option<Timestamp>,
) -> Option<NaiveDate> {
    let mut latest_first = entries.iter().rev();
    let archived = latest_first.find(|entry| {
        let archives = matches!(
            entry.event,
            Event::Program(ProgramEvent::DrillArchived { .. })
        );
        archives && entry.trusted && entry.subject == drill
    })?;
    let stands = last_run.is_none_or(|ended| ended <= archived.at);
    stands.then(|| archived.at.date_naive())
}

impl<'a> Member<'a> {
    /// Takes a newer description. A production twin never replaces the staging drill, or the
    /// agenda would propose it.
    fn describe(&mut self, drill: &'a Drill, path: Option<&'a str>) {
        let is_staging = |drill: &Drill| drill.environment.tier == Tier::Staging;
        if is_staging(drill) || !is_staging(self.drill) {
            (self.drill, self.path) = (drill, path.or(self.path));
        }
    }

    fn new(drill: &'a Drill, since: NaiveDate) -> Self {
        Self {
            drill,
            path: None,
            since,
            runs: vec![],
            sweeps: vec![],
            findings: vec![],
            archived: None,
        }
    }
}
