//! A hypothesis, and the predictions that no agent could miss and so prove nothing.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Expectation;
use crate::drill::{Drill, Protocol, Target, pattern};
use crate::suggest::did_you_mean;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Hypothesis {
    /// What the team predicts, in its own words.
    #[serde(default)]
    pub statement: String,
    #[serde(default)]
    pub expect: Vec<Expectation>,
}

/// The tools of each dependency that has been seen to list them.
pub type KnownTools = BTreeMap<String, Vec<String>>;

/// Whether a target's tool is an MCP handshake or listing, such as `tools/list`.
pub fn is_plumbing(tool: &str) -> bool {
    matches!(tool, "initialize" | "ping" | "server/discover") || tool.ends_with("/list")
}

impl Hypothesis {
    /// Why this hypothesis could not fail, one sentence for each cause. The checklist refuses it.
    pub fn cannot_fail(&self, drill: &Drill, known_tools: &KnownTools) -> Vec<String> {
        let numbered = self.expect.iter().zip(1..);
        numbered
            .filter_map(|(expectation, number)| {
                let cause = expectation.cannot_fail(drill, known_tools)?;
                Some(format!(
                    "Check {number} (`{}`) {cause}.",
                    expectation.kind()
                ))
            })
            .collect()
    }
}

impl Expectation {
    /// Why it tests nothing, as the end of a sentence about it.
    pub fn cannot_fail(&self, drill: &Drill, known_tools: &KnownTools) -> Option<String> {
        let unknown = |(_, tool)| unknown_tool(tool, drill, known_tools);
        let empty = |(key, source): (&str, &String)| empty_pattern(key, source);
        (self.targets().into_iter().find_map(unknown))
            .or_else(|| self.patterns().into_iter().find_map(empty))
            .or_else(|| {
                self.check()
                    .asks_nothing(drill)
                    .map(|fix| format!("cannot fail: {fix}"))
            })
    }
}

fn unknown_tool(target: &Target, drill: &Drill, known_tools: &KnownTools) -> Option<String> {
    let Some(dependency) = drill.dependencies.get(&target.dependency) else {
        let hint = did_you_mean(&target.dependency, drill.dependencies.keys());
        return Some(format!(
            "names `{target}`, which is not a dependency; {hint}"
        ));
    };
    let tool = target.tool.as_ref()?;
    let tools = match dependency.protocol {
        Protocol::Mcp if is_plumbing(tool) => {
            return Some(format!(
                "names `{target}`, but handshakes and listings are not calls"
            ));
        }
        // `resources/read` and its like are calls, but no listing of tools names them.
        Protocol::Mcp if tool.contains('/') => return None,
        Protocol::Mcp => known_tools.get(&target.dependency)?.clone(),
        Protocol::Http | Protocol::Tcp => dependency.tools.keys().cloned().collect(),
        Protocol::A2a => {
            let flaw = match crate::drill::A2aOperation::named(tool) {
                Ok(operation) if operation.is_call() => return None,
                Ok(_) => "cards and polls are not calls; a task counts as its `SendMessage`".into(),
                Err(flaw) => flaw,
            };
            return Some(format!("names `{target}`, but {flaw}"));
        }
        // A tool inside the agent is known only once the model asks for it.
        _ => return None,
    };
    (!tools.contains(tool)).then(|| {
        let (name, hint) = (&target.dependency, did_you_mean(tool, &tools));
        format!("names `{target}`, but `{name}` has no such tool; {hint}")
    })
}

fn empty_pattern(key: &str, source: &str) -> Option<String> {
    if source.trim().is_empty() {
        return Some(format!(
            "has an empty pattern in `{key}`; write what to look for"
        ));
    }
    let regex = pattern(source).ok()?;
    let samples = [
        "",
        " ",
        "Done.",
        "Error 503: ünavailable!\n\n{\"a\": [1]}\n",
        "\u{1}",
    ];
    samples
        .iter()
        .all(|sample| regex.is_match(sample))
        .then(|| format!("has the pattern /{source}/, which any text matches; make it specific"))
}
