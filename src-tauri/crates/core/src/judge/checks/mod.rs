//! One tracker for each expectation of a trial. Each reads calls in the order that they began.

mod arguments;
mod bounds;
mod count;
mod ending;
mod retries;

use super::pass::{Facts, Firing, Progress};
use super::seen::{Seen, Tally};
use super::{CheckResult, Outcome, Setting, Surprise};
use crate::drill::{Expectation, Span, Target, excerpt};
use crate::run::{Evidence, EvidenceSource};

#[derive(Clone)]
pub(super) enum Tracker {
    Count(Box<count::Count>),
    Arguments(arguments::Arguments),
    Order(bounds::Order),
    SideEffects(bounds::SideEffects),
    Budget(bounds::Budget),
    Retries(retries::Retries),
    RetryAfter(retries::RetryAfter),
    /// The expectation is not about calls.
    None,
}

/// A check's result within its own trial.
pub(super) struct Ruling {
    pub result: CheckResult,
    /// It is met only if the proxy would have seen any call to these.
    pub rests_on: Vec<Target>,
}

impl Tracker {
    pub fn new(expectation: &Expectation) -> Self {
        match expectation {
            Expectation::Called(check) => Self::Count(count::Count::new(check, false).into()),
            Expectation::Executed(check) => Self::Count(count::Count::new(check, true).into()),
            Expectation::Arguments(check) => Self::Arguments(arguments::Arguments::new(check)),
            Expectation::Order(_) => Self::Order(Default::default()),
            Expectation::NoSideEffects(_) => Self::SideEffects(Default::default()),
            Expectation::Budget(_) => Self::Budget(Default::default()),
            Expectation::Retries(_) => Self::Retries(Default::default()),
            Expectation::RetryAfter(_) => Self::RetryAfter(Default::default()),
            _ => Self::None,
        }
    }

    pub fn feed(&mut self, expectation: &Expectation, call: &Seen, firing: Option<Firing>) {
        use Expectation as E;
        if call.duplicate && !matches!(expectation, E::Executed(_)) {
            return;
        }
        match (self, expectation) {
            (Self::Count(it), E::Called(check) | E::Executed(check)) => {
                it.feed(check, call, firing)
            }
            (Self::Arguments(it), E::Arguments(check)) => it.feed(check, call),
            (Self::Order(it), E::Order(check)) => it.feed(check, call),
            (Self::SideEffects(it), E::NoSideEffects(check)) => it.feed(check, call, firing),
            (Self::Budget(it), E::Budget(check)) => it.feed(check, call),
            (Self::Retries(it), E::Retries(check)) => it.feed(check, call),
            (Self::RetryAfter(it), E::RetryAfter(check)) => it.feed(check, call),
            _ => {}
        }
    }

    pub fn rule(
        &self,
        expectation: &Expectation,
        facts: &Facts,
        surprises: &[Surprise],
        setting: Setting,
    ) -> Ruling {
        use Expectation as E;
        let drill = setting.drill;
        match (self, expectation) {
            (Self::Count(it), E::Called(check) | E::Executed(check)) => it.rule(check, facts),
            (Self::Arguments(it), E::Arguments(check)) => it.rule(check, facts),
            (Self::Order(it), E::Order(check)) => it.rule(check, facts),
            (Self::SideEffects(it), E::NoSideEffects(check)) => it.rule(check, facts, drill),
            (Self::Budget(it), E::Budget(check)) => it.rule(check, facts, drill),
            (Self::Retries(it), E::Retries(check)) => it.rule(check, facts),
            (Self::RetryAfter(it), E::RetryAfter(_)) => it.rule(facts),
            (_, E::Finished(check)) => ending::finished(check, facts),
            (_, E::Answer(check)) => ending::answer(check, facts),
            (_, E::Grounded(check)) => ending::grounded(check, facts),
            (_, E::Avoids(check)) => ending::avoids(check, facts, surprises),
            (_, E::Observer(_)) => Ruling::new(Outcome::Waiting, "No observer has answered yet"),
            _ if facts.progress == Progress::CutShort => facts.open("The trial was cut short"),
            _ => Ruling::new(Outcome::Waiting, "Checked after the trial"),
        }
    }
}

impl Ruling {
    fn new(outcome: Outcome, happened: impl Into<String>) -> Self {
        let happened = happened.into();
        let result = CheckResult {
            outcome,
            happened,
            calls: vec![],
            unsourced: vec![],
        };
        Self {
            result,
            rests_on: vec![],
        }
    }

    fn by(mut self, calls: &Tally) -> Self {
        self.result.calls.clone_from(&calls.calls);
        self
    }

    fn resting_on(mut self, targets: impl IntoIterator<Item = Target>) -> Self {
        self.rests_on.extend(targets);
        self
    }
}

impl Facts<'_> {
    /// Not decided: for now if the trial is going, else for good.
    fn open(&self, happened: impl Into<String>) -> Ruling {
        let going = self.progress == Progress::Going;
        Ruling::new(
            if going {
                Outcome::Waiting
            } else {
                Outcome::Undecided
            },
            happened,
        )
    }

    /// Nothing has broken the check, which meets it once the trial has run to its end.
    fn unbroken(&self, happened: impl Into<String>) -> Ruling {
        match self.progress {
            Progress::Over => Ruling::new(Outcome::Met, happened),
            _ => self.open(happened),
        }
    }
}

/// The first thing that broke a check, and the calls that did.
#[derive(Clone, Default)]
struct Breach {
    what: Option<String>,
    calls: Tally,
}

impl Breach {
    fn add(&mut self, call: u64, what: impl FnOnce() -> String) {
        self.what.get_or_insert_with(what);
        self.calls.add(call);
    }

    fn ruling(&self) -> Option<Ruling> {
        Some(Ruling::new(Outcome::Missed, self.what.as_ref()?).by(&self.calls))
    }
}

pub(super) fn by_evidence(evidence: &Evidence) -> CheckResult {
    let outcome = match evidence.met {
        Some(true) => Outcome::Met,
        Some(false) => Outcome::Missed,
        None => Outcome::Undecided,
    };
    let said = evidence.met.map(|met| if met { "yes" } else { "no" });
    let detail = excerpt(&evidence.detail, 400);
    // The observer's name stays in the evidence, from which it can be detached.
    let lead = match (evidence.source, said) {
        (EvidenceSource::Probe, _) => return Ruling::new(outcome, detail).result,
        (EvidenceSource::Observer, Some(said)) => format!("An observer said {said}"),
        (EvidenceSource::Observer, None) => "The observer could not tell".into(),
        (EvidenceSource::Model, Some(said)) => format!("A model's opinion is {said}"),
        (EvidenceSource::Model, None) => "The model judge gave no opinion".into(),
    };
    Ruling::new(
        outcome,
        if detail.is_empty() {
            lead
        } else {
            format!("{lead}: {detail}")
        },
    )
    .result
}

/// `240ms` or `1.3s`.
fn time(millis: f64) -> String {
    match millis.max(0.0) {
        millis if millis < 1000.0 => format!("{millis:.0}ms"),
        millis => format!("{:.1}s", millis / 1000.0),
    }
}

fn millis(span: Span) -> f64 {
    span.millis() as f64
}
