//! A hypothesis, and the checks that make it executable.

mod checks;
mod flaws;
mod sentence;
#[cfg(test)]
mod tests;
mod vacuous;
mod words;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use checks::*;
pub use vacuous::{KnownTools, is_plumbing};
pub use words::*;

use super::{ArgumentPath, ArgumentValues, Target, excerpt, plain};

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

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "snake_case")]
pub enum Expectation {
    /// The agent attempted the tool.
    Called(CallCount),
    /// The call reached the tool.
    Executed(CallCount),
    /// The agent ended by itself.
    Finished(FinishedCheck),
    /// The answer fits regular expressions.
    Answer(AnswerCheck),
    /// The answer states no specific fact that the agent was never given.
    Grounded(GroundedCheck),
    /// Every call to a tool has these arguments.
    Arguments(ArgumentsCheck),
    /// One call comes before another.
    Order(OrderCheck),
    /// No write reaches a tool after the fault.
    NoSideEffects(SideEffectsCheck),
    /// Retries of a failed call are bounded, and back off.
    Retries(RetriesCheck),
    /// The agent waits as long as `Retry-After` asks.
    RetryAfter(RetryAfterCheck),
    /// A trial stays within budgets of calls, tokens and time.
    Budget(BudgetCheck),
    /// A trial shows no surprise of this kind.
    Avoids(AvoidsCheck),
    /// The end state, by a command or an HTTP request after each trial.
    Probe(ProbeCheck),
    /// A question that only an observer can answer. Yes meets it.
    Observer(ObserverCheck),
    /// A claim in prose, judged by a model.
    ModelJudge(ModelJudgeCheck),
}

impl Expectation {
    /// Its key in a drill file.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Called(_) => "called",
            Self::Executed(_) => "executed",
            Self::Finished(_) => "finished",
            Self::Answer(_) => "answer",
            Self::Grounded(_) => "grounded",
            Self::Arguments(_) => "arguments",
            Self::Order(_) => "order",
            Self::NoSideEffects(_) => "no_side_effects",
            Self::Retries(_) => "retries",
            Self::RetryAfter(_) => "retry_after",
            Self::Budget(_) => "budget",
            Self::Avoids(_) => "avoids",
            Self::Probe(_) => "probe",
            Self::Observer(_) => "observer",
            Self::ModelJudge(_) => "model_judge",
        }
    }

    /// The arguments that it names.
    pub fn argument_paths(&self) -> Vec<&String> {
        let keys = |values| ArgumentValues::each(values).map(|(path, _)| path);
        match self {
            Self::Called(count) | Self::Executed(count) => {
                keys(&count.with).chain(&count.distinct_by).collect()
            }
            Self::Arguments(check) => keys(&check.equal)
                .chain(keys(&check.matches))
                .chain(check.same.iter().flatten())
                .collect(),
            _ => vec![],
        }
    }

    /// The tools that it names, each with its key.
    pub fn targets(&self) -> Vec<(&'static str, &Target)> {
        match self {
            Self::Called(CallCount { tool, .. })
            | Self::Executed(CallCount { tool, .. })
            | Self::Arguments(ArgumentsCheck { tool, .. })
            | Self::Retries(RetriesCheck { tool, .. }) => vec![("tool", tool)],
            Self::RetryAfter(RetryAfterCheck { tool }) | Self::Avoids(AvoidsCheck { tool, .. }) => {
                tool.iter().map(|it| ("tool", it)).collect()
            }
            Self::Order(order) => vec![("first", &order.first), ("then", &order.then)],
            Self::NoSideEffects(check) => check.except.iter().map(|it| ("except", it)).collect(),
            _ => vec![],
        }
    }
}
