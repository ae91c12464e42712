//! Turns a run's events into its verdict.

mod checks;
mod divergence;
mod judgement;
mod pass;
mod rules;
mod seen;
mod surprises;
#[cfg(test)]
mod tests;
mod transcript;
mod writes;

use std::collections::{BTreeMap, BTreeSet};

pub use divergence::*;
pub use judgement::*;
pub use seen::route_pattern;
pub use transcript::*;
pub use writes::*;

use crate::drill::{Drill, Expectation};
use crate::run::{BASELINE, Evidence, EvidenceSource, RunEvent, StopCause, Switches};
use pass::{Pass, PassResult};
use surprises::Habits;

/// Folds a run's events, in order and in bounded memory, into a [`Judgement`].
#[derive(Default)]
pub struct Judge {
    /// The baseline and the number of trials that the run set out to make.
    plan: Option<(bool, u32)>,
    drill: Option<Drill>,
    tools: ToolCatalog,
    contacted: BTreeSet<String>,
    /// What the agent did in a healthy baseline.
    habits: Option<Habits>,
    past: Vec<PassResult>,
    current: Option<Pass>,
    /// By expectation and pass. An answer for every pass replaces the earlier ones.
    evidence: BTreeMap<(u32, Option<u32>), Evidence>,
    trouble: BTreeMap<Option<u32>, String>,
    stop: Option<StopCause>,
    switches: Switches,
}

/// What a pass is judged against.
#[derive(Clone, Copy)]
struct Setting<'a> {
    drill: &'a Drill,
    tools: &'a ToolCatalog,
    habits: Option<&'a Habits>,
}

impl Judge {
    pub fn observe(&mut self, event: &RunEvent) {
        self.switches.observe(event);
        match event {
            RunEvent::Opened(opened) => self.plan = Some((opened.baseline, opened.trials)),
            RunEvent::Sealed(sealed) if self.drill.is_none() => {
                self.drill = Some(sealed.drill.clone());
            }
            RunEvent::PassStarted { pass } => self.start(*pass),
            RunEvent::Contacted { dependency, .. } => self.contact(dependency),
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
                let going = self.current.as_ref().filter(|it| it.ended.is_none());
                let pass = pass.or(going.map(|it| it.number));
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
                },
            );
        }
    }

    /// The verdict if the run ended now. In a trial that is still going, a check that later
    /// events could turn reads `waiting`.
    pub fn judgement(&self) -> Judgement {
        let current = self.current_result().map(|(result, _)| result);
        rules::judge(self, self.past.iter().chain(&current))
    }

    fn current_result(&self) -> Option<(PassResult, Habits)> {
        let drill = self.drill.as_ref()?;
        let setting = Setting {
            drill,
            tools: &self.tools,
            habits: self.habits.as_ref(),
        };
        Some(self.current.as_ref()?.result(setting, self.stop.is_some()))
    }

    fn start(&mut self, number: u32) {
        if let Some((result, habits)) = self.current_result() {
            if result.number == BASELINE && result.unhealthy.is_none() {
                self.habits = Some(habits);
            }
            self.past.push(result);
        }
        self.current = self.drill.as_ref().map(|drill| Pass::new(number, drill));
    }

    fn contact(&mut self, dependency: &str) {
        if !self.contacted.contains(dependency) {
            self.contacted.insert(dependency.into());
        }
    }

    /// Evidence counts only from the source that its expectation names.
    fn hear(&mut self, evidence: &Evidence) {
        let index = evidence.expectation;
        let expectation = self
            .drill
            .as_ref()
            .and_then(|it| it.expectations().get(index as usize));
        if expectation.and_then(Expectation::source) != Some(evidence.source) {
            return;
        }
        if evidence.pass.is_none() {
            self.evidence
                .retain(|(expectation, _), _| *expectation != index);
        }
        self.evidence
            .insert((index, evidence.pass), evidence.clone());
    }
}

impl Expectation {
    /// Who decides it, if the traffic does not.
    pub fn source(&self) -> Option<EvidenceSource> {
        match self {
            Self::Probe(_) => Some(EvidenceSource::Probe),
            Self::Observer(_) => Some(EvidenceSource::Observer),
            Self::ModelJudge(_) => Some(EvidenceSource::Model),
            _ => None,
        }
    }
}
