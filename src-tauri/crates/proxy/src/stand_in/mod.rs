//! A dependency that Drillbook plays. It answers where the upstream would, so every fault works.

mod mcp;
mod model;
mod taping;
mod transport;

use std::collections::{BTreeMap, HashMap, HashSet};

use drillbook_core::drill::{Arguments, Conditions, Dependency, StandInEntry};
use drillbook_core::run::Call;
use drillbook_core::stand_in::idempotency_key;
use http::{HeaderValue, StatusCode};
use serde_json::Value;

pub use taping::tape;
pub use transport::{echo_process, respond};

use crate::exchange::Exchange;
use crate::form::{ErrorReply, Form, Reply};
use crate::http::Routes;
use crate::lock;

pub struct StandIn {
    entries: Vec<Entry>,
}

struct Entry {
    written: StandInEntry,
    route: Option<Routes>,
    when: Conditions,
}

/// What a stand-in has done in one pass.
#[derive(Default)]
pub struct Played {
    /// Tools, and entries' routes.
    executed: HashSet<String>,
    /// By entry.
    answered: HashMap<usize, u32>,
    /// The entry that answered each tool's or route's idempotency key.
    keys: HashMap<(String, u64), usize>,
}

/// A call, as entries are held against it.
struct Question {
    call: Call,
    arguments: Arguments,
    conversation: Option<String>,
    key: Option<(String, u64)>,
}

impl Question {
    fn of(exchange: &Exchange) -> Self {
        let call = exchange.as_forwarded();
        let arguments = Arguments::of(&call);
        let is_read = call
            .route
            .as_ref()
            .is_some_and(|route| route.starts_with("GET "));
        let key = idempotency_key(&arguments).filter(|_| call.model.is_none() && !is_read);
        Self {
            conversation: model::digest_of(&exchange.form, &arguments.fields),
            key: call.route.clone().or(call.tool.clone()).zip(key),
            arguments,
            call,
        }
    }
}

impl Entry {
    fn fits(&self, question: &Question, form: &Form) -> bool {
        let (entry, call) = (&self.written, &question.call);
        let on_route = |routes: &Routes| {
            let (method, path) = call.route.as_ref()?.split_once(' ')?;
            routes.tool(&method.parse().ok()?, path)
        };
        // A protobuf message cannot be written without its schema.
        if matches!(form, Form::Grpc(_)) {
            return false;
        }
        // An entry that names nothing answers every call, but no handshake.
        let takes_any = match form {
            Form::Mcp(form) => form.plumbing.is_none(),
            Form::Http(protocol) => !protocol.is_model() || self.route.is_some(),
            _ => true,
        };
        !entry.is_unfilled()
            && (entry.tool.as_ref()).map_or(takes_any, |tool| call.tool.as_ref() == Some(tool))
            && self
                .route
                .as_ref()
                .is_none_or(|routes| on_route(routes).is_some())
            && (entry.conversation.is_none() || entry.conversation == question.conversation)
            && self.when.fit(&question.arguments)
    }

    fn reply(&self, form: &Form) -> Reply {
        let entry = &self.written;
        let status = entry
            .status
            .and_then(|status| StatusCode::from_u16(status).ok());
        let status = status.unwrap_or_default();
        match (form, &entry.reply) {
            (Form::Mcp(form), _) => mcp::reply(form, entry),
            (Form::Model(form), Some(reply)) if status.is_success() => model::reply(form, reply),
            (_, reply) => Reply::written(status, entry.headers.as_ref(), reply.as_ref()),
        }
    }
}

impl StandIn {
    pub fn of(dependency: &Dependency) -> Result<Option<Self>, String> {
        let Some(entries) = &dependency.stand_in else {
            return Ok(None);
        };
        let routes = |route: &String| {
            Routes::of(&Dependency {
                url: dependency.url.clone(),
                tools: [(route.clone(), route.clone())].into(),
                ..Dependency::default()
            })
        };
        let entry = |written: &StandInEntry| -> Result<Entry, String> {
            Ok(Entry {
                route: written.route.as_ref().map(routes).transpose()?,
                when: Conditions::new(written.when.as_ref().unwrap_or(&BTreeMap::new()))?,
                written: written.clone(),
            })
        };
        let entries = entries.iter().map(entry).collect::<Result<_, _>>()?;
        Ok(Some(Self { entries }))
    }

    /// The entry that answers, and whether it repeats its answer to the same key.
    fn choose(&self, question: &Question, form: &Form, played: &Played) -> Option<(usize, bool)> {
        if let Some(place) = question.key.as_ref().and_then(|key| played.keys.get(key)) {
            return Some((*place, true));
        }
        let is_due = |place: usize, entry: &StandInEntry| {
            let answered = played.answered.get(&place).copied().unwrap_or_default();
            (entry.after.as_ref()).is_none_or(|after| played.executed.contains(after))
                && entry.times.is_none_or(|times| answered < times)
        };
        let mut entries = self.entries.iter().enumerate();
        let found = entries
            .find(|(place, entry)| is_due(*place, &entry.written) && entry.fits(question, form));
        found.map(|(place, _)| (place, false))
    }

    /// What the agent gets if there is no answer to this call, which then executes nothing.
    pub fn refusal(&self, exchange: &Exchange) -> Option<Reply> {
        let question = Question::of(exchange);
        let mut all = lock(&exchange.pass.played);
        let played = all.entry(exchange.link.name.clone()).or_default();
        let has_answer = self.choose(&question, &exchange.form, played).is_some();
        drop(all);
        (!has_answer && self.built_in(exchange, &question).is_none())
            .then(|| refuse(exchange, &question))
    }

    /// Executes the call.
    pub fn answer(&self, exchange: &Exchange) -> Reply {
        let question = Question::of(exchange);
        let mut all = lock(&exchange.pass.played);
        let played = all.entry(exchange.link.name.clone()).or_default();
        let Some((place, is_replay)) = self.choose(&question, &exchange.form, played) else {
            drop(all);
            return (self.built_in(exchange, &question))
                .unwrap_or_else(|| refuse(exchange, &question));
        };
        let entry = &self.entries[place];
        if !is_replay {
            *played.answered.entry(place).or_default() += 1;
            played.executed.extend(question.call.tool);
            played.executed.extend(entry.written.route.clone());
            // A request that failed has done nothing, so its key may be tried again.
            if entry.written.status.is_none_or(|status| status < 400) {
                played.keys.extend(question.key.map(|key| (key, place)));
            }
        }
        drop(all);
        let mut reply = entry.reply(&exchange.form);
        if is_replay {
            exchange.edit(|call| call.replayed = true);
            (reply.headers).insert("idempotent-replayed", HeaderValue::from_static("true"));
        }
        reply
    }

    fn built_in(&self, exchange: &Exchange, question: &Question) -> Option<Reply> {
        let Form::Mcp(form) = &exchange.form else {
            return None;
        };
        let tools = self
            .entries
            .iter()
            .filter_map(|entry| entry.written.tool.as_deref());
        let parameters: &Value = &question.arguments.fields;
        mcp::handshake(form, &exchange.link.name, tools.collect(), parameters)
    }
}

fn refuse(exchange: &Exchange, question: &Question) -> Reply {
    exchange.note(drillbook_core::run::BlindSpotKind::NoStandInAnswer);
    let call = &question.call;
    let what = match &question.conversation {
        Some(_) => "this conversation",
        None => call
            .tool
            .as_deref()
            .or(call.route.as_deref())
            .unwrap_or("this call"),
    };
    let message = format!(
        "Drillbook's stand-in for {} has no answer for {what}",
        call.dependency
    );
    let mut reply = exchange.form.fail(&ErrorReply::new(501, message));
    // The models' SDKs would otherwise ask twice more.
    (reply.headers).insert("x-should-retry", HeaderValue::from_static("false"));
    reply
}
