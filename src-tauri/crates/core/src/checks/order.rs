//! `order`: one tool is never called before another has been.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Names, Ruling, Watcher};
use crate::drill::{Drill, Target};
use crate::finding::{Harm, HarmScene, Severity, short_name};
use crate::judge::{Blind, Facts, Firing, Seen, Tally, Watch};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct OrderCheck {
    pub first: Target,
    /// Never called until `first` has been.
    pub then: Target,
}

impl Check for OrderCheck {
    fn key(&self) -> &'static str {
        "order"
    }

    fn sentence(&self) -> String {
        format!("{} is called before any call to {}", self.first, self.then)
    }

    fn names(&self) -> Names<'_> {
        Names::default()
            .tools("first", [&self.first])
            .tools("then", [&self.then])
    }

    fn asks_nothing(&self, _: &Drill) -> Option<&'static str> {
        (self.first == self.then).then_some("`first` and `then` are the same; name two tools")
    }

    fn harm(&self, _: &HarmScene) -> Harm {
        let what = format!("called with no {} before it", short_name(&self.first));
        Harm::to(&self.then, &what, Severity::High)
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        vec![
            Watch::Calls(self.then.clone()),
            Watch::IfUsed(self.first.clone()),
        ]
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(OrderWatcher {
            keys: self.clone(),
            first: None,
            then: None,
        })
    }
}

#[derive(Clone)]
struct OrderWatcher {
    keys: OrderCheck,
    /// Only if it came before `then`.
    first: Option<u64>,
    then: Option<u64>,
}

impl Watcher for OrderWatcher {
    fn see(&mut self, call: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        match (self.first, self.then) {
            (_, Some(_)) => {}
            // The order is settled, so a call that was not read no longer matters.
            (Some(_), None) if call.is_to(&self.keys.then) == Ok(true) => self.then = Some(call.id),
            (Some(_), None) => {}
            (None, None) if call.is_to(&self.keys.then)? => self.then = Some(call.id),
            (None, None) if call.is_to(&self.keys.first)? => self.first = Some(call.id),
            (None, None) => {}
        }
        Ok(())
    }

    fn rule(&self, _: &Facts) -> Result<Ruling, Blind> {
        let OrderCheck { first, then } = &self.keys;
        let ruling = match (self.first, self.then) {
            (None, Some(_)) => {
                Ruling::lacking(format!("{then} was called with no {first} before it"))
            }
            (Some(_), Some(_)) => Ruling::unbroken(format!("{first} was called first")),
            (_, None) => Ruling::unbroken(format!("No call to {then}")),
        };
        Ok(ruling.by(&Tally::of(self.first.into_iter().chain(self.then))))
    }
}
