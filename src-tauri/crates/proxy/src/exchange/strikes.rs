//! Carries out the faults that picked a call, moment by moment, in the drill's order.

use std::time::Duration;

use bytes::Bytes;
use drillbook_core::drill::Moment;
use drillbook_core::run::{BlindSpotKind, Did, RunEvent};
use drillbook_core::stand_in::Tape;

use super::Exchange;
use crate::control::Strike;
use crate::faults::{self, Effect, Scene};
use crate::form::{ErrorReply, Form, Reply};
use crate::link::{Outage, OutageKind};

/// How long a tool has a request before it is killed, unless the fault says.
const TIME_TO_BEGIN: Duration = Duration::from_millis(50);

/// What becomes of a request or a reply.
#[derive(Clone, Debug)]
pub enum Fate {
    Pass,
    /// The agent gets this in place of the tool's reply.
    Answer(Box<Reply>),
    Disconnect,
    Silence,
}

impl Exchange {
    /// Decides whether the request is forwarded. A fault may rewrite it.
    pub async fn before(&self, request: &mut Bytes) -> Fate {
        let step = if self.link.run.stopped.is_cancelled() {
            Fate::Disconnect
        } else if self.is_held {
            Fate::Silence
        } else if self.is_unread && self.link.blocks_calls() {
            let message = "Drillbook could not inspect this request, and the drill forbids a tool \
                           of this dependency, so it was not forwarded";
            Fate::Answer(
                self.form
                    .fail(&ErrorReply::of_transport(413, message))
                    .into(),
            )
        } else if self.is_unread && self.link.stand_in.is_some() {
            let message = "Drillbook's stand-in could not read this request";
            self.note(BlindSpotKind::NoStandInAnswer);
            Fate::Answer(
                self.form
                    .fail(&ErrorReply::of_transport(413, message))
                    .into(),
            )
        } else {
            match self.meet_outage().await {
                Fate::Pass => self.strike(Moment::BeforeExecution, request, None).await,
                step => step,
            }
        };
        let refusal = match (&step, &self.link.stand_in) {
            (Fate::Pass, Some(stand_in)) => stand_in.refusal(self),
            _ => None,
        };
        self.settle(refusal.map_or(step, |refusal| Fate::Answer(refusal.into())))
    }

    /// Sets off the faults that strike while the tool is at work on it.
    pub(super) fn strike_in_the_tool(&self) {
        let state = self.state();
        let Some(strike) =
            (state.strikes.iter()).find(|strike| strike.moment == Moment::DuringExecution)
        else {
            return;
        };
        let head_start = strike.fault.by.map_or(TIME_TO_BEGIN, |by| by.duration());
        let (this, pass) = (self.this.clone(), self.pass.clone());
        drop(state);
        self.link.run.spawn(async move {
            if pass.sleep(head_start).await
                && let Some(call) = this.upgrade().filter(|call| call.awaits_reply())
                && call.link.run.gate.still_on().await
                && let Fate::Disconnect = call
                    .strike(Moment::DuringExecution, &mut Bytes::new(), None)
                    .await
            {
                call.settle(Fate::Disconnect);
            }
        });
    }

    /// The tape that its reply goes on, if a real tool's replies are being recorded.
    fn tape(&self) -> Option<&Tape> {
        let is_real = self.link.stand_in.is_none() && self.link.dependency.can_have_stand_in();
        let is_wanted =
            is_real && self.pass.is_recorded() && !matches!(self.form, Form::InProcess | Form::Tcp);
        self.link.run.tape.get().filter(|_| is_wanted)
    }

    /// Records the tool's final reply, and decides what the agent gets.
    pub async fn after(&self, reply: &Reply) -> Fate {
        if let Some(step) = self.state().settled.clone() {
            return step;
        }
        let is_success = self.observe(self.form.read(reply)) == Did::Succeeded;
        if let Some(tape) = self.tape().filter(|_| !self.is_closed()) {
            crate::stand_in::tape(tape, self, reply);
        }
        // A tool that was quicker than its head start dies before its reply gets out.
        let step = match self
            .strike(Moment::DuringExecution, &mut Bytes::new(), None)
            .await
        {
            Fate::Pass => self.meet_outage().await,
            step => step,
        };
        let step = match step {
            Fate::Pass => {
                self.strike(Moment::AfterExecution, &mut Bytes::new(), Some(reply))
                    .await
            }
            step => step,
        };
        if self.is_remembered && is_success && matches!(step, Fate::Pass) {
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
        self.is_remembered
            || self.tape().is_some()
            || !state.strikes.is_empty()
            || state.settled.is_some()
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

    pub fn settle(&self, step: Fate) -> Fate {
        if !matches!(step, Fate::Pass) {
            self.state().settled = Some(step.clone());
        }
        match &step {
            Fate::Answer(reply) => {
                let forged = self.read(reply);
                let mut state = self.state();
                (state.is_stream, state.forged) = (forged.is_stream(), Some(forged));
            }
            Fate::Disconnect => self.disconnected(),
            Fate::Pass | Fate::Silence => {}
        }
        step
    }

    /// Returns whether the call may go on afterwards.
    pub(super) async fn wait(&self, length: Duration) -> bool {
        self.pass.sleep(length).await && self.link.run.gate.still_on().await
    }

    pub async fn meet_outage(&self) -> Fate {
        let Some(outage) = self.link.outage() else {
            return Fate::Pass;
        };
        self.blame(outage.fault);
        self.link.passage().await
    }

    pub(super) async fn strike(
        &self,
        moment: Moment,
        request: &mut Bytes,
        reply: Option<&Reply>,
    ) -> Fate {
        let mut forged: Option<Box<Reply>> = None;
        while let Some(strike) = self.next_strike(|strike| strike.moment == moment) {
            let Some(effect) = self.fire(&strike, request, forged.as_deref().or(reply)) else {
                continue;
            };
            match effect {
                Effect::Wait(length) => {
                    if !self.wait(length).await {
                        return Fate::Disconnect;
                    }
                }
                // Before execution an answer is final. After it, the next fault builds on it.
                Effect::Answer(answer) if reply.is_none() => return Fate::Answer(answer.into()),
                Effect::Answer(answer) => forged = Some(answer.into()),
                Effect::Late(timeout, by) => {
                    self.hold_back(by);
                    return Fate::Answer(timeout.into());
                }
                Effect::Raw(answer) => {
                    self.state().is_raw = true;
                    return Fate::Answer(answer.into());
                }
                Effect::Rewrite(rewritten) => {
                    self.rewritten_as(crate::mcp::arguments_in(&rewritten));
                    *request = rewritten;
                }
                Effect::CrashAgent => {
                    self.pass.crash.due.cancel();
                    self.pass
                        .over
                        .run_until_cancelled(self.pass.crash.done.cancelled())
                        .await;
                    return Fate::Disconnect;
                }
                Effect::Duplicate => self.state().needs_copy = true,
                Effect::Drip(pace) => self.state().pace = Some(pace),
                Effect::Disconnect => return Fate::Disconnect,
                Effect::Silence => return Fate::Silence,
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
                        return Fate::Disconnect;
                    }
                }
            }
            match self.meet_outage().await {
                Fate::Pass if self.pass.over.is_cancelled() => return Fate::Disconnect,
                Fate::Pass => {}
                step => return step,
            }
        }
        forged.map_or(Fate::Pass, Fate::Answer)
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
            random_fraction: strike.random_fraction,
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
