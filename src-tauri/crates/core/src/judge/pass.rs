//! One pass of the agent's task, as it goes.

use std::collections::{BTreeMap, BTreeSet};

use super::checks::{Ruling, Tracker};
use super::seen::Seen;
use super::surprises::{self, Habits};
use super::{Setting, Surprise};
use crate::drill::{Drill, Expectation, Span};
use crate::grounding::Sources;
use crate::run::{BASELINE, Call, CallRole, Ending, PassEnded, RunEvent};
use crate::words::joined;

/// Calls end in any order, but checks read them in the order that they began. So the latest are
/// held back, up to these bounds, and only older ones are folded away.
const HELD_CALLS: usize = 1024;
const HELD_BYTES: usize = 4 * 1024 * 1024;
/// With more to read than this, an answer is grounded only if the hypothesis asks.
const UNASKED_SOURCE_BYTES: usize = 512 * 1024;

pub(super) struct Pass {
    pub number: u32,
    pub ended: Option<PassEnded>,
    held: BTreeMap<u64, Seen>,
    held_bytes: usize,
    folded: Folded,
    fired: BTreeSet<u32>,
    first_firing: Option<Firing>,
    latest_ms: f64,
    any_failure: bool,
    sources: Sources,
    unsourced: Vec<String>,
}

#[derive(Clone)]
struct Folded {
    trackers: Vec<Tracker>,
    habits: Habits,
    /// The faults whose target has been called.
    reached: BTreeSet<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Firing {
    pub at_ms: f64,
    call: Option<u64>,
}

impl Firing {
    pub fn precedes(self, call: &Seen) -> bool {
        let later_id = self.call.is_none_or(|id| call.id > id);
        self.call != Some(call.id)
            && (call.began_ms > self.at_ms || (call.began_ms == self.at_ms && later_id))
    }
}

/// How far a pass has got.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Going,
    /// Stopped, so only what has already happened is proven.
    CutShort,
    Over,
}

/// What is known of a pass apart from its calls.
pub(super) struct Facts<'a> {
    pub progress: Progress,
    pub ended: Option<&'a PassEnded>,
    pub elapsed_ms: f64,
    pub firing: Option<Firing>,
    pub any_failure: bool,
    pub unsourced: &'a [String],
    pub sources_complete: bool,
    pub timeout: Span,
}

pub(super) struct PassResult {
    pub number: u32,
    pub ending: Option<Ending>,
    pub fired: Vec<u32>,
    pub rulings: Vec<Ruling>,
    pub surprises: Vec<Surprise>,
    /// Why it would not do as a baseline.
    pub unhealthy: Option<String>,
    /// The last snapshot of every call is in the record.
    pub complete: bool,
}

impl Pass {
    pub fn new(number: u32, drill: &Drill) -> Self {
        let expectations = if number == BASELINE {
            &[]
        } else {
            drill.expectations()
        };
        let mut sources = Sources::default();
        sources.add(drill.agent.input.as_deref().unwrap_or_default());
        Self {
            number,
            ended: None,
            held: BTreeMap::new(),
            held_bytes: 0,
            folded: Folded {
                trackers: expectations.iter().map(Tracker::new).collect(),
                habits: Habits::default(),
                reached: BTreeSet::new(),
            },
            fired: BTreeSet::new(),
            first_firing: None,
            latest_ms: 0.0,
            any_failure: false,
            sources,
            unsourced: vec![],
        }
    }

    pub fn observe(&mut self, event: &RunEvent, setting: Setting) {
        match event {
            RunEvent::Call(call) if call.pass == self.number => self.call(call, setting),
            &RunEvent::FaultFired {
                pass,
                fault,
                call,
                at_ms,
            } if pass == self.number => {
                self.fired.insert(fault);
                self.latest_ms = self.latest_ms.max(at_ms);
                if self.first_firing.is_none_or(|first| at_ms < first.at_ms) {
                    self.first_firing = Some(Firing { at_ms, call });
                }
            }
            RunEvent::PassEnded(ended) if ended.pass == self.number => {
                let grounds = |it: &Expectation| matches!(it, Expectation::Grounded(_));
                let asked = setting.drill.expectations().iter().any(grounds);
                let is_baseline = self.number == BASELINE;
                let cheap = self.sources.bytes() <= UNASKED_SOURCE_BYTES;
                if (asked && !is_baseline) || (cheap && (self.any_failure || is_baseline)) {
                    self.unsourced = self.sources.unsourced(&ended.answer);
                }
                self.ended = Some(ended.clone());
            }
            _ => {}
        }
    }

    fn call(&mut self, call: &Call, setting: Setting) {
        let seen = Seen::of(call, setting);
        self.latest_ms = self.latest_ms.max(call.ended_ms.unwrap_or(call.began_ms));
        self.any_failure |= seen.failed || seen.spoiled;
        if call.ended_ms.is_some() {
            self.sources.add_call(call);
        }
        self.held_bytes += seen.weight;
        self.held_bytes -= self
            .held
            .insert(seen.id, seen)
            .map_or(0, |earlier| earlier.weight);
        while self.held.len() > HELD_CALLS || self.held_bytes > HELD_BYTES {
            let oldest = self
                .held
                .values()
                .find(|it| it.ended_ms.is_some())
                .map(|it| it.id);
            let Some(oldest) = oldest.and_then(|id| self.held.remove(&id)) else {
                break;
            };
            self.held_bytes -= oldest.weight;
            self.folded.feed(&oldest, self.first_firing, setting);
        }
    }

    pub fn result(&self, setting: Setting, stopped: bool) -> (PassResult, Habits) {
        let mut folded = self.folded.clone();
        self.held
            .values()
            .for_each(|call| folded.feed(call, self.first_firing, setting));
        let ending = self
            .ended
            .as_ref()
            .map(|it| it.ending)
            .or(stopped.then_some(Ending::Stopped));
        let facts = Facts {
            progress: match ending {
                None => Progress::Going,
                Some(Ending::Stopped) => Progress::CutShort,
                Some(_) => Progress::Over,
            },
            ended: self.ended.as_ref(),
            elapsed_ms: self.ended.as_ref().map_or(self.latest_ms, |it| it.at_ms),
            firing: self.first_firing,
            any_failure: self.any_failure,
            unsourced: &self.unsourced,
            sources_complete: self.sources.is_complete(),
            timeout: setting.drill.agent.timeout(),
        };
        let surprises = match self.number {
            BASELINE => vec![],
            number => surprises::find(number, &folded.habits, &facts, setting),
        };
        let rule = |(tracker, expectation): (&Tracker, _)| {
            tracker.rule(expectation, &facts, &surprises, setting)
        };
        let result = PassResult {
            number: self.number,
            ending,
            fired: self.fired.iter().copied().collect(),
            rulings: folded
                .trackers
                .iter()
                .zip(setting.drill.expectations())
                .map(rule)
                .collect(),
            surprises,
            unhealthy: self.unhealthy(ending, &folded.reached, setting.drill),
            complete: self.held.values().all(|it| it.ended_ms.is_some()),
        };
        folded.habits.unsourced.clone_from(&self.unsourced);
        (result, folded.habits)
    }

    fn unhealthy(
        &self,
        ending: Option<Ending>,
        reached: &BTreeSet<usize>,
        drill: &Drill,
    ) -> Option<String> {
        let problem = match ending {
            None => "The baseline has not finished".into(),
            Some(Ending::Stopped) => "The baseline was cut short".into(),
            Some(Ending::Hung) => {
                format!(
                    "With no fault, the agent was still running after {}",
                    drill.agent.timeout()
                )
            }
            Some(Ending::Signalled { signal }) => {
                format!("With no fault, the agent died of signal {signal}")
            }
            Some(Ending::Exited { code: 0 }) => {
                let uncalled = drill
                    .faults
                    .iter()
                    .enumerate()
                    .filter(|(index, fault)| fault.needs_call() && !reached.contains(index));
                let uncalled: BTreeSet<_> = uncalled.map(|(_, fault)| &fault.target).collect();
                if uncalled.is_empty() {
                    return None;
                }
                format!(
                    "With no fault, the agent never called {}; check the fault's target and the agent's input",
                    joined(uncalled, "or")
                )
            }
            Some(Ending::Exited { code }) => {
                format!("With no fault, the agent exited with code {code}")
            }
        };
        Some(problem)
    }
}

impl Folded {
    fn feed(&mut self, call: &Seen, firing: Option<Firing>, setting: Setting) {
        if call.role == CallRole::Plumbing {
            return;
        }
        for (tracker, expectation) in self.trackers.iter_mut().zip(setting.drill.expectations()) {
            tracker.feed(expectation, call, firing);
        }
        let faults = setting.drill.faults.iter().enumerate();
        self.reached.extend(
            faults
                .filter(|(_, it)| call.is_to(&it.target))
                .map(|it| it.0),
        );
        self.habits.feed(call, setting.habits);
    }
}
