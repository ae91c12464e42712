//! Turns a run's events into its verdict.

mod answer;
mod assessment;
mod baseline;
mod blind;
mod calls;
mod conversation;
mod divergence;
mod evidence;
mod facts;
mod judgement;
mod pass;
mod reply;
mod request;
mod rules;
mod seen;
mod spots;
mod surprises;
mod sweep;
mod tally;
#[cfg(test)]
mod tests;
mod transcript;
mod watch;
mod wire;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

pub use assessment::Assessment;
pub use divergence::*;
pub use judgement::*;
pub use seen::route_pattern;
pub use transcript::*;
pub use wire::WireJudge;
pub use writes::*;

pub(crate) use answer::{Answer, in_turn};
pub(crate) use blind::Blind;
pub(crate) use facts::{Facts, Firing, Progress};
pub(crate) use reply::Receipt;
pub(crate) use request::{Request, hash, is_volatile};
pub(crate) use seen::Seen;
pub(crate) use tally::Tally;
pub(crate) use watch::Watch;

use crate::drill::{Drill, Expectation, Target};
use crate::limits::REFUSED_HOSTS;
use crate::run::{BASELINE, Evidence, RunEvent, StopCause, Switches};
use crate::sweep::SweepLog;
use evidence::Testimony;
use pass::{Pass, PassResult};
use spots::Spots;
use surprises::Habits;

/// Folds a run's events, in order and in bounded memory, into a [`Judgement`].
#[derive(Clone, Default)]
pub struct Judge {
    /// The baseline and the number of trials that the run set out to make.
    plan: Option<(bool, u32)>,
    drill: Option<Drill>,
    tools: ToolCatalog,
    contacted: BTreeSet<String>,
    refused_hosts: BTreeSet<String>,
    /// What the agent did in a healthy baseline.
    habits: Option<Habits>,
    past: Vec<PassResult>,
    current: Option<Pass>,
    testimony: Testimony,
    trouble: BTreeMap<Option<u32>, String>,
    stop: Option<StopCause>,
    switches: Switches,
    sweep: Option<SweepLog>,
}

/// What a pass is judged against.
#[derive(Clone, Copy)]
struct Setting<'a> {
    drill: &'a Drill,
    tools: &'a ToolCatalog,
    habits: Option<&'a Habits>,
    is_sweep: bool,
}

impl Setting<'_> {
    fn reads_arguments_of(self, target: &Target) -> bool {
        self.drill.expectations().iter().any(|expectation| {
            expectation
                .targets()
                .iter()
                .any(|(_, named)| *named == target)
                && !expectation.argument_paths().is_empty()
        })
    }
}

impl Judge {
    pub fn observe(&mut self, event: &RunEvent) {
        self.switches.observe(event);
        self.sweep.iter_mut().for_each(|log| log.observe(event));
        match event {
            RunEvent::Opened(opened) => self.plan = Some((opened.baseline, opened.trials)),
            RunEvent::Sealed(sealed) if self.drill.is_none() => {
                self.drill = Some(sealed.drill.clone());
            }
            RunEvent::SweepOpened(scope) if self.sweep.is_none() => {
                self.sweep = Some(SweepLog::new(scope.clone()));
            }
            RunEvent::PassStarted { pass } => self.start(*pass),
            RunEvent::Contacted { dependency, .. } => self.contact(dependency),
            RunEvent::HostRefused { host, .. } if self.refused_hosts.len() < REFUSED_HOSTS => {
                self.refused_hosts.insert(host.clone());
            }
            RunEvent::ToolsListed {
                dependency, tools, ..
            } => {
                self.contact(dependency);
                self.tools.list(dependency, tools);
            }
            RunEvent::Call(call) => {
                self.contact(&call.dependency);
                self.tools.notice(call);
            }
            RunEvent::Evidence(evidence) => self.hear(evidence),
            RunEvent::Trouble { pass, message } => {
                let going = self.current.as_ref().filter(|pass| pass.is_going());
                let pass = pass.or(going.map(|pass| pass.number));
                self.trouble.entry(pass).or_insert_with(|| message.clone());
            }
            RunEvent::Stopped(stopped) if self.stop.is_none() => {
                self.stop = Some(stopped.cause.clone());
            }
            _ => {}
        }
        if let (Some(drill), Some(pass)) = (&self.drill, &mut self.current) {
            pass.observe(
                event,
                Setting {
                    drill,
                    tools: &self.tools,
                    habits: self.habits.as_ref(),
                    is_sweep: self.sweep.is_some(),
                },
            );
        }
    }

    /// The verdict if the run ended now. In a trial that is still going, a check that later
    /// events could turn reads `waiting`.
    pub fn judgement(&self) -> Judgement {
        let current = self.current_result().map(|(result, _)| result);
        let passes = || self.past.iter().chain(&current);
        self.as_sweep(rules::judge(self, passes()), passes())
    }

    fn setting(&self) -> Option<Setting<'_>> {
        Some(Setting {
            drill: self.drill.as_ref()?,
            tools: &self.tools,
            habits: self.habits.as_ref(),
            is_sweep: self.sweep.is_some(),
        })
    }

    fn current_result(&self) -> Option<(PassResult, Habits)> {
        Some(
            self.current
                .as_ref()?
                .result(self.setting()?, self.stop.is_some()),
        )
    }

    fn start(&mut self, number: u32) {
        if let Some((result, habits)) = self.current_result() {
            if result.assessment.pass == BASELINE && result.unhealthy.is_none() {
                self.habits = Some(habits);
            }
            self.past.push(result);
        }
        if let (Some(log), Some(drill)) = (&self.sweep, &mut self.drill) {
            drill.faults = log.faults_of(number).to_vec();
        }
        self.current = self.setting().map(|setting| Pass::new(number, setting));
    }

    fn contact(&mut self, dependency: &str) {
        if !self.contacted.contains(dependency) {
            self.contacted.insert(dependency.into());
        }
    }

    /// Evidence counts only from the source that its expectation names.
    fn hear(&mut self, evidence: &Evidence) {
        let expectations = self.drill.as_ref().map_or(&[][..], Drill::expectations);
        let expectation = expectations.get(evidence.expectation as usize);
        if expectation.and_then(Expectation::source) == Some(evidence.source) {
            self.testimony.hear(evidence);
        }
    }
}
