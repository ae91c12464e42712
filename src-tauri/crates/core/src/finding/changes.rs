//! How a drill has changed since it showed a failure, and which changes have been approved.

use std::collections::BTreeSet;

use super::{ChangeApproval, Finding, Subject};
use crate::digest::digest;
use crate::drill::{Exit, Expectation};
use crate::facts::SealedDrill;

/// A new rule changes what the record can show of a miss.
const REDACTION: &str = "redaction rules";
const EXPECTATIONS: &str = "expectations";

impl Finding {
    /// Why no run of `plan` can ever verify this finding.
    pub fn mismatch(&self, plan: &SealedDrill) -> Option<&'static str> {
        if plan.faults != self.plan.faults {
            return Some("its faults are not the ones that showed the failure");
        }
        (self.lost_its_expectation(plan) && self.watched(plan).is_empty()).then_some(
            "the check that failed was changed or removed, and no new one takes its place",
        )
    }

    /// The changes in `plan` that nobody has approved.
    pub fn unapproved_changes(&self, plan: &SealedDrill) -> Vec<String> {
        let is_approved = |key: &str| self.approvals.iter().any(|approval| approval.setup == key);
        let (redaction, expectations) = (self.redacts_otherwise(plan), self.expects_less(plan));
        if (redaction || expectations) && is_approved(&self.approval_key(plan)) {
            return vec![];
        }
        let mut changes = match is_approved(&plan.setup.digest) {
            true => vec![],
            false => self.plan.setup.changes(&plan.setup),
        };
        let is_open = |approval: &ChangeApproval| approval.names_no_rules(&plan.setup.digest);
        changes
            .extend((redaction && !self.approvals.iter().any(is_open)).then(|| REDACTION.into()));
        changes.extend(expectations.then(|| EXPECTATIONS.into()));
        changes
    }

    /// What an approval of `plan` names. It covers these very rules and expectations, and no others.
    pub fn approval_key(&self, plan: &SealedDrill) -> String {
        let drill = &plan.drill;
        // The key is published, so the private dependencies keep a rule from being guessed.
        let rules = (
            &drill.redact,
            &drill.environment.live_credentials,
            &drill.dependencies,
        );
        let rules = self.redacts_otherwise(plan).then_some(rules);
        let expectations: Option<BTreeSet<_>> = self
            .expects_less(plan)
            .then(|| plan.expectations.iter().collect());
        match (rules, expectations) {
            (None, None) => plan.setup.digest.clone(),
            changed => digest(&(&plan.setup.digest, changed)),
        }
    }

    /// "The drill's input changed", and so on, for whoever must approve `changes`.
    pub fn describe_changes(&self, plan: &SealedDrill, changes: &[String]) -> String {
        let replaced = match self.lost_its_expectation(plan) {
            true => " (the one that failed was changed or removed)",
            false => "",
        };
        format!("the drill's {}{replaced}", crate::words::list(changes))
    }

    /// Each expectation that `plan` drops or adds, as a sentence, if that needs approval.
    pub fn changed_expectations(&self, plan: &SealedDrill) -> Vec<String> {
        let only_in = |one: &SealedDrill, other: &SealedDrill, lead: &str| -> Vec<String> {
            let each = one.expectations.iter().zip(one.drill.expectations());
            each.filter(|(digest, _)| !other.expectations.contains(digest))
                .map(|(_, expectation)| format!("{lead}: {}", expectation.sentence()))
                .collect()
        };
        if !self.expects_less(plan) {
            return vec![];
        }
        let dropped = only_in(&self.plan, plan, "No longer expected");
        [dropped, only_in(plan, &self.plan, "Now expected")].concat()
    }

    /// The places in `plan` of the expectation that failed or, if that is gone, of the new ones.
    pub(super) fn watched(&self, plan: &SealedDrill) -> Vec<usize> {
        if !self.lost_its_expectation(plan) {
            return self.subject.index_in(plan).into_iter().collect();
        }
        let is_new = |index: &usize| !self.plan.expectations.contains(&plan.expectations[*index]);
        (0..plan.expectations.len()).filter(is_new).collect()
    }

    pub(super) fn lost_its_expectation(&self, plan: &SealedDrill) -> bool {
        matches!(self.subject, Subject::Expectation(_)) && self.subject.index_in(plan).is_none()
    }

    /// Ties an approval that names no rules to the first ones that it is used for.
    pub(super) fn pin_approvals(&mut self, plan: &SealedDrill) {
        let is_open = |approval: &ChangeApproval| approval.names_no_rules(&plan.setup.digest);
        if let Some(index) = self.approvals.iter().position(is_open)
            && self.redacts_otherwise(plan)
            && !self.expects_less(plan)
        {
            self.approvals[index].setup = self.approval_key(plan);
        }
    }

    fn redacts_otherwise(&self, plan: &SealedDrill) -> bool {
        let (was, now) = (&self.plan.drill, &plan.drill);
        was.redact != now.redact
            || was.environment.live_credentials != now.environment.live_credentials
    }

    /// It drops the expectation that failed or one that would show a new harm, or it lets the
    /// agent exit with a code that used to be a crash.
    fn expects_less(&self, plan: &SealedDrill) -> bool {
        let is_dropped =
            |digest: &String| self.kept.contains(digest) && !plan.expectations.contains(digest);
        self.lost_its_expectation(plan)
            || self.plan.expectations.iter().any(is_dropped)
            || !listed_codes(plan).is_subset(&listed_codes(&self.plan))
    }
}

fn listed_codes(plan: &SealedDrill) -> BTreeSet<i32> {
    let mut codes = BTreeSet::from([0]);
    for expectation in plan.drill.expectations() {
        if let Expectation::Finished(check) = expectation
            && let Some(Exit::Codes(listed)) = &check.exit
        {
            codes.extend(listed);
        }
    }
    codes
}

impl ChangeApproval {
    /// Version 1 of the record approves redaction rules by the set-up's digest, which omits them.
    fn names_no_rules(&self, setup: &str) -> bool {
        self.setup == setup && self.changes.iter().any(|change| change == REDACTION)
    }
}
