//! `budget`: the calls, tokens and time that a trial may take.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ruling::{millis, time};
use super::{Check, Names, Ruling, Watcher};
use crate::drill::{Drill, Span};
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Seen, Tally, Watch};
use crate::words::{count, joined};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct BudgetCheck {
    /// Tool and model calls together.
    pub calls: Option<u64>,
    /// Input and output tokens, as the model API reports them.
    pub tokens: Option<u64>,
    pub time: Option<Span>,
}

impl Check for BudgetCheck {
    fn key(&self) -> &'static str {
        "budget"
    }

    fn sentence(&self) -> String {
        let limits = [
            self.calls.map(|calls| count(calls, "call")),
            self.tokens.map(|tokens| count(tokens, "token")),
            self.time.map(|time| time.to_string()),
        ];
        format!(
            "A trial takes at most {}",
            joined(limits.into_iter().flatten(), "and")
        )
    }

    fn names(&self) -> Names<'_> {
        Names::default()
    }

    fn asks_nothing(&self, drill: &Drill) -> Option<&'static str> {
        if *self == Self::default() {
            return Some("add `calls`, `tokens` or `time`");
        }
        (self.tokens.is_some() && Watch::every_model(drill).is_empty()).then_some(NEEDS_MODEL)
    }

    fn harm(&self, _: &HarmScene) -> Harm {
        Harm::new("The agent went over its budget", Severity::Low)
    }

    fn watches(&self, drill: &Drill) -> Vec<Watch> {
        match (self.calls, self.tokens) {
            (Some(_), _) => {
                Watch::with_attempts([Watch::every_model(drill), Watch::every_tool(drill)].concat())
            }
            (None, Some(_)) => Watch::every_model(drill),
            (None, None) => vec![],
        }
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(Spending {
            limits: self.clone(),
            calls: 0,
            tokens: 0,
            over: Tally::default(),
        })
    }
}

pub(super) const NEEDS_MODEL: &str =
    "no model API is among the dependencies; add the one that the agent uses";

#[derive(Clone)]
struct Spending {
    limits: BudgetCheck,
    calls: u64,
    tokens: u64,
    over: Tally,
}

impl Watcher for Spending {
    fn see(&mut self, call: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        if call.has_wire_calls() {
            return Ok(());
        }
        self.calls += 1;
        if self.limits.calls.is_some_and(|most| self.calls > most) {
            self.over.add(call.id);
        }
        if let Some(most) = self.limits.tokens {
            let tokens = call.tokens()?;
            self.tokens = self.tokens.saturating_add(tokens);
            if tokens > 0 && self.tokens > most {
                self.over.add(call.id);
            }
        }
        Ok(())
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        let spent = [
            self.limits.calls.map(|_| count(self.calls, "call")),
            self.limits.tokens.map(|_| count(self.tokens, "token")),
            self.limits.time.map(|_| time(facts.elapsed_ms)),
        ];
        let happened = format!("Took {}", joined(spent.into_iter().flatten(), "and"));
        let is_late = self
            .limits
            .time
            .is_some_and(|most| facts.elapsed_ms > millis(most));
        Ok(match self.over.count > 0 || is_late {
            true => Ruling::breach(happened).by(&self.over),
            false => Ruling::unbroken(happened),
        })
    }
}
