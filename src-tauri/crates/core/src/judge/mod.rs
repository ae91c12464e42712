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
    /// The passes that are going, and any that has ended since the latest began.
    current: Vec<Current>,
    is_side_by_side: bool,
    testimony: Testimony,
    trouble: BTreeMap<Option<u32>, String>,
    stop: Option<StopCause>,
    switches: Switches,
    sweep: Option<SweepLog>,
}

#[derive(Clone)]
struct Current {
    pass: Pass,
    /// In a sweep: the drill with this pass's faults.
    drill: Option<Drill>,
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
            RunEvent::Opened(opened) => {
                self.plan = Some((opened.baseline, opened.trials));
                self.is_side_by_side = opened.jobs.is_some();
            }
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
                let latest = self.current.last().map(|current| &current.pass);
                let going = latest.filter(|pass| pass.is_going() && !self.is_side_by_side);
                let pass = pass.or(going.map(|pass| pass.number));
                self.trouble.entry(pass).or_insert_with(|| message.clone());
            }
            RunEvent::Stopped(stopped) if self.stop.is_none() => {
                self.stop = Some(stopped.cause.clone());
            }
            _ => {}
        }
        let own = (self.current.iter_mut()).find(|own| event.pass() == Some(own.pass.number));
        if let (Some(sealed), Some(Current { pass, drill })) = (&self.drill, own) {
            pass.observe(
                event,
                Setting {
                    drill: drill.as_ref().unwrap_or(sealed),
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
        let current = self.current.iter().filter_map(|own| self.result_of(own));
        let current: Vec<_> = current.map(|(result, _)| result).collect();
        let mut passes: Vec<_> = self.past.iter().chain(&current).collect();
        passes.sort_by_key(|result| result.assessment.pass);
        let judgement = rules::judge(self, passes.iter().copied());
        self.as_sweep(judgement, passes.into_iter())
    }

    fn setting<'a>(&'a self, own: Option<&'a Drill>) -> Option<Setting<'a>> {
        Some(Setting {
            drill: own.or(self.drill.as_ref())?,
            tools: &self.tools,
            habits: self.habits.as_ref(),
            is_sweep: self.sweep.is_some(),
        })
    }

    fn result_of(&self, current: &Current) -> Option<(PassResult, Habits)> {
        let setting = self.setting(current.drill.as_ref())?;
        Some(current.pass.result(setting, self.stop.is_some()))
    }

    fn current_result(&self, pass: u32) -> Option<PassResult> {
        let own = self.current.iter().find(|own| own.pass.number == pass)?;
        Some(self.result_of(own)?.0)
    }

    fn start(&mut self, number: u32) {
        for earlier in std::mem::take(&mut self.current) {
            if self.is_side_by_side && earlier.pass.is_going() {
                self.current.push(earlier);
            } else if let Some((result, habits)) = self.result_of(&earlier) {
                if result.assessment.pass == BASELINE && result.unhealthy.is_none() {
                    self.habits = Some(habits);
                }
                self.past.push(result);
            }
        }
        let swept = self.sweep.as_ref().zip(self.drill.as_ref());
        let drill = swept.map(|(log, sealed)| Drill {
            faults: log.faults_of(number).to_vec(),
            ..sealed.clone()
        });
        let setting = self.setting(drill.as_ref());
        if let Some(pass) = setting.map(|setting| Pass::new(number, setting)) {
            self.current.push(Current { pass, drill });
        }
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
