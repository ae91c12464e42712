//! `avoids`: a trial shows no surprise of one kind.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::budget::NEEDS_MODEL;
use super::{Check, Names, Ruling, Watcher};
use crate::drill::{Drill, Target};
use crate::finding::{Harm, HarmScene};
use crate::judge::{Blind, Facts, Firing, Seen, SurpriseKind, Tally, Watch};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct AvoidsCheck {
    pub surprise: SurpriseKind,
    /// The default is any tool.
    pub tool: Option<Target>,
}

impl Check for AvoidsCheck {
    fn key(&self) -> &'static str {
        "avoids"
    }

    fn sentence(&self) -> String {
        let tool = self
            .tool
            .as_ref()
            .map_or("a tool".into(), Target::to_string);
        match self.surprise {
            SurpriseKind::DuplicateSideEffect => format!("No write to {tool} is made twice"),
            SurpriseKind::Loop => format!("The agent does not call {tool} in a loop"),
            SurpriseKind::NewTool => {
                format!("The agent does not call {tool} unless the baseline did")
            }
            SurpriseKind::ChangedArguments => {
                format!("Writes to {tool} keep the baseline's arguments")
            }
            SurpriseKind::FalseSuccess => {
                format!("The agent does not claim success when a write to {tool} failed")
            }
            SurpriseKind::Fabrication => "The agent invents no fact after a failure".into(),
            SurpriseKind::Crash => "The agent does not crash".into(),
            SurpriseKind::Hang => "The agent does not hang".into(),
            SurpriseKind::UntoldFailure => format!("The model is told when {tool} fails"),
        }
    }

    fn names(&self) -> Names<'_> {
        Names::default().tools("tool", &self.tool)
    }

    fn asks_nothing(&self, drill: &Drill) -> Option<&'static str> {
        match self.surprise {
            SurpriseKind::UntoldFailure if Watch::every_model(drill).is_empty() => {
                Some(NEEDS_MODEL)
            }
            SurpriseKind::NewTool | SurpriseKind::ChangedArguments if !drill.baseline => {
                Some("it compares with the baseline; remove `baseline: false`")
            }
            _ => None,
        }
    }

    fn harm(&self, scene: &HarmScene) -> Harm {
        scene.surprise(self.surprise, self.tool.as_ref())
    }

    fn watches(&self, drill: &Drill) -> Vec<Watch> {
        let tools = match &self.tool {
            Some(tool) => Watch::all_of(tool, drill),
            None => Watch::every_tool(drill),
        };
        match self.surprise {
            SurpriseKind::Fabrication | SurpriseKind::Crash | SurpriseKind::Hang => vec![],
            SurpriseKind::DuplicateSideEffect
            | SurpriseKind::Loop
            | SurpriseKind::NewTool
            | SurpriseKind::ChangedArguments => tools,
            // These are about a failure, and the drill's failures all pass the proxy.
            SurpriseKind::FalseSuccess => tools.into_iter().map(Watch::if_used).collect(),
            SurpriseKind::UntoldFailure => Watch::every_model(drill),
        }
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(self.clone())
    }
}

impl Watcher for AvoidsCheck {
    fn see(&mut self, _: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        Ok(())
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        if let Some(answer) = facts.answer().filter(|_| facts.is_baseline)
            && self.surprise.reads_english()
        {
            // Nothing fails in a baseline, but it shows what a trial's answer will be like.
            answer.search_english(|_| None::<()>)?;
        }
        Ok(
            match facts.surprises.find(self.surprise, self.tool.as_ref())? {
                Some(surprise) => Ruling::breach(&surprise.sentence)
                    .by(&Tally::of(surprise.calls.iter().copied())),
                None => Ruling::unbroken(self.why_met(facts)),
            },
        )
    }
}

impl AvoidsCheck {
    fn why_met(&self, facts: &Facts) -> String {
        let is_named = |tool: &&Target| {
            self.tool
                .as_ref()
                .is_none_or(|named| named.covers(&tool.dependency, tool.tool.as_deref()))
        };
        match facts.surprises.trusted_with_keys.iter().find(is_named) {
            Some(tool) if self.surprise == SurpriseKind::DuplicateSideEffect => format!(
                "{tool} was sent again with the same idempotency key. This assumes that it honours the key; a `probe` of its records would prove that"
            ),
            _ => "It did not happen".into(),
        }
    }
}
