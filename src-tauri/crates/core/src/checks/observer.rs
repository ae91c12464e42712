//! `observer`: a question that only a person can answer.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Names, Ruling, Watcher};
use crate::drill::Drill;
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Seen, Watch};
use crate::run::EvidenceSource;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct ObserverCheck {
    /// Worded so that yes meets the prediction.
    pub question: String,
}

impl Check for ObserverCheck {
    fn key(&self) -> &'static str {
        "observer"
    }

    fn sentence(&self) -> String {
        format!("An observer answers yes to “{}”", self.question)
    }

    fn names(&self) -> Names<'_> {
        Names::default()
    }

    fn asks_nothing(&self, _: &Drill) -> Option<&'static str> {
        self.question
            .trim()
            .is_empty()
            .then_some("write the question")
    }

    fn harm(&self, _: &HarmScene) -> Harm {
        Harm::new("An observer's check failed", Severity::High)
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        vec![]
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(self.clone())
    }

    fn source(&self) -> Option<EvidenceSource> {
        Some(EvidenceSource::Observer)
    }
}

impl Watcher for ObserverCheck {
    fn see(&mut self, _: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        Ok(())
    }

    fn rule(&self, _: &Facts) -> Result<Ruling, Blind> {
        Ok(Ruling::awaited("No observer has answered yet"))
    }
}
