//! Finds every failure in the record, and plays each one's runs and entries in order.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::case::Case;
use super::{Finding, FindingEvent, Subject};
use crate::clock::Timestamp;
use crate::drill::Expectation;
use crate::entry::{Entry, Event};
use crate::facts::{JudgedRun, SealedDrills, SurpriseKey};
use crate::judge::Verdict;
use crate::run::RunSummary;

/// Every finding, practice included: what needs work first, then by severity and age.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Findings {
    pub all: Vec<Finding>,
}

type Said<'a> = (&'a Entry, &'a FindingEvent);

/// Practice or not, the drill's id, the digest of its faults, and what failed.
type Binding<'a> = (bool, &'a str, &'a str, Subject);

impl Findings {
    pub fn fold(runs: &[RunSummary], entries: &[Entry], now: Timestamp) -> Self {
        Self::of(&SealedDrills::reduce_all(runs), entries, now)
    }

    pub fn of<'a>(
        runs: impl IntoIterator<Item = &'a JudgedRun>,
        entries: &[Entry],
        now: Timestamp,
    ) -> Self {
        let mut runs: Vec<_> = runs.into_iter().collect();
        runs.sort_by_key(|run| order(run));
        let by_id: HashMap<_, _> = runs.iter().map(|run| (run.id.as_str(), *run)).collect();
        let mut by_drill: HashMap<_, Vec<_>> = HashMap::new();
        for run in &runs {
            by_drill
                .entry((run.practice, run.plan.drill.id.as_str()))
                .or_default()
                .push(*run);
        }

        let mut said: Vec<Said> = entries.iter().filter_map(about_a_finding).collect();
        said.sort_by_key(|(entry, _)| (entry.at, &entry.chain, entry.seq));
        let mut by_finding: HashMap<_, Vec<_>> = HashMap::new();
        for saying in &said {
            by_finding
                .entry(saying.0.subject.as_str())
                .or_default()
                .push(*saying);
        }

        let broken = runs
            .iter()
            .flat_map(|run| proven(run).into_iter().map(|proof| (*run, proof)));
        let raised = said.iter().filter_map(|(_, event)| raised(event, &by_id));
        let mut origins: BTreeMap<Binding, &JudgedRun> = BTreeMap::new();
        for (run, subject) in broken.chain(raised) {
            let binding = (
                run.practice,
                &*run.plan.drill.id,
                run.plan.binding(),
                subject,
            );
            let origin = origins.entry(binding).or_insert(run);
            *origin = std::cmp::min_by_key(*origin, run, |run| order(run));
        }

        let play = |((practice, drill, _, subject), origin): (Binding, &JudgedRun)| {
            let runs = &by_drill[&(practice, drill)];
            let place = runs.partition_point(|run| order(run) < order(origin));
            let (earlier, later) = (&runs[..place], &runs[place + 1..]);
            let id = subject.id(origin);
            let said = by_finding.get(id.as_str()).map_or(&[][..], Vec::as_slice);
            let mut case = Case::open(id, subject, origin, earlier);
            let mut later = later.iter().peekable();
            for (entry, event) in said {
                while let Some(run) = later.next_if(|run| run.ended <= entry.at) {
                    case.see_run(run);
                }
                case.hear(entry, event, &by_id);
            }
            later.for_each(|run| case.see_run(run));
            case.close(now)
        };
        let mut all: Vec<_> = origins.into_iter().map(play).collect();
        all.retain(|finding| !finding.evidence.is_empty());
        all.sort_by_cached_key(|finding| {
            (
                finding.state,
                finding.severity,
                finding.opened,
                finding.subject.index_in(&finding.plan),
                finding.id.clone(),
            )
        });
        Self { all }
    }

    /// The finding with this id, in any letter case, or whose id alone starts so. A problem's id
    /// gives its most pressing finding.
    pub fn find(&self, typed: &str) -> Result<&Finding, String> {
        Ok(self.named(typed)?[0])
    }

    /// The one finding that `typed` names, or all those of the problem, the most pressing first.
    pub fn named(&self, typed: &str) -> Result<Vec<&Finding>, String> {
        let lower = typed.trim().to_lowercase();
        let (noun, start, id_of): (_, _, fn(&Finding) -> &str) = match lower.strip_prefix("p-") {
            Some(start) => ("problem", start, |finding| &finding.problem),
            None => {
                let start = lower.strip_prefix("f-").unwrap_or(&lower);
                ("finding", start, |finding| &finding.id)
            }
        };
        let fits = |finding: &&Finding| !start.is_empty() && id_of(finding)[2..].starts_with(start);
        let fitting: Vec<_> = self.all.iter().filter(fits).collect();
        let ids: BTreeSet<_> = fitting.iter().map(|finding| id_of(finding)).collect();
        match ids.len() {
            1 => Ok(fitting),
            0 => Err(format!(
                "there is no {noun} `{typed}`; `drillbook findings` lists them"
            )),
            many => Err(format!(
                "{many} {noun}s start with `{typed}`; give more of the id"
            )),
        }
    }
}

fn order(run: &JudgedRun) -> (Timestamp, &str) {
    (run.ended, &run.id)
}

fn about_a_finding(entry: &Entry) -> Option<Said<'_>> {
    match &entry.event {
        Event::Finding(event) => Some((entry, event)),
        _ => None,
    }
}

/// The failures that open a finding by themselves.
fn proven(run: &JudgedRun) -> Vec<Subject> {
    if !matches!(run.verdict, Verdict::Broken | Verdict::Aborted) || run.baseline == Some(false) {
        return vec![];
    }
    let checks = run.plan.expectations.iter().zip(&run.checks);
    let missed = checks.filter(|(_, tally)| tally.failure.is_some());
    let mut subjects: Vec<_> = missed
        .map(|(expectation, _)| Subject::Expectation(expectation.clone()))
        .collect();
    // A hang breaks a run even when nothing predicted it, so it needs a finding of its own.
    if run.surprise(&SurpriseKey::HANG).is_some() && !predicts_an_end(run) {
        subjects.push(Subject::Surprise(SurpriseKey::HANG));
    }
    subjects
}

fn predicts_an_end(run: &JudgedRun) -> bool {
    run.plan
        .drill
        .expectations()
        .iter()
        .any(|expectation| matches!(expectation, Expectation::Finished(_)))
}

fn raised<'a>(
    event: &FindingEvent,
    runs: &HashMap<&str, &'a JudgedRun>,
) -> Option<(&'a JudgedRun, Subject)> {
    match event {
        FindingEvent::SurpriseRaised {
            run,
            surprise,
            tool,
            ..
        } => {
            let (run, key) = (
                *runs.get(run.as_str())?,
                SurpriseKey::new(*surprise, tool.clone()),
            );
            run.surprise(&key)
                .is_some()
                .then_some((run, Subject::Surprise(key)))
        }
        FindingEvent::NoteRaised { run, key, .. } => {
            Some((*runs.get(run.as_str())?, Subject::Note(key.clone())))
        }
        _ => None,
    }
}
