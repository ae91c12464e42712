//! One call on its way through the proxy, and its entry in the record.

mod admission;
mod delivery;
mod late;
mod outcome;
mod strikes;
mod task;
mod work;

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

use drillbook_core::limits::{BODY_BYTES, MESSAGE_BYTES};
use drillbook_core::run::{
    BlindSpotKind, Call, CallRole, Did, Got, RunEvent, StopSource, ToolResult,
};
use tokio_util::sync::CancellationToken;

pub use admission::Attempt;
pub use delivery::deliver_together;
pub use late::{LateRequest, LateRequests};
pub use strikes::Fate;

use crate::control::{Pass, Strike, text_bytes};
use crate::faults::Pace;
use crate::form::{Form, ReplyNotes};
use crate::link::Link;
use crate::lock;
use crate::model::Said;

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
    /// Fires when an outage cuts the connection that it came on.
    cut: CancellationToken,
    state: Mutex<State>,
    this: Weak<Self>,
}

/// Whether a call goes into the record.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Visibility {
    #[default]
    Shown,
    /// Plumbing, which is worth recording only if it fails, is faulted or was not read.
    IfNotable,
    /// A function named like an MCP tool. It is recorded at its end, unless it calls that tool.
    Withheld,
    /// A function that did, and so is only the model's name for the tool.
    Alias,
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
    /// Set when it is closed: false if the tool still had it then.
    was_answered: Arc<OnceLock<bool>>,
    visibility: Visibility,
    /// A snapshot with much text has been sent.
    is_shown_large: bool,
    /// If it succeeds, it has carried what the proxy cannot read.
    is_opaque: bool,
    /// The reply is a model's stream.
    is_stream: bool,
    /// The addresses in the reply's headers.
    links: String,
    /// The id of a reply that the provider is making in the background.
    pending: Option<String>,
    /// It went to the tool on an HTTP/2 stream.
    is_on_stream: bool,
    needs_copy: bool,
    late: Option<Box<LateRequest>>,
    /// A `raw-reply` fault has written its reply.
    is_raw: bool,
    /// Its request as the tool gets it, where a fault has changed that.
    rewritten: Option<String>,
    pace: Option<Pace>,
    /// What a fault has put in the reply's place, until it is delivered.
    forged: Option<ReplyNotes>,
    /// What became of its reply. One that arrives again meets the same end.
    settled: Option<Fate>,
    /// The model's reply as the agent will get it.
    said: Option<Said>,
}

impl State {
    fn note(&mut self, kind: BlindSpotKind) {
        if let Err(position) = self.call.unseen.binary_search(&kind) {
            self.call.unseen.insert(position, kind);
            self.is_changed = true;
        }
    }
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

    /// The reply is a model's stream.
    pub fn is_stream(&self) -> bool {
        self.state().is_stream
    }

    pub fn is_faulted(&self) -> bool {
        self.state().is_faulted
    }

    pub fn is_raw(&self) -> bool {
        self.state().is_raw
    }

    /// Notes what a fault has made of its arguments or its body.
    pub fn rewritten_as(&self, request: Option<String>) {
        self.state().rewritten = request;
    }

    /// The call, with the request that the tool gets.
    pub fn as_forwarded(&self) -> Call {
        let state = self.state();
        let mut call = state.call.clone();
        if let Some(request) = &state.rewritten {
            call.request.clone_from(request);
        }
        call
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
            drop(state);
            self.strike_in_the_tool();
        }
        may_go
    }

    /// Notes something in it that was not seen or read.
    pub fn note(&self, kind: BlindSpotKind) {
        self.state().note(kind);
    }

    pub fn tell(&self, results: Vec<ToolResult>) {
        self.edit(|call| {
            if let Some(model) = &mut call.model {
                model.told = results;
            }
        });
    }

    /// Sends a snapshot of a call that is still open, if there is news. Each is a copy, so a large
    /// call is shown once, and again only when a fault strikes it.
    pub fn show(&self) {
        let mut state = self.state();
        let is_visible = state.visibility == Visibility::Shown || state.is_faulted;
        if state.is_changed && !state.is_closed && is_visible && !state.is_shown_large {
            (state.is_changed, state.is_shown_large) =
                (false, text_bytes(&state.call) > BODY_BYTES);
            self.pass
                .record(RunEvent::Call(Box::new(state.call.clone())));
        }
    }

    pub fn close(&self) {
        let mut state = self.state();
        if std::mem::replace(&mut state.is_closed, true) {
            return;
        }
        if self.pass.is_recorded() && self.has_given_link(&state) {
            state.note(BlindSpotKind::LinkRoundProxy);
        }
        let mut call = std::mem::take(&mut state.call);
        call.ended_ms = Some(self.pass.elapsed_ms());
        let _ = state.was_answered.set(call.did != Did::Unknown);
        // A stream that is reset carries no more, so the tool cannot say when it is done.
        let is_at_tool = call.did == Did::Unknown && call.role == CallRole::Tool;
        if state.is_on_stream && is_at_tool && self.link.outage().is_none() {
            self.pass.lose_sight_of(state.was_answered.clone());
        }
        // An outage drops the tasks of the connections that it cuts, and may be over by then.
        let is_cut = call.role != CallRole::InProcess
            && (self.link.is_down() || (self.cut.is_cancelled() && !call.duplicate));
        if call.got == Got::Nothing && is_cut && !self.pass.over.is_cancelled() {
            call.got = Got::Disconnected;
        }
        if matches!(call.got, Got::Nothing | Got::Disconnected) && call.delivered.is_none() {
            (call.status, call.retry_after_ms) = (None, None);
        }
        // Older servers answer the probe for the newest protocol with an error, and that is normal.
        let has_failed = (call.did == Did::Failed || call.got == Got::Disconnected)
            && self.tool.as_deref() != Some("server/discover");
        let visibility = state.visibility;
        let is_recorded = match visibility {
            Visibility::Shown | Visibility::Withheld => true,
            Visibility::IfNotable => state.is_faulted || has_failed || !call.unseen.is_empty(),
            Visibility::Alias => false,
        };
        let is_answered =
            call.role == CallRole::Tool && !call.duplicate && call.got != Got::Nothing;
        if is_recorded {
            self.pass.record(RunEvent::Call(Box::new(call)));
        }
        drop(state);
        self.pass.closed(self.id);
        if is_answered {
            self.pass.late.release(Some(&self.link.name), self.id);
        }
        if visibility == Visibility::Withheld
            && !self.pass.over.is_cancelled()
            && let Some(detail) = admission::count_call(&self.link, &self.pass)
        {
            self.link.run.pull_stop(StopSource::Condition, detail);
        }
    }
}

impl Drop for Exchange {
    fn drop(&mut self) {
        self.close();
    }
}

/// As much of a text as an event carries. The record keeps less, once secrets are removed.
fn kept(mut text: String) -> String {
    if text.len() > MESSAGE_BYTES {
        text.truncate(text.floor_char_boundary(MESSAGE_BYTES));
        text.shrink_to_fit();
    }
    text
}
