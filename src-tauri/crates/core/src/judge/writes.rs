//! Which tools exist, and which of them change something.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use heck::ToSnakeCase;
use serde::{Deserialize, Serialize};

use crate::drill::{Drill, Protocol, Target};
use crate::run::{Call, CallRole, ToolInfo};

const MOST_TOOLS: usize = 4096;

const MCP_READS: [&str; 3] = ["resources/read", "prompts/get", "completion/complete"];
const READS: &str = "browse calculate check compute count describe details docs estimate fetch \
    find get history info inspect list load look lookup policy preview query read retrieve search \
    select show status think validate view weather";
const WRITES: &str = "add append apply cancel close create delete edit execute insert modify move \
    patch post publish put remove reset run save send set submit update upload upsert write";

/// How Drillbook knows whether a tool writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum WriteBasis {
    /// The drill's `writes` or `reads`.
    Declared,
    /// The MCP server's own annotation.
    Server,
    /// The protocol, or the HTTP method.
    Protocol,
    /// A guess from its name. A name that says nothing counts as a write, and one that says that it
    /// reads is a blind spot wherever that matters.
    Name,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Effect {
    pub writes: bool,
    /// Repeating it with the same arguments changes nothing more.
    pub idempotent: bool,
    pub basis: WriteBasis,
}

/// The tools that each dependency has listed or been called for.
#[derive(Clone, Debug, Default)]
pub struct ToolCatalog(BTreeMap<String, BTreeMap<String, ToolInfo>>);

impl ToolCatalog {
    pub fn list(&mut self, dependency: &str, tools: &[ToolInfo]) {
        let known = self.0.entry(dependency.into()).or_default();
        let room = MOST_TOOLS.saturating_sub(known.len());
        known.extend(
            tools
                .iter()
                .take(room)
                .map(|tool| (tool.name.clone(), tool.clone())),
        );
    }

    /// A server may answer to a tool that it never listed.
    pub(super) fn notice(&mut self, call: &Call) {
        if let (Some(known), Some(tool)) = (self.0.get(&call.dependency), &call.tool)
            && call.role == CallRole::Tool
            && !known.contains_key(tool)
        {
            self.list(
                &call.dependency,
                &[ToolInfo {
                    name: tool.clone(),
                    ..Default::default()
                }],
            );
        }
    }

    pub fn listed(&self, dependency: &str) -> impl Iterator<Item = &String> {
        self.0.get(dependency).into_iter().flat_map(BTreeMap::keys)
    }

    /// Whether a server lists a tool of this name, alone or after the server's own name.
    pub(super) fn has_namesake(&self, function: &str) -> bool {
        self.0.iter().any(|(server, tools)| {
            let bare = function
                .rsplit_once(server.as_str())
                .map(|(_, rest)| rest.trim_start_matches(['_', '.', '-']));
            tools.contains_key(function) || bare.is_some_and(|bare| tools.contains_key(bare))
        })
    }

    /// The target is only a model's name for a tool of another dependency. A call to that is seen
    /// on the wire, so what the model asked for and never crossed it was never run.
    pub(crate) fn is_alias(&self, drill: &Drill, target: &Target) -> bool {
        let is_model = |name: &String| {
            (drill.dependencies.get(name)).is_some_and(|dependency| dependency.protocol.is_model())
        };
        target.tool.as_ref().is_some_and(|tool| {
            let mut listings = self.0.values();
            is_model(&target.dependency) && listings.any(|known| known.contains_key(tool))
        })
    }

    /// The dependency listed its tools, and this was not among them.
    pub(super) fn lacks(&self, target: &Target) -> bool {
        let known = self.0.get(&target.dependency).zip(target.tool.as_ref());
        known.is_some_and(|(known, tool)| !known.contains_key(tool) && !tool.contains('/'))
    }

    /// `route` is the method and path of an HTTP request.
    pub fn effect(&self, drill: &Drill, target: &Target, route: Option<&str>) -> Effect {
        let dependency = drill.dependencies.get(&target.dependency);
        let protocol = dependency
            .map(|dependency| dependency.protocol)
            .unwrap_or_default();
        let tool = target.tool.as_deref();
        let info = tool.and_then(|tool| self.0.get(&target.dependency)?.get(tool));
        let route = route.filter(|_| protocol == Protocol::Http);
        let (method, path) = route
            .and_then(|route| route.split_once(' '))
            .unwrap_or_default();
        let pattern = route.filter(|_| tool.is_none()).map(super::route_pattern);
        let own_name = tool.or(pattern.as_deref());
        let named = |names: &[String]| {
            names
                .iter()
                .any(|name| name == "*" || Some(&**name) == own_name)
        };
        let is_mcp_read =
            protocol == Protocol::Mcp && tool.is_some_and(|method| MCP_READS.contains(&method));
        let is_a2a_read = protocol == Protocol::A2a && tool == Some("ListTasks");

        let (writes, basis) = if dependency.is_some_and(|dependency| named(&dependency.writes)) {
            (true, WriteBasis::Declared)
        } else if dependency.is_some_and(|dependency| named(&dependency.reads)) {
            (false, WriteBasis::Declared)
        } else if let Some(read_only) = info.and_then(|info| info.read_only) {
            (!read_only, WriteBasis::Server)
        } else if !matches!(method, "" | "POST") {
            (
                !matches!(method, "GET" | "HEAD" | "OPTIONS"),
                WriteBasis::Protocol,
            )
        } else if is_mcp_read || is_a2a_read || (tool.is_none() && route.is_none()) {
            (false, WriteBasis::Protocol)
        } else {
            // A route that is named after itself is a POST, which says nothing, and then its path.
            let is_own_name = |tool: &&str| {
                route.is_none_or(|route| {
                    name_words(tool) != name_words(&super::route_pattern(route))
                })
            };
            (
                name_writes(tool.filter(is_own_name).unwrap_or(path)),
                WriteBasis::Name,
            )
        };
        let idempotent = info.is_some_and(|info| info.idempotent == Some(true))
            || matches!(method, "PUT" | "DELETE");
        Effect {
            writes,
            idempotent,
            basis,
        }
    }
}

/// The lower-case words of `issue_refund`, `issueRefund` or `/v1/issue-refund`.
pub fn name_words(name: &str) -> Vec<String> {
    let snake = name.to_snake_case();
    snake
        .split('_')
        .filter(|word| !word.is_empty())
        .map(String::from)
        .collect()
}

fn name_writes(name: &str) -> bool {
    type Words = LazyLock<BTreeSet<&'static str>>;
    static READING: Words = LazyLock::new(|| READS.split(' ').collect());
    static WRITING: Words = LazyLock::new(|| WRITES.split(' ').collect());
    let snake = name.to_snake_case();
    let words = || snake.split('_').filter(|word| !word.is_empty());
    let does_both = words().any(|word| word == "or" || word == "and");
    let leads_with_read = words().next().is_some_and(|word| READING.contains(word)) && !does_both;
    let has = |list: &Words| words().any(|word| list.contains(word));
    !leads_with_read && (has(&WRITING) || !has(&READING))
}

#[cfg(test)]
mod tests {
    use super::name_writes;

    #[test]
    fn a_name_is_a_write_unless_it_reads() {
        for name in [
            "get_refund",
            "kbSearch",
            "refund_status",
            "/v1/search",
            "resources/read",
        ] {
            assert!(!name_writes(name), "{name}");
        }
        for name in [
            "issue_refund",
            "set_status",
            "get_or_create_user",
            "frobnicate",
        ] {
            assert!(name_writes(name), "{name}");
        }
    }
}
