//! Judges what really crossed the wire, while only a copy without secrets is recorded.
//!
//! Two judges follow a run: one reads each event as it came, and one reads it as it is recorded.
//! Where they differ on a pass, the first one's assessment joins the record with nothing quoted.
//! The second adopts it, as does anyone who judges the record again.
//! Until redaction first changes something, the two would be alike, and the second does for both.

use super::{Assessment, CheckResult, Judge, Judgement, Outcome, Surprise, blind};
use crate::drill::Target;
use crate::redact::Redactor;
use crate::run::{BlindSpot, RunEvent};

const UNQUOTED: &str = "what shows it is a secret or past the size limit, and is not in the record";

pub struct WireJudge {
    redactor: Redactor,
    wire: Option<Judge>,
    record: Judge,
}

impl WireJudge {
    pub fn new(redactor: Redactor) -> Self {
        Self {
            redactor,
            wire: None,
            record: Judge::default(),
        }
    }

    /// Takes an event as it happened, and gives those to record for it.
    pub fn take(&mut self, event: RunEvent) -> Vec<RunEvent> {
        let ended = event
            .pass()
            .filter(|_| matches!(event, RunEvent::PassEnded(_)));
        let mut events = self.redact(event);
        events.iter().for_each(|event| self.record.observe(event));
        if let Some(assessment) = ended.and_then(|pass| self.correction(pass)) {
            let correction = self.redactor.value(RunEvent::OnTheWire(assessment.into()));
            self.record.observe(&correction);
            // Before the pass's end, so that no reader of the record sees the end without it.
            events.insert(events.len() - 1, correction);
        }
        events
    }

    /// Shows the event to the wire's judge first, if there is one or now has to be.
    fn redact(&mut self, mut event: RunEvent) -> Vec<RunEvent> {
        // No judge reads these, so their loss is no reason for a second one.
        if let RunEvent::Call(call) = &mut event {
            self.redactor.take_credentials(call);
        }
        // No judge reads output, which the redactor holds back and cuts into lines.
        if matches!(event, RunEvent::Output { .. }) {
            return self.redactor.event(event);
        }
        if let Some(wire) = &mut self.wire {
            wire.observe(&event);
            return self.redactor.event(event);
        }
        let events = self.redactor.event(event.clone());
        if events.last() != Some(&event) {
            self.wire.insert(self.record.clone()).observe(&event);
        }
        events
    }

    pub fn judgement(&self) -> Judgement {
        self.record.judgement()
    }

    pub fn showing(&self) -> Option<crate::sweep::Showing> {
        self.record.showing()
    }

    pub fn showing_in(&self, pass: u32) -> Option<crate::sweep::Showing> {
        self.record.showing_in(pass)
    }

    fn correction(&self, pass: u32) -> Option<Assessment> {
        let assessment = |judge: &Judge| Some(judge.current_result(pass)?.assessment);
        let (wire, record) = (assessment(self.wire.as_ref()?)?, assessment(&self.record)?);
        let blind_spots: Vec<_> = wire
            .blind_spots
            .into_iter()
            .map(|spot| unquoted_spot(spot, &record))
            .collect();
        let checks = wire.checks.into_iter().zip(&record.checks).zip(0..);
        let checks =
            checks.map(|((wire, record), index)| unquoted_check(wire, record, index, &blind_spots));
        let corrected = Assessment {
            checks: checks.collect(),
            surprises: wire
                .surprises
                .into_iter()
                .map(|surprise| unquoted_surprise(surprise, &record))
                .collect(),
            blind_spots,
            ..wire
        };
        (corrected != record).then_some(corrected)
    }
}

fn unquoted_check(
    wire: CheckResult,
    record: &CheckResult,
    index: u32,
    spots: &[BlindSpot],
) -> CheckResult {
    let blinded_by = spots.iter().find(|spot| spot.expectations.contains(&index));
    let happened = match (wire.outcome, blinded_by) {
        (Outcome::Undecided, Some(spot)) => spot.message.trim_end_matches('.').into(),
        (outcome, _) if outcome == record.outcome => return record.clone(),
        (Outcome::Missed, _) => format!("Missed on the wire; {UNQUOTED}"),
        _ => wire.happened,
    };
    CheckResult {
        happened,
        unsourced: vec![],
        ..wire
    }
}

fn unquoted_surprise(wire: Surprise, record: &Assessment) -> Surprise {
    let recorded = record
        .surprises
        .iter()
        .find(|recorded| recorded.is_same(&wire));
    recorded.cloned().unwrap_or_else(|| {
        let avoids = wire.kind.avoided(wire.tool.as_deref().map(Target::from));
        let sentence = format!("It is not so that “{}”; {UNQUOTED}", avoids.sentence());
        Surprise {
            sentence,
            expectation: Some(avoids),
            ..wire
        }
    })
}

fn unquoted_spot(wire: BlindSpot, record: &Assessment) -> BlindSpot {
    let mut recorded = record.blind_spots.iter();
    let (message, remedies) =
        match recorded.find(|spot| (spot.kind, &spot.target) == (wire.kind, &wire.target)) {
            Some(spot) => (spot.message.clone(), spot.remedies.clone()),
            None => {
                let target = wire.target.as_deref().map(Target::from);
                (
                    format!("{}.", blind::stock_words(wire.kind, target.as_ref())),
                    vec![],
                )
            }
        };
    BlindSpot {
        message,
        remedies,
        ..wire
    }
}
