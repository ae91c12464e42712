//! A dependency that Drillbook plays itself, from a list of answers.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Conditions, Dependency, Drill, Flaw, HttpRoute, Protocol};
use crate::suggest::did_you_mean;
use crate::words::list;

/// The `reply` of an entry that is yet to be written. Such an entry answers nothing.
pub const FILL_IN: &str = "FILL IN";

/// One answer of a stand-in. The first entry that fits a call answers it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct StandInEntry {
    /// One of an `http` dependency's `tools`, or an MCP tool or method.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// A method and a path, like `GET /orders/1042`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub route: Option<String>,
    /// For a model: the digest of the recorded conversation that this answers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// Only calls whose arguments have these values, each named by a JSON path.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(type = "Record<string, unknown> | null"))]
    pub when: Option<BTreeMap<String, Value>>,
    /// Only once this tool, or another entry's `route`, has been executed in the pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// It answers only this many calls in a pass.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub times: Option<u32>,
    /// The default is 200. From 400 on, an MCP tool's result is an error.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headers: Option<BTreeMap<String, String>>,
    /// Text or JSON: the body, a tool's result, or what a model says.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(type = "unknown"))]
    pub reply: Option<Value>,
    /// A whole MCP result, where `reply` cannot say it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(type = "unknown"))]
    pub result: Option<Value>,
}

impl StandInEntry {
    pub fn is_unfilled(&self) -> bool {
        self.reply.as_ref().is_some_and(|reply| reply == FILL_IN)
    }

    fn check(&self, dependency: &Dependency) -> Result<(), Flaw> {
        let protocol = dependency.protocol;
        let (is_mcp, is_model) = (protocol == Protocol::Mcp, protocol.is_model());
        for (key, is_misplaced) in [
            ("tool", self.tool.is_some() && is_model),
            ("route", self.route.is_some() && is_mcp),
            ("conversation", self.conversation.is_some() && !is_model),
            ("headers", self.headers.is_some() && is_mcp),
            ("result", self.result.is_some() && !is_mcp),
        ] {
            if is_misplaced {
                let message = format!("a stand-in for `{protocol}` takes no `{key}`; remove it");
                return Err(Flaw::new(key, message));
            }
        }
        if self.reply.is_some() && self.result.is_some() {
            return Err(Flaw::new("result", "give `reply` or `result`, not both"));
        }
        if let Some(tool) = &self.tool
            && protocol == Protocol::Http
            && !dependency.tools.contains_key(tool)
        {
            let hint = match dependency.tools.is_empty() {
                true => "name its route there, or write `route: POST /path` here".into(),
                false => did_you_mean(tool, dependency.tools.keys()),
            };
            let message = format!("`{tool}` is not one of this dependency's `tools`; {hint}");
            return Err(Flaw::new("tool", message));
        }
        if let Some(route) = &self.route {
            let parsed = route.parse::<HttpRoute>();
            parsed.map_err(|message| Flaw::new("route", message))?;
        }
        if let Some(values) = &self.when {
            Conditions::new(values).map_err(|message| Flaw::new("when", message))?;
        }
        if let Some(after) = &self.after {
            let entries = dependency.stand_in.iter().flatten();
            let names = entries.flat_map(|entry| entry.tool.iter().chain(&entry.route));
            let names: Vec<_> = names.chain(dependency.tools.keys()).collect();
            if !names.contains(&after) {
                let hint = did_you_mean(after, names);
                let message = format!("`{after}` is no tool or route of this stand-in; {hint}");
                return Err(Flaw::new("after", message));
            }
        }
        if self.times == Some(0) {
            return Err(Flaw::new("times", "this answers nothing; write 1 or more"));
        }
        if let Some(status) = self.status.filter(|status| !(200..=599).contains(status)) {
            let message = format!("{status} is not a status to answer with; write 200 to 599");
            return Err(Flaw::new("status", message));
        }
        check_headers(self.headers.as_ref())
    }
}

/// The headers of a reply that a drill writes out.
pub(super) fn check_headers(headers: Option<&BTreeMap<String, String>>) -> Result<(), Flaw> {
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    for (name, value) in headers.into_iter().flatten() {
        let message = if name.is_empty() || !name.bytes().all(is_token) {
            format!("`{name}` cannot name a header; write one like `Content-Type`")
        } else if value.contains(|letter: char| letter.is_control() && letter != '\t') {
            format!("the value of `{name}` must be one line of text")
        } else if ["content-length", "transfer-encoding"].contains(&&*name.to_lowercase()) {
            format!("Drillbook sets `{name}` from the body; remove it")
        } else {
            continue;
        };
        return Err(Flaw::new("headers", message));
    }
    Ok(())
}

impl Dependency {
    /// Drillbook plays it, so its `url` is never contacted and its `command` never started.
    pub fn is_stand_in(&self) -> bool {
        self.stand_in.is_some()
    }

    pub fn can_have_stand_in(&self) -> bool {
        matches!(self.protocol, Protocol::Http | Protocol::Mcp) || self.protocol.is_model()
    }

    pub(super) fn stand_in_flaws(&self) -> Vec<Flaw> {
        let Some(entries) = &self.stand_in else {
            return Vec::new();
        };
        if !self.can_have_stand_in() {
            let message = "Drillbook plays only `http`, `mcp` and model APIs; remove it";
            return vec![Flaw::new("stand_in", message)];
        }
        let flaws = entries.iter().enumerate().filter_map(|(index, entry)| {
            let Flaw { key, message } = entry.check(self).err()?;
            Some(Flaw::new(format!("stand_in.{index}.{key}"), message))
        });
        flaws.collect()
    }
}

impl Drill {
    /// The names of the dependencies that Drillbook plays.
    pub fn stand_ins(&self) -> Vec<String> {
        let played = (self.dependencies.iter()).filter(|(_, dependency)| dependency.is_stand_in());
        played.map(|(name, _)| name.clone()).collect()
    }

    /// What a reader of one of its runs must know of them.
    pub fn stand_in_words(&self) -> Option<String> {
        let names = Some(self.stand_ins()).filter(|names| !names.is_empty())?;
        let mut words = format!(
            "Drillbook played {}, so this run shows nothing about the real {}.",
            list(&names),
            if names.len() == 1 { "one" } else { "ones" }
        );
        if (names.iter()).any(|name| self.dependencies[name].protocol.is_model()) {
            words += " A played-back model tests the agent's code and not its model.";
        }
        Some(words)
    }
}
