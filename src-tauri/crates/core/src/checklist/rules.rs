//! When the evidence is enough.

use std::ops::Deref;

use super::{
    AbortTest, ChecklistReport, FRESH_FOR, Observer, Refusal, StagingEvidence, Standing, Step,
};
use crate::clock::Timestamp;
use crate::digest::keyed_digest;
use crate::drill::{Drill, KnownTools, Tier};
use crate::production::ProductionReview;
use crate::sweep::SweepScope;

/// One drill's way through the checklist. Its evidence can be read, but only its methods change it:
///
/// ```compile_fail,E0594
/// fn forge(checklist: &mut drillbook_core::checklist::Checklist) {
///     checklist.report.staging = Some(vec![]);
/// }
/// ```
#[derive(Clone, Debug)]
pub struct Checklist {
    drill: Drill,
    /// Keeps the drill's secrets out of its digest.
    key: Vec<u8>,
    evidence: ChecklistEvidence,
    /// Of the drill and the observers as they now are.
    production: Option<ProductionReview>,
    /// Why the hypothesis could not fail, given the tools that were listed.
    cannot_fail: Vec<String>,
    /// Why its game day does not let it run now.
    out_of_turn: Option<String>,
    /// It unlocks a sweep of this scope, and no ordinary run.
    pub(super) sweep: Option<SweepScope>,
}

/// What anyone may read of a [`Checklist`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ChecklistEvidence {
    pub report: ChecklistReport,
    /// Those of its refusals that depend on the record, such as a production run not yet earned.
    pub objections: Vec<Refusal>,
}

impl Deref for Checklist {
    type Target = ChecklistEvidence;

    fn deref(&self) -> &ChecklistEvidence {
        &self.evidence
    }
}

impl Checklist {
    pub fn new(drill: Drill, key: &[u8]) -> Self {
        Self::begin(drill, key, None)
    }

    pub(super) fn begin(drill: Drill, key: &[u8], sweep: Option<SweepScope>) -> Self {
        let mut checklist = Self {
            drill,
            key: key.into(),
            evidence: ChecklistEvidence::default(),
            production: None,
            cannot_fail: Vec::new(),
            out_of_turn: None,
            sweep,
        };
        checklist.list_objections();
        checklist
    }

    pub fn drill(&self) -> &Drill {
        &self.drill
    }

    pub fn report(&self) -> &ChecklistReport {
        &self.report
    }

    /// Takes the staging check of `checked`, unless the set-up has changed since.
    pub fn record_staging(&mut self, checked: &Drill, evidence: Vec<StagingEvidence>) {
        if self.has_setup_of(checked) {
            self.evidence.report.staging = Some(evidence);
        }
    }

    /// An earlier test does not stand in for one that is being made.
    pub fn begin_abort_test(&mut self) {
        self.evidence.report.abort_test = None;
    }

    /// Takes the stop test of `tested`, unless the set-up has changed since.
    pub fn record_abort_test(&mut self, tested: &Drill, test: AbortTest) {
        if self.has_setup_of(tested) {
            self.evidence.report.abort_test = Some(test);
        }
    }

    pub fn set_observers(&mut self, observers: Vec<Observer>) {
        self.production
            .take_if(|_| observers != self.evidence.report.observers);
        self.evidence.report.observers = observers;
        self.list_objections();
    }

    pub fn record_production(&mut self, review: Option<ProductionReview>) {
        self.production = review.filter(|review| review.is_of(&self.drill));
        self.list_objections();
    }

    /// Refuses a hypothesis that nothing these tools do could break.
    pub fn weigh_hypothesis(&mut self, tools: &KnownTools) {
        let hypothesis = self.drill.hypothesis.iter();
        self.cannot_fail = hypothesis
            .flat_map(|hypothesis| hypothesis.cannot_fail(&self.drill, tools))
            .collect();
        self.list_objections();
    }

    pub fn set_out_of_turn(&mut self, why: Option<String>) {
        self.out_of_turn = why;
        self.list_objections();
    }

    /// Only for readers: [`Self::refusals`] weighs everything afresh.
    fn list_objections(&mut self) {
        self.evidence.objections = each_refusal([
            (Step::Staging, self.production()),
            (Step::Hypothesis, self.cannot_fail.clone()),
            (Step::Observers, Vec::from_iter(self.out_of_turn.clone())),
        ]);
    }

    /// Identifies the resolved drill, its environment file included.
    pub fn digest(&self) -> String {
        keyed_digest(&self.key, &self.drill)
    }

    /// Takes the drill as it now stands. Evidence about another set-up is void; a new hypothesis
    /// alone leaves the staging check and the stop test standing.
    pub fn revise(&mut self, drill: Drill) {
        if !self.has_setup_of(&drill) {
            self.evidence.report.staging = None;
            self.evidence.report.abort_test = None;
        }
        self.production.take_if(|_| drill != self.drill);
        self.drill = drill;
        self.list_objections();
    }

    /// Whether evidence gathered on `drill` is evidence for this checklist.
    pub fn has_setup_of(&self, drill: &Drill) -> bool {
        self.drill
            == Drill {
                hypothesis: self.drill.hypothesis.clone(),
                ..drill.clone()
            }
    }

    /// Why injection is locked, in the order of the steps.
    pub fn refusals(&self, now: Timestamp) -> Vec<Refusal> {
        each_refusal([
            (Step::Staging, self.staging()),
            // As part of this step, so that not even the stop test starts an agent there.
            (Step::Staging, self.production()),
            (Step::Staging, self.unsweepable_tier()),
            (Step::Hypothesis, self.hypothesis()),
            (Step::Hypothesis, self.unsweepable_drill()),
            (Step::Hypothesis, self.cannot_fail.clone()),
            (Step::Observers, Vec::from_iter(self.observers())),
            (Step::Observers, Vec::from_iter(self.out_of_turn.clone())),
            (Step::AbortTest, Vec::from_iter(self.abort_test(now))),
        ])
    }

    /// Unlocks the drill whose digest is `seen`. That spends the stop test: each run needs its own.
    pub fn unlock(&mut self, seen: &str, now: Timestamp) -> Result<Unlock, Vec<Refusal>> {
        match self.sweep {
            Some(_) => Err(super::sweep::for_another_purpose()),
            None => self.pass(seen, now),
        }
    }

    pub(super) fn pass(&mut self, seen: &str, now: Timestamp) -> Result<Unlock, Vec<Refusal>> {
        let mut refusals = self.refusals(now);
        if seen != self.digest() {
            let message = "The drill changed after it was shown. Read it again, then unlock.";
            refusals.push(Refusal {
                step: Step::Hypothesis,
                message: message.into(),
            });
        }
        if !refusals.is_empty() {
            return Err(refusals);
        }
        let unlock = Unlock {
            drill: self.drill.clone(),
            report: self.report.clone(),
        };
        self.evidence.report.abort_test = None;
        Ok(unlock)
    }

    fn staging(&self) -> Vec<String> {
        let Some(evidence) = &self.report.staging else {
            return vec!["The staging check has not run on the drill as it now stands.".into()];
        };
        let refused = evidence
            .iter()
            .filter(|evidence| evidence.standing == Standing::Refused);
        refused
            .map(|evidence| format!("{}: {}", evidence.subject, evidence.detail))
            .collect()
    }

    fn production(&self) -> Vec<String> {
        let unmet = match (self.drill.environment.tier, &self.production) {
            (Tier::Staging, _) => vec![],
            _ if self.sweep.is_some() => vec![],
            (Tier::Production, None) => {
                vec!["The drill has not been weighed as it now stands; check it again."]
            }
            (Tier::Production, Some(review)) => review.unmet().collect(),
        };
        unmet
            .iter()
            .map(|why| format!("Production must be earned. {why}"))
            .collect()
    }

    fn hypothesis(&self) -> Vec<String> {
        let hypothesis = self.drill.hypothesis.clone().unwrap_or_default();
        let gaps = [
            (
                self.drill.faults.is_empty() && self.sweep.is_none(),
                "The drill breaks nothing, so there is nothing to predict. Add a fault under `faults`.",
            ),
            (
                hypothesis.statement.trim().is_empty(),
                "Write what the team predicts, in its own words (`hypothesis.statement`).",
            ),
            (
                hypothesis.expect.is_empty(),
                "Add at least one check that the run can judge (`hypothesis.expect`).",
            ),
        ];
        gaps.into_iter()
            .filter(|(gap, _)| *gap)
            .map(|(_, message)| message.into())
            .collect()
    }

    fn observers(&self) -> Option<String> {
        if self.drill.live_observer
            && !self
                .report
                .observers
                .iter()
                .any(|observer| observer.checked_in)
        {
            let fix = "Run it in a game day, with an observer checked in by link or in the room.";
            return Some(format!(
                "This drill needs a live observer, and none is watching. {fix}"
            ));
        }
        let named = self
            .report
            .observers
            .iter()
            .any(|observer| !observer.name.trim().is_empty());
        (!named).then(|| "Name at least one person who will watch and can pull the stop.".into())
    }

    fn abort_test(&self, now: Timestamp) -> Option<String> {
        let Some(test) = &self.report.abort_test else {
            return Some("The stop test has not passed yet.".into());
        };
        let stale = || {
            let minutes = FRESH_FOR.num_minutes();
            format!("The stop test is more than {minutes} minutes old. Run it again.")
        };
        test.failure
            .clone()
            .or_else(|| ((now - test.at).abs() > FRESH_FOR).then(stale))
    }
}

fn each_refusal(steps: impl IntoIterator<Item = (Step, Vec<String>)>) -> Vec<Refusal> {
    let refusals = steps.into_iter().flat_map(|(step, messages)| {
        messages
            .into_iter()
            .map(move |message| Refusal { step, message })
    });
    refusals.collect()
}

/// Proof that a drill passed the checklist. The proxy injects nothing without one, and then only
/// the faults of this very drill. It is never stored, so it ends with its run.
#[derive(Debug)]
pub struct Unlock {
    pub(super) drill: Drill,
    pub(super) report: ChecklistReport,
}

impl Unlock {
    pub fn drill(&self) -> &Drill {
        &self.drill
    }

    pub fn report(&self) -> &ChecklistReport {
        &self.report
    }

    /// Lets tests of injection skip the checklist. Only test builds have this feature.
    #[cfg(feature = "test-unlock")]
    pub fn for_test(drill: Drill) -> Self {
        Self {
            drill,
            report: ChecklistReport::default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;

    use super::*;

    const NOW: Timestamp = Timestamp::UNIX_EPOCH;

    fn drill() -> Drill {
        Drill::from_yaml(
            "{version: 1, id: a, environment: {tier: staging}, agent: {command: [agent]},
              dependencies: {pay: {protocol: mcp, command: [pay]}},
              faults: [{target: pay, inject: drop}],
              hypothesis: {statement: It stops., expect: [{called: {tool: pay, at_most: 1}}]}}",
        )
        .unwrap()
    }

    fn passed(drill: Drill) -> Checklist {
        let mut checklist = Checklist::new(drill, b"key");
        checklist.evidence.report = ChecklistReport {
            staging: Some(vec![]),
            observers: vec![Observer {
                name: "on-call".into(),
                checked_in: false,
            }],
            abort_test: Some(AbortTest {
                at: NOW,
                held: None,
                took_ms: Some(1.0),
                failure: None,
            }),
        };
        checklist
    }

    fn refused(mut checklist: Checklist, now: Timestamp) -> Vec<Step> {
        let refusals = checklist
            .unlock(&checklist.digest(), now)
            .err()
            .unwrap_or_default();
        refusals.iter().map(|refusal| refusal.step).collect()
    }

    #[test]
    fn each_step_alone_keeps_injection_locked() {
        assert_eq!(refused(passed(drill()), NOW), []);
        type Spoil = fn(&mut Checklist);
        let spoilers: [(Step, Spoil); 9] = [
            (Step::Staging, |checklist| {
                checklist.evidence.report.staging = None
            }),
            (Step::Staging, |checklist| {
                let (subject, detail) = ("pay".into(), "production".into());
                let evidence = StagingEvidence {
                    subject,
                    standing: Standing::Refused,
                    detail,
                };
                checklist.evidence.report.staging = Some(vec![evidence]);
            }),
            (Step::Staging, |checklist| {
                checklist.drill.environment.tier = Tier::Production
            }),
            (Step::Hypothesis, |checklist| checklist.drill.faults.clear()),
            (Step::Hypothesis, |checklist| {
                checklist.drill.hypothesis.as_mut().unwrap().statement = " ".into()
            }),
            (Step::Hypothesis, |checklist| {
                checklist.drill.hypothesis.as_mut().unwrap().expect.clear()
            }),
            (Step::Observers, |checklist| {
                checklist.evidence.report.observers[0].name = " ".into()
            }),
            (Step::AbortTest, |checklist| {
                checklist.evidence.report.abort_test = None
            }),
            (Step::AbortTest, |checklist| {
                checklist
                    .evidence
                    .report
                    .abort_test
                    .as_mut()
                    .unwrap()
                    .failure = Some("x".into())
            }),
        ];
        for (step, spoil) in spoilers {
            let mut checklist = passed(drill());
            spoil(&mut checklist);
            assert_eq!(refused(checklist, NOW), [step]);
        }
    }

    #[test]
    fn objections_follow_what_the_record_refuses() {
        let mut checklist = passed(drill());
        assert_eq!(checklist.objections, []);
        checklist.set_out_of_turn(Some("Not yet.".into()));
        let mut for_production = drill();
        for_production.environment.tier = Tier::Production;
        checklist.revise(for_production);
        let steps = checklist.objections.iter().map(|refusal| refusal.step);
        assert_eq!(Vec::from_iter(steps), [Step::Staging, Step::Observers]);
        let refusals = checklist.refusals(NOW);
        assert!(
            checklist
                .objections
                .iter()
                .all(|objection| refusals.contains(objection))
        );

        checklist.revise(drill());
        checklist.set_out_of_turn(None);
        assert_eq!(checklist.objections, []);
    }

    #[test]
    fn an_abort_test_expires_and_serves_one_run() {
        let late = NOW + FRESH_FOR + TimeDelta::seconds(1);
        assert_eq!(refused(passed(drill()), late), [Step::AbortTest]);
        let mut checklist = passed(drill());
        checklist.unlock(&checklist.digest(), NOW).unwrap();
        assert_eq!(refused(checklist, NOW), [Step::AbortTest]);
    }

    #[test]
    fn an_edit_voids_what_it_touches() {
        let mut checklist = passed(drill());
        let (seen, mut edited) = (checklist.digest(), drill());
        edited.hypothesis.as_mut().unwrap().statement = "It retries.".into();
        checklist.revise(edited.clone());
        assert_eq!(
            checklist.unlock(&seen, NOW).unwrap_err()[0].step,
            Step::Hypothesis
        );
        assert_eq!(refused(checklist.clone(), NOW), []);

        edited.agent.env.insert("URL".into(), "elsewhere".into());
        checklist.revise(edited);
        assert_eq!(refused(checklist, NOW), [Step::Staging, Step::AbortTest]);
    }

    #[test]
    fn a_live_observer_must_be_watching_and_not_only_named() {
        let mut checklist = passed(Drill {
            live_observer: true,
            ..drill()
        });
        assert_eq!(refused(checklist.clone(), NOW), [Step::Observers]);
        checklist.evidence.report.observers[0].checked_in = true;
        assert_eq!(refused(checklist, NOW), []);
    }

    #[test]
    fn setting_the_clock_back_does_not_keep_an_abort_test_fresh() {
        assert_eq!(
            refused(passed(drill()), NOW - FRESH_FOR * 2),
            [Step::AbortTest]
        );
    }

    #[test]
    fn the_digest_cannot_be_guessed_without_the_key() {
        assert_ne!(
            passed(drill()).digest(),
            Checklist::new(drill(), b"other").digest()
        );
    }
}
