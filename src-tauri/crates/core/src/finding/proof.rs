//! Which runs count toward verifying a fix, and why the others do not.

use super::FindingStepKind as Kind;
use super::case::Case;
use super::{ChangeApproval, Finding, FindingState, Subject, UnapprovedRun};
use crate::clock::Timestamp;
use crate::facts::{Plan, Run};
use crate::words::{count, list};

impl Finding {
    /// Why no run of `plan` can ever verify this finding.
    pub fn mismatch(&self, plan: &Plan) -> Option<&'static str> {
        if plan.faults != self.plan.faults {
            return Some("its faults are not the ones that showed the failure");
        }
        let predicted = matches!(self.subject, Subject::Expectation(_));
        (predicted && self.subject.index_in(plan).is_none())
            .then_some("the expectation that failed was changed or removed")
    }

    /// The changes in `plan` that nobody has approved.
    pub fn unapproved_changes(&self, plan: &Plan) -> Vec<String> {
        let mut approvals = self
            .approvals
            .iter()
            .filter(|it| it.setup == plan.setup.digest)
            .peekable();
        let mut changes = match approvals.peek() {
            Some(_) => vec![],
            None => self.plan.setup.changes(&plan.setup),
        };
        let (was, now) = (&self.plan.drill, &plan.drill);
        let redacts_alike = was.redact == now.redact
            && was.environment.live_credentials == now.environment.live_credentials;
        if !redacts_alike && !approvals.any(ChangeApproval::covers_redaction) {
            changes.push(REDACTION.into());
        }
        changes
    }
}

/// Checks read what is left after redaction, so a new rule can hide a miss. The set-up's digest,
/// which recorded approvals name, does not include these rules.
const REDACTION: &str = "redaction rules";

impl ChangeApproval {
    fn covers_redaction(&self) -> bool {
        self.changes.iter().any(|it| it == REDACTION)
    }

    pub(super) fn frees(&self, run: &UnapprovedRun) -> bool {
        self.setup == run.setup
            && (self.covers_redaction() || run.changes.iter().all(|it| it != REDACTION))
    }
}

impl Case<'_> {
    /// A run after the fix that did not show the failure.
    pub fn weigh(&mut self, run: &Run) {
        let why_not = match self.objection(run) {
            Some(objection) => format!("This run verifies nothing: {objection}"),
            None if matches!(self.finding.subject, Subject::Note(_)) => {
                self.finding.unanswered.push(run.id.clone());
                "This run counts once one of its observers says that the failure is gone".into()
            }
            None => return self.credit(run, run.ended),
        };
        self.note(run.ended, Kind::NotCounted, why_not).run = Some(run.id.clone());
    }

    fn objection(&self, run: &Run) -> Option<String> {
        let fired = |run: &Run, fault: &String| {
            run.fired
                .iter()
                .any(|index| run.plan.each_fault.get(*index as usize) == Some(fault))
        };
        let unfired = |fault| fired(self.bound, fault) && !fired(run, fault);
        // Some surprises are differences from the baseline, and cannot show without one.
        let needs_baseline =
            matches!(self.finding.subject, Subject::Surprise(_)) && self.bound.baseline.is_some();
        let objection = if !run.trusted {
            "it is signed by a key that is not trusted here"
        } else if self
            .finding
            .fix
            .as_ref()
            .is_some_and(|fix| run.started < fix.at)
        {
            "it began before the fix was recorded"
        } else if let Some(mismatch) = self.finding.mismatch(&run.plan) {
            mismatch
        } else if !run.verdict.is_conclusive() {
            return Some(format!("it was {}", run.verdict.word()));
        } else if self.bound.plan.each_fault.iter().any(unfired) {
            "a fault that fired in the failure never fired in it"
        } else if needs_baseline && run.baseline.is_none() {
            "it had no baseline to show a surprise against"
        } else if self.clean_trials(run) == 0 {
            "no trial both met the prediction and ended before the timeout"
        } else {
            return None;
        };
        Some(objection.into())
    }

    fn clean_trials(&self, run: &Run) -> u32 {
        self.finding
            .subject
            .read(run)
            .map_or(0, |reading| reading.clean)
    }

    /// Counts a sound run's clean trials, or holds them until its set-up is approved.
    pub fn credit(&mut self, run: &Run, at: Timestamp) {
        let (clean, changes) = (
            self.clean_trials(run),
            self.finding.unapproved_changes(&run.plan),
        );
        if changes.is_empty() {
            return self.add_clean(&run.id, clean, at);
        }
        let sentence = format!(
            "This run verifies nothing until someone approves the change to the drill's {}",
            list(&changes)
        );
        self.note(at, Kind::NotCounted, sentence).run = Some(run.id.clone());
        let setup = run.plan.setup.digest.clone();
        self.finding.unapproved.push(UnapprovedRun {
            run: run.id.clone(),
            changes,
            setup,
            clean,
        });
    }

    pub fn add_clean(&mut self, run: &str, clean: u32, at: Timestamp) {
        if self.finding.state != FindingState::Fixed {
            return;
        }
        let progress = &mut self.finding.progress;
        progress.clean += clean;
        let (total, needed) = (progress.clean, progress.needed);
        let (kind, sentence) = if total >= needed {
            self.finding.state = FindingState::Verified;
            self.finding.verified = Some(at);
            self.finding.unapproved.clear();
            self.finding.unanswered.clear();
            (
                Kind::Verified,
                format!("Verified by {}", count(total, "clean trial")),
            )
        } else {
            (
                Kind::Counted,
                format!("{}; {} to go", count(clean, "clean trial"), needed - total),
            )
        };
        self.note(at, kind, sentence).run = Some(run.into());
    }
}
