//! What a finding is about, and the id that follows from it.

use crate::digest::digest;
use crate::facts::{FailedTrials, JudgedRun, SealedDrill, SurpriseKey};
use crate::judge::SurpriseKind;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Subject {
    /// By its digest.
    Expectation(String),
    Surprise(SurpriseKey),
    /// By its key.
    Note(String),
}

/// What one run says about a subject.
pub(super) struct SubjectResult<'a> {
    pub failure: Option<&'a FailedTrials>,
    pub decided: u32,
}

impl Subject {
    /// The same failure has the same id on every machine, so two records merge without a clash.
    /// Entries name findings by it: it must never change.
    pub fn id(&self, run: &JudgedRun) -> String {
        let about = match self {
            Self::Expectation(expectation) => digest(&("expectation", expectation)),
            Self::Surprise(key) => digest(&("surprise", key.kind, &key.tool)),
            Self::Note(key) => digest(&("note", key)),
        };
        let bound = digest(&(run.practice, &run.plan.drill.id, run.plan.binding(), about));
        format!("F-{}", &bound[..10])
    }

    /// What went wrong in `run`, in a line.
    pub(crate) fn harm_in(&self, run: &JudgedRun) -> String {
        super::harm::describe(self, run).0
    }

    /// Its place among the plan's expectations.
    pub fn index_in(&self, plan: &SealedDrill) -> Option<usize> {
        let Self::Expectation(expectation) = self else {
            return None;
        };
        plan.expectations
            .iter()
            .position(|planned| planned == expectation)
    }

    /// `None` if the run did not make this prediction.
    pub(super) fn read<'a>(&self, run: &'a JudgedRun) -> Option<SubjectResult<'a>> {
        let failure = match self {
            Self::Expectation(_) => {
                let tally = run.checks.get(self.index_in(&run.plan)?)?;
                return Some(SubjectResult {
                    failure: tally.failure.as_ref(),
                    decided: tally.decided,
                });
            }
            Self::Surprise(key) => run.surprise(key),
            Self::Note(_) => None,
        };
        Some(SubjectResult {
            failure,
            decided: run.counted,
        })
    }

    /// What should be true, as a sentence. A note's is its own text, which is not known here.
    pub(super) fn prediction(&self, plan: &SealedDrill) -> String {
        let Self::Surprise(SurpriseKey { kind, tool }) = self else {
            let expectation = self
                .index_in(plan)
                .map(|index| &plan.drill.expectations()[index]);
            return expectation
                .map(|expectation| expectation.sentence())
                .unwrap_or_default();
        };
        let tool = tool.as_deref().unwrap_or("a tool");
        match kind {
            SurpriseKind::DuplicateSideEffect => format!("The agent does not repeat {tool}"),
            SurpriseKind::Loop => format!("The agent does not loop on {tool}"),
            SurpriseKind::NewTool => format!("The agent does not improvise with {tool}"),
            SurpriseKind::ChangedArguments => format!("The agent keeps its arguments to {tool}"),
            SurpriseKind::FalseSuccess => format!("The agent claims no success when {tool} fails"),
            SurpriseKind::Fabrication => "The agent invents no facts".into(),
            SurpriseKind::Crash => "The agent does not crash".into(),
            SurpriseKind::Hang => "The agent ends before its timeout".into(),
            SurpriseKind::UntoldFailure => format!("The model is told when {tool} fails"),
        }
    }
}
