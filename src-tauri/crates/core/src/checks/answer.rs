//! `answer`: what the agent says fits regular expressions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Names, Patterns, Ruling, Watcher};
use crate::drill::Drill;
use crate::judge::{Blind, Facts, Firing, Seen, Watch};
use crate::words::joined;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct AnswerCheck {
    pub matches: Option<Patterns>,
    pub not_matches: Option<Patterns>,
}

impl Check for AnswerCheck {
    fn key(&self) -> &'static str {
        "answer"
    }

    fn sentence(&self) -> String {
        if Patterns::each(&self.matches) == [r"\S"] && self.not_matches.is_none() {
            return "The agent gives an answer".into();
        }
        let demands = Patterns::phrases(&self.matches, &self.not_matches);
        format!("The answer {}", joined(demands, "and"))
    }

    fn names(&self) -> Names<'_> {
        Names::default()
            .patterns("matches", Patterns::each(&self.matches))
            .patterns("not_matches", Patterns::each(&self.not_matches))
    }

    fn asks_nothing(&self, _: &Drill) -> Option<&'static str> {
        self.names()
            .patterns
            .is_empty()
            .then_some("add `matches` or `not_matches`")
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        vec![]
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(self.clone())
    }
}

impl Watcher for AnswerCheck {
    fn see(&mut self, _: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        Ok(())
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        let Some(answer) = facts.answer() else {
            return Ok(Ruling::open("No answer"));
        };
        let missed = |misfit| Ok(Ruling::breach(format!("The answer {misfit}")));
        let forbidden = answer.search(|text| Patterns::misfit(&None, &self.not_matches, text));
        if let Ok(Some(misfit)) = forbidden {
            return missed(misfit);
        }
        for wanted in Patterns::each(&self.matches) {
            let alone = Some(wanted.as_str().into());
            let fits = |text: &str| Patterns::misfit(&alone, &None, text).is_none();
            if answer.is_empty() && !fits("") {
                return missed("was empty".into());
            }
            if answer.search(|text| fits(text).then_some(()))?.is_none() {
                return missed(format!("does not match /{wanted}/"));
            }
        }
        if self.not_matches.is_some() {
            forbidden?;
        }
        Ok(Ruling::shown("The answer fits"))
    }
}
