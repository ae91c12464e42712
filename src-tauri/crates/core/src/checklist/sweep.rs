//! The checklist of a sweep, which is passed once for all its trials.

use super::{Checklist, ChecklistReport, Refusal, Step, Unlock};
use crate::clock::Timestamp;
use crate::drill::{Drill, Fault, Tier};
use crate::run::EvidenceSource;
use crate::sweep::SweepScope;

impl Checklist {
    pub fn for_sweep(drill: Drill, key: &[u8], scope: SweepScope) -> Self {
        Self::begin(drill, key, Some(scope))
    }

    pub fn sweep(&self) -> Option<&SweepScope> {
        self.sweep.as_ref()
    }

    /// As [`Self::unlock`], for a checklist that was begun for a sweep.
    pub fn unlock_sweep(
        &mut self,
        seen: &str,
        now: Timestamp,
    ) -> Result<SweepUnlock, Vec<Refusal>> {
        let scope = self.sweep.clone().ok_or_else(for_another_purpose)?;
        let Unlock { drill, report } = self.pass(seen, now)?;
        Ok(SweepUnlock {
            drill,
            report,
            scope,
        })
    }

    pub(super) fn unsweepable_tier(&self) -> Vec<String> {
        let is_refused = self.sweep.is_some() && self.drill().environment.tier != Tier::Staging;
        let message = "Production is never swept. Sweep the agent in staging.";
        Vec::from_iter(is_refused.then(|| message.into()))
    }

    pub(super) fn unsweepable_drill(&self) -> Vec<String> {
        let Some(scope) = &self.sweep else {
            return vec![];
        };
        let drill = self.drill();
        let mut sources = drill.expectations().iter().map(|check| check.source());
        let gaps = [
            (!drill.faults.is_empty()).then_some(SweepUnlock::HAS_FAULTS),
            sources.any(|source| source == Some(EvidenceSource::Observer)).then_some(
                "Nobody can answer an `observer` check for every trial of a sweep. Use a `probe` or a `model_judge`.",
            ),
        ];
        let gaps = gaps.into_iter().flatten().map(String::from);
        gaps.chain(scope.flaw()).collect()
    }
}

pub(super) fn for_another_purpose() -> Vec<Refusal> {
    vec![Refusal {
        step: Step::Hypothesis,
        message: "A run and a sweep each need a checklist of their own. Begin again.".into(),
    }]
}

/// Proof that a sweep passed the checklist. The proxy does not take it: it gives an [`Unlock`] for
/// each trial, and only for faults inside its scope.
#[derive(Debug)]
pub struct SweepUnlock {
    drill: Drill,
    report: ChecklistReport,
    scope: SweepScope,
}

impl SweepUnlock {
    pub const HAS_FAULTS: &str = "A sweep chooses the faults itself. Remove `faults`, and keep in the prediction what must be true whatever fails.";

    pub fn drill(&self) -> &Drill {
        &self.drill
    }

    pub fn report(&self) -> &ChecklistReport {
        &self.report
    }

    pub fn scope(&self) -> &SweepScope {
        &self.scope
    }

    pub fn for_trial(&self, faults: &[Fault]) -> Option<Unlock> {
        self.scope.covers(&self.drill, faults).then(|| Unlock {
            drill: Drill {
                faults: faults.to_vec(),
                ..self.drill.clone()
            },
            report: self.report.clone(),
        })
    }
}
