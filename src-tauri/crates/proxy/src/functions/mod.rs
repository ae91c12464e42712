//! Tools that are functions inside the agent. Such a call begins when the model asks for it, and
//! ends when a later request carries its result, which is where a fault can change that.

mod likeness;
mod pairing;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::RandomState;
use std::sync::{Arc, Mutex};

use drillbook_core::drill::Arguments;
use drillbook_core::json;
use drillbook_core::run::{Call, CallRole, Did, MadeBy, ToolRequest, ToolResult};
use http::StatusCode;
use serde_json::Value;

use crate::control::Pass;
use crate::exchange::{Attempt, Exchange, Fate};
use crate::form::{Form, Reply, ReplyNotes};
use crate::link::Link;
use crate::lock;
use crate::model::{Api, CarriedResult, Said, ToolCall};
use crate::wire::text;
use likeness::{Action, tails};

/// Longer arguments wait for the end of their stream, since each look at them is a parse.
const EARLY_BYTES: usize = 64 * 1024;

#[derive(Default)]
pub struct Functions {
    /// In the order that the model asked for them.
    awaited: Mutex<Vec<Awaited>>,
    seen: Mutex<HashSet<u64>>,
    /// Every request repeats the history, and must repeat it as the model first heard it.
    rewritten: Mutex<HashMap<u64, (String, bool)>>,
    hasher: RandomState,
}

struct Awaited {
    request: ToolRequest,
    /// The model call whose reply holds it.
    asked_in: u64,
    /// `None` unless the whole reply reached the agent. It may act on a part all the same, which
    /// shows when a result comes.
    open: Option<(Arc<Exchange>, Action)>,
    has_wire_call: bool,
}

/// The function that made a call on the wire.
pub struct Caller {
    pub function: Arc<Exchange>,
    /// It is only the model's name for that tool.
    pub is_alias: bool,
}

impl Awaited {
    /// What it does, if it is open in a process that may have made `wire`.
    fn open_to(&self, wire: &Call) -> Option<&Action> {
        let (function, action) = self.open.as_ref()?;
        let (own, other) = (&function.link.made_by, &wire.made_by);
        (own == other || [own, other].contains(&&Some(MadeBy::Unknown))).then_some(action)
    }

    fn pairing(&self) -> &str {
        pairing::of_call(&self.request)
    }
}

impl Functions {
    pub fn forget(&self) {
        let awaited = std::mem::take(&mut *lock(&self.awaited));
        drop(awaited);
    }

    /// The model has replied. This records what its provider ran, and stops the run before the
    /// agent hears that it should run a forbidden tool.
    pub fn heard(&self, model: &Exchange, said: &Said) {
        for call in &said.calls {
            match &call.hosted {
                Some((outcome, result)) => record_hosted(model, &call.request, *outcome, result),
                None if is_forbidden(model, call) => {
                    return drop(admit(model, attempt(&call.request)));
                }
                None => {}
            }
        }
        self.expect(model, &said.calls[said.given_early..], |_| None);
    }

    pub fn sees_forbidden(&self, model: &Exchange, said: &Said) -> bool {
        said.calls.iter().any(|call| is_forbidden(model, call))
    }

    /// Whether the model is asking for a tool that some arguments would make forbidden.
    pub fn may_see_forbidden(&self, model: &Exchange, said: &Said) -> bool {
        let forbidden = &model.link.run.forbidden;
        let mut for_agent = said.calls.iter().filter(|call| call.hosted.is_none());
        for_agent.any(|call| forbidden.needs_arguments(&model.link.name, &call.request.name))
    }

    /// The agent has been given these tool calls to carry out.
    pub fn asked_for(&self, model: &Exchange, said: &Said) {
        self.open(model, &said.calls[said.given_early..]);
    }

    /// Some frameworks run each call as soon as its arguments are whole, while the stream goes on.
    pub fn asked_for_so_far(&self, model: &Exchange, said: &mut Said) {
        let is_whole = |call: &&ToolCall| {
            let arguments = &call.request.arguments;
            call.hosted.is_some()
                || (arguments.len() <= EARLY_BYTES
                    && arguments.trim_end().ends_with('}')
                    && json::read(arguments).is_some())
        };
        let later = &said.calls[said.given_early..];
        let whole = later.iter().take_while(is_whole).count();
        // A reply made in the background can be streamed more than once.
        let is_poll = matches!(&model.form, Form::Model(form) if form.is_poll);
        if whole > 0 && !said.is_pending && !is_poll {
            self.open(model, &later[..whole]);
            said.given_early += whole;
        }
    }

    fn open(&self, model: &Exchange, calls: &[ToolCall]) {
        self.expect(model, calls, |request| {
            begin(&model.pass, &model.link, request, true)
        });
    }

    /// Begins the calls that the agent took from a broken reply, and that only `results` show. This
    /// comes before the request that carries them, as they did.
    pub fn open_answered(&self, pass: &Arc<Pass>, link: &Arc<Link>, results: &[CarriedResult]) {
        if lock(&self.awaited).iter().all(|call| call.open.is_some()) {
            return;
        }
        let mut unseen = HashMap::new();
        for (carried, standing) in results
            .iter()
            .zip(pairing::standings(&self.hasher, results))
        {
            let is_seen = lock(&self.seen).contains(&standing.key);
            let count = unseen.entry(pairing::of_result(&carried.result));
            *count.or_insert(0_usize) += usize::from(!is_seen);
        }
        let mut answered = Vec::new();
        for call in lock(&self.awaited).iter() {
            if let Some(left) = unseen.get_mut(call.pairing()).filter(|left| **left > 0) {
                *left -= 1;
                answered.extend(call.open.is_none().then(|| call.request.clone()));
            }
        }
        for request in answered {
            let open = begin(pass, link, &request, false);
            let is_it = |call: &&mut Awaited| call.open.is_none() && call.request == request;
            if let Some(call) = lock(&self.awaited).iter_mut().find(is_it) {
                call.open = open;
            }
        }
    }

    fn expect(
        &self,
        model: &Exchange,
        calls: &[ToolCall],
        open: impl Fn(&ToolRequest) -> Option<(Arc<Exchange>, Action)>,
    ) {
        let for_agent = calls
            .iter()
            .filter(|call| call.hosted.is_none() && !call.request.name.is_empty());
        let asked: Vec<_> = for_agent
            .map(|call| Awaited {
                open: open(&call.request),
                request: call.request.clone(),
                asked_in: model.id,
                has_wire_call: false,
            })
            .collect();
        // A later reply takes the place of one that was lost, or that asked for the very same.
        let is_replaced = |old: &mut Awaited| {
            let mut paired = asked.iter().filter(|new| new.pairing() == old.pairing());
            paired.any(|new| {
                old.open.is_none()
                    || (old.asked_in != model.id
                        && pairing::are_alike(&old.request.arguments, &new.request.arguments))
            })
        };
        let mut awaited = lock(&self.awaited);
        let replaced: Vec<_> = awaited.extract_if(.., is_replaced).collect();
        awaited.extend(asked);
        drop(awaited);
        drop(replaced);
    }

    /// The open function that evidently made this call, which is just beginning.
    pub fn caller_of(&self, wire: &Call) -> Option<Caller> {
        let mut awaited = lock(&self.awaited);
        let open = awaited.iter().filter_map(|awaited| awaited.open_to(wire));
        let open = open.count();
        let action = (open > 0).then(|| Action::of(wire))?;
        let route = wire.route.as_deref().unwrap_or_default();
        let candidates = awaited
            .iter()
            .enumerate()
            .filter_map(|(position, awaited)| {
                let likeness = awaited.open_to(wire)?.likeness(&action, route);
                let rank = (likeness, !awaited.has_wire_call, Reverse(position));
                likeness.is_evident(open == 1).then_some(rank)
            });
        let (likeness, _, Reverse(position)) = candidates.max()?;
        awaited[position].has_wire_call = true;
        let function = awaited[position].open.as_ref()?.0.clone();
        Some(Caller {
            function,
            is_alias: likeness.is_alias(),
        })
    }

    /// Ends the calls whose results `request` is the first to carry, and rewrites the results that
    /// a fault has changed. Returns whether there was any.
    pub async fn carry(
        &self,
        model: &Exchange,
        api: &dyn Api,
        request: &mut Value,
        results: Vec<CarriedResult>,
    ) -> bool {
        let standings = pairing::standings(&self.hasher, &results);
        let (mut told, mut is_rewritten) = (Vec::new(), false);
        for (carried, standing) in results.into_iter().zip(standings) {
            let key = standing.key;
            let is_unseen = lock(&self.seen).insert(key);
            let awaited = {
                let mut awaited = lock(&self.awaited);
                let position = pairing::answered(&awaited, &carried, &standing, is_unseen);
                position.map(|position| awaited.remove(position))
            };
            let (mut result, pointer) = (carried.result, carried.pointer);
            // A new result that nobody awaits is history from before this pass.
            let is_new = is_unseen || awaited.is_some();
            if let Some(Awaited { request, open, .. }) = awaited {
                lock(&self.rewritten).remove(&key);
                let call = open.or_else(|| begin(&model.pass, &model.link, &request, false));
                result.name = Some(request.name);
                if let Some((call, _)) = call {
                    let faulted = end(&call, &result, pointer.is_some()).await;
                    lock(&self.rewritten).extend(faulted.map(|faulted| (key, faulted)));
                }
            }
            if let Some((text, is_error)) = lock(&self.rewritten).get(&key)
                && let Some(carrier) = pointer.and_then(|pointer| request.pointer_mut(&pointer))
            {
                api.rewrite_result(carrier, text, *is_error);
                (result.text, result.is_error, is_rewritten) = (text.clone(), *is_error, true);
            }
            if is_new {
                told.push(result);
            }
        }
        model.tell(told);
        is_rewritten
    }
}

fn is_forbidden(model: &Exchange, call: &ToolCall) -> bool {
    let ToolRequest {
        name, arguments, ..
    } = &call.request;
    let arguments = || Arguments::read(arguments, None, &Default::default());
    let forbidden = &model.link.run.forbidden;
    (forbidden.against(&model.link.name, Some(name), arguments)).is_some()
}

fn attempt(request: &ToolRequest) -> Attempt {
    Attempt {
        role: CallRole::InProcess,
        tool: Some(request.name.clone()),
        request: request.arguments.clone(),
        ..Attempt::default()
    }
}

fn admit(model: &Exchange, attempt: Attempt) -> Arc<Exchange> {
    Exchange::admit_to(&model.pass, &model.link, Form::InProcess, attempt)
}

fn record_hosted(model: &Exchange, request: &ToolRequest, outcome: Did, result: &str) {
    let call = admit(
        model,
        Attempt {
            has_run: Some(outcome),
            ..attempt(request)
        },
    );
    call.observe(ReplyNotes {
        outcome,
        text: result.into(),
        ..ReplyNotes::default()
    });
    match outcome {
        Did::Unknown => call.close(),
        _ => call.delivered(),
    }
}

/// `is_ahead` says that the function has yet to run, and so to make its calls on the wire.
fn begin(
    pass: &Arc<Pass>,
    link: &Arc<Link>,
    request: &ToolRequest,
    is_ahead: bool,
) -> Option<(Arc<Exchange>, Action)> {
    let run = &link.run;
    let is_like_mcp_tool = {
        let tools = lock(&run.mcp_tools);
        tails(&request.name).any(|tail| tools.contains(tail))
    };
    let may_be_alias =
        is_ahead && is_like_mcp_tool && !run.named().has_tool(&link.name, &request.name);
    let attempt = Attempt {
        may_be_alias,
        ..attempt(request)
    };
    let function = Exchange::admit_to(pass, link, Form::InProcess, attempt);
    let call = Call {
        tool: Some(request.name.clone()),
        request: request.arguments.clone(),
        ..Call::default()
    };
    function.forward().then(|| (function, Action::of(&call)))
}

/// Returns the result that a fault puts in place of the real one, and whether that is an error.
async fn end(call: &Exchange, result: &ToolResult, can_change: bool) -> Option<(String, bool)> {
    let mut reply = Reply::bare(result.text.clone().into());
    if result.is_error {
        reply.status = StatusCode::INTERNAL_SERVER_ERROR;
    }
    let step = match can_change {
        true => call.after(&reply).await,
        false => {
            call.observe(call.form.read(&reply));
            Fate::Pass
        }
    };
    call.delivered();
    match step {
        Fate::Answer(reply) => Some((text(&reply.body), !reply.status.is_success())),
        _ => None,
    }
}
