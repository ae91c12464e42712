//! Which runs count toward verifying a fix, and why the others do not.

use super::FindingStepKind as Kind;
use super::case::Case;
use super::{FindingState, Subject, UnapprovedRun};
use crate::clock::Timestamp;
use crate::facts::JudgedRun;
use crate::words::count;

impl<'a> Case<'a> {
    /// A run after the fix that did not show the failure.
    pub fn weigh(&mut self, run: &'a JudgedRun) {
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

    fn objection(&self, run: &JudgedRun) -> Option<String> {
        let fired = |run: &JudgedRun, fault: &String| {
            run.fired
                .iter()
                .any(|index| run.plan.each_fault.get(*index as usize) == Some(fault))
        };
        let unfired = |fault| fired(self.bound, fault) && !fired(run, fault);
        // Some surprises are differences from the baseline, and cannot show without one.
        let needs_baseline =
            matches!(self.finding.subject, Subject::Surprise(_)) && self.bound.baseline.is_some();
        let fix = self.finding.fix.as_ref();
        let mut played = run.plan.drill.stand_ins();
        played.retain(|name| !self.stand_ins.contains(name));
        let objection = if !run.trusted {
            "it is signed by a key that is not trusted here"
        } else if fix.is_some_and(|fix| run.started < fix.at) {
            "it began before the fix was recorded"
        } else if let Some(mismatch) = self.finding.mismatch(&run.plan) {
            mismatch
        } else if !played.is_empty() {
            let played = crate::words::list(&played);
            return Some(format!(
                "it had a stand-in for {played}, and the failure was seen without one"
            ));
        } else if !run.verdict.is_conclusive() {
            return Some(format!("it was {}", run.verdict.word()));
        } else if self.bound.plan.each_fault.iter().any(unfired) {
            "a fault that fired in the failure never fired in it"
        } else if needs_baseline && run.baseline.is_none() {
            "it had no baseline to show a surprise against"
        } else if self.missed_in_its_place(run).is_some() {
            "it missed a check that takes the place of the one that failed"
        } else {
            let weighed = self.weigh_trials(run);
            let why_not = || weighed.why_not().unwrap_or("it has no trial".into());
            return (weighed.clean == 0).then(why_not);
        };
        Some(objection.into())
    }

    /// Counts a sound run's clean trials, or keeps them until its changes are approved.
    pub fn credit(&mut self, run: &'a JudgedRun, at: Timestamp) {
        self.finding.pin_approvals(&run.plan);
        let changes = self.finding.unapproved_changes(&run.plan);
        if changes.is_empty() {
            return self.add_clean(run, at);
        }
        let sentence = format!(
            "This run verifies nothing until someone approves the change to {}",
            self.finding.describe_changes(&run.plan, &changes)
        );
        self.note(at, Kind::NotCounted, sentence).run = Some(run.id.clone());
        let waiting = UnapprovedRun {
            run: run.id.clone(),
            changes,
            setup: self.finding.approval_key(&run.plan),
            clean: self.weigh_trials(run).clean,
            expectations: self.finding.changed_expectations(&run.plan),
        };
        self.finding.unapproved.push(waiting);
    }

    /// Counts the runs that waited only for the approvals that there now are.
    pub fn credit_approved(&mut self, waiting: &[&'a JudgedRun], at: Timestamp) {
        // An approver sees the latest run, so that is the one that an open approval is tied to.
        for run in waiting.iter().rev() {
            self.finding.pin_approvals(&run.plan);
        }
        for run in waiting {
            if self.finding.unapproved_changes(&run.plan).is_empty() {
                self.finding.unapproved.retain(|other| other.run != run.id);
                self.add_clean(run, at);
            }
        }
    }

    fn add_clean(&mut self, run: &JudgedRun, at: Timestamp) {
        if self.finding.state != FindingState::Fixed {
            return;
        }
        let weighed = self.weigh_trials(run);
        let progress = &mut self.finding.progress;
        progress.clean += weighed.clean;
        let (total, needed) = (progress.clean, progress.needed);
        let (kind, mut sentence) = if total >= needed {
            self.finding.state = FindingState::Verified;
            self.finding.verified = Some(at);
            self.finding.unapproved.clear();
            self.finding.unanswered.clear();
            let clean = count(total, "clean trial");
            let caveat = match self.has_left_faults {
                true => "; other faults have shown this harm too, so sweep again",
                false => "",
            };
            (Kind::Verified, format!("Verified by {clean}{caveat}"))
        } else {
            let clean = count(weighed.clean, "clean trial");
            (Kind::Counted, format!("{clean}; {} to go", needed - total))
        };
        sentence.extend(weighed.why_not().map(|why_not| format!("; {why_not}")));
        self.note(at, kind, sentence).run = Some(run.id.clone());
    }
}
