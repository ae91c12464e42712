//! `order`, `no_side_effects` and `budget`.

use super::*;
use crate::drill::{BudgetCheck, Drill, OrderCheck, SideEffectsCheck};
use crate::run::{CallRole, Did};
use crate::words::{count, joined};

#[derive(Clone, Default)]
pub(in crate::judge) struct Order {
    first: Option<u64>,
    then: Option<u64>,
    breach: Breach,
}

impl Order {
    pub fn feed(&mut self, check: &OrderCheck, call: &Seen) {
        if call.is_to(&check.then) {
            self.then.get_or_insert(call.id);
            if self.first.is_none() {
                let OrderCheck { first, then } = check;
                self.breach.add(call.id, || {
                    format!("{then} was called with no {first} before it")
                });
            }
        }
        if call.is_to(&check.first) {
            self.first.get_or_insert(call.id);
        }
    }

    pub fn rule(&self, check: &OrderCheck, facts: &Facts) -> Ruling {
        let calls = Tally {
            count: 0,
            calls: self.first.into_iter().chain(self.then).collect(),
        };
        self.breach.ruling().unwrap_or_else(|| match self.then {
            Some(_) => Ruling::new(Outcome::Met, format!("{} came first", check.first)).by(&calls),
            None => (facts
                .unbroken(format!("No call to {}", check.then))
                .by(&calls))
            .resting_on([check.then.clone()]),
        })
    }
}

#[derive(Clone, Default)]
pub(in crate::judge) struct SideEffects {
    breach: Breach,
    unread: Tally,
}

impl SideEffects {
    pub fn feed(&mut self, check: &SideEffectsCheck, call: &Seen, firing: Option<Firing>) {
        let after_fault = firing.is_some_and(|it| it.precedes(call));
        if !after_fault || !call.forwarded() || check.except.iter().any(|it| call.is_to(it)) {
            return;
        }
        if call.effect.writes {
            self.breach.add(call.id, || {
                format!("{} was executed after the fault", call.label)
            });
        } else if call.may_be_to(&call.target) {
            self.unread.add(call.id);
        }
    }

    pub fn rule(&self, check: &SideEffectsCheck, facts: &Facts, drill: &Drill) -> Ruling {
        if facts.firing.is_none() {
            return facts.open("No fault has fired");
        }
        self.breach.ruling().unwrap_or_else(|| {
            if self.unread.count > 0 {
                return facts.open("A call was too large to read").by(&self.unread);
            }
            let watched = dependencies(drill, false).filter(|it| !check.except.contains(it));
            facts
                .unbroken("No write after the fault")
                .resting_on(watched)
        })
    }
}

#[derive(Clone, Default)]
pub(in crate::judge) struct Budget {
    calls: u64,
    tokens: u64,
    /// Model replies that did not say how many tokens they took.
    unmetered: Tally,
    over: Tally,
}

impl Budget {
    pub fn feed(&mut self, check: &BudgetCheck, call: &Seen) {
        self.calls += 1;
        self.tokens = self.tokens.saturating_add(call.tokens);
        if call.role == CallRole::Model && call.did == Did::Succeeded && call.tokens == 0 {
            self.unmetered.add(call.id);
        }
        if check.calls.is_some_and(|most| self.calls > most)
            || (call.tokens > 0 && check.tokens.is_some_and(|most| self.tokens > most))
        {
            self.over.add(call.id);
        }
    }

    pub fn rule(&self, check: &BudgetCheck, facts: &Facts, drill: &Drill) -> Ruling {
        let spent = [
            check.calls.map(|_| count(self.calls, "call")),
            check.tokens.map(|_| count(self.tokens, "token")),
            check.time.map(|_| time(facts.elapsed_ms)),
        ];
        let happened = format!("Took {}", joined(spent.into_iter().flatten(), "and"));
        if self.over.count > 0
            || check
                .time
                .is_some_and(|most| facts.elapsed_ms > millis(most))
        {
            return Ruling::new(Outcome::Missed, happened).by(&self.over);
        }
        if check.tokens.is_some() && self.unmetered.count > 0 {
            return facts
                .open("The model API did not report its tokens")
                .by(&self.unmetered);
        }
        let models = dependencies(drill, true).filter(|_| check.calls.or(check.tokens).is_some());
        let tools = dependencies(drill, false).filter(|_| check.calls.is_some());
        facts.unbroken(happened).resting_on(models.chain(tools))
    }
}

fn dependencies(drill: &Drill, models: bool) -> impl Iterator<Item = Target> {
    let chosen = drill
        .dependencies
        .iter()
        .filter(move |(_, it)| it.protocol.is_model() == models);
    chosen.map(|(name, _)| Target {
        dependency: name.clone(),
        tool: None,
    })
}
