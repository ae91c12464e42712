//! One finding while it is being folded, and what a failure does to it.

use chrono::{Days, NaiveDate, NaiveTime};

use super::FindingState::{Accepted, Fixed, Open, Verified};
use super::FindingStepKind as Kind;
use super::{
    Finding, FindingSource, FindingStep, FixProgress, Severity, Sighting, Subject, enough,
};
use crate::clock::Timestamp;
use crate::facts::{Failure, Run};
use crate::words::count;

pub(super) struct Case<'a> {
    pub finding: Finding,
    /// The failure that a re-drill must repeat.
    pub bound: &'a Run,
    /// The trials that the first run set out to make.
    first_run: u32,
    /// The due date that someone set.
    pub due: Option<NaiveDate>,
}

impl<'a> Case<'a> {
    pub fn open(id: String, subject: Subject, origin: &'a Run) -> Self {
        let drill = &origin.plan.drill;
        let prediction = subject.prediction(&origin.plan);
        let (source, severity) = match subject {
            Subject::Expectation(_) => (FindingSource::Prediction, Severity::High),
            Subject::Surprise(_) => (FindingSource::Surprise, Severity::Medium),
            Subject::Note(_) => (FindingSource::Note, Severity::Medium),
        };
        let reading = subject.read(origin);
        let finding = Finding {
            id,
            drill: drill.id.clone(),
            state: Open,
            title: prediction.clone(),
            source,
            prediction,
            faults: drill.faults.iter().map(|fault| fault.sentence()).collect(),
            drill_title: drill.title().into(),
            agent: drill.agent.name().into(),
            team: drill.owner.clone(),
            practice: origin.practice,
            severity,
            owner: drill.owner.clone(),
            due: origin.ended.date_naive(),
            overdue: false,
            ticket: None,
            opened: origin.ended,
            regressed: None,
            verified: None,
            fix: None,
            progress: FixProgress::default(),
            accepted_until: None,
            approvals: vec![],
            unapproved: vec![],
            unanswered: vec![],
            evidence: vec![],
            history: vec![],
            subject,
            plan: origin.plan.clone(),
        };
        let mut case = Self {
            finding,
            bound: origin,
            first_run: origin.planned_trials,
            due: None,
        };
        if let Some((failure, decided)) = reading.and_then(|it| Some((it.failure?, it.decided))) {
            case.fail(origin, origin.ended, failure, decided);
        }
        case
    }

    pub fn see_run(&mut self, run: &'a Run) {
        self.pass_time(run.ended);
        let same_faults = run.plan.faults == self.bound.plan.faults;
        let reading = self.finding.subject.read(run).filter(|_| same_faults);
        match reading.and_then(|it| Some((it.failure?, it.decided))) {
            Some((failure, decided)) => self.fail(run, run.ended, failure, decided),
            None if self.finding.state == Fixed => self.weigh(run),
            None => {}
        }
    }

    /// The failure was seen in `run`, in some of its `trials`.
    pub fn fail(&mut self, run: &'a Run, at: Timestamp, failure: &Failure, trials: u32) {
        let (first, state) = (self.finding.evidence.is_empty(), self.finding.state);
        // An untrusted run can reopen a finding, but must not change what it takes to verify one.
        let takes_over = run.trusted && !self.bound.trusted;
        if takes_over {
            self.first_run = run.planned_trials;
            self.finding.progress = FixProgress::default();
        }
        if takes_over || run.trusted && state == Verified {
            self.bound = run;
            self.finding.plan = run.plan.clone();
            self.finding.approvals.clear();
        }
        let failures = failure.passes.len() as u32;
        let trials = trials.max(failures);
        // Failures that another set-up provokes say nothing of this one's rate.
        let is_comparable = run.trusted && self.finding.unapproved_changes(&run.plan).is_empty();
        if is_comparable || first {
            let seen = &mut self.finding.progress;
            seen.failures += failures;
            seen.trials += trials;
            seen.needed = match self.finding.subject {
                // A note has no rate, so it takes as many trials as were watched.
                Subject::Note(_) => self.first_run.clamp(1, super::MOST_TRIALS),
                _ => enough(seen.failures, seen.trials, self.first_run),
            };
        }

        let how_often = match failures {
            0 => "by an observer".into(),
            _ => format!("in {failures} of {}", count(trials, "trial")),
        };
        let (kind, sentence) = match state {
            _ if first => (Kind::Opened, format!("Seen {how_often}")),
            Fixed => (
                Kind::Reopened,
                format!("The fix failed: seen again {how_often}"),
            ),
            Verified => (
                Kind::Regressed,
                format!("Regression: seen again {how_often}"),
            ),
            _ => (Kind::SeenAgain, format!("Seen again {how_often}")),
        };
        if state == Verified {
            self.finding.regressed = Some(at);
            self.due = None;
        }
        if matches!(state, Fixed | Verified) {
            self.reopen();
        }
        self.note(at, kind, sentence).run = Some(run.id.clone());
        self.finding.evidence.push(Sighting {
            run: run.id.clone(),
            at,
            passes: failure.passes.clone(),
            trials,
            happened: failure.happened.clone(),
            calls: failure.calls.clone(),
        });
    }

    /// Back to open, with no fix and nothing counted.
    pub fn reopen(&mut self) {
        let finding = &mut self.finding;
        finding.state = Open;
        finding.progress.clean = 0;
        (finding.fix, finding.verified, finding.accepted_until) = (None, None, None);
        finding.unapproved.clear();
        finding.unanswered.clear();
    }

    pub fn pass_time(&mut self, now: Timestamp) {
        let expiry = self.finding.accepted_until.and_then(|last| last.succ_opt());
        let expiry = expiry.map(|day| day.and_time(NaiveTime::MIN).and_utc());
        if let Some(expiry) = expiry.filter(|at| self.finding.state == Accepted && *at <= now) {
            self.reopen();
            self.note(expiry, Kind::Reopened, "The accepted risk expired".into());
        }
    }

    pub fn note(&mut self, at: Timestamp, kind: Kind, sentence: String) -> &mut FindingStep {
        let step = FindingStep {
            at,
            kind,
            sentence,
            run: None,
            by: None,
            text: None,
        };
        self.finding.history.push(step);
        self.finding.history.last_mut().expect("just pushed")
    }

    pub fn close(mut self, now: Timestamp) -> Finding {
        self.pass_time(now);
        let mut finding = self.finding;
        let since = finding.since().date_naive();
        let by_severity = since.checked_add_days(Days::new(finding.severity.days_to_fix()));
        finding.due = self.due.or(by_severity).unwrap_or(since);
        finding.overdue = finding.state.needs_work() && finding.due < now.date_naive();
        finding.progress.remaining = finding
            .progress
            .needed
            .saturating_sub(finding.progress.clean);
        finding
    }
}
