//! One finding while it is being folded, and what a failure does to it.

use chrono::{Days, NaiveDate, NaiveTime};

use super::FindingState::{Accepted, Fixed, Open, Verified};
use super::FindingStepKind as Kind;
use super::{
    Finding, FindingSource, FindingStep, FixProgress, Problem, Severity, Sighting, Subject, harm,
};
use crate::clock::Timestamp;
use crate::facts::{FailedTrials, JudgedRun};
use crate::words::count;

pub(super) struct Case<'a> {
    pub finding: Finding,
    /// The failure that a re-drill must repeat.
    pub bound: &'a JudgedRun,
    /// The trials that the first run set out to make.
    pub first_run: u32,
    /// Runs without the failure that are not yet in its rate.
    pub held: Vec<&'a JudgedRun>,
    /// The due date that someone set.
    pub due: Option<NaiveDate>,
    /// The dependencies that were stand-ins whenever the failure was seen.
    pub stand_ins: Vec<String>,
    /// It has moved on from faults whose fix was never verified.
    pub has_left_faults: bool,
}

impl<'a> Case<'a> {
    /// `earlier` are the drill's runs before `origin`.
    pub fn open(
        id: String,
        subject: Subject,
        origin: &'a JudgedRun,
        earlier: &[&'a JudgedRun],
    ) -> Self {
        let drill = &origin.plan.drill;
        let prediction = subject.prediction(&origin.plan);
        let (source, by_source) = match subject {
            Subject::Expectation(_) => (FindingSource::Prediction, Severity::High),
            Subject::Surprise(_) => (FindingSource::Surprise, Severity::Medium),
            Subject::Note(_) => (FindingSource::Note, Severity::Medium),
        };
        let (harm, by_harm) = harm::describe(&subject, origin);
        // The due date follows the severity, and a team has planned by those of its first records.
        let severity = if origin.rules <= 1 {
            by_source
        } else {
            by_harm
        };
        let reading = subject.read(origin);
        let is_held = |run: &&JudgedRun| {
            run.plan.faults == origin.plan.faults
                && subject
                    .read(run)
                    .is_some_and(|reading| reading.failure.is_none())
        };
        let held = earlier.iter().copied().filter(is_held).collect();
        let finding = Finding {
            id,
            problem: Problem::id_of(origin),
            drill: drill.id.clone(),
            state: Open,
            title: harm.clone(),
            harm,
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
            age_days: 0,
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
            kept: Default::default(),
        };
        let mut case = Self {
            finding,
            bound: origin,
            first_run: origin.planned_trials,
            held,
            due: None,
            stand_ins: drill.stand_ins(),
            has_left_faults: false,
        };
        case.learn_what_is_kept(origin, true);
        if let Some((failure, decided)) =
            reading.and_then(|reading| Some((reading.failure?, reading.decided)))
        {
            case.fail(origin, origin.ended, failure, decided);
        }
        case
    }

    pub fn see_run(&mut self, run: &'a JudgedRun) {
        self.pass_time(run.ended);
        let same_faults = run.plan.faults == self.bound.plan.faults;
        let same_binding = run.plan.binding() == self.bound.plan.binding();
        let reading = (self.finding.subject.read(run))
            .filter(|reading| same_faults || (same_binding && reading.failure.is_some()));
        let failure = match &reading {
            Some(reading) => reading.failure.map(|failure| (failure, reading.decided)),
            None => self
                .missed_in_its_place(run)
                .filter(|_| same_faults && self.finding.unapproved_changes(&run.plan).is_empty()),
        };
        if same_faults && run.trusted {
            let is_unfixed = failure.is_some() && self.finding.fix.is_none();
            self.learn_what_is_kept(run, is_unfixed);
        }
        if let Some((failure, decided)) = failure {
            return self.fail(run, run.ended, failure, decided);
        }
        if reading.is_some() {
            self.see_it_hold(run);
        }
        if self.finding.state == Fixed {
            self.weigh(run);
        }
    }

    /// A miss of an expectation that replaces the one that failed, and in how many trials.
    pub fn missed_in_its_place<'r>(&self, run: &'r JudgedRun) -> Option<(&'r FailedTrials, u32)> {
        let watched = self.finding.watched(&run.plan);
        let mut tallies = watched
            .into_iter()
            .filter_map(|index| run.checks.get(index));
        tallies.find_map(|tally| Some((tally.failure.as_ref()?, tally.decided)))
    }

    /// Only a miss by the unfixed agent shows that an expectation was broken all along.
    fn learn_what_is_kept(&mut self, run: &JudgedRun, is_unfixed: bool) {
        let kept = &mut self.finding.kept;
        for (digest, tally) in run.plan.expectations.iter().zip(&run.checks) {
            match tally.failure {
                Some(_) if is_unfixed => _ = kept.remove(digest),
                None if tally.decided > 0 && !kept.contains(digest) => {
                    kept.insert(digest.clone());
                }
                _ => {}
            }
        }
    }

    /// The failure was seen in `run`, in some of its `trials`.
    pub fn fail(&mut self, run: &'a JudgedRun, at: Timestamp, failure: &FailedTrials, trials: u32) {
        let (first, state) = (self.finding.evidence.is_empty(), self.finding.state);
        // An untrusted run can reopen a finding, but must not change what it takes to verify one.
        let can_bind = run.trusted && !self.finding.lost_its_expectation(&run.plan);
        if run.trusted {
            let played = run.plan.drill.stand_ins();
            self.stand_ins.retain(|name| played.contains(name));
        }
        let has_other_faults =
            run.plan.drill.swept_from.is_some() && run.plan.faults != self.bound.plan.faults;
        let takes_over = can_bind && (!self.bound.trusted || has_other_faults);
        let former_harm = (takes_over && has_other_faults).then(|| self.follow_faults_of(run));
        if takes_over {
            self.first_run = run.planned_trials;
            self.finding.progress = FixProgress::default();
        }
        if takes_over || can_bind && state == Verified {
            self.bound = run;
            self.finding.plan = run.plan.clone();
            self.finding.approvals.clear();
        }
        let failures = failure.passes.len() as u32;
        let trials = trials.max(failures);
        if first || self.is_comparable(run) {
            let held = std::mem::take(&mut self.held);
            self.add_to_rate(failures, trials, &held);
        }

        let how_often = match failures {
            0 => "by an observer".into(),
            _ => format!("in {failures} of {}", count(trials, "trial")),
        };
        let (kind, mut sentence) = match state {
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
        if let Some(former) = former_harm {
            sentence += &format!(", under other faults, which it now follows. It was “{former}”");
        }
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

    /// Only these faults can now verify it, so no title may go on naming the earlier ones, even one
    /// that somebody gave it. Returns the harm as it was.
    fn follow_faults_of(&mut self, run: &JudgedRun) -> String {
        self.held.clear();
        self.has_left_faults |= self.finding.state != Verified;
        let (finding, faults) = (&mut self.finding, run.plan.drill.faults.iter());
        finding.faults = faults.map(|fault| fault.sentence()).collect();
        finding.drill_title = run.plan.drill.title().into();
        let harm = finding.subject.harm_in(run);
        finding.title.clone_from(&harm);
        std::mem::replace(&mut finding.harm, harm)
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
        finding.age_days = finding.age_days(now);
        finding.overdue = finding.state.needs_work() && finding.due < now.date_naive();
        finding.progress.remaining = finding
            .progress
            .needed
            .saturating_sub(finding.progress.clean);
        finding
    }
}
