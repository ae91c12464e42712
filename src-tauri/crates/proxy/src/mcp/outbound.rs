//! One message or batch from the server.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::{Value, json};

use super::message::{self, Message};
use super::scope::{Awaited, Scope, Via};
use super::state::Pause;
use crate::exchange::{Exchange, Fate};
use crate::form::{Form, Reply, ReplyNotes};
use crate::wire::{Skim, json, text};

pub struct Outbound {
    members: Vec<Member>,
    is_batch: bool,
}

struct Member {
    raw: Bytes,
    /// The call that it is the final reply to, and that reply.
    answers: Option<(Awaited, Bytes)>,
}

impl Outbound {
    pub fn read(scope: &Scope, content: &Bytes) -> Self {
        let batch = message::batch(content);
        let is_batch = batch.is_some();
        let members = batch.unwrap_or_else(|| vec![content.clone()]).into_iter();
        let members = members.map(|raw| Member {
            answers: final_reply(scope, &raw),
            raw,
        });
        Self {
            members: members.collect(),
            is_batch,
        }
    }

    /// Ends the call that an oversized message answers. No fault touches it.
    pub fn pass_unread(scope: &Scope, outline: Vec<u8>) {
        for (Awaited { call, .. }, reply) in Self::read(scope, &outline.into()).replies() {
            let reading = call.form.read(&Reply::bare(reply.clone()));
            call.observe(ReplyNotes {
                text: String::new(),
                is_oversized: true,
                ..reading
            });
            call.delivered();
        }
    }

    fn replies(&self) -> impl Iterator<Item = &(Awaited, Bytes)> {
        self.members
            .iter()
            .filter_map(|member| member.answers.as_ref())
    }

    pub fn calls(&self) -> Vec<Arc<Exchange>> {
        let for_agent = self
            .replies()
            .filter(|(awaited, _)| awaited.via != Via::Copy);
        for_agent.map(|(awaited, _)| awaited.call.clone()).collect()
    }

    /// It goes on as it is, at once.
    pub fn is_plain(&self) -> bool {
        self.replies()
            .all(|(awaited, _)| awaited.via != Via::Copy && !awaited.call.holds_reply())
    }

    /// `head` lends the replies the status and headers that they came with.
    pub fn pass(&self, head: &Reply) {
        for (Awaited { call, .. }, reply) in self.replies() {
            call.observe(match head.body == *reply {
                true => call.form.read(head),
                false => call.form.read(&head.with_body(reply.clone())),
            });
            call.delivered();
        }
    }

    /// Returns what the agent gets, and the calls that it answers.
    pub async fn strike(self, head: &Reply) -> (Fate, Vec<Arc<Exchange>>) {
        let every_call = self.calls();
        let (mut kept, mut calls, mut answer) = (Vec::new(), Vec::new(), None);
        let count = self.members.len();
        for Member { raw, answers } in self.members {
            let Some((awaited, reply)) = answers else {
                kept.push(raw);
                continue;
            };
            let (call, reply) = (&awaited.call, head.with_body(reply));
            if awaited.via == Via::Copy {
                call.observe(call.form.read(&reply));
                call.close();
                continue;
            }
            match call.after(&reply).await {
                Fate::Pass => kept.push(raw),
                Fate::Answer(forged) => {
                    kept.push(match awaited.via {
                        Via::TaskStatus => into_status(&raw, &forged.body),
                        _ => message::with_id(&forged.body, &awaited.id),
                    });
                    answer = Some(forged);
                }
                Fate::Silence => continue,
                Fate::Disconnect => return (Fate::Disconnect, every_call),
            }
            calls.push(awaited.call);
        }
        if kept.is_empty() && count > 0 {
            return (Fate::Silence, every_call);
        }
        let body = message::join(&kept, self.is_batch);
        let step = match answer {
            None if kept.len() == count => Fate::Pass,
            Some(answer) if !self.is_batch => {
                // The session's id rides on the real reply's headers.
                let mut headers = head.headers.clone();
                headers.extend(answer.headers);
                Fate::Answer(
                    Reply {
                        status: answer.status,
                        headers,
                        body,
                    }
                    .into(),
                )
            }
            _ => Fate::Answer(head.with_body(body).into()),
        };
        (step, calls)
    }
}

fn final_reply(scope: &Scope, raw: &Bytes) -> Option<(Awaited, Bytes)> {
    let outline;
    let message = match Message::parse(raw) {
        Some(message) => message,
        None => {
            outline = message::standardized(raw).unwrap_or_else(|| Skim::of(raw).into());
            let message = Message::parse(&outline).unwrap_or_default();
            // Servers on stdio also print logs, which answer nothing.
            let is_rpc = memchr::memmem::find(raw, b"\"jsonrpc\"").is_some();
            if is_rpc && message.id.is_none() && message.method.is_none() {
                scope.note_unread();
            }
            message
        }
    };
    let awaited = scope.claim(message.id.as_ref().filter(|_| message.method.is_none())?)?;
    let (call, head) = (&awaited.call, message.result_head());
    if awaited.via == Via::TaskStatus {
        let outcome = task_outcome(raw);
        if outcome.is_none() {
            scope.release(&awaited);
        }
        return Some((awaited, outcome?));
    }
    let Form::Mcp(form) = &call.form else {
        return None;
    };
    if let (Some("tools/list"), Some(listing)) = (form.plumbing.as_deref(), message.result) {
        call.link.mcp.learn(
            call,
            &json::read(listing.get().as_bytes()).unwrap_or_default(),
        );
    }
    let created = head
        .task
        .as_ref()
        .and_then(|task| task["taskId"].as_str())
        .map(str::to_owned);
    let pause = match head.result_type.as_deref() {
        _ if awaited.via == Via::Copy => None,
        Some("input_required") => Some(Pause::Input {
            tool: call.tool.clone(),
            state: head.request_state,
        }),
        _ if form.plumbing.is_some() => None,
        Some("task") => head.task_id.or(created).map(Pause::Task),
        _ => created.map(Pause::Task),
    };
    let Some(pause) = pause else {
        return Some((awaited, raw.clone()));
    };
    scope.release(&awaited);
    call.link.mcp.pause(pause, call.clone());
    None
}

/// The reply that a finished task stands for, where its status carries the outcome.
fn task_outcome(status: &Bytes) -> Option<Bytes> {
    let message: Value = json::read(status)?;
    let (id, task) = (&message["id"], &message["result"]);
    let reply = match task["status"].as_str()? {
        "completed" => json!({"jsonrpc": "2.0", "id": id, "result": task.get("result")?}),
        "failed" => json!({"jsonrpc": "2.0", "id": id, "error": task.get("error")?}),
        _ => return None,
    };
    Some(reply.to_string().into())
}

/// The reverse of [`task_outcome`].
fn into_status(status: &Bytes, forged: &Bytes) -> Bytes {
    let rewritten = || {
        let (mut message, mut reply): (Value, Value) = (json::read(status)?, json::read(forged)?);
        let task = message.get_mut("result")?.as_object_mut()?;
        task.retain(|key, _| key != "result" && key != "error");
        let has_failed = reply.get("error").is_some();
        let (key, state) = if has_failed {
            ("error", "failed")
        } else {
            ("result", "completed")
        };
        task.insert(key.into(), reply.get_mut(key)?.take());
        task.insert("status".into(), state.into());
        Some(json::rewrite(&text(status), &message).into())
    };
    rewritten().unwrap_or_else(|| forged.clone())
}

/// Ends calls that an HTTP reply leaves unanswered, such as a 404 for an expired session.
pub fn answer_by_status(scope: &Scope, calls: &[Arc<Exchange>], reply: &Reply) {
    let is_among = |awaited: &Awaited| calls.iter().any(|call| Arc::ptr_eq(call, &awaited.call));
    for awaited in scope.all().into_iter().filter(is_among) {
        let Awaited { call, id, .. } = &awaited;
        scope.release(&awaited);
        if reply.status.is_redirection() {
            let pause = Pause::Redirect {
                tool: call.tool.clone(),
                id: id.clone(),
            };
            call.link.mcp.pause(pause, call.clone());
            continue;
        }
        let reading = call.form.read(reply);
        call.observe(reading);
        call.delivered();
    }
}
