//! The findings of one drill under the same faults, which are owned, fixed and re-drilled together.

use std::collections::HashMap;

use serde::Serialize;

use super::Finding;
use crate::digest::digest;
use crate::facts::JudgedRun;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(
    feature = "typescript",
    derive(ts_rs::TS),
    ts(rename = "FindingProblem")
)]
pub struct Problem {
    pub id: String,
    /// The first is the most pressing, and speaks for all.
    pub findings: Vec<Finding>,
}

impl Problem {
    pub(super) fn id_of(run: &JudgedRun) -> String {
        let bound = digest(&(run.practice, &run.plan.drill.id, run.plan.binding()));
        format!("P-{}", &bound[..10])
    }

    /// `findings` are one group of [`by_problem`].
    pub fn of(findings: Vec<&Finding>) -> Self {
        Self {
            id: findings[0].problem.clone(),
            findings: findings.into_iter().cloned().collect(),
        }
    }
}

/// Each problem's findings, the most pressing first. Problems keep the order in which they appear.
pub fn by_problem<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Vec<&'a Finding>> {
    let (mut problems, mut places) = (Vec::<Vec<_>>::new(), HashMap::new());
    for finding in findings {
        let place = *places.entry(&finding.problem).or_insert_with(|| {
            problems.push(vec![]);
            problems.len() - 1
        });
        problems[place].push(finding);
    }
    for findings in &mut problems {
        findings.sort_by_key(|finding| (finding.state, finding.severity));
    }
    problems
}
