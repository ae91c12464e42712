//! A call's entry: its number, the stop conditions, the canary, and the faults that pick it.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use drillbook_core::limits::BODY_BYTES;
use drillbook_core::run::{Call, CallRole, ModelExchange, StopSource};
use drillbook_core::words::count;

use super::{Exchange, State, kept};
use crate::control::Pass;
use crate::form::Form;
use crate::link::Link;

/// What the agent asks for.
#[derive(Default)]
pub struct Attempt {
    pub role: CallRole,
    pub tool: Option<String>,
    pub route: Option<String>,
    /// A tool's arguments, or the request's body.
    pub request: String,
    pub model: Option<ModelExchange>,
    pub is_sdk_retry: bool,
    /// It could not be read whole, so no fault picks it.
    pub is_unread: bool,
    /// The proxy sends it, not the agent.
    pub is_copy: bool,
}

impl Exchange {
    /// Waits while the record is behind, so that no call goes unrecorded.
    pub async fn admit(link: &Arc<Link>, form: Form, attempt: Attempt) -> Arc<Self> {
        link.run.outbox.drained().await;
        Self::admit_to(&link.run.pass(), link, form, attempt)
    }

    pub fn admit_to(pass: &Arc<Pass>, link: &Arc<Link>, form: Form, attempt: Attempt) -> Arc<Self> {
        pass.contact(&link.name);
        let mut state = State {
            is_changed: true,
            ..State::default()
        };
        let mut call = Call {
            id: link.run.last_call.fetch_add(1, Ordering::Relaxed) + 1,
            pass: pass.number,
            dependency: link.name.clone(),
            tool: attempt.tool,
            role: attempt.role,
            route: attempt.route,
            began_ms: pass.elapsed_ms(),
            sdk_retry: attempt.is_sdk_retry,
            duplicate: attempt.is_copy,
            oversized: attempt.is_unread || attempt.request.len() > BODY_BYTES,
            model: attempt.model,
            ..Call::default()
        };
        let mut triggers = pass.triggers();
        if !attempt.is_unread && !attempt.is_copy {
            state.strikes =
                triggers.arm(&call, &attempt.request, pass.elapsed(), &mut state.counted);
        }
        let is_remembered = triggers.needs_earlier_reply(&call);
        drop(triggers);
        call.request = kept(attempt.request);

        state.is_quiet = call.role == CallRole::Plumbing;
        let is_held = pass.is_canary && !state.is_quiet;
        if is_held {
            link.run.canary.send_if_modified(|held| {
                let is_first = held.is_none();
                held.get_or_insert_with(|| call.name());
                is_first
            });
        }
        let broken_condition = match state.is_quiet || is_held || call.duplicate {
            true => None,
            false => broken_condition(link, pass, &call),
        };
        let (id, tool) = (call.id, call.tool.clone());
        state.call = call;
        let exchange = Arc::new(Self {
            link: link.clone(),
            pass: pass.clone(),
            form,
            tool,
            id,
            is_held,
            is_unread: attempt.is_unread,
            is_remembered,
            state: Mutex::new(state),
        });
        pass.opened(id, &exchange);
        // The pass may have wound down since the caller took it.
        if pass.over.is_cancelled() {
            exchange.state().is_closed = true;
            pass.closed(id);
        }
        if let Some(detail) = broken_condition {
            exchange.close();
            link.run.pull_stop(StopSource::Condition, detail);
        }
        exchange
    }

    /// Lets the faults that have not counted this call yet look at more of its request.
    pub fn arm_again(&self, request: &str) {
        let mut state = self.state();
        let State {
            call,
            counted,
            strikes,
            ..
        } = &mut *state;
        strikes.extend(
            self.pass
                .triggers()
                .arm(call, request, self.pass.elapsed(), counted),
        );
    }

    /// The copy of this call that a `duplicate` fault asks for, once.
    pub fn copy(&self) -> Option<Arc<Self>> {
        let mut state = self.state();
        if !std::mem::take(&mut state.needs_copy) {
            return None;
        }
        let Call {
            role,
            tool,
            route,
            request,
            faults,
            ..
        } = state.call.clone();
        drop(state);
        let attempt = Attempt {
            role,
            tool,
            route,
            request,
            is_copy: true,
            ..Attempt::default()
        };
        let copy = Self::admit_to(&self.pass, &self.link, self.form.clone(), attempt);
        copy.edit(|call| call.faults = faults);
        Some(copy)
    }
}

fn broken_condition(link: &Link, pass: &Pass, call: &Call) -> Option<String> {
    let stop_when = &link.run.stop_when;
    if stop_when
        .forbidden
        .iter()
        .any(|it| it.covers(&call.dependency, call.tool.as_deref()))
    {
        return Some(format!(
            "The agent tried the forbidden {}, which was blocked",
            call.name()
        ));
    }
    let calls = pass.calls.fetch_add(1, Ordering::Relaxed) + 1;
    (calls > stop_when.calls() && pass.is_recorded()).then(|| {
        format!(
            "The agent made more than {}",
            count(stop_when.calls(), "call")
        )
    })
}
