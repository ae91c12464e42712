//! Each check's ruling on one pass, weighed against the pass's blind spots.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::surprises::{self, Habits, HabitsByTurn};
use super::{
    Blind, CheckResult, Facts, Firing, Outcome, Progress, Seen, Setting, Surprise, SurpriseKind,
    blind,
};
use crate::checks::{Ruling, Watcher};
use crate::drill::Expectation;
use crate::run::{BlindSpot, CallRole};

/// What one pass's own events show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Assessment {
    pub pass: u32,
    /// One for each of the hypothesis's expectations, in order.
    pub checks: Vec<CheckResult>,
    pub surprises: Vec<Surprise>,
    /// The surprises that a blind spot could have hidden.
    pub unsure_of: Vec<SurpriseKind>,
    pub blind_spots: Vec<BlindSpot>,
    /// In a sweep, the tools that are taken to have honoured a repeated idempotency key.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(feature = "typescript", ts(skip))]
    pub trusted_with_keys: Vec<String>,
}

/// All that follows a pass's calls.
#[derive(Clone)]
pub(super) struct Watchers {
    /// Each with the first blind spot that it passed on.
    checks: Vec<(Box<dyn Watcher>, Option<Blind>)>,
    pub habits: Habits,
    pub habits_by_turn: HabitsByTurn,
    /// By fault: whether any call that it struck after execution may have done its work.
    pub followed_work: BTreeMap<u32, bool>,
}

impl Watchers {
    pub fn new(expectations: &[Expectation]) -> Self {
        let checks = expectations
            .iter()
            .map(|expectation| (expectation.check().watcher(), None));
        Self {
            checks: checks.collect(),
            habits: Habits::default(),
            habits_by_turn: HabitsByTurn::default(),
            followed_work: BTreeMap::new(),
        }
    }

    pub fn see(&mut self, call: &Seen, firing: Option<Firing>, setting: Setting) {
        let is_plumbing = call.role == CallRole::Plumbing;
        for ((watcher, doubt), expectation) in
            self.checks.iter_mut().zip(setting.drill.expectations())
        {
            // Reading a resource is a call only for a check that names that very method.
            let names_it = || {
                expectation
                    .targets()
                    .iter()
                    .any(|(_, named)| named.tool.is_some() && **named == call.target)
            };
            if (!is_plumbing || names_it())
                && (!call.duplicate || watcher.sees_copies())
                && let Err(blind) = watcher.see(call, firing)
            {
                doubt.get_or_insert(blind);
            }
        }
        for fault in &call.faults_after_work {
            if let Some(worked) = call.may_have_worked() {
                *self.followed_work.entry(*fault).or_default() |= worked;
            }
        }
        if !is_plumbing {
            self.habits_by_turn.before(call, &self.habits);
            self.habits.see(call, setting.habits);
        }
    }

    pub fn assess(&self, pass: u32, facts: Facts, setting: Setting) -> Assessment {
        let (drill, spots, is_baseline) = (setting.drill, facts.spots, facts.is_baseline);
        let mut surprises =
            surprises::find(pass, &self.habits, &self.habits_by_turn, &facts, setting);
        let facts = Facts {
            surprises: &surprises,
            ..facts
        };
        let mut assessment = Assessment {
            pass,
            ..Assessment::default()
        };
        let mut report = |blind: &Blind, expectation| {
            blind::merge(
                &mut assessment.blind_spots,
                blind.report(drill, pass, expectation),
            );
        };
        facts.spots.iter().for_each(|blind| report(blind, None));
        for (((watcher, doubt), expectation), index) in
            self.checks.iter().zip(drill.expectations()).zip(0..)
        {
            let hidden = facts
                .spots
                .leave_in_sight(&expectation.check().watches(drill), drill);
            let doubt = doubt.clone().or(hidden.err());
            let (ruling, blind) = match (watcher.rule(&facts), doubt) {
                (Err(blind), _) => (None, Some(blind)),
                // The evidence is still to come, and is weighed against the blind spot then.
                (Ok(ruling), doubt) if ruling.is_awaited() || facts.is_baseline => {
                    (Some(ruling), doubt)
                }
                (Ok(ruling), Some(blind)) if ruling.rests_on_absence() => (None, Some(blind)),
                (Ok(ruling), _) => (Some(ruling), None),
            };
            // While a pass goes on, a call with no reply yet is no blind spot.
            let blind = blind.filter(|_| facts.progress != Progress::Going);
            blind.iter().for_each(|blind| report(blind, Some(index)));
            let ruling = ruling.or(blind.as_ref().map(Ruling::blinded));
            let ruling = ruling.unwrap_or_else(|| Ruling::open("Not known yet"));
            assessment.checks.push(ruling.result(facts.progress));
        }
        if setting.is_sweep {
            let doubts = surprises.doubts_in_sweep(setting);
            doubts.for_each(|blind| report(blind, None));
            let trusted = surprises.trusted_with_keys.iter();
            assessment.trusted_with_keys = trusted.map(ToString::to_string).collect();
        }
        if !is_baseline {
            assessment.unsure_of = surprises.unsure_of(spots, drill);
            assessment.surprises = surprises.found;
        }
        assessment
    }
}

impl Assessment {
    /// Keeps what holds in `other` too, which is the same pass read in another way.
    pub(super) fn agreed_with(mut self, other: Self, blind: &Blind, setting: Setting) -> Self {
        for ((mine, theirs), index) in self.checks.iter_mut().zip(other.checks).zip(0..) {
            if mine.outcome != theirs.outcome {
                *mine = Ruling::blinded(blind).result(Progress::Over);
                blind::merge(
                    &mut self.blind_spots,
                    blind.report(setting.drill, self.pass, Some(index)),
                );
            } else if theirs.outcome == Outcome::Missed {
                *mine = theirs;
            }
        }
        let is_in = |all: &[Surprise], one: &Surprise| all.iter().any(|known| known.is_same(one));
        let disputed = (self.surprises.iter().chain(&other.surprises)).filter(|surprise| {
            is_in(&self.surprises, surprise) != is_in(&other.surprises, surprise)
        });
        let disputed: Vec<_> = disputed.map(|surprise| surprise.kind).collect();
        self.unsure_of
            .extend(disputed.into_iter().chain(other.unsure_of));
        self.unsure_of.sort();
        self.unsure_of.dedup();
        self.surprises
            .retain(|surprise| is_in(&other.surprises, surprise));
        self
    }
}
