//! Carries out the faults that picked a call, moment by moment, in the drill's order.

use std::time::Duration;

use bytes::Bytes;
use drillbook_core::drill::Moment;
use drillbook_core::run::{Did, RunEvent};

use super::Exchange;
use crate::control::Strike;
use crate::faults::{self, Effect, Scene};
use crate::form::{Failure, Reply};
use crate::link::{Outage, OutageKind};

/// What becomes of a request or a reply.
#[derive(Clone, Debug)]
pub enum Step {
    Pass,
    /// The agent gets this in place of the tool's reply.
    Answer(Box<Reply>),
    Disconnect,
    Silence,
}

impl Exchange {
    /// Decides whether the request is forwarded. A fault may rewrite it.
    pub async fn before(&self, request: &mut Bytes) -> Step {
        let step = if self.link.run.stopped.is_cancelled() {
            Step::Disconnect
        } else if self.is_held {
            Step::Silence
        } else if self.is_unread && self.link.blocks_calls() {
            let message = "Drillbook could not inspect this request, and the drill forbids a tool \
                           of this dependency, so it was not forwarded";
            Step::Answer(self.form.fail(&Failure::of_transport(413, message)).into())
        } else {
            match self.meet_outage().await {
                Step::Pass => self.strike(Moment::BeforeExecution, request, None).await,
                step => step,
            }
        };
        self.settle(step)
    }

    /// Records the tool's final reply, and decides what the agent gets.
    pub async fn after(&self, reply: &Reply) -> Step {
        if let Some(step) = self.state().settled.clone() {
            return step;
        }
        let is_success = self.observe(self.form.read(reply)) == Did::Succeeded;
        let step = match self.meet_outage().await {
            Step::Pass => {
                self.strike(Moment::AfterExecution, &mut Bytes::new(), Some(reply))
                    .await
            }
            step => step,
        };
        if self.is_remembered && is_success && matches!(step, Step::Pass) {
            let key = self.reply_key();
            self.pass
                .triggers()
                .earlier_replies
                .insert(key, reply.clone());
        }
        self.settle(step)
    }

    /// Whether its reply must be read whole before any of it goes on.
    pub fn holds_reply(&self) -> bool {
        let state = self.state();
        self.is_remembered || !state.strikes.is_empty() || state.settled.is_some()
    }

    pub fn strikes_at(&self, moment: Moment) -> bool {
        self.state()
            .strikes
            .iter()
            .any(|strike| strike.moment == moment)
    }

    /// No fault slows its reply or breaks it midway.
    pub fn is_delivered_at_once(&self) -> bool {
        !self.strikes_at(Moment::MidReply) && self.state().pace.is_none()
    }

    pub fn settle(&self, step: Step) -> Step {
        if !matches!(step, Step::Pass) {
            self.state().settled = Some(step.clone());
        }
        match &step {
            Step::Answer(reply) => {
                let forged = self.read(reply);
                let mut state = self.state();
                (state.is_stream, state.forged) = (forged.is_stream(), Some(forged));
            }
            Step::Disconnect => self.disconnected(),
            Step::Pass | Step::Silence => {}
        }
        step
    }

    /// Returns whether the call may go on afterwards.
    pub(super) async fn wait(&self, length: Duration) -> bool {
        self.pass.sleep(length).await && self.link.run.gate.still_on().await
    }

    pub async fn meet_outage(&self) -> Step {
        let Some(outage) = self.link.outage() else {
            return Step::Pass;
        };
        self.blame(outage.fault);
        self.link.passage().await
    }

    pub(super) async fn strike(
        &self,
        moment: Moment,
        request: &mut Bytes,
        reply: Option<&Reply>,
    ) -> Step {
        let mut forged: Option<Box<Reply>> = None;
        while let Some(strike) = self.next_strike(|strike| strike.moment == moment) {
            let Some(effect) = self.fire(&strike, request, forged.as_deref().or(reply)) else {
                continue;
            };
            match effect {
                Effect::Wait(length) => {
                    if !self.wait(length).await {
                        return Step::Disconnect;
                    }
                }
                // Before execution an answer is final. After it, the next fault builds on it.
                Effect::Answer(answer) if reply.is_none() => return Step::Answer(answer.into()),
                Effect::Answer(answer) => forged = Some(answer.into()),
                Effect::Rewrite(rewritten) => *request = rewritten,
                Effect::Duplicate => self.state().needs_copy = true,
                Effect::Drip(pace) => self.state().pace = Some(pace),
                Effect::Disconnect => return Step::Disconnect,
                Effect::Silence => return Step::Silence,
                Effect::Outage(kind) => {
                    self.link
                        .begin_outage(
                            &self.pass,
                            Outage {
                                kind,
                                fault: strike.index,
                            },
                        )
                        .await;
                    // The server may be back already, but this call died with it.
                    if kind == OutageKind::Killed && self.link.outage().is_none() {
                        return Step::Disconnect;
                    }
                }
            }
            match self.meet_outage().await {
                Step::Pass if self.pass.over.is_cancelled() => return Step::Disconnect,
                Step::Pass => {}
                step => return step,
            }
        }
        forged.map_or(Step::Pass, Step::Answer)
    }

    pub(super) fn next_strike(&self, is_wanted: impl Fn(&Strike) -> bool) -> Option<Strike> {
        let mut state = self.state();
        let position = state.strikes.iter().position(is_wanted)?;
        Some(state.strikes.remove(position))
    }

    /// The fault's effect, recorded as a firing, unless it is over or has nothing to act on.
    pub(super) fn fire(
        &self,
        strike: &Strike,
        request: &Bytes,
        reply: Option<&Reply>,
    ) -> Option<Effect> {
        let is_live = self
            .pass
            .triggers()
            .is_live(strike.index, self.pass.elapsed());
        if !is_live || self.pass.over.is_cancelled() || self.is_closed() {
            return None;
        }
        let key = self.reply_key();
        let earlier = self.pass.triggers().earlier_replies.get(&key).cloned();
        let scene = Scene {
            form: &self.form,
            request,
            reply,
            earlier,
            roll: strike.roll,
        };
        let effect = faults::effect(&strike.fault, &scene)?;
        self.pass
            .triggers()
            .fired(strike.index, self.pass.elapsed());
        self.blame(strike.index);
        self.pass.record(RunEvent::FaultFired {
            pass: self.pass.number,
            fault: strike.index,
            call: Some(self.id),
            at_ms: self.pass.elapsed_ms(),
        });
        Some(effect)
    }

    fn blame(&self, fault: u32) {
        let mut state = self.state();
        state.is_faulted = true;
        state.is_shown_large &= state.call.faults.contains(&fault);
        drop(state);
        self.edit(|call| {
            if !call.faults.contains(&fault) {
                call.faults.push(fault);
            }
        });
        self.show();
    }

    /// Calls with one key can stand in for each other.
    fn reply_key(&self) -> String {
        let state = self.state();
        let name = self.tool.as_deref().or(state.call.route.as_deref());
        format!("{}.{}", self.link.name, name.unwrap_or_default())
    }
}
