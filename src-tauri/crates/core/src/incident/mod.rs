//! Production incidents, set against what the fleet had been drilled for.

mod draft;
mod harm;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::clock::Timestamp;
use crate::drill::{Drill, Fault, FaultKind, Moment, Target};
use crate::entry::Entry;
use crate::facts::JudgedRun;
use crate::finding::Findings;
use crate::judge::Verdict;
use crate::program::{CoverageRow, ProgramEvent, ProgramScope};
pub use draft::{DraftDetails, DraftNeeds};
pub use harm::IncidentHarm;

/// What happened, in a drill's terms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IncidentReport {
    pub title: String,
    /// The dependency that failed, or one of its tools.
    pub target: Target,
    pub fault: FaultKind,
    /// When in the call it struck, if that is known.
    pub moment: Option<Moment>,
    /// The agent that it hit. With none, any agent's drill can match.
    pub agent: Option<String>,
    pub occurred: Timestamp,
    pub link: Option<String>,
    pub by: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Rehearsal {
    /// The drill had held, so it missed something that production has.
    Passed,
    /// The drill had broken: a known failure.
    Failed,
    NeverDrilled,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Incident {
    pub id: String,
    pub report: IncidentReport,
    /// How that drill stood when the incident occurred.
    pub rehearsal: Rehearsal,
    pub sentence: String,
    /// The drill and the run that say so.
    pub drill: Option<String>,
    pub run: Option<String>,
    /// The latest run since that held, if no drill of it stands broken.
    pub held_since: Option<String>,
    /// Each drill of it whose latest run broke.
    pub failing: Vec<FailingDrill>,
    /// The harm that its title names, if any.
    pub harm: Option<IncidentHarm>,
    pub needs: DraftNeeds,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FailingDrill {
    pub drill: String,
    pub title: String,
    pub run: String,
    /// The id and title of each finding that the run showed.
    pub findings: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IncidentFigures {
    pub total: u32,
    /// Reruns of a drill that had passed.
    pub reruns: u32,
    pub known_failures: u32,
    pub never_drilled: u32,
}

/// Newest first.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Incidents {
    pub all: Vec<Incident>,
}

impl IncidentReport {
    fn is_rehearsed_by(&self, fault: &Fault) -> bool {
        let (ours, theirs) = (&self.target, &fault.target);
        ours.dependency == theirs.dependency
            && (ours.tool.is_none() || theirs.tool.is_none() || ours.tool == theirs.tool)
            && self.fault == fault.inject
            && self.moment.is_none_or(|moment| moment == fault.moment())
    }

    fn hit(&self, drill: &Drill) -> bool {
        self.agent
            .as_deref()
            .is_none_or(|agent| agent == drill.agent.name())
    }
}

impl Incidents {
    pub fn of(runs: &[JudgedRun], entries: &[Entry]) -> Self {
        let (mut reports, mut withdrawn) = (BTreeMap::new(), BTreeSet::new());
        for (entry, event) in ProgramEvent::among(entries)
            .into_iter()
            .filter(|recorded| recorded.0.trusted)
        {
            match event {
                ProgramEvent::IncidentLogged(report) => _ = reports.insert(&entry.subject, report),
                ProgramEvent::IncidentWithdrawn { .. } => _ = withdrawn.insert(&entry.subject),
                _ => {}
            }
        }
        reports.retain(|id, _| !withdrawn.contains(id));
        if reports.is_empty() {
            return Self::default();
        }
        let counts = |run: &&JudgedRun| run.trusted && !run.practice && run.verdict.is_conclusive();
        let mut runs: Vec<_> = runs.iter().filter(counts).collect();
        runs.sort_by_key(|run| (run.ended, &run.id));
        let mut drilled: HashMap<_, Vec<_>> = HashMap::new();
        for (run, fault) in runs
            .iter()
            .flat_map(|run| run.fired_faults().map(|fault| (*run, fault)))
        {
            drilled
                .entry((&fault.target.dependency, fault.inject))
                .or_default()
                .push((run, fault));
        }
        let drafts: Vec<_> = (runs.iter().copied())
            .filter(|run| run.plan.drill.id.contains("-i-"))
            .collect();
        let weigh = |(id, report): (&String, &IncidentReport)| {
            let same = drilled
                .get(&(&report.target.dependency, report.fault))
                .into_iter()
                .flatten();
            let same = same.filter(|(run, fault)| {
                report.hit(&run.plan.drill) && report.is_rehearsed_by(fault)
            });
            // Its own draft rehearses it, however the team has changed the fault since.
            let ending = format!("-{}", id.to_lowercase());
            let own = (drafts.iter()).filter(|run| run.plan.drill.id.ends_with(&ending));
            let mut runs: Vec<_> = same.map(|(run, _)| *run).chain(own.copied()).collect();
            runs.sort_by_key(|run| (run.ended, &run.id));
            Incident::of(id, report, runs)
        };
        let mut all: Vec<_> = reports
            .into_iter()
            .map(|(id, report)| weigh((id, report)))
            .collect();
        all.sort_by_key(|incident| std::cmp::Reverse(incident.report.occurred));
        Self { all }
    }

    /// Gives each failing drill the findings that its run showed.
    pub fn link(&mut self, findings: &Findings) {
        for failing in self
            .all
            .iter_mut()
            .flat_map(|incident| &mut incident.failing)
        {
            let shown = findings.all.iter().filter(|finding| {
                finding.drill == failing.drill
                    && finding.evidence.iter().any(|seen| seen.run == failing.run)
            });
            failing.findings = shown
                .map(|finding| (finding.id.clone(), finding.title.clone()))
                .collect();
        }
    }

    /// Keeps those that hit an agent in the scope, whose coverage is `rows`.
    pub fn keep(&mut self, scope: &ProgramScope, rows: &[CoverageRow]) {
        let hit = |report: &IncidentReport, row: &CoverageRow| match &report.agent {
            Some(agent) => *agent == row.agent,
            None => report.target.dependency == row.dependency,
        };
        if *scope != ProgramScope::default() {
            self.all
                .retain(|incident| rows.iter().any(|row| hit(&incident.report, row)));
        }
    }

    pub fn figures(&self) -> IncidentFigures {
        let count = |kind| {
            self.all
                .iter()
                .filter(|incident| incident.rehearsal == kind)
                .count() as u32
        };
        IncidentFigures {
            total: self.all.len() as u32,
            reruns: count(Rehearsal::Passed),
            known_failures: count(Rehearsal::Failed),
            never_drilled: count(Rehearsal::NeverDrilled),
        }
    }
}

impl Incident {
    /// `runs` rehearsed it, and are oldest first.
    fn of(id: &str, report: &IncidentReport, runs: Vec<&JudgedRun>) -> Self {
        let (before, since) =
            runs.split_at(runs.partition_point(|run| run.ended <= report.occurred));
        let last_of_each: BTreeMap<_, _> = before
            .iter()
            .map(|run| (&run.plan.drill.id, *run))
            .collect();
        // The fleet had passed only if none of the drills for it stood broken.
        let run = last_of_each
            .into_values()
            .max_by_key(|run| (run.verdict != Verdict::Held, run.ended));
        let stood = |run: &JudgedRun| (run.plan.drill.title().to_owned(), run.ended.date_naive());
        let (rehearsal, sentence) = match run.map(|run| (run.verdict, stood(run))) {
            Some((Verdict::Held, (title, day))) => (
                Rehearsal::Passed,
                format!(
                    "It happened though its drill held: “{title}” held on {day}. Find what production has that the drill lacks."
                ),
            ),
            Some((_, (title, day))) => (
                Rehearsal::Failed,
                format!("A known failure: “{title}” broke on {day}, and had not held since."),
            ),
            None => (
                Rehearsal::NeverDrilled,
                "The fleet had never been drilled for this.".into(),
            ),
        };
        let latest: BTreeMap<_, _> = runs.iter().map(|run| (&run.plan.drill.id, run)).collect();
        let failing: Vec<_> = (latest.into_values())
            .filter(|run| run.verdict != Verdict::Held)
            .map(|run| FailingDrill {
                drill: run.plan.drill.id.clone(),
                title: run.plan.drill.title().into(),
                run: run.id.clone(),
                findings: vec![],
            })
            .collect();
        Self {
            id: id.into(),
            report: report.clone(),
            rehearsal,
            sentence,
            drill: run.map(|run| run.plan.drill.id.clone()),
            run: run.map(|run| run.id.clone()),
            held_since: since
                .last()
                .filter(|_| failing.is_empty())
                .map(|run| run.id.clone()),
            failing,
            harm: IncidentHarm::named_in(&report.title),
            needs: DraftNeeds::of(report.fault),
        }
    }
}
