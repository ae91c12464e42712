//! A call's entry: its number, the stop conditions, the canary, and the faults that pick it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use drillbook_core::drill::Arguments;
use drillbook_core::run::{BlindSpotKind, Call, CallRole, Did, MadeBy, ModelExchange, StopSource};
use drillbook_core::words::count;

use super::{Exchange, State, Visibility, kept};
use crate::control::Pass;
use crate::form::Form;
use crate::functions::Caller;
use crate::link::Link;

/// What the agent asks for.
#[derive(Default)]
pub struct Attempt {
    pub role: CallRole,
    pub tool: Option<String>,
    pub route: Option<String>,
    /// A tool's arguments, or the request's body.
    pub request: String,
    pub query: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub credentials: Vec<String>,
    pub model: Option<ModelExchange>,
    pub unseen: BTreeSet<BlindSpotKind>,
    pub is_sdk_retry: bool,
    /// It could not be read whole, so no fault picks it.
    pub is_unread: bool,
    /// The proxy sends it, not the agent.
    pub is_copy: bool,
    /// If it succeeds, it has carried what the proxy cannot read.
    pub is_opaque: bool,
    /// A function that is named like an MCP tool.
    pub may_be_alias: bool,
    /// It is past the reach of faults, as a tool that the provider ran is, and got this far.
    pub has_run: Option<Did>,
}

impl Exchange {
    /// Waits while the record is behind, so that no call goes unrecorded.
    pub async fn admit(link: &Arc<Link>, form: Form, attempt: Attempt) -> Arc<Self> {
        link.run.outbox.room().await;
        Self::admit_to(&link.run.pass(), link, form, attempt)
    }

    pub fn admit_to(pass: &Arc<Pass>, link: &Arc<Link>, form: Form, attempt: Attempt) -> Arc<Self> {
        pass.contact(&link.name);
        let mut state = State {
            is_changed: true,
            is_opaque: attempt.is_opaque,
            visibility: match (attempt.role, &form) {
                (CallRole::Plumbing, Form::Mcp(form)) if !form.is_listing() => Visibility::Shown,
                (CallRole::Plumbing, _) => Visibility::IfNotable,
                _ if attempt.may_be_alias => Visibility::Withheld,
                _ => Visibility::Shown,
            },
            ..State::default()
        };
        let mut call = Call {
            id: link.run.last_call.fetch_add(1, Ordering::Relaxed) + 1,
            pass: pass.number,
            dependency: link.name.clone(),
            tool: attempt.tool,
            role: attempt.role,
            route: attempt.route,
            made_by: link.made_by.clone(),
            began_ms: pass.elapsed_ms(),
            sdk_retry: attempt.is_sdk_retry,
            duplicate: attempt.is_copy,
            oversized: attempt.is_unread,
            request: kept(attempt.request),
            query: attempt.query,
            headers: attempt.headers,
            credentials: attempt.credentials,
            did: attempt.has_run.unwrap_or_default(),
            unseen: attempt.unseen.into_iter().collect(),
            model: attempt.model,
            ..Call::default()
        };
        let mut triggers = pass.triggers();
        if !attempt.is_unread && !attempt.is_copy && attempt.has_run.is_none() {
            state.strikes = triggers.arm(&call, &call.request, pass.elapsed(), &mut state.counted);
        }
        let is_remembered = triggers.needs_earlier_reply(&call);
        drop(triggers);

        let is_plumbing = call.role == CallRole::Plumbing;
        let is_held = pass.is_canary && !is_plumbing;
        if is_held {
            link.run.canary.send_if_modified(|held| {
                let is_first = held.is_none();
                held.get_or_insert_with(|| call.name());
                is_first
            });
        }
        let mut is_counted = attempt.may_be_alias;
        // What crosses TCP is not read, so nothing could be counted there.
        if call.role == CallRole::Tool
            && !matches!(form, Form::Tcp)
            && let Some(Caller { function, is_alias }) = pass.functions.caller_of(&call)
        {
            is_counted = function.wrap(&mut call, is_alias && matches!(form, Form::Mcp(_)));
        }
        let broken_condition = match is_plumbing || is_held || call.duplicate {
            true => None,
            false => {
                forbidden(link, &call).or_else(|| (!is_counted).then(|| count_call(link, pass))?)
            }
        };
        let (id, tool) = (call.id, call.tool.clone());
        state.call = call;
        if attempt.is_unread {
            state.note(BlindSpotKind::UnreadRequest);
        }
        let exchange = Arc::new_cyclic(|this| Self {
            this: this.clone(),
            link: link.clone(),
            pass: pass.clone(),
            form,
            tool,
            id,
            is_held,
            is_unread: attempt.is_unread,
            is_remembered,
            cut: link.cut_witness(),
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

    /// Joins this function with a call that it makes. Returns whether the two have been counted
    /// toward the limit on calls.
    fn wrap(&self, wire: &mut Call, is_alias: bool) -> bool {
        let mut state = self.state();
        let is_counted = state.visibility == Visibility::Shown && state.call.wrapped.is_empty();
        match state.visibility {
            _ if state.is_closed => return false,
            Visibility::Alias => {}
            Visibility::Withheld if is_alias => state.visibility = Visibility::Alias,
            _ => {
                (state.visibility, state.is_changed) = (Visibility::Shown, true);
                state.call.wrapped.push(wire.id);
                wire.wrapper = Some(self.id);
            }
        }
        is_counted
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
        let call = state.call.clone();
        drop(state);
        Some(Self::copy_of(
            call,
            &self.pass,
            &self.link,
            self.form.clone(),
        ))
    }

    /// The same request, as one that the proxy sends.
    pub(super) fn copy_of(call: Call, pass: &Arc<Pass>, link: &Arc<Link>, form: Form) -> Arc<Self> {
        let Call {
            late,
            role,
            tool,
            route,
            request,
            query,
            headers,
            credentials,
            faults,
            ..
        } = call;
        let attempt = Attempt {
            role,
            tool,
            route,
            request,
            query,
            headers,
            credentials,
            is_copy: true,
            ..Attempt::default()
        };
        let copy = Self::admit_to(pass, link, form, attempt);
        copy.edit(|call| (call.faults, call.late) = (faults, late));
        copy
    }
}

fn forbidden(link: &Link, call: &Call) -> Option<String> {
    let (dependency, tool) = (&call.dependency, call.tool.as_deref());
    let with = (link.run.forbidden).against(dependency, tool, || Arguments::of(call))?;
    let name = call.name();
    let maker = match &call.made_by {
        Some(MadeBy::Dependency(server)) => format!("`{server}`"),
        Some(MadeBy::Unknown) => "An unknown caller".into(),
        Some(MadeBy::Agent) | None => "The agent".into(),
    };
    Some(match call.forwarded() {
        true => format!("The model's provider ran the forbidden {name}{with}"),
        false => format!("{maker} tried the forbidden {name}{with}, which was blocked"),
    })
}

/// Returns the stop condition that one more call breaks.
pub(super) fn count_call(link: &Link, pass: &Pass) -> Option<String> {
    let limit = link.run.stop_when.calls();
    let calls = pass.calls.fetch_add(1, Ordering::Relaxed) + 1;
    (calls > limit && pass.is_recorded())
        .then(|| format!("The agent made more than {}", count(limit, "call")))
}
