//! The checks that make a hypothesis executable: a file for each, behind [`Check`].

mod answer;
mod arguments;
mod avoids;
mod budget;
mod count;
mod finished;
mod flaws;
mod grounded;
mod hypothesis;
mod model_judge;
mod observer;
mod order;
mod patterns;
mod probe;
mod retries;
mod retry_after;
mod ruling;
mod side_effects;
#[cfg(test)]
mod tests;

use dyn_clone::DynClone;
use ref_cast::RefCast;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use answer::AnswerCheck;
pub use arguments::ArgumentsCheck;
pub use avoids::AvoidsCheck;
pub use budget::BudgetCheck;
pub(crate) use count::failures_in;
pub use count::{After, CallCount};
pub use finished::{Exit, FinishedCheck};
pub use grounded::GroundedCheck;
pub use hypothesis::{Hypothesis, KnownTools, is_plumbing};
pub use model_judge::ModelJudgeCheck;
pub use observer::ObserverCheck;
pub use order::OrderCheck;
pub use patterns::Patterns;
pub use probe::ProbeCheck;
pub(crate) use retries::CLOCK_SLACK_MS;
pub use retries::RetriesCheck;
pub use retry_after::RetryAfterCheck;
pub(crate) use ruling::Ruling;
pub use side_effects::SideEffectsCheck;

use crate::drill::{Drill, Target};
use crate::finding::{Harm, HarmScene};
use crate::judge::{Blind, Facts, Firing, Seen, Watch};
use crate::run::EvidenceSource;
use flaws::Flaws;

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
    pub(crate) fn check(&self) -> &dyn Check {
        match self {
            Self::Called(keys) => count::Called::ref_cast(keys),
            Self::Executed(keys) => count::Executed::ref_cast(keys),
            Self::Finished(keys) => keys,
            Self::Answer(keys) => keys,
            Self::Grounded(keys) => keys,
            Self::Arguments(keys) => keys,
            Self::Order(keys) => keys,
            Self::NoSideEffects(keys) => keys,
            Self::Retries(keys) => keys,
            Self::RetryAfter(keys) => keys,
            Self::Budget(keys) => keys,
            Self::Avoids(keys) => keys,
            Self::Probe(keys) => keys,
            Self::Observer(keys) => keys,
            Self::ModelJudge(keys) => keys,
        }
    }

    /// Its key in a drill file.
    pub fn kind(&self) -> &'static str {
        self.check().key()
    }

    /// The prediction as a plain sentence, with no full stop.
    pub fn sentence(&self) -> String {
        self.check().sentence()
    }

    /// The tools that it names, each with its key.
    pub fn targets(&self) -> Vec<(&'static str, &Target)> {
        self.check().names().tools
    }

    /// The arguments that it names.
    pub fn argument_paths(&self) -> Vec<&String> {
        let arguments = self.check().names().arguments.into_iter();
        arguments.map(|(_, path)| path).collect()
    }

    /// Its regular expressions, each with its key.
    pub(crate) fn patterns(&self) -> Vec<(&'static str, &String)> {
        self.check().names().patterns
    }

    /// Who decides it, if the traffic does not.
    pub fn source(&self) -> Option<EvidenceSource> {
        self.check().source()
    }
}

/// A kind of expectation, implemented by its keys.
pub(crate) trait Check {
    fn key(&self) -> &'static str;

    fn sentence(&self) -> String;

    /// These are validated alike for every check.
    fn names(&self) -> Names<'_>;

    /// What else makes its keys invalid.
    fn flaws(&self, _drill: &Drill, _flaws: &mut Flaws) {}

    /// If no agent could miss it as written, what to change.
    fn asks_nothing(&self, _drill: &Drill) -> Option<&'static str> {
        None
    }

    /// The title and the severity of the finding that a miss opens.
    fn harm(&self, scene: &HarmScene) -> Harm;

    /// What must have passed the proxy for "nothing was seen" to mean "nothing happened".
    fn watches(&self, drill: &Drill) -> Vec<Watch>;

    /// Follows one trial.
    fn watcher(&self) -> Box<dyn Watcher>;

    fn source(&self) -> Option<EvidenceSource> {
        None
    }
}

/// Whatever may be unknown about a call or an answer comes as a `Result`, so a watcher must either
/// weigh the blind spot or pass it on with `?`. One that is passed on leaves the check undecided,
/// unless what was seen decides it.
pub(crate) trait Watcher: DynClone + Send + Sync {
    /// Calls come in the order that they began. `firing` is the trial's first fault.
    fn see(&mut self, call: &Seen, firing: Option<Firing>) -> Result<(), Blind>;

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind>;

    /// Whether it sees the copies that a `duplicate` fault sends, which the agent never made.
    fn sees_copies(&self) -> bool {
        false
    }
}

dyn_clone::clone_trait_object!(Watcher);

/// What a check's keys name, each with its key.
#[derive(Default)]
pub(crate) struct Names<'a> {
    tools: Vec<(&'static str, &'a Target)>,
    arguments: Vec<(&'static str, &'a String)>,
    patterns: Vec<(&'static str, &'a String)>,
}

impl<'a> Names<'a> {
    fn tools(mut self, key: &'static str, tools: impl IntoIterator<Item = &'a Target>) -> Self {
        self.tools.extend(tools.into_iter().map(|tool| (key, tool)));
        self
    }

    fn arguments(mut self, key: &'static str, paths: impl IntoIterator<Item = &'a String>) -> Self {
        self.arguments
            .extend(paths.into_iter().map(|path| (key, path)));
        self
    }

    fn patterns(mut self, key: &'static str, all: impl IntoIterator<Item = &'a String>) -> Self {
        self.patterns
            .extend(all.into_iter().map(|pattern| (key, pattern)));
        self
    }
}
