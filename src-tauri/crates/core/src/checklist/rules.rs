//! When the evidence is enough.

use super::{ChecklistReport, FRESH_FOR, Refusal, Standing, Step};
use crate::clock::Timestamp;
use crate::digest::keyed_digest;
use crate::drill::Drill;

/// One drill's way through the checklist.
#[derive(Clone, Debug)]
pub struct Checklist {
    drill: Drill,
    /// Keeps the drill's secrets out of its digest.
    key: Vec<u8>,
    pub report: ChecklistReport,
    /// Refusals that depend on the record, such as a production run that is not yet earned.
    pub objections: Vec<Refusal>,
}

impl Checklist {
    pub fn new(drill: Drill, key: &[u8]) -> Self {
        Self {
            drill,
            key: key.into(),
            report: ChecklistReport::default(),
            objections: vec![],
        }
    }

    pub fn drill(&self) -> &Drill {
        &self.drill
    }

    /// Identifies the resolved drill, its environment file included.
    pub fn digest(&self) -> String {
        keyed_digest(&self.key, &self.drill)
    }

    /// Takes the drill as it now stands. Evidence about another set-up is void; a new hypothesis
    /// alone leaves the staging check and the abort test standing.
    pub fn revise(&mut self, drill: Drill) {
        if !self.has_setup_of(&drill) {
            self.report.staging = None;
            self.report.abort_test = None;
        }
        self.drill = drill;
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
        let steps = [
            (Step::Staging, self.staging()),
            (Step::Hypothesis, self.hypothesis()),
            (Step::Observers, self.observers().into_iter().collect()),
            (Step::AbortTest, self.abort_test(now).into_iter().collect()),
        ];
        let refusals = steps.into_iter().flat_map(|(step, messages)| {
            let objections = self
                .objections
                .iter()
                .filter(move |it| it.step == step)
                .cloned();
            messages
                .into_iter()
                .map(move |message| Refusal { step, message })
                .chain(objections)
        });
        refusals.collect()
    }

    /// Unlocks the drill whose digest is `seen`. That spends the abort test: each run needs its own.
    pub fn unlock(&mut self, seen: &str, now: Timestamp) -> Result<Unlock, Vec<Refusal>> {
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
        self.report.abort_test = None;
        Ok(unlock)
    }

    fn staging(&self) -> Vec<String> {
        let Some(evidence) = &self.report.staging else {
            return vec!["The staging check has not run on the drill as it now stands.".into()];
        };
        let refused = evidence
            .iter()
            .filter(|it| it.standing == Standing::Refused);
        refused
            .map(|it| format!("{}: {}", it.subject, it.detail))
            .collect()
    }

    fn hypothesis(&self) -> Vec<String> {
        let hypothesis = self.drill.hypothesis.clone().unwrap_or_default();
        let gaps = [
            (
                self.drill.faults.is_empty(),
                "The drill breaks nothing, so there is nothing to predict. Add a fault under `faults`.",
            ),
            (
                hypothesis.statement.trim().is_empty(),
                "Write what the team predicts, in its own words (`hypothesis.statement`).",
            ),
            (
                hypothesis.expect.is_empty(),
                "Add at least one expectation that the run can check (`hypothesis.expect`).",
            ),
        ];
        gaps.into_iter()
            .filter(|(gap, _)| *gap)
            .map(|(_, message)| message.into())
            .collect()
    }

    fn observers(&self) -> Option<String> {
        if self.drill.live_observer && !self.report.observers.iter().any(|it| it.checked_in) {
            let fix = "Run it in a game day, with an observer checked in by link or in the room.";
            return Some(format!(
                "This drill needs a live observer, and none is watching. {fix}"
            ));
        }
        let named = self
            .report
            .observers
            .iter()
            .any(|it| !it.name.trim().is_empty());
        (!named).then(|| "Name at least one person who will watch and can pull the stop.".into())
    }

    fn abort_test(&self, now: Timestamp) -> Option<String> {
        let Some(test) = &self.report.abort_test else {
            return Some("The abort test has not passed yet.".into());
        };
        let stale = || {
            let minutes = FRESH_FOR.num_minutes();
            format!("The abort test is more than {minutes} minutes old. Run it again.")
        };
        test.failure
            .clone()
            .or_else(|| ((now - test.at).abs() > FRESH_FOR).then(stale))
    }
}

/// Proof that a drill passed the checklist. The proxy injects nothing without one, and then only
/// the faults of this very drill. It is never stored, so it ends with its run.
#[derive(Debug)]
pub struct Unlock {
    drill: Drill,
    report: ChecklistReport,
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
    use crate::checklist::{AbortTest, Observer, StagingEvidence};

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
        checklist.report = ChecklistReport {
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
        refusals.iter().map(|it| it.step).collect()
    }

    #[test]
    fn each_step_alone_keeps_injection_locked() {
        assert_eq!(refused(passed(drill()), NOW), []);
        type Spoil = fn(&mut Checklist);
        let spoilers: [(Step, Spoil); 9] = [
            (Step::Staging, |it| it.report.staging = None),
            (Step::Staging, |it| {
                let (subject, detail) = ("pay".into(), "production".into());
                let evidence = StagingEvidence {
                    subject,
                    standing: Standing::Refused,
                    detail,
                };
                it.report.staging = Some(vec![evidence]);
            }),
            (Step::Staging, |it| {
                it.objections = vec![Refusal {
                    step: Step::Staging,
                    message: "unearned".into(),
                }];
            }),
            (Step::Hypothesis, |it| it.drill.faults.clear()),
            (Step::Hypothesis, |it| {
                it.drill.hypothesis.as_mut().unwrap().statement = " ".into()
            }),
            (Step::Hypothesis, |it| {
                it.drill.hypothesis.as_mut().unwrap().expect.clear()
            }),
            (Step::Observers, |it| {
                it.report.observers[0].name = " ".into()
            }),
            (Step::AbortTest, |it| it.report.abort_test = None),
            (Step::AbortTest, |it| {
                it.report.abort_test.as_mut().unwrap().failure = Some("x".into())
            }),
        ];
        for (step, spoil) in spoilers {
            let mut checklist = passed(drill());
            spoil(&mut checklist);
            assert_eq!(refused(checklist, NOW), [step]);
        }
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
        checklist.report.observers[0].checked_in = true;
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
