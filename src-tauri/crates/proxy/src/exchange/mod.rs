//! One call on its way through the proxy, and its entry in the record.

mod admission;
mod delivery;
mod strikes;
mod work;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use drillbook_core::limits::BODY_BYTES;
use drillbook_core::run::{Call, Did, Got, RunEvent, StopSource, ToolResult};

pub use admission::Attempt;
pub use delivery::deliver_together;
pub use strikes::Step;

use crate::control::{Pass, Strike};
use crate::faults::Pace;
use crate::form::{Form, Reading};
use crate::link::Link;
use crate::lock;
use crate::model::Said;

const CHARACTERS_PER_TOKEN: u64 = 4;

/// Its last snapshot is recorded when it is closed, dropped, or outlived by its pass.
pub struct Exchange {
    pub link: Arc<Link>,
    pub pass: Arc<Pass>,
    pub form: Form,
    pub tool: Option<String>,
    pub id: u64,
    /// The canary holds it.
    is_held: bool,
    is_unread: bool,
    /// A `stale` fault may want its reply later.
    is_remembered: bool,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    call: Call,
    strikes: Vec<Strike>,
    /// The faults that have counted this call.
    counted: Vec<u32>,
    /// The record has not seen its latest change.
    is_changed: bool,
    is_closed: bool,
    is_faulted: bool,
    /// Set when it is closed, unless the tool still had it then.
    is_answered: Arc<AtomicBool>,
    /// Plumbing, which is worth recording only if it fails or is faulted.
    is_quiet: bool,
    needs_copy: bool,
    pace: Option<Pace>,
    /// What a fault has put in the reply's place, until it is delivered.
    forged: Option<Reading>,
    /// What became of its reply. One that arrives again meets the same end.
    settled: Option<Step>,
    /// The model's reply as the agent will get it.
    said: Option<Said>,
}

impl Exchange {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    pub fn edit(&self, change: impl FnOnce(&mut Call)) {
        let mut state = self.state();
        change(&mut state.call);
        state.is_changed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.state().is_closed
    }

    pub fn is_faulted(&self) -> bool {
        self.state().is_faulted
    }

    /// It is at the tool, so its reply may yet come by another stream.
    pub fn awaits_reply(&self) -> bool {
        let state = self.state();
        state.call.did == Did::Unknown && !state.is_closed
    }

    /// Marks it as reaching the tool. Returns false if it was discarded, and must not be sent.
    pub fn forward(&self) -> bool {
        let mut state = self.state();
        let may_go = !state.is_closed && !self.link.run.stopped.is_cancelled();
        if may_go && state.call.did == Did::NotForwarded {
            state.call.did = Did::Unknown;
            state.is_changed = true;
        }
        may_go
    }

    /// Records the tool's own reply.
    pub fn observe(&self, reading: Reading) {
        let mut state = self.state();
        if state.is_closed {
            return;
        }
        let call = &mut state.call;
        call.did = reading.outcome;
        call.oversized |= reading.is_oversized || reading.text.len() > BODY_BYTES;
        call.reply = kept(reading.text);
        (call.status, call.retry_after_ms) = (reading.status, reading.retry_after_ms);
        if let (Some(model), Some(said)) = (&mut call.model, &reading.said) {
            model.text = kept(said.text.clone());
            model.tool_calls = said.tool_calls.clone();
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
            self.pass.in_process.block_forbidden(self, &said);
            self.state().said = Some(said);
        }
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

    pub fn tell(&self, results: Vec<ToolResult>) {
        self.edit(|call| {
            call.model
                .iter_mut()
                .for_each(|model| model.told = results.clone())
        });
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
                call.oversized |= forged.is_oversized || forged.text.len() > BODY_BYTES;
                call.delivered = Some(kept(forged.text));
                (call.status, call.retry_after_ms) = (forged.status, forged.retry_after_ms);
                said = forged.said;
            }
        }
        drop(state);
        self.close();
        if let Some(said) = said {
            self.pass.in_process.asked_for(self, &said);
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

    /// Sends a snapshot of a call that is still open, if there is news.
    pub fn show(&self) {
        let mut state = self.state();
        if state.is_changed && !state.is_closed && (!state.is_quiet || state.is_faulted) {
            state.is_changed = false;
            self.pass
                .record(RunEvent::Call(Box::new(state.call.clone())));
        }
    }

    pub fn close(&self) {
        let mut state = self.state();
        if std::mem::replace(&mut state.is_closed, true) {
            return;
        }
        let mut call = std::mem::take(&mut state.call);
        call.ended_ms = Some(self.pass.elapsed_ms());
        state
            .is_answered
            .store(call.did != Did::Unknown, Ordering::Relaxed);
        // An outage drops the tasks of the connections that it cuts.
        if call.got == Got::Nothing && self.link.is_down() && !self.pass.over.is_cancelled() {
            call.got = Got::Disconnected;
        }
        if matches!(call.got, Got::Nothing | Got::Disconnected) && call.delivered.is_none() {
            (call.status, call.retry_after_ms) = (None, None);
        }
        // Older servers answer the probe for the newest protocol with an error, and that is normal.
        let has_failed = (call.did == Did::Failed || call.got == Got::Disconnected)
            && self.tool.as_deref() != Some("server/discover");
        if !state.is_quiet || state.is_faulted || has_failed {
            self.pass.record(RunEvent::Call(Box::new(call)));
        }
        drop(state);
        self.pass.closed(self.id);
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.close();
    }
}

/// As much of a text as the record keeps.
pub fn kept(mut text: String) -> String {
    if text.len() > BODY_BYTES {
        text.truncate(text.floor_char_boundary(BODY_BYTES));
        text.shrink_to_fit();
    }
    text
}
