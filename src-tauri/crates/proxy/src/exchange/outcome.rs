//! Records what the tool did, and apart from that, what the agent got.

use std::sync::atomic::Ordering;

use drillbook_core::drill::Arguments;
use drillbook_core::json;
use drillbook_core::limits::{CHARACTERS_PER_TOKEN, MESSAGE_BYTES};
use drillbook_core::run::{BlindSpotKind, CallRole, Did, Got, StopSource};

use super::{Exchange, Visibility, kept};
use crate::form::{Form, Reply, ReplyNotes};
use crate::wire::text;

impl Exchange {
    /// Reads a reply in the call's form, and by the dependency's `failed_when`.
    pub(super) fn read(&self, reply: &Reply) -> ReplyNotes {
        let mut reading = self.form.read(reply);
        self.apply_failed_when(&mut reading);
        reading
    }

    fn apply_failed_when(&self, reading: &mut ReplyNotes) {
        let Some(conditions) = &self.link.failed_when else {
            return;
        };
        let is_listing = matches!(&self.form, Form::Mcp(form) if form.is_listing());
        if reading.outcome != Did::Succeeded || is_listing {
            return;
        }
        let body = reading.body.as_deref().map(text);
        let body = body.as_ref().unwrap_or(&reading.text);
        let whole = Arguments::read(body, None, &Default::default());
        // A stream, or a result of several blocks, has a document on each line.
        let mut lines = body
            .lines()
            .filter_map(|line| json::read(line.strip_prefix("data:").unwrap_or(line)));
        let has_failed = match whole.unparsed {
            false => conditions.fit(&whole),
            true => {
                lines.any(|document| conditions.fit(&document.into()))
                    || conditions.fit(&serde_json::Value::from(body.as_str()).into())
            }
        };
        if has_failed {
            reading.outcome = Did::Failed;
        }
    }

    /// Records the tool's own reply. Returns what the tool did.
    pub fn observe(&self, mut reading: ReplyNotes) -> Did {
        self.apply_failed_when(&mut reading);
        let outcome = reading.outcome;
        if self.is_closed() {
            return outcome;
        }
        let pending = self
            .follow_background(&mut reading)
            .or_else(|| self.follow_task(&mut reading));
        let mut state = self.state();
        state.is_stream = reading.is_stream();
        (state.pending, state.links) = (pending, reading.links);
        if state.is_opaque && reading.outcome == Did::Succeeded {
            reading
                .unseen
                .extend([BlindSpotKind::UnreadRequest, BlindSpotKind::UnreadReply]);
        }
        if reading.is_oversized || reading.text.len() > MESSAGE_BYTES {
            state.call.oversized = true;
            reading.unseen.insert(BlindSpotKind::UnreadReply);
        }
        reading.unseen.into_iter().for_each(|kind| state.note(kind));
        let call = &mut state.call;
        (call.did, call.replayed) = (reading.outcome, call.replayed || reading.is_replayed);
        call.reply = kept(reading.text);
        (call.status, call.retry_after_ms) = (reading.status, reading.retry_after_ms);
        if let (Some(model), Some(said)) = (&mut call.model, &reading.said) {
            model.text = said.text();
            model.tool_calls = said.calls.iter().map(|call| call.request.clone()).collect();
            (model.input_tokens, model.output_tokens) = (said.input_tokens, said.output_tokens);
        }
        let characters = call.request.len() + call.reply.len();
        state.is_changed = true;
        drop(state);
        if let Some(said) = reading.said {
            // A stream may report no usage, and the limit must hold all the same.
            self.spend(match said.input_tokens.saturating_add(said.output_tokens) {
                0 => characters as u64 / CHARACTERS_PER_TOKEN,
                reported => reported,
            });
            self.pass.functions.heard(self, &said);
            self.state().said = Some(said);
        }
        outcome
    }

    /// Sees that a reply made in the background counts once, on the call that asked for it.
    /// Returns the id of a reply that is yet to be finished.
    fn follow_background(&self, reading: &mut ReplyNotes) -> Option<String> {
        let said = reading.said.as_ref()?;
        let is_poll = matches!(&self.form, Form::Model(form) if form.is_poll);
        let is_unfinished = said.is_pending || (is_poll && reading.outcome == Did::Unknown);
        if is_unfinished && !self.pass.functions.sees_forbidden(self, said) {
            return reading.said.take()?.id.filter(|_| !is_poll);
        }
        match said
            .id
            .as_ref()
            .and_then(|id| self.pass.background.finish(id))
        {
            _ if !is_poll => {}
            // It was asked for in another pass, so this poll is all that there is to record.
            None => self.state().visibility = Visibility::Shown,
            Some(waiting) => {
                let finished = std::mem::take(reading);
                (reading.outcome, reading.status) = (Did::Succeeded, finished.status);
                if let Some(waiting) = waiting {
                    waiting.observe(finished);
                    waiting.delivered();
                }
            }
        }
        None
    }

    fn spend(&self, tokens: u64) {
        let run = &self.link.run;
        let spent = self
            .pass
            .tokens
            .fetch_add(tokens, Ordering::Relaxed)
            .saturating_add(tokens);
        if let Some(limit) = run.stop_when.tokens.filter(|limit| spent > *limit)
            && self.pass.is_recorded()
        {
            run.pull_stop(
                StopSource::Condition,
                format!("The agent used more than {limit} tokens"),
            );
        }
    }

    /// Records that the agent gets the reply, or what a fault made of it, and closes the call.
    pub fn delivered(&self) {
        if self.link.run.stopped.is_cancelled() {
            return self.disconnected();
        }
        let mut state = self.state();
        let mut said = state.said.take();
        match state.forged.take() {
            None => state.call.got = Got::Same,
            Some(forged) => {
                let call = &mut state.call;
                call.got = if forged.outcome == Did::Failed {
                    Got::Error
                } else {
                    Got::Altered
                };
                call.oversized |= forged.is_oversized || forged.text.len() > MESSAGE_BYTES;
                call.delivered = Some(kept(forged.text));
                (call.status, call.retry_after_ms) = (forged.status, forged.retry_after_ms);
                (said, state.links, state.pending) = (forged.said, forged.links, None);
            }
        }
        let pending = state
            .pending
            .clone()
            .filter(|_| !state.is_closed && !self.pass.over.is_cancelled());
        drop(state);
        if let (Some(id), Some(this)) = (pending, self.this.upgrade()) {
            return self.pass.background.wait_for(&id, this);
        }
        self.close();
        if let Some(said) = said {
            self.pass.functions.asked_for(self, &said);
        }
    }

    /// Records that the agent's connection breaks, and closes the call.
    pub fn disconnected(&self) {
        // What the end of a pass discards was never answered; nobody is there to see it break.
        if !self.pass.over.is_cancelled() {
            self.edit(|call| call.got = Got::Disconnected);
        }
        self.close();
    }

    /// Whether what reached the agent shows it a way round the proxy.
    pub(super) fn has_given_link(&self, state: &super::State) -> bool {
        let (call, upstreams) = (&state.call, &self.link.run.upstreams);
        let has_arrived = !matches!(call.got, Got::Nothing | Got::Disconnected);
        call.role != CallRole::InProcess
            && state.visibility == Visibility::Shown
            && (upstreams.are_in(call.received())
                || (has_arrived && upstreams.are_in(&state.links)))
    }
}
