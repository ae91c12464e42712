//! A call without its replies: all that the checks need of it.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::Value;

use super::{Effect, Setting, name_words, surprises};
use crate::drill::{FaultKind, Protocol, Target};
use crate::run::{Call, CallRole, Did, Got};

/// How many of the calls behind a result are named.
const NAMED_CALLS: usize = 8;

pub(super) struct Seen {
    pub id: u64,
    pub target: Target,
    /// The target, or for an HTTP route with no name, the route too.
    pub label: String,
    pub role: CallRole,
    pub began_ms: f64,
    pub ended_ms: Option<f64>,
    pub did: Did,
    pub got: Got,
    /// The agent got an error, a broken connection or no reply.
    pub failed: bool,
    /// A fault other than a delay fired on it.
    pub spoiled: bool,
    pub sdk_retry: bool,
    /// A copy that the proxy sent: the tool executed it, but the agent never called it.
    pub duplicate: bool,
    pub retry_after_ms: Option<u64>,
    /// Its arguments, and perhaps its tool's name, could not be read.
    pub unread: bool,
    pub effect: Effect,
    pub arguments: Value,
    /// The same for requests that ask for the same thing.
    pub fingerprint: u64,
    pub idempotency_key: Option<u64>,
    pub tokens: u64,
    /// For a model call: it tells the model that something failed.
    pub tells_failure: bool,
    pub weight: usize,
}

impl Seen {
    pub fn of(call: &Call, setting: Setting) -> Self {
        let target = Target {
            dependency: call.dependency.clone(),
            tool: call.tool.clone(),
        };
        let protocol = setting
            .drill
            .dependencies
            .get(&call.dependency)
            .map(|it| it.protocol);
        let route = call
            .route
            .as_deref()
            .filter(|_| protocol == Some(Protocol::Http));
        let is_model = call.role == CallRole::Model;
        let arguments = if is_model {
            Value::Null
        } else {
            arguments(call)
        };
        let fingerprint = match &arguments {
            Value::Object(fields) => {
                let lasting = fields.iter().filter(|(name, _)| !is_volatile(name));
                let mut lasting: Vec<_> = lasting.collect();
                lasting.sort_by_key(|(name, _)| *name);
                hash((route, lasting))
            }
            _ if call.oversized => call.id,
            _ => hash((route, &call.request)),
        };
        let key = arguments.as_object().and_then(|fields| {
            fields
                .iter()
                .find(|(name, key)| is_idempotency_key(name) && !key.is_null())
        });
        let faults = call
            .faults
            .iter()
            .filter_map(|it| setting.drill.faults.get(*it as usize));
        let spoiled = faults.into_iter().any(|it| it.inject != FaultKind::Delay);
        Self {
            id: call.id,
            label: label(call, route),
            role: call.role,
            began_ms: call.began_ms,
            ended_ms: call.ended_ms,
            did: call.did,
            got: call.got,
            failed: failed(call) || (spoiled && call.got == Got::Nothing),
            spoiled,
            sdk_retry: call.sdk_retry,
            duplicate: call.duplicate,
            retry_after_ms: call.retry_after_ms,
            unread: call.oversized && !is_model && !arguments.is_object(),
            effect: setting.tools.effect(setting.drill, &target, route),
            idempotency_key: key.map(hash),
            fingerprint,
            tokens: call
                .model
                .as_ref()
                .map_or(0, |it| it.input_tokens.saturating_add(it.output_tokens)),
            tells_failure: call.model.as_ref().is_some_and(|exchange| {
                surprises::tells_failure(exchange, setting.drill.agent.input.as_deref())
            }),
            weight: if is_model { 0 } else { call.request.len() },
            arguments,
            target,
        }
    }

    /// Whether it is a call to `target`. A model API's own calls leave out the tools seen in them.
    pub fn is_to(&self, target: &Target) -> bool {
        let is_call = match self.role {
            CallRole::Plumbing => false,
            CallRole::InProcess => target.tool.is_some(),
            CallRole::Tool | CallRole::Model => true,
        };
        is_call && target.covers(&self.target.dependency, self.target.tool.as_deref())
    }

    /// It was too large to read, and may have been a call to `target`.
    pub fn may_be_to(&self, target: &Target) -> bool {
        self.unread && self.target.tool.is_none() && self.target.dependency == target.dependency
    }

    pub fn forwarded(&self) -> bool {
        self.did != Did::NotForwarded
    }
}

pub(super) fn failed(call: &Call) -> bool {
    match call.got {
        Got::Error | Got::Disconnected => true,
        Got::Same => call.did == Did::Failed,
        Got::Nothing => call.ended_ms.is_some(),
        Got::Altered => false,
    }
}

/// JSON as it is; a form's fields, or a query's, as an object.
pub(super) fn arguments(call: &Call) -> Value {
    serde_json::from_str(&call.request).unwrap_or_else(|_| {
        let query = call
            .route
            .as_deref()
            .and_then(|it| it.split_once('?'))
            .map(|it| it.1);
        let form = if call.request.is_empty() {
            query.unwrap_or("")
        } else {
            &call.request
        };
        if call.oversized || !form.contains('=') || form.contains([' ', '\n', '{']) {
            return Value::Null;
        }
        url::form_urlencoded::parse(form.as_bytes())
            .into_owned()
            .collect()
    })
}

/// `payments.issue_refund`, or `api GET /orders/{id}` for a route with no name.
pub(super) fn label(call: &Call, route: Option<&str>) -> String {
    match route.filter(|_| call.tool.is_none() && call.role == CallRole::Tool) {
        Some(route) => format!("{} {}", call.dependency, route_pattern(route)),
        None => call.name(),
    }
}

/// `GET /orders/{id}`, from `GET /orders/1042?full=1`.
pub fn route_pattern(route: &str) -> String {
    let is_id = |part: &str| {
        let digits = part.bytes().filter(u8::is_ascii_digit).count();
        digits > 1 || (digits == 1 && part.len() == 1)
    };
    let parts = route.split('?').next().unwrap_or(route).split('/');
    parts
        .map(|part| if is_id(part) { "{id}" } else { part })
        .collect::<Vec<_>>()
        .join("/")
}

fn is_idempotency_key(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("idempoten") || name.contains("dedup")
}

/// An argument that is made anew for each request, and does not change what is asked.
pub(super) fn is_volatile(name: &str) -> bool {
    let made_anew = [
        "nonce",
        "timestamp",
        "requestid",
        "traceid",
        "correlationid",
        "meta",
    ];
    is_idempotency_key(name) || made_anew.contains(&name_words(name).concat().as_str())
}

pub(super) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// A count of calls, and the first few of them.
#[derive(Clone, Debug, Default)]
pub(super) struct Tally {
    pub count: u64,
    pub calls: Vec<u64>,
}

impl Tally {
    pub fn add(&mut self, call: u64) {
        self.count += 1;
        self.name(call);
    }

    /// Points at a call without counting it.
    pub fn name(&mut self, call: u64) {
        if self.calls.len() < NAMED_CALLS && !self.calls.contains(&call) {
            self.calls.push(call);
        }
    }
}
