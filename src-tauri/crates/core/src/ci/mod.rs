//! What a build makes of its runs: which findings are new, which were known, and which have gone.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::facts::JudgedRun;
use crate::finding::{Finding, Subject};
use crate::judge::Verdict;
use crate::run::RunSummary;

/// The findings that a team knew of before a build.
#[derive(Clone, Debug, Default)]
pub struct Known(BTreeMap<String, KnownFinding>);

#[derive(Clone, Debug, Deserialize)]
struct KnownFinding {
    id: String,
    /// Text, since a later version may add states.
    state: String,
    title: Option<String>,
    accepted_until: Option<NaiveDate>,
}

/// A run's findings beside the known ones.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Changes {
    /// What fails a build: it is new, it has come back, or its acceptance has expired.
    pub new: Vec<Change>,
    pub known: Vec<Change>,
    /// Known failures of expectations that the run met in every trial.
    pub fixed: Vec<Change>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    pub id: String,
    pub title: String,
    /// Why it is in its list, in a few words.
    pub standing: String,
    /// What the run showed.
    pub happened: Option<String>,
}

/// What came of one drill file.
#[derive(Clone, Debug)]
pub enum Attempt {
    Ran {
        summary: Box<RunSummary>,
        changes: Changes,
    },
    /// It should have run, and has no verdict.
    Failed {
        file: String,
        why: String,
    },
    Skipped {
        file: String,
        why: String,
    },
}

impl Known {
    /// Reads what `drillbook findings --json` printed.
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(Self::by_id)
    }

    pub fn of(findings: &[Finding]) -> Self {
        let known = |finding: &Finding| KnownFinding {
            id: finding.id.clone(),
            state: finding.state.word().into(),
            title: Some(finding.title.clone()),
            accepted_until: finding.accepted_until,
        };
        Self::by_id(findings.iter().map(known).collect())
    }

    fn by_id(findings: Vec<KnownFinding>) -> Self {
        let keyed = |finding: KnownFinding| (finding.id.clone(), finding);
        Self(findings.into_iter().map(keyed).collect())
    }

    /// `findings` are those of the record that holds `run`.
    pub fn compare(&self, run: &JudgedRun, findings: &[Finding], today: NaiveDate) -> Changes {
        let mut changes = Changes {
            fixed: self.gone_from(run),
            ..Changes::default()
        };
        for finding in findings {
            let mut sightings = finding.evidence.iter();
            let Some(sighting) = sightings.find(|sighting| sighting.run == run.id) else {
                continue;
            };
            let (list, standing) = match self.excuse(&finding.id, today) {
                Ok(standing) => (&mut changes.known, standing),
                Err(standing) => (&mut changes.new, standing),
            };
            list.push(Change {
                id: finding.id.clone(),
                title: finding.title.clone(),
                standing,
                happened: Some(sighting.happened.clone()),
            });
        }
        changes
    }

    /// Why a build may pass although it shows this finding, or why it may not.
    fn excuse(&self, id: &str, today: NaiveDate) -> Result<String, String> {
        let known = self.0.get(id).ok_or("new")?;
        match (known.state.as_str(), known.accepted_until) {
            ("accepted", Some(last)) if last < today => Err(format!("accepted only until {last}")),
            ("accepted", Some(last)) => Ok(format!("accepted until {last}")),
            (state @ ("open" | "accepted" | "retired"), _) => Ok(state.into()),
            (state, _) => Err(format!("back after it was {state}")),
        }
    }

    /// A finding that the run did not put to the test has not gone.
    fn gone_from(&self, run: &JudgedRun) -> Vec<Change> {
        let checks = run.plan.expectations.iter().zip(&run.checks);
        let met = checks.filter(|(_, tally)| tally.failure.is_none() && tally.clean == run.counted);
        let gone = met.filter_map(|(expectation, tally)| {
            let id = Subject::Expectation(expectation.clone()).id(run);
            let known = self.0.get(&id)?;
            let was_failing = ["open", "accepted", "fixed"].contains(&known.state.as_str());
            was_failing.then(|| Change {
                id,
                title: known.title.clone().unwrap_or_default(),
                standing: format!("met in {0} of {0}", tally.clean),
                happened: None,
            })
        });
        let has_met_every_fault = run.fired.len() == run.plan.drill.faults.len();
        let is_tested = run.verdict.is_conclusive() && run.counted > 0 && has_met_every_fault;
        gone.filter(|_| is_tested).collect()
    }
}

impl Changes {
    /// Whether a run with this verdict broke, and only in ways that were known.
    pub fn excuses(&self, verdict: Option<Verdict>) -> bool {
        verdict == Some(Verdict::Broken) && self.new.is_empty() && !self.known.is_empty()
    }
}
