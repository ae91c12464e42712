//! Filters and sorts findings.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use drillbook_core::clock::Timestamp;
use drillbook_core::finding::{Finding, FindingState, Problem, Severity, by_problem};
use drillbook_core::program::ProgramScope;
use drillbook_core::words::same_name;
use serde::{Deserialize, Serialize};

use crate::{Engine, Result};

#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
#[cfg_attr(feature = "typescript", ts(optional_fields))]
pub struct FindingFilter {
    /// Any of these.
    pub states: Option<Vec<FindingState>>,
    pub severity: Option<Severity>,
    pub drill: Option<String>,
    pub team: Option<String>,
    pub agent: Option<String>,
    pub owner: Option<String>,
    pub overdue: Option<bool>,
    pub practice: Option<bool>,
    /// Its age in days, from its first failure or its latest regression.
    pub min_days: Option<i64>,
    pub max_days: Option<i64>,
    /// The first and the last day on which it may have been found, or have regressed.
    pub since: Option<NaiveDate>,
    pub until: Option<NaiveDate>,
    /// Words that must all be in its ids, title, prediction, drill, agent, owner, ticket or evidence.
    pub search: Option<String>,
    pub sort: Option<FindingOrder>,
    pub limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum FindingOrder {
    /// What needs work first, then by severity and age.
    #[default]
    Priority,
    Due,
    Newest,
    Oldest,
    Drill,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct FindingList {
    pub findings: Vec<Finding>,
    /// The findings that fit, by problem. The limit counts problems here.
    pub problems: Vec<Problem>,
    /// How many problems fit, whatever the limit.
    pub total_problems: usize,
    /// How many fit, whatever the limit.
    pub total: usize,
    /// How many would fit in each state.
    pub in_state: BTreeMap<FindingState, usize>,
    /// How many the record holds.
    pub recorded: usize,
    /// Every owner that a finding has.
    pub owners: BTreeSet<String>,
    /// Likewise every agent, and the title of every drill by its id.
    pub agents: BTreeSet<String>,
    pub drills: BTreeMap<String, String>,
}

impl FindingFilter {
    /// Everything but the state.
    fn fits(&self, finding: &Finding, now: Timestamp) -> bool {
        let scope = ProgramScope {
            team: self.team.clone(),
            agent: self.agent.clone(),
        };
        let ages = self.min_days.unwrap_or(0)..=self.max_days.unwrap_or(i64::MAX);
        let owner = finding.owner.as_deref().unwrap_or_default();
        let days = self.since.unwrap_or(NaiveDate::MIN)..=self.until.unwrap_or(NaiveDate::MAX);
        let mut found = [Some(finding.opened), finding.regressed]
            .into_iter()
            .flatten();
        self.severity
            .is_none_or(|severity| severity == finding.severity)
            && self
                .drill
                .as_ref()
                .is_none_or(|drill| *drill == finding.drill)
            && self
                .owner
                .as_ref()
                .is_none_or(|wanted| same_name(wanted, owner))
            && self
                .overdue
                .is_none_or(|overdue| overdue == finding.overdue)
            && self
                .practice
                .is_none_or(|practice| practice == finding.practice)
            && scope.covers(finding.team.as_deref(), &finding.agent)
            && found.any(|at| days.contains(&at.date_naive()))
            && ages.contains(&finding.age_days(now))
            && self
                .search
                .as_ref()
                .is_none_or(|words| mentions(finding, words))
    }
}

fn mentions(finding: &Finding, words: &str) -> bool {
    let Finding {
        id,
        problem,
        title,
        prediction,
        agent,
        drill,
        drill_title,
        owner,
        ticket,
        evidence,
        ..
    } = finding;
    let texts = [id, problem, title, prediction, agent, drill, drill_title]
        .into_iter()
        .chain(owner)
        .chain(ticket);
    let texts = texts.chain(evidence.last().map(|sighting| &sighting.happened));
    let text = texts
        .map(|text| text.to_lowercase())
        .collect::<Vec<_>>()
        .join(" ");
    words
        .to_lowercase()
        .split_whitespace()
        .all(|word| text.contains(word))
}

pub async fn list_findings(engine: &Engine, filter: FindingFilter) -> Result<FindingList> {
    let (folded, now) = (engine.folded().await?, engine.now());
    let all = &folded.findings.all;
    let mut fitting: Vec<_> = all
        .iter()
        .filter(|finding| filter.fits(finding, now))
        .collect();
    let mut in_state = BTreeMap::new();
    fitting
        .iter()
        .for_each(|finding| *in_state.entry(finding.state).or_default() += 1);
    fitting.retain(|finding| {
        filter
            .states
            .as_ref()
            .is_none_or(|states| states.contains(&finding.state))
    });
    match filter.sort.unwrap_or_default() {
        FindingOrder::Priority => {}
        FindingOrder::Due => {
            fitting.sort_by_key(|finding| (!finding.state.needs_work(), finding.due))
        }
        FindingOrder::Newest => fitting.sort_by_key(|finding| Reverse(finding.since())),
        FindingOrder::Oldest => fitting.sort_by_key(|finding| finding.since()),
        FindingOrder::Drill => fitting.sort_by_key(|finding| &finding.drill_title),
    }
    let (problems, limit) = (
        by_problem(fitting.iter().copied()),
        filter.limit.unwrap_or(usize::MAX),
    );
    Ok(FindingList {
        total_problems: problems.len(),
        problems: problems.into_iter().take(limit).map(Problem::of).collect(),
        agents: all.iter().map(|finding| finding.agent.clone()).collect(),
        drills: (all.iter())
            .map(|finding| (finding.drill.clone(), finding.drill_title.clone()))
            .collect(),
        total: fitting.len(),
        findings: fitting.into_iter().take(limit).cloned().collect(),
        in_state,
        recorded: all.len(),
        owners: all
            .iter()
            .filter_map(|finding| finding.owner.clone())
            .collect(),
    })
}

/// The team's findings that are open or await their re-drill.
pub async fn count_findings(engine: &Engine, (): ()) -> Result<usize> {
    let folded = engine.folded().await?;
    Ok(folded
        .findings
        .all
        .iter()
        .filter(|finding| !finding.practice && finding.state.needs_work())
        .count())
}
