//! How the agent is started, as a drill's form has it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value as Json, json};

use super::form::shown;
use super::{find, set};
use crate::connect::Secrets;
use crate::drill::placeholder::is_unread;
use crate::drill::{Argv, Drill, Span};
use crate::words::sentence;
use crate::yaml::{self, Node};

/// Text that is empty leaves its key out.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct AgentForm {
    /// As typed in a terminal.
    pub command: String,
    pub input: String,
    pub timeout: String,
    /// `None` leaves it to the default.
    pub fence: Option<bool>,
}

fn given(text: &str) -> Option<&str> {
    Some(text.trim()).filter(|text| !text.is_empty())
}

impl AgentForm {
    pub(super) fn of(agent: &Node) -> Self {
        let word = |key| find(agent, &[key]).map(shown).unwrap_or_default();
        let command = find(agent, &["command"]).and_then(|node| yaml::read::<Argv>(node).ok());
        Self {
            command: command.map_or_else(|| word("command"), |argv| argv.to_string()),
            input: word("input"),
            timeout: word("timeout"),
            fence: find(agent, &["fence"]).and_then(|node| yaml::read(node).ok()),
        }
    }

    fn argv(&self) -> Result<Option<Argv>, String> {
        given(&self.command).map(str::parse).transpose()
    }

    /// Writes each field that differs from `before`.
    pub(super) fn apply(
        &self,
        root: &mut Node,
        before: &Self,
        secrets: &mut Secrets,
    ) -> Result<(), String> {
        let mut write =
            |key, value: Option<Json>| set(root, &["agent", key], value.as_ref().map(Node::from));
        if self.command != before.command {
            let words = self.argv()?.map(|argv| secrets.command("the agent", &argv));
            write("command", words.map(Json::from))?;
        }
        if self.input != before.input {
            write("input", given(&self.input).map(|_| json!(self.input)))?;
        }
        if self.timeout != before.timeout {
            write("timeout", given(&self.timeout).map(Json::from))?;
        }
        if self.fence != before.fence {
            write("fence", self.fence.map(Json::from))?;
        }
        Ok(())
    }

    /// Why a field will not do, by its name.
    pub(super) fn problems(&self, before: &Self, drill: &Drill) -> BTreeMap<String, String> {
        let (mut agent, mut problems) = (drill.agent.clone(), Vec::new());
        if self.command != before.command {
            match self.argv() {
                Ok(command) => agent.command = command,
                Err(why) => problems.push(("command", why)),
            }
        }
        if self.input != before.input {
            agent.input = given(&self.input).map(Into::into);
        }
        let timeout = given(&self.timeout).filter(|timeout| !is_unread(timeout));
        match timeout.map(str::parse::<Span>).transpose() {
            Ok(timeout) => agent.timeout = timeout,
            Err(why) => problems.push(("timeout", why)),
        }
        agent.fence = self.fence.unwrap_or(agent.fence);
        for flaw in agent.flaws(drill) {
            let field = match flaw.key.as_str() {
                "command" | "request" | "mcp_config" => "command",
                "input" => "input",
                "timeout" => "timeout",
                "fence" => "fence",
                _ => continue,
            };
            problems.push((field, flaw.message));
        }
        (problems.into_iter())
            .map(|(field, why)| (field.into(), sentence(&why)))
            .collect()
    }
}
