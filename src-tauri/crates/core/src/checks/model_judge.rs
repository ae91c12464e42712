//! `model_judge`: a claim in prose, put to a model after each trial.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Flaws, Names, Ruling, Watcher};
use crate::drill::{Drill, Span, url_flaw};
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Seen, Watch};
use crate::run::EvidenceSource;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct ModelJudgeCheck {
    /// What should be true of each trial.
    pub claim: String,
    /// The base address of an OpenAI-compatible API, such as `http://localhost:11434/v1`.
    pub url: String,
    pub model: String,
    /// The variable that holds the API key.
    pub key_env: Option<String>,
    /// The default is 60s.
    pub timeout: Option<Span>,
}

impl Check for ModelJudgeCheck {
    fn key(&self) -> &'static str {
        "model_judge"
    }

    fn sentence(&self) -> String {
        format!(
            "A model ({}) agrees that “{}”",
            self.model,
            self.claim.trim()
        )
    }

    fn names(&self) -> Names<'_> {
        Names::default()
    }

    fn flaws(&self, _: &Drill, flaws: &mut Flaws) {
        flaws.0.extend(url_flaw("url", &self.url));
        flaws.key_variable(&self.key_env);
        flaws.when(
            self.model.trim().is_empty(),
            "model",
            "name the model that judges",
        );
    }

    fn asks_nothing(&self, _: &Drill) -> Option<&'static str> {
        self.claim.trim().is_empty().then_some("write the claim")
    }

    /// The claim may be about anything, and the model is shown only what the proxy saw.
    fn harm(&self, _: &HarmScene) -> Harm {
        Harm::new("A model judge found fault with the agent", Severity::Medium)
    }

    fn watches(&self, drill: &Drill) -> Vec<Watch> {
        let tools = Watch::every_tool(drill).into_iter().map(Watch::if_used);
        tools.chain([Watch::Answer]).collect()
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(self.clone())
    }

    fn source(&self) -> Option<EvidenceSource> {
        Some(EvidenceSource::Model)
    }
}

impl Watcher for ModelJudgeCheck {
    fn see(&mut self, _: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        Ok(())
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        Ok(Ruling::after_the_trial(facts.progress))
    }
}
