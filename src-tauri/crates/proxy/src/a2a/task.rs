//! Reads a task or a message, from one reply or from the events of a stream.

use std::collections::{BTreeSet, HashMap, HashSet};

use drillbook_core::run::BlindSpotKind::{self, UnreadReply, UnreadSource};
use drillbook_core::run::Did;
use serde_json::Value;

use super::Dialect;
use crate::form::words;

const WRAPPERS: [&str; 4] = ["task", "message", "statusUpdate", "artifactUpdate"];

#[derive(Default)]
pub struct Task {
    pub id: Option<String>,
    pub context: Option<String>,
    /// `None` until a reply tells.
    pub outcome: Option<Did>,
    /// The request failed, which says nothing of the task.
    pub is_error: bool,
    pub unseen: BTreeSet<BlindSpotKind>,
    texts: Vec<String>,
    /// The position in `texts` of each artifact, by its id.
    artifacts: HashMap<String, usize>,
    /// A history repeats earlier messages.
    messages: HashSet<String>,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// REST in 0.3 calls a message's parts its content.
pub fn parts_of(holder: &Value) -> &[Value] {
    list(holder.get("parts").unwrap_or(&holder["content"]))
}

/// Where a part has its text or its data.
fn content_pointer(part: &Value, dialect: Dialect) -> Option<&'static str> {
    let data = match dialect {
        Dialect::OldRest => "/data/data",
        _ => "/data",
    };
    ["/text", data]
        .into_iter()
        .find(|pointer| part.pointer(pointer).is_some_and(|value| !value.is_null()))
}

/// `None` for a file.
pub fn text_of(part: &Value, dialect: Dialect) -> Option<String> {
    part.pointer(content_pointer(part, dialect)?).map(words)
}

/// A pointer to the task, message or update in a reply.
fn payload_pointer(reply: &Value) -> String {
    let result = reply.get("result").map_or("", |_| "/result");
    let inner = reply.get("result").unwrap_or(reply);
    match WRAPPERS.iter().find(|key| inner[key].is_object()) {
        Some(key) => format!("{result}/{key}"),
        None => result.into(),
    }
}

/// Pointers to the texts and data in a reply, those of its artifacts first.
pub fn contents(reply: &Value, dialect: Dialect) -> Vec<String> {
    let base = payload_pointer(reply);
    let payload = reply.pointer(&base).unwrap_or(reply);
    let artifacts = (0..list(&payload["artifacts"]).len()).map(|at| format!("/artifacts/{at}"));
    let holders = artifacts.chain(["/artifact", "/status/message", ""].map(String::from));
    let mut pointers = Vec::new();
    for holder in holders {
        for key in ["parts", "content"] {
            let parts = payload
                .pointer(&format!("{holder}/{key}"))
                .map_or(&[][..], list);
            pointers.extend(parts.iter().enumerate().filter_map(|(at, part)| {
                let content = content_pointer(part, dialect)?;
                Some(format!("{base}{holder}/{key}/{at}{content}"))
            }));
        }
    }
    pointers
}

impl Task {
    pub fn text(&self) -> String {
        let texts = self.texts.iter().filter(|text| !text.is_empty());
        texts.map(String::as_str).collect::<Vec<_>>().join("\n")
    }

    pub fn fail(&mut self, error: &Value) {
        self.texts
            .push(words(error.get("message").unwrap_or(error)));
        (self.outcome, self.is_error) = (Some(Did::Failed), true);
    }

    pub fn read(&mut self, reply: &Value, dialect: Dialect) {
        if !reply["error"].is_null() {
            return self.fail(&reply["error"]);
        }
        let payload = reply.pointer(&payload_pointer(reply)).unwrap_or(reply);
        let named = |key: &str| payload[key].as_str().map(str::to_owned);
        self.id = named("taskId").or(named("id")).or(self.id.take());
        self.context = named("contextId").or(self.context.take());
        let (status, artifact) = (&payload["status"], payload.get("artifact"));
        for artifact in list(&payload["artifacts"]).iter().chain(artifact) {
            self.read_artifact(artifact, payload["append"] == true, dialect);
        }
        let is_of_agent =
            |message: &&Value| matches!(message["role"].as_str(), Some("agent" | "ROLE_AGENT"));
        let history = list(&payload["history"]).iter().filter(is_of_agent);
        for message in history.chain([&status["message"], payload]) {
            let text = self.read_parts(message, dialect);
            if self.messages.insert(text.clone()) {
                self.texts.push(text);
            }
        }
        if let Some(state) = status["state"].as_str() {
            self.read_state(state, parts_of(&status["message"]).is_empty());
        } else if payload["role"].is_string() || !parts_of(payload).is_empty() {
            self.outcome.get_or_insert(Did::Succeeded);
        } else if artifact.is_none() {
            self.unseen.insert(UnreadReply);
        }
    }

    fn read_state(&mut self, state: &str, is_unexplained: bool) {
        let state = state.trim_start_matches("TASK_STATE_");
        let state = state.to_lowercase().replace('_', "-");
        let outcome = match state.as_str() {
            "completed" | "input-required" => Did::Succeeded,
            "failed" | "rejected" | "canceled" | "cancelled" | "auth-required" => Did::Failed,
            "submitted" | "working" => Did::Unknown,
            _ => {
                self.unseen.insert(UnreadReply);
                Did::Unknown
            }
        };
        if outcome == Did::Failed && is_unexplained {
            self.texts.push(format!("The task's state is {state}."));
        }
        self.outcome = Some(outcome);
    }

    fn read_artifact(&mut self, artifact: &Value, is_appended: bool, dialect: Dialect) {
        let (text, next) = (self.read_parts(artifact, dialect), self.texts.len());
        let position = match artifact["artifactId"].as_str() {
            Some(id) => *self.artifacts.entry(id.into()).or_insert(next),
            None => next,
        };
        match self.texts.get_mut(position) {
            Some(known) if is_appended => known.push_str(&text),
            Some(known) => *known = text,
            None => self.texts.push(text),
        }
    }

    fn read_parts(&mut self, holder: &Value, dialect: Dialect) -> String {
        let parts = parts_of(holder);
        let texts: Vec<_> = parts
            .iter()
            .filter_map(|part| text_of(part, dialect))
            .collect();
        if texts.len() < parts.len() {
            self.unseen.insert(UnreadSource);
        }
        texts.join("\n")
    }
}
