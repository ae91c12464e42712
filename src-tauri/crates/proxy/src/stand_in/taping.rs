//! Puts a real reply on the tape, in the shortest form from which a stand-in gives it again.

use std::collections::BTreeMap;

use drillbook_core::drill::StandInEntry;
use drillbook_core::run::Did;
use drillbook_core::stand_in::{Tape, Taped};
use serde_json::Value;

use super::model;
use crate::exchange::Exchange;
use crate::form::{Form, Reply, data, words};
use crate::mcp::McpForm;
use crate::wire::json;

/// An agent acts on these. The others describe the transport, or may hold a secret.
const KEPT_HEADERS: [&str; 4] = ["content-type", "location", "retry-after", "etag"];

pub fn tape(tape: &Tape, exchange: &Exchange, reply: &Reply) {
    let mut taped = Taped {
        call: exchange.as_forwarded(),
        ..Taped::default()
    };
    let is_held = match &exchange.form {
        // The stand-in repeats an answer to the same key by itself.
        _ if taped.call.replayed => return,
        Form::Mcp(form) => {
            let is_handshake = form.is_listing()
                && !form
                    .plumbing
                    .as_ref()
                    .is_some_and(|method| method.ends_with("/list"));
            if is_handshake {
                return;
            }
            of_mcp(form, reply, &mut taped)
        }
        Form::Model(_) if taped.call.did != Did::Succeeded => return,
        Form::Model(form) => {
            let request = json::read(taped.call.request.as_bytes()).unwrap_or_default();
            let (setting, conversation) = model::conversation(form, &request);
            (taped.setting, taped.call.model) = (setting, Some(conversation));
            taped.call.request.clear();
            let written = match form.streams(&reply.headers) {
                true => Some(model::events(form, &reply.body).into()),
                false => json::read(&reply.body),
            };
            written
                .filter(|_| !form.is_poll)
                .map(|json| put_reply(json, &mut taped))
        }
        Form::Grpc(_) => None,
        _ => of_http(reply, &mut taped),
    };
    match is_held {
        Some(()) => tape.add(taped),
        None => tape.leave_out(&exchange.link.name),
    }
}

fn put_reply(reply: Value, taped: &mut Taped) {
    taped.call.reply = words(&reply);
    taped.answer.reply = (!reply.is_string()).then_some(Value::Null);
}

fn of_http(reply: &Reply, taped: &mut Taped) -> Option<()> {
    let body = str::from_utf8(&reply.body).ok()?;
    let header = |name: &str| {
        let value = reply.headers.get(name)?.to_str().ok()?;
        // The proxy has put its own address there, and has another port in the next run.
        let at_proxy =
            (value.strip_prefix("http://127.0.0.1:")).and_then(|rest| rest.get(rest.find('/')?..));
        Some((name.to_owned(), at_proxy.unwrap_or(value).to_owned()))
    };
    let mut headers: BTreeMap<_, _> = KEPT_HEADERS.into_iter().filter_map(header).collect();
    // JSON that would not read back with the same numbers stays text.
    let parsed = data(body);
    let is_json = !parsed.is_string()
        && serde_json::from_str::<Value>(body).is_ok_and(|strict| strict == parsed);
    let usual = if is_json {
        "application/json"
    } else {
        "text/plain"
    };
    headers.retain(|name, value| name != "content-type" || !value.starts_with(usual));
    put_reply(if is_json { parsed } else { body.into() }, taped);
    taped.answer.status = Some(reply.status.as_u16()).filter(|status| *status != 200);
    taped.answer.headers = Some(headers).filter(|headers| !headers.is_empty());
    Some(())
}

fn of_mcp(form: &McpForm, reply: &Reply, taped: &mut Taped) -> Option<()> {
    let reading = form.read(reply);
    let Some(result) = gist(reply) else {
        taped.answer.status = Some(500);
        put_reply(reading.text.into(), taped);
        return (reading.outcome == Did::Failed).then_some(());
    };
    if form.is_listing() {
        taped.call.request.clear();
        // Only the first page could be told from the others.
        let is_whole = result["nextCursor"].is_null();
        put_reply(result, taped);
        return is_whole.then_some(());
    }
    let short = StandInEntry {
        status: (reading.outcome == Did::Failed).then_some(500),
        reply: Some(data(&reading.text)),
        ..StandInEntry::default()
    };
    if gist(&super::mcp::reply(form, &short)).map(respelled) == Some(respelled(result.clone())) {
        taped.answer.status = short.status;
        put_reply(short.reply?, taped);
    } else {
        (taped.call.reply, taped.answer.result) = (result.to_string(), Some(Value::Null));
    }
    Some(())
}

/// A reply's result, less what belongs to the revision of the protocol.
fn gist(reply: &Reply) -> Option<Value> {
    let mut result = json::read(&reply.body)?.get_mut("result")?.take();
    result.as_object_mut()?.retain(|key, value| {
        let is_default = key == "isError" && *value == false;
        !is_default && !["resultType", "_meta", "ttlMs", "cacheScope"].contains(&key.as_str())
    });
    Some(result)
}

/// The result with the JSON in its text spelled in one way.
fn respelled(mut result: Value) -> Value {
    if let Some(Value::String(text)) = result.pointer_mut("/content/0/text") {
        *text = words(&data(text));
    }
    result
}
