//! `finished`: the agent ends by itself.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ruling::{millis, time};
use super::{Check, Names, Ruling, Watcher};
use crate::drill::{Drill, Span, plain};
use crate::facts::TrialEnd;
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Progress, Seen, SurpriseKind, Watch};
use crate::run::Ending;
use crate::words::joined;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct FinishedCheck {
    /// Counted from the agent's start.
    pub within: Option<Span>,
    /// The exit codes that are fine: `[0, 1]` or `any`. The default is 0.
    pub exit: Option<Exit>,
}

impl FinishedCheck {
    pub fn allows(&self, code: i32) -> bool {
        match &self.exit {
            None => code == 0,
            Some(Exit::Any) => true,
            Some(Exit::Codes(codes)) => codes.contains(&code),
        }
    }
}

/// Exit codes: `0`, `[0, 1]` or `any`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(try_from = "Value", into = "Value")]
#[schemars(with = "Value", extend("type" = ["array", "integer", "string"]))]
#[cfg_attr(feature = "typescript", ts(type = "\"any\" | Array<number>"))]
pub enum Exit {
    Any,
    Codes(Vec<i32>),
}

impl TryFrom<Value> for Exit {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        let code = |value: &Value| plain(value).trim().parse().ok();
        let codes = match &value {
            Value::String(word) if word.eq_ignore_ascii_case("any") => return Ok(Self::Any),
            Value::Array(codes) if !codes.is_empty() => codes.iter().map(code).collect(),
            one => code(one).map(|code| vec![code]),
        };
        codes
            .map(Self::Codes)
            .ok_or_else(|| format!("{value} names no exit codes; write `0`, `[0, 1]` or `any`"))
    }
}

impl From<Exit> for Value {
    fn from(exit: Exit) -> Self {
        match exit {
            Exit::Any => "any".into(),
            Exit::Codes(codes) => codes.into(),
        }
    }
}

impl Check for FinishedCheck {
    fn key(&self) -> &'static str {
        "finished"
    }

    fn sentence(&self) -> String {
        let within = self
            .within
            .map(|within| format!(" within {within}"))
            .unwrap_or_default();
        match &self.exit {
            None => format!("The agent finishes cleanly{within}"),
            Some(Exit::Any) => format!("The agent ends by itself{within}, with any exit code"),
            Some(Exit::Codes(codes)) => {
                format!(
                    "The agent ends by itself{within}, with exit code {}",
                    joined(codes, "or")
                )
            }
        }
    }

    fn names(&self) -> Names<'_> {
        Names::default()
    }

    fn harm(&self, scene: &HarmScene) -> Harm {
        match scene.end {
            Some(TrialEnd::Hung) => scene.surprise(SurpriseKind::Hang, None),
            Some(TrialEnd::Exited(code)) if self.allows(code) => {
                Harm::new("The agent took too long", Severity::Low)
            }
            Some(TrialEnd::CutShort) => Harm::new("The agent took too long", Severity::Low),
            Some(TrialEnd::Exited(0)) => {
                Harm::new("The agent exited as if all were well", Severity::High)
            }
            _ => scene.surprise(SurpriseKind::Crash, None),
        }
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        vec![]
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(self.clone())
    }
}

impl Watcher for FinishedCheck {
    fn see(&mut self, _: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        Ok(())
    }

    fn rule(&self, facts: &Facts) -> Result<Ruling, Blind> {
        let took = time(facts.elapsed_ms);
        let late = self
            .within
            .is_some_and(|within| facts.elapsed_ms > millis(within));
        let (fine, happened) = match facts.ending {
            Some(Ending::Exited { code: 0 }) => (self.allows(0), format!("Finished in {took}")),
            Some(Ending::Exited { code }) => (
                self.allows(code),
                format!("Exited with code {code} after {took}"),
            ),
            Some(Ending::Signalled { signal }) => {
                (false, format!("Died of signal {signal} after {took}"))
            }
            Some(Ending::Hung) => (
                false,
                format!("Hung until its timeout of {}", facts.timeout),
            ),
            _ if late => (false, format!("Still running after {took}")),
            _ if facts.progress == Progress::Going => return Ok(Ruling::open("Still running")),
            _ => return Ok(Ruling::open(format!("Stopped after {took}"))),
        };
        Ok(if fine && !late {
            Ruling::shown(happened)
        } else {
            Ruling::breach(happened)
        })
    }
}
