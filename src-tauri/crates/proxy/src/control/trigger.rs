//! Which faults strike which calls.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use drillbook_core::drill::{Arguments, Calls, Conditions, Fault, FaultKind, Moment};
use drillbook_core::run::{Call, CallRole};
use regex::Regex;
use tokio::sync::watch;

use crate::form::Reply;

/// A fault that has picked a call, and waits for its moment.
#[derive(Clone)]
pub struct Strike {
    pub index: u32,
    pub fault: Arc<Fault>,
    pub moment: Moment,
    /// From 0 to 1, out of the seed, for whatever the fault varies.
    pub random_fraction: f64,
}

#[derive(Default)]
pub struct Triggers {
    all: Vec<Trigger>,
    switches: Option<watch::Receiver<HashMap<u32, bool>>>,
    /// The conversation's turn, if there is one.
    pub turn: Option<u32>,
    /// The agent is in its second life, which no fault crashes.
    has_crashed: bool,
    /// The latest real reply of each tool that a `stale` fault targets.
    pub earlier_replies: HashMap<String, Reply>,
}

struct Trigger {
    index: u32,
    fault: Arc<Fault>,
    seed: u64,
    when: Option<Result<Conditions, String>>,
    matches: Option<Regex>,
    is_waiting_for_other: bool,
    counted: u64,
    counted_by_tool: HashMap<Option<String>, u64>,
    first_fired: Option<Duration>,
}

impl Triggers {
    pub fn new(
        faults: &[Fault],
        seed: u32,
        pass: u32,
        switches: watch::Receiver<HashMap<u32, bool>>,
    ) -> Self {
        let all = faults.iter().zip(0..).map(|(fault, index)| Trigger {
            index,
            fault: Arc::new(fault.clone()),
            seed: mix(mix(mix(0, seed.into()), pass.into()), index.into()),
            when: fault.when.as_ref().map(Conditions::new),
            matches: fault
                .matches
                .as_deref()
                .and_then(|pattern| Regex::new(pattern).ok()),
            is_waiting_for_other: fault.after.is_some(),
            counted: 0,
            counted_by_tool: HashMap::new(),
            first_fired: None,
        });
        Self {
            all: all.collect(),
            switches: Some(switches),
            ..Self::default()
        }
    }

    /// Counts `call` toward each fault that it qualifies for and is not yet `counted` by, and
    /// returns those that pick it.
    pub fn arm(
        &mut self,
        call: &Call,
        request: &str,
        now: Duration,
        counted: &mut Vec<u32>,
    ) -> Vec<Strike> {
        let mut strikes = Vec::new();
        for position in 0..self.all.len() {
            let is_live = self.is_live(position as u32, now);
            let trigger = &mut self.all[position];
            if is_live
                && trigger.covers(call)
                && !counted.contains(&trigger.index)
                && trigger.fits(call, request)
            {
                counted.push(trigger.index);
                strikes.extend(trigger.count(call));
            }
            let other = trigger.fault.after.as_ref();
            if other.is_some_and(|other| other.covers(&call.dependency, call.tool.as_deref()))
                && (call.role != CallRole::Plumbing
                    || other.is_some_and(|other| other.tool.is_some()))
            {
                trigger.is_waiting_for_other = false;
            }
        }
        strikes
    }

    pub fn is_live(&self, fault: u32, now: Duration) -> bool {
        let Trigger {
            fault: declared,
            is_waiting_for_other,
            ..
        } = &self.all[fault as usize];
        let switch = self
            .switches
            .as_ref()
            .and_then(|switches| switches.borrow().get(&fault).copied());
        let is_spent = self.has_crashed && declared.inject == FaultKind::CrashAgent;
        switch.unwrap_or(!declared.manual)
            && !is_waiting_for_other
            && !self.is_out_of_turn(fault)
            && !is_spent
            && declared.from.is_none_or(|from| now >= from.duration())
            && self.ends_at(fault).is_none_or(|end| now < end)
    }

    pub fn is_out_of_turn(&self, fault: u32) -> bool {
        let own = self
            .all
            .get(fault as usize)
            .and_then(|trigger| trigger.fault.turn);
        own.is_some() && own != self.turn
    }

    pub fn fired(&mut self, fault: u32, now: Duration) {
        self.has_crashed |= self.all[fault as usize].fault.inject == FaultKind::CrashAgent;
        self.all[fault as usize].first_fired.get_or_insert(now);
    }

    /// When a fault that has fired runs out, counted from the start of the pass.
    pub fn ends_at(&self, fault: u32) -> Option<Duration> {
        let trigger = &self.all[fault as usize];
        Some(trigger.first_fired? + trigger.fault.lasts?.duration())
    }

    /// Gives a fault that is switched on again its whole time again.
    pub fn renew(&mut self, fault: u32) {
        if let Some(trigger) = self.all.get_mut(fault as usize) {
            trigger.first_fired = None;
        }
    }

    pub fn has_command_for(&self, dependency: &str) -> bool {
        self.faults().any(|fault| {
            fault.inject == FaultKind::Command && fault.target.dependency == dependency
        })
    }

    pub fn needs_earlier_reply(&self, call: &Call) -> bool {
        self.all
            .iter()
            .any(|trigger| trigger.fault.inject == FaultKind::Stale && trigger.covers(call))
    }

    fn faults(&self) -> impl Iterator<Item = &Fault> {
        self.all.iter().map(|trigger| &*trigger.fault)
    }
}

impl Trigger {
    fn covers(&self, call: &Call) -> bool {
        let (target, tool) = (&self.fault.target, call.tool.as_deref());
        if target.dependency != call.dependency || self.fault.inject == FaultKind::Command {
            return false;
        }
        match (call.role, target.tool.as_deref()) {
            (CallRole::Tool | CallRole::Model, None) => true,
            (_, None) => false,
            (CallRole::Plumbing, _) if self.edits_listing(call) => true,
            // A client that finds discovery failing falls back to `initialize`, so fail both.
            (CallRole::Plumbing, Some("initialize")) if tool == Some("server/discover") => true,
            (_, named) => named == tool,
        }
    }

    fn edits_listing(&self, call: &Call) -> bool {
        matches!(
            self.fault.inject,
            FaultKind::MissingTool | FaultKind::ChangedSchema
        ) && call.role == CallRole::Plumbing
            && call.tool.as_deref() == Some("tools/list")
    }

    fn fits(&self, call: &Call, request: &str) -> bool {
        if self
            .matches
            .as_ref()
            .is_some_and(|pattern| !pattern.is_match(request))
        {
            return false;
        }
        let arguments = || Arguments::read(request, call.query.as_deref(), &call.headers);
        self.when
            .as_ref()
            .is_none_or(|when| when.as_ref().is_ok_and(|when| when.fit(&arguments())))
    }

    fn count(&mut self, call: &Call) -> Option<Strike> {
        self.counted += 1;
        // Counting each tool apart keeps the draw the same when parallel calls change places.
        let of_tool = self.counted_by_tool.entry(call.tool.clone()).or_default();
        *of_tool += 1;
        let tool = call.tool.iter().flat_map(|name| name.bytes());
        let draw = mix(
            tool.fold(self.seed, |hash, byte| mix(hash, byte.into())),
            *of_tool,
        );
        let is_picked = self
            .fault
            .calls
            .unwrap_or(Calls::ALL)
            .contains(self.counted)
            && fraction(draw) < self.fault.chance.unwrap_or(1.0);
        is_picked.then(|| Strike {
            index: self.index,
            fault: self.fault.clone(),
            moment: self.moment(call),
            random_fraction: fraction(mix(draw, 1)),
        })
    }

    fn moment(&self, call: &Call) -> Moment {
        match (self.fault.inject, self.fault.moment()) {
            _ if self.edits_listing(call) || call.role == CallRole::InProcess => {
                Moment::AfterExecution
            }
            // These rewrite the reply from its middle on, and leave its delivery alone.
            (FaultKind::Error | FaultKind::Truncate, Moment::MidReply) => Moment::AfterExecution,
            (_, moment) => moment,
        }
    }
}

/// One step of SplitMix64. A recorded seed must mean the same in every later version, which no
/// library's generator promises.
fn mix(state: u64, value: u64) -> u64 {
    let mut bits = (state ^ value).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}

fn fraction(bits: u64) -> f64 {
    (bits >> 11) as f64 / (1u64 << 53) as f64
}
