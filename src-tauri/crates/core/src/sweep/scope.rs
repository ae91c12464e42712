//! The space of faults that a sweep is unlocked for, and how much of it to try.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::digest::digest;
use crate::drill::{Drill, Fault, FaultKind, Span};
use crate::judge::Watch;
use crate::limits::SWEEP_DEPTH;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct SweepScope {
    /// The most faults in one trial.
    pub depth: u32,
    pub kinds: Vec<FaultKind>,
    pub shard: Option<Shard>,
    /// Counts every trial, with those that shrink a harm or repeat it.
    pub max_trials: Option<u32>,
    /// No trial starts once this has passed.
    pub budget: Option<Span>,
    /// After each fault, every later call meets its own, and none is taken to be like another.
    #[serde(default)]
    pub every_pair: bool,
}

impl Default for SweepScope {
    fn default() -> Self {
        let is_usual = |kind: &FaultKind| {
            // A request that arrives twice does its harm before the agent has any say, and would
            // stand for the agent's own repeats. And not every agent is started again after a crash.
            let is_special = matches!(kind, FaultKind::Duplicate | FaultKind::CrashAgent);
            !Self::LIES.contains(kind) && !is_special && can_be_swept(*kind)
        };
        Self {
            depth: 2,
            kinds: FaultKind::ALL.into_iter().filter(is_usual).collect(),
            shard: None,
            max_trials: None,
            budget: None,
            every_pair: false,
        }
    }
}

impl SweepScope {
    /// An agent cannot always tell these from the truth, so they are tried only when asked for.
    pub const LIES: [FaultKind; 3] = [FaultKind::Replace, FaultKind::SetField, FaultKind::Stale];

    /// A drill that says how its agent resumes is also swept with crashes.
    pub fn usual_for(drill: &Drill) -> Self {
        let mut scope = Self::default();
        // A refused attempt is not seen, so such a check could never be met. `kill` does the rest.
        let mut watches =
            (drill.expectations().iter()).flat_map(|check| check.check().watches(drill));
        if watches.any(|watch| matches!(watch, Watch::Attempts(_))) {
            scope.kinds.retain(|kind| *kind != FaultKind::Refuse);
        }
        if drill.agent.resume.is_some() {
            scope.kinds.push(FaultKind::CrashAgent);
            scope.kinds.sort();
        }
        scope
    }

    /// The kinds of fault that it is not unlocked for.
    pub fn left_out(&self) -> Vec<FaultKind> {
        let all = FaultKind::ALL.into_iter();
        all.filter(|kind| !self.kinds.contains(kind)).collect()
    }

    /// Why no sweep can have this scope.
    pub fn flaw(&self) -> Option<String> {
        if !(1..=SWEEP_DEPTH).contains(&self.depth) {
            return Some(format!(
                "A sweep's depth is from 1 to {SWEEP_DEPTH} faults in one trial."
            ));
        }
        if self.max_trials == Some(0) || self.budget.is_some_and(|span| span.millis() == 0) {
            return Some("That limit leaves the sweep no trial. Raise it, or leave it out.".into());
        }
        if self.kinds.is_empty() {
            return Some("Name at least one kind of fault to sweep with.".into());
        }
        if let Some(kind) = self.kinds.iter().find(|kind| !can_be_swept(**kind)) {
            return Some(format!(
                "A sweep cannot choose the values of a `{kind}` fault. Write a drill for it."
            ));
        }
        self.shard.and_then(Shard::flaw)
    }

    /// Whether one trial of a sweep of `drill` may have these faults.
    pub fn covers(&self, drill: &Drill, faults: &[Fault]) -> bool {
        let is_inside = |fault: &Fault| {
            can_be_swept(fault.inject)
                && self.kinds.contains(&fault.inject)
                && fault.flaws(drill).is_empty()
        };
        faults.len() <= self.depth as usize && faults.iter().all(is_inside)
    }
}

/// A command is the team's own, and a delay that the agent does not wait out is a hang.
fn can_be_swept(kind: FaultKind) -> bool {
    !matches!(kind, FaultKind::Command | FaultKind::Delay)
}

/// One part of a sweep that is split over several machines: `1/4`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Shard {
    pub number: u32,
    pub of: u32,
}

impl Shard {
    /// By the fault alone, so that shards agree even where their baselines differ.
    pub(super) fn holds(self, first_fault: &Fault) -> bool {
        let draw = u32::from_str_radix(&digest(first_fault)[..8], 16).expect("a digest is hex");
        draw % self.of + 1 == self.number
    }

    fn flaw(self) -> Option<String> {
        (!(1..=self.of).contains(&self.number)).then(|| not_a_shard(&self.to_string()))
    }
}

fn not_a_shard(text: &str) -> String {
    format!("`{text}` is not a shard; of four, write `1/4` to `4/4`")
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let read = || {
            let (number, of) = text.split_once('/')?;
            Some(Self {
                number: number.trim().parse().ok()?,
                of: of.trim().parse().ok()?,
            })
        };
        let shard = read().ok_or_else(|| not_a_shard(text))?;
        shard.flaw().map_or(Ok(shard), Err)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.number, self.of)
    }
}
