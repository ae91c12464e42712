//! Findings: reading them, acting on them, and planning their re-drills.

mod act;
mod list;
mod raise;
mod redrill;

use drillbook_core::facts::SurpriseKey;
use drillbook_core::finding::{Finding, FindingEvent, Subject};
use serde::{Deserialize, Serialize};

pub use self::act::*;
pub use self::list::*;
pub use self::raise::*;
pub use self::redrill::*;
use crate::{Engine, Error, Result};

commands!(
    list_findings,
    count_findings,
    get_finding,
    run_findings,
    raise_finding,
    triage_finding,
    comment_on_finding,
    record_fix,
    approve_change,
    answer_redrill,
    accept_risk,
    retire_finding,
    reopen_finding,
);

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingInput {
    /// A finding's or a problem's id, or enough of its start to tell it from the others.
    pub finding: String,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingView {
    pub finding: Finding,
    /// What the drill says of the incident that it rehearses, and of the usual fix.
    pub about: Option<String>,
    pub redrill: RedrillOutlook,
    /// Each re-drill that awaits an answer, with the observers who can give it.
    pub questions: Vec<(String, Vec<String>)>,
    /// The other open findings of its drill, which one fix often covers too.
    pub siblings: Vec<FindingName>,
    /// The other findings of its problem, in any state.
    pub same_fault: Vec<Finding>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingName {
    pub id: String,
    pub title: String,
}

pub async fn get_finding(engine: &Engine, input: FindingInput) -> Result<FindingView> {
    let folded = engine.folded().await?;
    let finding = folded.finding(&input.finding)?;
    let observers = |run: &String| {
        let observers = folded.run(run).into_iter().flat_map(|run| &run.observers);
        (
            run.clone(),
            observers.map(|observer| observer.name.clone()).collect(),
        )
    };
    let is_sibling = |other: &&Finding| {
        (&other.drill, other.practice) == (&finding.drill, finding.practice)
            && other.id != finding.id
            && other.state == drillbook_core::finding::FindingState::Open
    };
    let name = |finding: &Finding| FindingName {
        id: finding.id.clone(),
        title: finding.title.clone(),
    };
    Ok(FindingView {
        about: finding.plan.drill.about.clone(),
        redrill: outlook(engine, &folded, finding),
        questions: finding.unanswered.iter().map(observers).collect(),
        siblings: folded
            .findings
            .all
            .iter()
            .filter(is_sibling)
            .map(name)
            .collect(),
        same_fault: (folded.findings.all.iter())
            .filter(|other| other.problem == finding.problem && other.id != finding.id)
            .cloned()
            .collect(),
        finding: finding.clone(),
    })
}

#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunFindingsInput {
    pub run: String,
}

/// A finding that a run showed, or that it counted or failed to count toward.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct RunFinding {
    pub finding: Finding,
    /// The run showed the failure.
    pub seen: bool,
    /// Its place among the run's expectations, or among its surprises.
    pub expectation: Option<usize>,
    pub surprise: Option<usize>,
    /// What the run did to it, in a sentence.
    pub effect: String,
}

/// In the order of the run's expectations. A run that is live has none yet.
pub async fn run_findings(engine: &Engine, input: RunFindingsInput) -> Result<Vec<RunFinding>> {
    let id = engine.store().find_run(&input.run).await?;
    let (summary, folded) = (engine.store().run(&id).await?, engine.folded().await?);
    let Some((run, judgement)) = folded
        .run(&id)
        .zip(summary.and_then(|summary| summary.judgement))
    else {
        return Ok(vec![]);
    };
    let touched = |finding: &Finding| {
        let step = finding
            .history
            .iter()
            .rfind(|step| step.run.as_ref() == Some(&id))?;
        let mut surprises = judgement.surprises.iter();
        let same_faults = finding.plan.faults == run.plan.faults;
        Some(RunFinding {
            seen: finding.evidence.iter().any(|sighting| sighting.run == id),
            expectation: finding.subject.index_in(&run.plan).filter(|_| same_faults),
            surprise: surprises.position(|surprise| {
                let key = SurpriseKey::new(surprise.kind, surprise.tool.clone());
                same_faults && finding.subject == Subject::Surprise(key)
            }),
            effect: step.sentence.clone(),
            finding: finding.clone(),
        })
    };
    let own = folded
        .findings
        .all
        .iter()
        .filter(|finding| finding.drill == run.plan.drill.id);
    let mut findings: Vec<_> = own.filter_map(touched).collect();
    findings.sort_by_key(|found| (!found.seen, found.expectation.unwrap_or(usize::MAX)));
    Ok(findings)
}

/// Records `event` for a finding, or for each of a problem's that can take it, and returns the
/// first as it then is.
async fn say(engine: &Engine, typed: &str, event: FindingEvent) -> Result<Finding> {
    let ids = allowing(engine, typed, &event).await?;
    Ok(record_each(engine, &ids, event).await?.remove(0))
}

/// The whole ids of the findings that `typed` names and that can take `event`; at least one.
async fn allowing(engine: &Engine, typed: &str, event: &FindingEvent) -> Result<Vec<String>> {
    let folded = engine.folded().await?;
    let named = folded.named(typed)?;
    let allowed = named
        .iter()
        .filter(|finding| event.refusal(finding.state).is_none());
    let ids: Vec<_> = allowed.map(|finding| finding.id.clone()).collect();
    match event.refusal(named[0].state) {
        Some(why) if ids.is_empty() => Err(Error::bad_input(format!(
            "Nothing was recorded for {}: {why}.",
            named[0].id
        ))),
        _ => Ok(ids),
    }
}

async fn record_each(engine: &Engine, ids: &[String], event: FindingEvent) -> Result<Vec<Finding>> {
    let mut findings = vec![];
    for id in ids {
        findings.push(record(engine, id, event.clone()).await?);
    }
    Ok(findings)
}

async fn record(engine: &Engine, id: &str, event: FindingEvent) -> Result<Finding> {
    engine
        .store()
        .append(id, drillbook_core::entry::Event::Finding(event))
        .await?;
    engine.folded().await?.finding(id).cloned()
}
