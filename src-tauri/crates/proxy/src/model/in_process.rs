//! Tools that live inside the agent. Such a call begins when the model asks for it, and ends when
//! a later request carries its result, which is where a fault can change that.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use drillbook_core::run::{CallRole, ToolRequest, ToolResult};
use http::StatusCode;
use serde_json::Value;

use super::{Api, Carried, Said};
use crate::exchange::{Attempt, Exchange, Step, kept};
use crate::form::{Form, Reply};
use crate::lock;
use crate::wire::text;

/// A call's name, and its exchange unless it has a wire of its own.
type Awaited = (String, Option<Arc<Exchange>>);

#[derive(Default)]
pub struct InProcessTools {
    /// By the model's id for the call.
    awaited: Mutex<HashMap<String, Awaited>>,
    seen: Mutex<HashSet<u64>>,
    /// Every request repeats the history, and must repeat it as the model first heard it.
    rewritten: Mutex<HashMap<u64, (String, bool)>>,
    hasher: RandomState,
}

impl InProcessTools {
    pub fn forget(&self) {
        let awaited = std::mem::take(&mut *lock(&self.awaited));
        drop(awaited);
    }

    /// Stops the run before the agent hears that it should run a forbidden tool.
    pub fn block_forbidden(&self, model: &Exchange, said: &Said) {
        if let Some(call) = said
            .tool_calls
            .iter()
            .find(|call| is_forbidden(model, call))
        {
            admit(model, &call.name, &call.arguments);
        }
    }

    pub fn sees_forbidden(&self, model: &Exchange, said: &Said) -> bool {
        said.tool_calls.iter().any(|call| is_forbidden(model, call))
    }

    /// The agent has been given these tool calls to carry out.
    pub fn asked_for(&self, model: &Exchange, said: &Said) {
        for call in &said.tool_calls {
            let is_whole = serde_json::from_str::<Value>(&call.arguments).is_ok()
                || !call.arguments.starts_with('{');
            let exchange = is_whole
                .then(|| begin(model, &call.name, &call.arguments))
                .flatten();
            let replaced =
                lock(&self.awaited).insert(call.id.clone(), (call.name.clone(), exchange));
            drop(replaced);
        }
    }

    /// Ends the calls whose results `request` is the first to carry. Returns the request as the
    /// model should get it, if a fault has changed any result in it.
    pub async fn carry(
        &self,
        model: &Exchange,
        api: Api,
        mut request: Value,
        results: Vec<Carried>,
    ) -> Option<Bytes> {
        // Scripted models reuse ids, so an id's last result is the one that may be new.
        let mut repeats: HashMap<String, usize> = HashMap::new();
        let last: HashMap<_, _> = results
            .iter()
            .map(|it| (it.result.id.clone(), it.pointer.clone()))
            .collect();
        let (mut told, mut is_rewritten) = (Vec::new(), false);
        for Carried {
            mut result,
            pointer,
        } in results
        {
            let repeat = repeats
                .entry(result.id.clone())
                .and_modify(|it| *it += 1)
                .or_default();
            let key = self.hasher.hash_one((&result.id, *repeat, &result.text));
            let is_last = last[&result.id] == pointer;
            let awaited = is_last
                .then(|| lock(&self.awaited).remove(&result.id))
                .flatten();
            let is_new = lock(&self.seen).insert(key) || awaited.is_some();
            if is_new {
                // A result that nobody awaits is history from before this pass.
                let (name, exchange) = awaited.unzip();
                result.name = name.or(result.name);
                lock(&self.rewritten).remove(&key);
                if let Some(exchange) = exchange.flatten() {
                    let faulted = end(&exchange, &result).await;
                    lock(&self.rewritten).extend(faulted.map(|faulted| (key, faulted)));
                }
            }
            if let Some((text, is_error)) = lock(&self.rewritten).get(&key)
                && let Some(carrier) = request.pointer_mut(&pointer)
            {
                api.dialect().rewrite_result(carrier, text, *is_error);
                (result.text, result.is_error, is_rewritten) = (text.clone(), *is_error, true);
            }
            if is_new {
                told.push(ToolResult {
                    text: kept(result.text),
                    ..result
                });
            }
        }
        model.tell(told);
        is_rewritten.then(|| request.to_string().into())
    }
}

fn is_forbidden(model: &Exchange, call: &ToolRequest) -> bool {
    let forbidden = &model.link.run.stop_when.forbidden;
    forbidden
        .iter()
        .any(|target| target.covers(&model.link.name, Some(&call.name)))
}

fn admit(model: &Exchange, name: &str, arguments: &str) -> Arc<Exchange> {
    let attempt = Attempt {
        role: CallRole::InProcess,
        tool: Some(name.into()),
        request: arguments.into(),
        ..Attempt::default()
    };
    Exchange::admit_to(&model.pass, &model.link, Form::InProcess, attempt)
}

/// `None` for a tool that is recorded on its own wire. Frameworks may prefix such a tool's name
/// with its server's.
fn begin(model: &Exchange, name: &str, arguments: &str) -> Option<Arc<Exchange>> {
    let is_on_a_wire = {
        let tools = lock(&model.link.run.mcp_tools);
        let mut tails = name
            .match_indices(['_', '.', '-'])
            .map(|(at, _)| &name[at + 1..]);
        tools.contains(name) || tails.any(|tail| tools.contains(tail))
    };
    if is_on_a_wire && !model.pass.triggers().names_tool(&model.link.name, name) {
        return None;
    }
    Some(admit(model, name, arguments)).filter(|exchange| exchange.forward())
}

/// Returns the result that a fault puts in place of the real one, and whether that is an error.
async fn end(exchange: &Exchange, result: &ToolResult) -> Option<(String, bool)> {
    let mut reply = Reply::bare(result.text.clone().into());
    if result.is_error {
        reply.status = StatusCode::INTERNAL_SERVER_ERROR;
    }
    let step = exchange.after(&reply).await;
    exchange.delivered();
    match step {
        Step::Answer(reply) => Some((text(&reply.body), !reply.status.is_success())),
        _ => None,
    }
}
