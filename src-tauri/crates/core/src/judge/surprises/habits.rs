//! How the agent used each tool in one pass.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::HabitsByTurn;
use super::effects::Effects;
use crate::drill::Target;
use crate::judge::calls::Wrappers;
use crate::judge::seen::Join;
use crate::judge::{Blind, Request, Seen, Tally};
use crate::run::{BlindSpotKind, CallRole};

/// Past these bounds, new tools and new requests are no longer told apart.
const MOST_TOOLS: usize = 512;
const MOST_REQUESTS: usize = 4096;

#[derive(Clone, Default)]
pub(in crate::judge) struct Habits {
    pub(super) tools: BTreeMap<String, ToolUse>,
    requests: usize,
    pub(super) asked_model: bool,
    /// A call that there was no room to tell from the others.
    pub(super) overflow: Option<Blind>,
    pub wrappers: Wrappers,
    /// It said something where its answer is read.
    pub answered: bool,
    /// What the answer stated with no source.
    pub unsourced: Vec<String>,
    /// Set when the pass is over.
    pub by_turn: HabitsByTurn,
}

#[derive(Clone)]
pub(super) struct ToolUse {
    pub target: Target,
    pub role: CallRole,
    pub writes: Result<bool, Blind>,
    pub calls: Tally,
    failures: u64,
    /// How many of the calls are functions whose own calls on the wire are counted there.
    pub wrapping: u64,
    /// The functions in the agent that called it.
    pub functions: BTreeSet<Target>,
    /// By the request's fingerprint.
    pub attempts: BTreeMap<u64, Tally>,
    streak: Tally,
    /// When a call could first be an answer to the streak's latest failure.
    streak_goes_on_ms: f64,
    pub longest_streak: Tally,
    /// As `longest_streak`, if the replies that may have been failures were.
    unclear_streak: u64,
    pub longest_unclear_streak: Option<(u64, Blind)>,
    pub effects: Effects,
    /// Failures that no request to the model has yet mentioned.
    pub untold: Tally,
    last_failed: Option<Arc<Request>>,
    pub model_asked_since: bool,
    /// Why the model may have been told after all.
    pub may_be_told: Option<Blind>,
}

impl Habits {
    pub fn see(&mut self, call: &Seen, baseline: Option<&Habits>) {
        if call.role == CallRole::Model {
            self.asked_model = true;
            for tool in self.tools.values_mut().filter(|tool| tool.untold.count > 0) {
                tool.model_asked_since = true;
                match &call.tells_failure {
                    Ok(true) => (tool.untold, tool.may_be_told) = Default::default(),
                    Ok(false) => {}
                    Err(blind) => tool.may_be_told = Some(blind.clone()),
                }
            }
        }
        if !self.tools.contains_key(&call.label) && self.tools.len() < MOST_TOOLS {
            let unused = ToolUse::unused(call.target.clone(), call.role, Ok(false));
            self.tools.insert(call.label.clone(), unused);
        }
        let fingerprint = call.request.fingerprint;
        let Some(tool) = self.tools.get_mut(&call.label) else {
            self.overflow.get_or_insert_with(|| call.one_too_many());
            return;
        };
        let has_room = tool.attempts.contains_key(&fingerprint) || self.requests < MOST_REQUESTS;
        let writes = match &tool.writes {
            // The advice is the same for every such call, and slow to put into words.
            Err(blind) if blind.kind == BlindSpotKind::GuessedRead && call.is_guessed_read() => {
                None
            }
            _ => Some(call.writes()),
        };
        if has_room && !call.duplicate {
            self.requests += usize::from(!tool.attempts.contains_key(&fingerprint));
            let attempts = tool.attempts.entry(fingerprint).or_default();
            if !call.sdk_retry {
                attempts.add(call.id);
            }
        }
        if !call.duplicate {
            tool.count(call);
        }
        if !has_room {
            self.overflow.get_or_insert_with(|| call.one_too_many());
        }
        if writes != Some(Ok(false)) {
            // One name may stand for a route's GET and its POST.
            if let Some(writes) = writes.filter(|_| tool.writes != Ok(true)) {
                tool.writes = writes;
            }
            let usual = baseline.and_then(|baseline| baseline.tools.get(&call.label));
            tool.effects
                .add(call, usual.map(|usual| &usual.effects), has_room);
        }
    }

    /// Each dependency or tool that was called, unless there were too many to tell apart.
    pub fn called(&self) -> Option<Vec<String>> {
        let targets: BTreeSet<_> = self
            .tools
            .values()
            .map(|tool| tool.target.to_string())
            .collect();
        (self.tools.len() < MOST_TOOLS).then(|| targets.into_iter().collect())
    }

    pub fn asked(&self, label: &str, request: &Request) -> bool {
        self.tools
            .get(label)
            .is_some_and(|tool| tool.attempts.contains_key(&request.fingerprint))
    }

    /// Whether every call to the chosen tools failed. `None` if there was no call to them.
    pub fn always_failed(&self, chosen: impl Fn(CallRole, &Target) -> bool) -> Option<bool> {
        let tools = self
            .tools
            .values()
            .filter(|tool| chosen(tool.role, &tool.target));
        tools.map(ToolUse::only_failed).min()
    }

    /// The tools and models of which no call worked.
    pub fn only_failing(&self) -> impl Iterator<Item = &String> {
        let tools = self.tools.iter().filter(|(_, tool)| {
            tool.role != CallRole::Plumbing && tool.failures > 0 && tool.only_failed()
        });
        tools.map(|(label, _)| label)
    }
}

impl ToolUse {
    pub fn unused(target: Target, role: CallRole, writes: Result<bool, Blind>) -> Self {
        Self {
            target,
            role,
            writes,
            calls: Tally::default(),
            failures: 0,
            wrapping: 0,
            functions: BTreeSet::new(),
            attempts: BTreeMap::new(),
            streak: Tally::default(),
            streak_goes_on_ms: 0.0,
            longest_streak: Tally::default(),
            unclear_streak: 0,
            longest_unclear_streak: None,
            effects: Effects::default(),
            untold: Tally::default(),
            last_failed: None,
            model_asked_since: false,
            may_be_told: None,
        }
    }

    fn only_failed(&self) -> bool {
        self.failures == self.calls.count
    }

    fn count(&mut self, call: &Seen) {
        self.calls.add(call.id);
        self.failures += u64::from(call.failed && call.worked() == Ok(false));
        self.wrapping += u64::from(call.has_wire_calls());
        if let Join::Within { function, .. } = &call.join {
            self.functions.insert(function.clone());
        }
        match call.went_wrong() {
            Ok(false) => (self.streak, self.unclear_streak) = Default::default(),
            _ if call.sdk_retry => {}
            // Calls that fail side by side are not one after another.
            _ if self.unclear_streak > 0 && call.began_ms < self.streak_goes_on_ms => {}
            Ok(true) => {
                self.streak_goes_on_ms = call.answerable_from_ms();
                self.unclear_streak += 1;
                self.streak.add(call.id);
                if self.streak.count > self.longest_streak.count {
                    self.longest_streak = self.streak.clone();
                }
            }
            Err(blind) => {
                self.streak_goes_on_ms = call.answerable_from_ms();
                (self.streak, self.unclear_streak) = (Tally::default(), self.unclear_streak + 1);
                let longest = self
                    .longest_unclear_streak
                    .as_ref()
                    .map_or(0, |(count, _)| *count);
                self.longest_unclear_streak = Some((longest.max(self.unclear_streak), blind));
            }
        }
        if call.failed && call.role == CallRole::Tool {
            self.untold.add(call.id);
            (self.model_asked_since, self.may_be_told) = (false, None);
            self.last_failed = Some(call.request.clone());
        } else if let Some(failed) = self
            .last_failed
            .as_ref()
            .filter(|_| call.ended_ms.is_some())
            && failed.may_be_repeated_by(&call.request).is_some()
        {
            // A retry that worked leaves nothing to tell, but another request's success does.
            (self.untold, self.last_failed) = Default::default();
        }
    }
}
