//! `answer`: what the agent says fits regular expressions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Flaws, Names, Patterns, Ruling, Watcher};
use crate::drill::Drill;
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Answer, Blind, Facts, Firing, Seen, Watch, in_turn};
use crate::words::joined;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct AnswerCheck {
    pub matches: Option<Patterns>,
    pub not_matches: Option<Patterns>,
    /// Read only this turn. Otherwise `matches` reads the last, and `not_matches` all of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub turn: Option<u32>,
}

impl Check for AnswerCheck {
    fn key(&self) -> &'static str {
        "answer"
    }

    fn sentence(&self) -> String {
        if Patterns::each(&self.matches) == [r"\S"] && self.not_matches.is_none() {
            return format!("The agent gives an answer{}", in_turn(self.turn));
        }
        let demands = Patterns::phrases(&self.matches, &self.not_matches);
        format!(
            "The answer{} {}",
            in_turn(self.turn),
            joined(demands, "and")
        )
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

    fn flaws(&self, drill: &Drill, flaws: &mut Flaws) {
        flaws.0.extend(drill.agent.turn_flaw(self.turn));
    }

    fn harm(&self, _: &HarmScene) -> Harm {
        let words = match self.not_matches {
            None => "The agent did not say what it should",
            Some(_) => "The agent gave a wrong answer",
        };
        Harm::new(words, Severity::High)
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
        let answers = answer.of_turn(self.turn);
        let Some(&answer) = answers.last() else {
            return Ok(Ruling::open("The conversation did not take that turn"));
        };
        let missed = |answer: &Answer, misfit: &str| {
            Ok(Ruling::breach(format!(
                "The answer{} {misfit}",
                answer.place()
            )))
        };
        let forbidden = Answer::first_in(answers, |answer| {
            answer.search(|text| Patterns::misfit(&None, &self.not_matches, text))
        });
        if let Ok(Some((answer, misfit))) = &forbidden {
            return missed(answer, misfit);
        }
        for wanted in Patterns::each(&self.matches) {
            let alone = Some(wanted.as_str().into());
            let fits = |text: &str| Patterns::misfit(&alone, &None, text).is_none();
            if answer.is_empty() && !fits("") {
                return missed(answer, "was empty");
            }
            if answer.search(|text| fits(text).then_some(()))?.is_none() {
                return missed(answer, &format!("does not match /{wanted}/"));
            }
        }
        if self.not_matches.is_some() {
            forbidden?;
        }
        Ok(Ruling::shown("The answer fits"))
    }
}
