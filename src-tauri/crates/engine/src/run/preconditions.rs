//! What even a baseline must pass before it starts.

use drillbook_core::checklist::{Refusal, StagingEvidence, Step};

use crate::drills::DrillFile;
use crate::{Engine, Result};

/// Evidence may quote a command, an address or a probe's output, so secrets are taken out.
pub(crate) async fn staging_evidence(engine: &Engine, file: &DrillFile) -> Vec<StagingEvidence> {
    let redactor = file.secrets.redactor(&file.drill);
    let redact = |evidence: StagingEvidence| StagingEvidence {
        detail: redactor.text(&evidence.detail),
        ..evidence
    };
    drillbook_runner::staging::check(engine.home(), &file.drill, file.folder())
        .await
        .into_iter()
        .map(redact)
        .collect()
}

/// An error if any of the steps that `matters` picks has refused.
pub(crate) fn insist(mut refusals: Vec<Refusal>, matters: impl Fn(Step) -> bool) -> Result<()> {
    refusals.retain(|refusal| matters(refusal.step));
    if refusals.is_empty() {
        Ok(())
    } else {
        Err(refusals.into())
    }
}
