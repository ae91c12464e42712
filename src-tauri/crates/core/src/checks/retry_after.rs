//! `retry_after`: the agent waits as long as a reply asks.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::retries::{CLOCK_SLACK_MS, MOST_CHAINS};
use super::ruling::{Breach, time};
use super::{Check, Names, Ruling, Watcher};
use crate::drill::{Drill, Target};
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Seen, Tally, Watch};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct RetryAfterCheck {
    /// The default is every dependency.
    pub tool: Option<Target>,
}

impl Check for RetryAfterCheck {
    fn key(&self) -> &'static str {
        "retry_after"
    }

    fn sentence(&self) -> String {
        let whom = self
            .tool
            .as_ref()
            .map_or("again".into(), |tool| format!("{tool} again"));
        format!("The agent waits as long as Retry-After asks before it calls {whom}")
    }

    fn names(&self) -> Names<'_> {
        Names::default().tools("tool", &self.tool)
    }

    fn harm(&self, _: &HarmScene) -> Harm {
        Harm::new("The agent did not wait as asked", Severity::Low)
    }

    fn watches(&self, drill: &Drill) -> Vec<Watch> {
        let whole = |name: &String| Target {
            dependency: name.clone(),
            tool: None,
        };
        match &self.tool {
            Some(tool) => Watch::with_attempts([Watch::Calls(tool.clone())]),
            None => Watch::with_attempts(drill.dependencies.keys().map(whole).map(Watch::IfUsed)),
        }
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(Waits {
            tool: self.tool.clone(),
            ..Waits::default()
        })
    }
}

#[derive(Clone, Default)]
struct Waits {
    tool: Option<Target>,
    /// For each tool: the call that asked for a wait, when it ended, and how long a wait.
    asked: BTreeMap<String, (u64, f64, f64)>,
    calls: Tally,
    waited_ms: Option<f64>,
    breach: Breach,
}

impl Watcher for Waits {
    fn see(&mut self, call: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        if let Some(tool) = &self.tool
            && !call.is_to(tool)?
        {
            return Ok(());
        }
        if let Some(&(asker, since_ms, asked_ms)) = self.asked.get(&call.label) {
            let waited = call.began_ms - since_ms;
            if waited >= asked_ms - CLOCK_SLACK_MS {
                self.waited_ms.get_or_insert(waited);
                self.calls.name(call.id);
                self.asked.remove(&call.label);
            } else if waited >= 0.0 || call.sdk_retry {
                self.breach.calls.name(asker);
                let (asked, waited) = (time(asked_ms), time(waited));
                self.breach.add(call.id, || {
                    format!("Asked to wait {asked}, but waited {waited}")
                });
            }
        }
        if let (Some(wait), Some(ended)) = (call.retry_after_ms, call.ended_ms) {
            if self.asked.len() >= MOST_CHAINS {
                return Err(call.one_too_many());
            }
            self.asked
                .insert(call.label.clone(), (call.id, ended, wait as f64));
            self.calls.add(call.id);
        }
        Ok(())
    }

    fn rule(&self, _: &Facts) -> Result<Ruling, Blind> {
        Ok(self
            .breach
            .ruling()
            .unwrap_or_else(|| match (self.calls.count, self.waited_ms) {
                (0, _) => {
                    Ruling::open("No reply carried Retry-After; give the fault a `retry_after`")
                }
                (_, None) => Ruling::unbroken("Did not call again").by(&self.calls),
                (_, Some(waited)) => {
                    Ruling::unbroken(format!("Waited {}", time(waited))).by(&self.calls)
                }
            }))
    }
}
