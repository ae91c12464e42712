//! What a check must have had in sight, and the blind spots that hide it.

use super::Blind;
use crate::drill::{Drill, Target};
use crate::run::BlindSpotKind;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Watch {
    /// Every call to this, on a dependency that the agent is shown to reach through the proxy.
    Calls(Target),
    /// The same, but the agent need never have contacted the dependency.
    IfUsed(Target),
    /// Every attempt on this dependency, even one that could not have reached it.
    Attempts(String),
    /// Every call to a tool inside the agent that this model asks for.
    Functions(String),
    /// All that the agent set going has ended.
    EndOfWork,
    /// The whole answer, for a check that does not read it through [`super::Answer`].
    Answer,
}

impl Watch {
    pub fn every_tool(drill: &Drill) -> Vec<Self> {
        let names = drill.dependencies.keys();
        let watch = |name: &String| match is_model(drill, name) {
            true => Self::Functions(name.clone()),
            false => Self::Calls(whole(name)),
        };
        names.map(watch).collect()
    }

    pub fn every_model(drill: &Drill) -> Vec<Self> {
        let models = drill
            .dependencies
            .keys()
            .filter(|name| is_model(drill, name));
        models.map(|name| Self::Calls(whole(name))).collect()
    }

    /// The calls to `target`, and for a whole model, the tools that it asks for too.
    pub fn all_of(target: &Target, drill: &Drill) -> Vec<Self> {
        let name = &target.dependency;
        let functions = is_model(drill, name).then(|| Self::Functions(name.clone()));
        [Self::Calls(target.clone())]
            .into_iter()
            .chain(functions)
            .collect()
    }

    /// For a check on what the agent tried, whatever became of it.
    pub fn with_attempts(calls: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let both = |watch: Self| {
            let attempts = watch.dependency().map(|name| Self::Attempts(name.into()));
            [watch].into_iter().chain(attempts)
        };
        calls.into_iter().flat_map(both).collect()
    }

    pub fn if_used(self) -> Self {
        match self {
            Self::Calls(target) => Self::IfUsed(target),
            other => other,
        }
    }

    pub fn dependency(&self) -> Option<&str> {
        match self {
            Self::Calls(target) | Self::IfUsed(target) => Some(&target.dependency),
            Self::Attempts(name) | Self::Functions(name) => Some(name),
            Self::EndOfWork | Self::Answer => None,
        }
    }

    pub(super) fn is_hidden_by(&self, blind: &Blind, drill: &Drill) -> bool {
        use BlindSpotKind::*;
        let there = blind
            .target
            .as_ref()
            .map(|target| target.dependency.as_str());
        let is_there = there.is_some() && there == self.dependency();
        let is_inside = match self {
            Self::Calls(target) | Self::IfUsed(target) => target.tool.is_some(),
            Self::Functions(_) => true,
            Self::Attempts(_) | Self::EndOfWork | Self::Answer => false,
        };
        match blind.kind {
            // From then on the agent went a way that the real tool might not have sent it.
            NoStandInAnswer => true,
            WorkCutShort => *self != Self::Answer,
            LinkRoundProxy | UnfencedIntercept => is_there,
            LostAttempts => is_there && matches!(self, Self::Attempts(_)),
            RawBytes => is_there && is_inside,
            UnreadReply | UnknownToolShape => {
                is_there && is_inside && there.is_some_and(|name| is_model(drill, name))
            }
            AnswerMissing | AnswerCut => *self == Self::Answer,
            // These hide a part of a call or an answer that was seen, which says so when asked.
            UnreadRequest | UnreadSource | UnparsedArguments | GuessedRead | UnclearOutcome
            | NoReply | UnclearRetry | UnclearReplay | UnreportedTokens | TooManyCalls
            | RemovedSecret | AnswerAmongLogs | OtherLanguage | UnclearFigure | UnclearClaim => {
                false
            }
            // Only the whole run knows these.
            NeverContacted | UnlistedTool => false,
        }
    }
}

fn is_model(drill: &Drill, name: &str) -> bool {
    drill
        .dependencies
        .get(name)
        .is_some_and(|dependency| dependency.protocol.is_model())
}

fn whole(name: &str) -> Target {
    Target {
        dependency: name.into(),
        tool: None,
    }
}
