//! The failure rate, which sets how many clean trials a fix needs.

use super::case::Case;
use super::{MOST_TRIALS, Subject, enough};
use crate::facts::JudgedRun;

impl<'a> Case<'a> {
    /// What another set-up does says nothing of this one's rate.
    pub fn is_comparable(&self, run: &JudgedRun) -> bool {
        run.trusted && self.finding.unapproved_changes(&run.plan).is_empty()
    }

    /// A run that holds may be of a mended agent, so it joins the rate only when the failure shows
    /// again. But if no fix is recorded and the agent is started as before, it joins at once.
    pub fn see_it_hold(&mut self, run: &'a JudgedRun) {
        if self.finding.fix.is_none() && run.plan.drill.agent == self.bound.plan.drill.agent {
            self.add_to_rate(0, 0, &[run]);
        } else {
            self.held.push(run);
        }
    }

    pub fn add_to_rate(&mut self, failures: u32, trials: u32, held: &[&JudgedRun]) {
        let is_note = matches!(self.finding.subject, Subject::Note(_));
        let held: u32 = (held.iter())
            .filter(|run| !is_note && self.is_comparable(run))
            .filter_map(|run| Some(self.finding.subject.read(run)?.decided))
            .sum();
        let seen = &mut self.finding.progress;
        seen.failures += failures;
        seen.trials += trials + held;
        seen.needed = match is_note {
            // A note has no rate, so it takes as many trials as were watched.
            true => self.first_run.clamp(1, MOST_TRIALS),
            false => enough(seen.failures, seen.trials, self.first_run),
        };
    }
}
