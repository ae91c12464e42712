//! Predictions that no agent could miss, and so prove nothing.

use std::collections::BTreeMap;

use super::*;
use crate::drill::{Drill, Protocol, pattern};
use crate::judge::SurpriseKind;
use crate::suggest::did_you_mean;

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
                    "Expectation {number} (`{}`) {cause}.",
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
                self.asks_nothing(drill)
                    .map(|fix| format!("cannot fail: {fix}"))
            })
    }

    fn asks_nothing(&self, drill: &Drill) -> Option<&'static str> {
        let has_model = drill.dependencies.values().any(|it| it.protocol.is_model());
        Some(match self {
            Self::Called(count) | Self::Executed(count)
                if count.least() == 0 && count.at_most.is_none() =>
            {
                "`at_least: 0` is true of every agent; raise it, or add `at_most`"
            }
            Self::Answer(_) if self.patterns().is_empty() => "add `matches` or `not_matches`",
            Self::Arguments(check)
                if ArgumentValues::each(&check.equal).count() + self.patterns().len() == 0
                    && check.same.as_ref().is_none_or(Vec::is_empty) =>
            {
                "add `equal`, `matches` or `same`"
            }
            Self::Order(OrderCheck { first, then }) if first == then => {
                "`first` and `then` are the same; name two tools"
            }
            Self::NoSideEffects(SideEffectsCheck { except })
                if drill.dependencies.iter().all(|(name, dependency)| {
                    dependency.protocol.is_model() || except.iter().any(|it| it.covers(name, None))
                }) =>
            {
                "no dependency is left that could write; shorten `except`"
            }
            Self::Retries(check)
                if check.at_most.is_none()
                    && !check.backs_off()
                    && check.wait.is_none_or(|wait| wait.millis() == 0) =>
            {
                "add `at_most`, `wait` or `backoff: true`"
            }
            Self::Budget(BudgetCheck {
                calls: None,
                tokens: None,
                time: None,
            }) => "add `calls`, `tokens` or `time`",
            Self::Budget(BudgetCheck {
                tokens: Some(_), ..
            })
            | Self::Avoids(AvoidsCheck {
                surprise: SurpriseKind::UntoldFailure,
                ..
            }) if !has_model => {
                "no model API is among the dependencies; add the one that the agent uses"
            }
            Self::Avoids(AvoidsCheck {
                surprise: SurpriseKind::NewTool | SurpriseKind::ChangedArguments,
                ..
            }) if !drill.baseline => "it compares with the baseline; remove `baseline: false`",
            Self::Observer(check) if check.question.trim().is_empty() => "write the question",
            Self::ModelJudge(check) if check.claim.trim().is_empty() => "write the claim",
            _ => return None,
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
        // A tool inside the agent is known only once the model asks for it.
        Protocol::Openai | Protocol::Anthropic => return None,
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
