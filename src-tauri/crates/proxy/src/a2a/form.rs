//! The form of the replies to one A2A request.

use bytes::Bytes;
use drillbook_core::drill::A2aOperation::{self, *};
use drillbook_core::run::BlindSpotKind::UnreadReply;
use drillbook_core::run::Did;
use serde_json::{Value, json};

use super::task::{Task, contents};
use crate::form::{Change, ErrorReply, Reply, ReplyNotes, edited, words};
use crate::wire::{Framing, google_status, json, sse, text};

const INTERNAL_ERROR: i32 = -32603;

/// 1.0 is spelled alike in both bindings, and 0.3 is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Current,
    OldRpc,
    OldRest,
}

#[derive(Clone)]
pub struct A2aForm {
    pub operation: A2aOperation,
    pub dialect: Dialect,
    /// The request asks for a stream.
    pub is_stream: bool,
    /// `None` over REST.
    pub rpc_id: Option<Value>,
    /// The task and the context that the request names.
    pub task: Option<String>,
    pub context: Option<String>,
}

/// Each message of a body: its frame, and the JSON text in that.
fn messages(body: &Bytes, framing: Framing) -> Vec<(Bytes, String)> {
    let with_data = |frame: Bytes| {
        let data = match framing {
            Framing::Events => text(&sse::data(&frame)),
            _ => text(&frame),
        };
        (frame, data)
    };
    framing.split(body).into_iter().map(with_data).collect()
}

impl A2aForm {
    pub fn new(operation: A2aOperation, dialect: Dialect, is_stream: bool) -> Self {
        Self {
            operation,
            dialect,
            is_stream,
            rpc_id: None,
            task: None,
            context: None,
        }
    }

    fn is_about_task(&self) -> bool {
        matches!(self.operation, SendMessage | GetTask)
    }

    /// What broke off is as unreadable to the agent as it is here, so it is no blind spot.
    fn task_in(&self, body: &Bytes, framing: Framing, has_ended: bool) -> Task {
        let mut task = Task::default();
        let messages = messages(body, framing);
        for (at, (frame, data)) in messages.iter().enumerate() {
            match json::read(data.as_bytes()) {
                Some(error) if framing == Framing::Events && sse::name(frame) == Some(b"error") => {
                    task.fail(error.get("error").unwrap_or(&error));
                }
                Some(reply) => task.read(&reply, self.dialect),
                None if data.trim().is_empty() || (!has_ended && at + 1 == messages.len()) => {}
                None => drop(task.unseen.insert(UnreadReply)),
            }
        }
        task
    }

    /// Reads a body whose status is a success. `reading` holds it as text.
    pub fn read(&self, reading: &mut ReplyNotes, framing: Framing, has_ended: bool) {
        let body = Bytes::copy_from_slice(reading.text.as_bytes());
        let task = self.task_in(&body, framing, has_ended);
        if !self.is_about_task() && !task.is_error {
            return;
        }
        reading.outcome = task.outcome.unwrap_or(Did::Unknown);
        if !task.unseen.contains(&UnreadReply) {
            reading.text = task.text();
        }
        reading.task = task.id.filter(|_| !task.is_error);
        reading.unseen.extend(task.unseen);
    }

    /// A plain error is a task that failed. Any other failure is the request's.
    pub fn fail(&self, failure: &ErrorReply) -> Reply {
        let is_of_task = !failure.is_of_transport && failure.status == 500;
        if is_of_task && failure.rpc_code.is_none() && self.is_about_task() {
            let mut task = self.task("failed", &Task::default());
            let (role, key) = match self.dialect {
                Dialect::Current => ("ROLE_AGENT", "parts"),
                Dialect::OldRpc => ("agent", "parts"),
                Dialect::OldRest => ("ROLE_AGENT", "content"),
            };
            let part = self.part(&failure.message.as_str().into());
            let message = json!({"messageId": "drillbook", "role": role, key: [part]});
            task["status"]["message"] = self.tagged("message", message);
            return self.reply(task);
        }
        let Some(id) = &self.rpc_id else {
            let body = match self.dialect {
                Dialect::Current => google_status(failure.status, &failure.message),
                _ => json!({"message": failure.message}),
            };
            return Reply::json(&body).failing(failure);
        };
        let code = failure.rpc_code.unwrap_or(INTERNAL_ERROR);
        let error = json!({"code": code, "message": failure.message});
        let reply = Reply::json(&json!({"jsonrpc": "2.0", "id": id, "error": error}));
        match is_of_task {
            true => reply,
            false => reply.failing(failure),
        }
    }

    /// A completed task with `payload` as its one artifact, under the ids of the `original`.
    pub fn succeed(&self, payload: &Value, original: Option<&Reply>) -> Reply {
        if !self.is_about_task() {
            let result = if payload == "" { &json!({}) } else { payload };
            return Reply::json(&self.envelope(result.clone()));
        }
        let real =
            original.map(|reply| self.task_in(&reply.body, Framing::of(&reply.headers), true));
        let mut task = self.task("completed", &real.unwrap_or_default());
        if payload != "" {
            task["artifacts"] = json!([{"artifactId": "drillbook", "parts": [self.part(payload)]}]);
        }
        self.reply(task)
    }

    /// Changes the first text or data that has something to change, and each repeat of it.
    pub fn edit(&self, reply: &Reply, change: Change) -> Option<Reply> {
        if !self.is_about_task() {
            return Some(reply.with_body(edited(&text(&reply.body), change)?));
        }
        let framing = Framing::of(&reply.headers);
        let messages = messages(&reply.body, framing);
        let read = |(_, data): &(Bytes, String)| json::read(data.as_bytes()).unwrap_or_default();
        let values: Vec<Value> = messages.iter().map(read).collect();
        let mut found = Vec::new();
        for value in &values {
            for pointer in contents(value, self.dialect) {
                found.push((!pointer.contains("/artifact"), value.pointer(&pointer)?));
            }
        }
        // A stream tells of its progress before it gives its result.
        found.sort_by_key(|(is_remark, _)| *is_remark);
        let (old, new) = found.into_iter().find_map(|(_, old)| {
            let new = edited(&words(old), change)?;
            let new = match old.is_string() {
                true => new.into(),
                false => json::read(new.as_bytes())?,
            };
            Some((old, new))
        })?;
        let mut body = Vec::new();
        for ((frame, data), original) in messages.iter().zip(&values) {
            let mut value = original.clone();
            for pointer in contents(original, self.dialect) {
                if let Some(content) = value
                    .pointer_mut(&pointer)
                    .filter(|content| *content == old)
                {
                    *content = Value::clone(&new);
                }
            }
            body.extend(match framing {
                _ if value == *original => frame.clone(),
                Framing::Events => sse::with_data(frame, json::rewrite(data, &value).as_bytes()),
                _ => json::rewrite(data, &value).into(),
            });
        }
        Some(reply.with_body(body))
    }

    fn task(&self, state: &str, real: &Task) -> Value {
        let state = match self.dialect {
            Dialect::OldRpc => state.into(),
            _ => format!("TASK_STATE_{}", state.to_uppercase()),
        };
        let id = real.id.as_ref().or(self.task.as_ref());
        let context = real.context.as_ref().or(self.context.as_ref());
        let [id, context] = [id, context].map(|id| id.map_or("drillbook", String::as_str));
        self.tagged(
            "task",
            json!({"id": id, "contextId": context, "status": {"state": state}}),
        )
    }

    fn part(&self, payload: &Value) -> Value {
        match (payload, self.dialect) {
            (Value::Object(_), Dialect::OldRest) => json!({"data": {"data": payload}}),
            (Value::Object(_), _) => self.tagged("data", json!({"data": payload})),
            _ => self.tagged("text", json!({"text": words(payload)})),
        }
    }

    fn tagged(&self, kind: &str, mut object: Value) -> Value {
        if self.dialect == Dialect::OldRpc {
            object["kind"] = kind.into();
        }
        object
    }

    fn envelope(&self, result: Value) -> Value {
        match &self.rpc_id {
            Some(id) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            None => result,
        }
    }

    fn reply(&self, task: Value) -> Reply {
        let is_wrapped =
            self.dialect != Dialect::OldRpc && (self.is_stream || self.operation == SendMessage);
        let message = self.envelope(if is_wrapped {
            json!({"task": task})
        } else {
            task
        });
        match self.is_stream {
            true => Reply::events(format!("data: {message}\n\n")),
            false => Reply::json(&message),
        }
    }
}
