//! Fills in the placeholders that change with each pass and each turn.
//!
//! Each text is filled once, so nothing that a user or a service says is read as a placeholder.

use std::collections::BTreeMap;

use serde_json::Value;

use super::placeholder::{Placeholder, each_text, fill_all, fill_text};
use super::{Agent, Drill, TaskRequest, plain};

pub const PASS_ID: &str = "${pass.id}";
pub(super) const KEPT: &str = "kept";

/// What one start of the agent's task is given.
#[derive(Clone, Debug, Default)]
pub struct TurnValues {
    pub pass_id: String,
    /// `None` outside a conversation, where `${turn}`, `${history}` and a command's `${input}` may
    /// be a shell's own variables.
    pub turn: Option<u32>,
    /// The path of the file with the earlier turns.
    pub history: String,
    pub input: Option<String>,
    pub kept: BTreeMap<String, Value>,
}

impl TurnValues {
    /// Takes what the drill has the user say as the input.
    pub fn say(&mut self, words: Option<&str>) {
        self.input = None;
        self.input = words.map(|words| fill_text(words, &mut |name| self.in_command(name)));
    }

    /// The agent with one input, and nothing left to fill in. A request's `body` becomes the input.
    pub fn agent(&self, agent: &Agent) -> serde_json::Result<Agent> {
        let bare = Agent {
            conversation: None,
            input: None,
            request: None,
            ..agent.clone()
        };
        let stays_up = agent.prompt.is_some();
        let mut filled = fill_all(&bare, &mut |name| match name {
            Placeholder::Input if stays_up => None,
            name => self.in_command(name),
        })?;
        filled.input.clone_from(&self.input);
        if let Some(mut request) = agent.request.clone() {
            if let Some(body) = request.body.take() {
                filled.input = Some(self.body(body).to_string());
            }
            filled.request = Some(self.addressed(request));
        }
        Ok(filled)
    }

    fn in_command(&self, name: Placeholder) -> Option<String> {
        match name {
            Placeholder::PassId => Some(self.pass_id.clone()),
            Placeholder::Turn => self.turn.map(|turn| turn.to_string()),
            Placeholder::History => self.turn.map(|_| self.history.clone()),
            Placeholder::Input => self.turn.and(self.input.clone()),
            _ => None,
        }
    }

    fn in_request(&self, name: Placeholder) -> Option<String> {
        match name {
            Placeholder::Input => Some(self.input.clone().unwrap_or_default()),
            Placeholder::Route {
                dependency: KEPT,
                part,
            } => Some(
                self.kept
                    .get(part)
                    .map(|value| plain(value).to_string())
                    .unwrap_or_default(),
            ),
            name => self.in_command(name),
        }
    }

    fn addressed(&self, mut request: TaskRequest) -> TaskRequest {
        request.url = fill_text(&request.url, &mut |name| {
            let text = self.in_request(name)?;
            let encoded: String = url::form_urlencoded::byte_serialize(text.as_bytes()).collect();
            Some(encoded.replace('+', "%20"))
        });
        request
            .headers
            .retain(|_, value| self.whole_kept(value) != Some(Value::Null));
        for value in request.headers.values_mut() {
            *value = fill_text(value, &mut |name| self.in_request(name));
        }
        request
    }

    fn body(&self, template: Value) -> Value {
        match template {
            Value::String(text) => self
                .whole_kept(&text)
                .unwrap_or_else(|| fill_text(&text, &mut |name| self.in_request(name)).into()),
            Value::Array(items) => items.into_iter().map(|item| self.body(item)).collect(),
            Value::Object(fields) => {
                let filled = fields
                    .into_iter()
                    .map(|(key, field)| (key, self.body(field)));
                Value::Object(filled.collect())
            }
            other => other,
        }
    }

    /// A text that is only `${kept.NAME}` stands for that value with its own type.
    fn whole_kept(&self, text: &str) -> Option<Value> {
        let name = text.strip_prefix("${kept.")?.strip_suffix('}')?;
        (!name.contains('}')).then(|| self.kept.get(name).cloned().unwrap_or_default())
    }
}

impl Drill {
    pub fn uses_pass_id(&self) -> bool {
        let (mut json, mut is_used) = (serde_json::to_value(self).unwrap_or_default(), false);
        each_text(&mut json, "", &mut |_, text| {
            is_used |= text.contains(PASS_ID)
        });
        is_used
    }
}

impl Agent {
    pub(super) fn keeps(&self, name: &str) -> bool {
        let keep = self
            .request
            .as_ref()
            .and_then(|request| request.keep.as_ref());
        keep.is_some_and(|keep| keep.contains_key(name))
    }

    pub(super) fn kept_misuse(&self, path: &str, name: &str) -> Option<String> {
        if !self.keeps(name) {
            return Some(format!(
                "nothing keeps `{name}`; add `keep: {{ {name}: $.{name} }}` to `agent.request`"
            ));
        }
        (!path.starts_with("agent.request."))
            .then(|| format!("`${{kept.{name}}}` works only in the `url`, `headers` and `body` of `agent.request`"))
    }
}

pub(super) fn pass_id_misuse(path: &str) -> Option<String> {
    let is_in_a_pass = match path.strip_prefix("agent.service.") {
        Some(key) => key.starts_with("done"),
        None => ["agent", "reset", "hypothesis"]
            .iter()
            .any(|key| path.starts_with(key)),
    };
    (!is_in_a_pass).then(|| {
        format!("`{PASS_ID}` is new in each pass, and this is set once for the run; use it in the agent's task, `reset` or a check")
    })
}
