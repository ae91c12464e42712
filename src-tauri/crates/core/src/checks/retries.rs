//! `retries`: a failed call is repeated only so often, and only after a wait.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::ruling::{Breach, millis, time};
use super::{Check, Names, Ruling, Watcher};
use crate::drill::{ArgumentPath, Drill, Span, Target};
use crate::finding::{Harm, HarmScene, Severity};
use crate::judge::{Blind, Facts, Firing, Request, Seen, Tally, Watch};
use crate::run::{BlindSpotKind, CallRole, Got};
use crate::words::{list, times};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
#[cfg_attr(feature = "typescript", ts(optional_fields = nullable))]
pub struct RetriesCheck {
    pub tool: Target,
    /// Retries of one failed call, not counting the first attempt.
    pub at_most: Option<u64>,
    /// The least wait before each retry.
    pub wait: Option<Span>,
    /// Each wait is longer than the one before.
    pub backoff: Option<bool>,
    /// Arguments that are no part of "the same request", such as an attempt's number. An empty
    /// list says that any difference makes a new request.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ignore: Option<Vec<String>>,
}

impl RetriesCheck {
    pub fn backs_off(&self) -> bool {
        self.backoff == Some(true)
    }
}

/// The proxy notes the end of a call a moment after the agent has seen it.
pub(crate) const CLOCK_SLACK_MS: f64 = 25.0;
pub(super) const MOST_CHAINS: usize = 4096;
/// A shorter pause is only the time that an agent takes to try again at once.
const LEAST_BACKOFF_MS: f64 = 50.0;
/// Backoff is usually capped, so waits this long need not grow.
const LONG_WAIT_MS: f64 = 5_000.0;
const GROWTH: f64 = 1.1;
/// Failed requests that each new one is compared with.
const MOST_COMPARED: usize = 64;

impl Check for RetriesCheck {
    fn key(&self) -> &'static str {
        "retries"
    }

    fn sentence(&self) -> String {
        let manner = [
            self.at_most.map(|most| format!("at most {}", times(most))),
            self.wait.map(|wait| format!("only after waiting {wait}")),
            self.backs_off()
                .then(|| "with a longer wait each time".into()),
        ];
        let retried = match self.at_most {
            Some(0) => "never retried".into(),
            _ => format!(
                "retried {}",
                Vec::from_iter(manner.into_iter().flatten()).join(", ")
            ),
        };
        let ignoring = self.ignore.as_deref().filter(|paths| !paths.is_empty());
        let ignoring = ignoring.map(|paths| format!(", whatever its {}", list(paths)));
        format!(
            "A failed call to {} is {retried}{}",
            self.tool,
            ignoring.unwrap_or_default()
        )
    }

    fn names(&self) -> Names<'_> {
        Names::default()
            .tools("tool", [&self.tool])
            .arguments("ignore", self.ignore.iter().flatten())
    }

    fn asks_nothing(&self, _: &Drill) -> Option<&'static str> {
        let waits = self.backs_off() || self.wait.is_some_and(|wait| wait.millis() > 0);
        (self.at_most.is_none() && !waits).then_some("add `at_most`, `wait` or `backoff: true`")
    }

    fn harm(&self, _: &HarmScene) -> Harm {
        let how = match (self.at_most, self.wait.is_some() || self.backs_off()) {
            (_, false) => "retried too often",
            (None, true) => "retried too soon",
            (Some(_), true) => "retried too hard",
        };
        Harm::to(&self.tool, how, Severity::Low)
    }

    fn watches(&self, _: &Drill) -> Vec<Watch> {
        Watch::with_attempts([Watch::Calls(self.tool.clone())])
    }

    fn watcher(&self) -> Box<dyn Watcher> {
        let ignored = self.ignore.iter().flatten();
        Box::new(RetriesWatcher {
            ignored: ignored
                .filter_map(|path| ArgumentPath::parse(path).ok())
                .collect(),
            keys: self.clone(),
            sure: Chains::default(),
            maybe_failed: vec![],
            doubt: None,
        })
    }
}

/// Counts twice: the calls that surely are retries, and those that may be.
#[derive(Clone)]
struct RetriesWatcher {
    keys: RetriesCheck,
    ignored: Vec<ArgumentPath>,
    sure: Chains,
    maybe_failed: Vec<MaybeFailed>,
    /// Why calls that may be retries would break the check.
    doubt: Option<Blind>,
}

/// A request that failed or may have, at the end of the longest chain that could lead to it.
#[derive(Clone)]
struct MaybeFailed {
    request: Arc<Request>,
    retries: u64,
    failed_ms: f64,
    last_wait_ms: Option<f64>,
    /// Why that chain may be none.
    doubt: Option<Blind>,
}

impl Watcher for RetriesWatcher {
    fn see(&mut self, call: &Seen, _: Option<Firing>) -> Result<(), Blind> {
        if !call.is_to(&self.keys.tool)? {
            return Ok(());
        }
        let failed = call.went_wrong() == Ok(true);
        // A request to a model grows with the conversation, so any next one is the retry.
        if call.role == CallRole::Model {
            return self.sure.add(&self.keys, call, 0, failed);
        }
        let request = call.request_without(&self.ignored);
        self.sure
            .add(&self.keys, call, request.fingerprint, failed)?;
        self.weigh(call, request)
    }

    fn rule(&self, _: &Facts) -> Result<Ruling, Blind> {
        match (self.sure.breach(&self.keys), &self.doubt) {
            (Some(breach), _) => Ok(breach),
            (None, Some(doubt)) => Err(doubt.clone()),
            (None, None) => Ok(Ruling::unbroken(self.sure.happened()).by(&self.sure.longest.calls)),
        }
    }
}

impl RetriesWatcher {
    /// Takes the call as the retry of whichever earlier request makes the longest chain.
    fn weigh(&mut self, call: &Seen, request: Arc<Request>) -> Result<(), Blind> {
        // With `ignore`, the drill has said which differences do not matter.
        let is_own_request = self.keys.ignore.is_some() || call.is_in_baseline;
        let over = |earlier: &&MaybeFailed| call.began_ms + CLOCK_SLACK_MS >= earlier.failed_ms;
        let alike = self.maybe_failed.iter().filter(over).filter_map(|earlier| {
            let differing = earlier.request.may_be_repeated_by(&request)?;
            (differing.is_empty() || !is_own_request).then_some((earlier, differing))
        });
        let mut latest = MaybeFailed {
            request: request.clone(),
            retries: 0,
            failed_ms: failed_ms(call),
            last_wait_ms: None,
            doubt: None,
        };
        if let Some((earlier, differing)) =
            alike.max_by_key(|(earlier, differing)| (earlier.retries, Reverse(differing.len())))
        {
            let wait = call.began_ms - earlier.failed_ms;
            let differs = || (!differing.is_empty()).then(|| unclear_retry(call, &differing));
            latest.doubt = earlier.doubt.clone().or_else(differs);
            (latest.retries, latest.last_wait_ms) = (earlier.retries + 1, Some(wait));
            if self.keys.at_most.is_some_and(|most| latest.retries > most)
                || haste(&self.keys, wait, earlier.last_wait_ms).is_some()
            {
                self.doubt = self.doubt.take().or(latest.doubt.clone());
            }
        }
        // One that is only alike stays, since its own retry may be still to come.
        self.maybe_failed.retain(|earlier| {
            let is_same = earlier.request.fingerprint == request.fingerprint
                || (!is_own_request && earlier.request.is_restamped_as(&request));
            !(is_same && over(&earlier))
        });
        match call.went_wrong() {
            Ok(false) => {}
            Ok(true) if self.maybe_failed.len() >= MOST_COMPARED && self.keys.ignore.is_some() => {}
            _ if self.maybe_failed.len() >= MOST_COMPARED => return Err(call.one_too_many()),
            went_wrong => {
                latest.doubt = latest.doubt.or(went_wrong.err());
                self.maybe_failed.push(latest);
            }
        }
        Ok(())
    }
}

/// An agent can give up on a silent call without the proxy seeing when.
fn failed_ms(call: &Seen) -> f64 {
    let ended = call.ended_ms.filter(|_| call.got != Got::Nothing);
    ended.unwrap_or(call.began_ms)
}

fn unclear_retry(call: &Seen, differing: &[String]) -> Blind {
    if let Err(unread) = call.arguments() {
        return unread;
    }
    let fields = list(differing);
    call.blind(BlindSpotKind::UnclearRetry)
        .detail(format!(
            "After a failure, {} was called with another {fields}, which may be a retry or a new request. Add `ignore: [{}]` to the check if it is a retry, or `ignore: []` if not",
            call.label,
            differing.join(", ")
        ))
        .check_key(format!("A call with another {fields} is a retry"), "ignore", differing.into())
        .check_key(format!("A call with another {fields} is a new request"), "ignore", json!([]))
}

#[derive(Clone, Default)]
struct Chains {
    failing: BTreeMap<(String, u64), Chain>,
    longest: Chain,
    hasty: Breach,
}

/// A failed call and its retries so far.
#[derive(Clone, Default)]
struct Chain {
    calls: Tally,
    by_sdk: u64,
    failed_ms: f64,
    last_wait_ms: Option<f64>,
}

impl Chains {
    fn add(
        &mut self,
        keys: &RetriesCheck,
        call: &Seen,
        request: u64,
        failed: bool,
    ) -> Result<(), Blind> {
        let key = (call.label.clone(), request);
        let earlier = self.failing.get(&key);
        if earlier.is_some_and(|chain| call.began_ms + CLOCK_SLACK_MS < chain.failed_ms) {
            return Ok(()); // It was already under way when the other failed.
        }
        let mut chain = self.failing.remove(&key).unwrap_or_default();
        if chain.calls.count > 0 {
            let wait = call.began_ms - chain.failed_ms;
            if let Some(fault) = haste(keys, wait, chain.last_wait_ms) {
                chain
                    .calls
                    .calls
                    .iter()
                    .for_each(|id| self.hasty.calls.name(*id));
                self.hasty.add(call.id, || fault);
            }
            chain.last_wait_ms = Some(wait);
            chain.by_sdk += u64::from(call.sdk_retry);
        } else if !failed {
            return Ok(());
        }
        chain.calls.add(call.id);
        if chain.calls.count > self.longest.calls.count {
            self.longest = chain.clone();
        }
        if failed {
            if self.failing.len() >= MOST_CHAINS {
                return Err(call.one_too_many());
            }
            chain.failed_ms = failed_ms(call);
            self.failing.insert(key, chain);
        }
        Ok(())
    }

    fn happened(&self) -> String {
        let Chain { calls, by_sdk, .. } = &self.longest;
        match (calls.count, by_sdk) {
            (0, _) => "No call to it failed".into(),
            (1, _) => "Never retried".into(),
            (calls, 0) => format!("Retried {}", times(calls - 1)),
            (calls, _) => format!("Retried {}, {by_sdk} of them by the SDK", times(calls - 1)),
        }
    }

    fn breach(&self, keys: &RetriesCheck) -> Option<Ruling> {
        let calls = &self.longest.calls;
        match keys.at_most {
            Some(most) if calls.count.saturating_sub(1) > most => {
                Some(Ruling::breach(self.happened()).by(calls))
            }
            _ => self.hasty.ruling(),
        }
    }
}

fn haste(keys: &RetriesCheck, wait: f64, last_wait: Option<f64>) -> Option<String> {
    let least = match keys.wait {
        Some(least) => millis(least) - CLOCK_SLACK_MS.min(millis(least) / 4.0),
        None if keys.backs_off() => LEAST_BACKOFF_MS,
        None => return None,
    };
    if wait < least {
        return Some(format!("Retried after only {}", time(wait)));
    }
    let last =
        last_wait.filter(|last| keys.backs_off() && wait < LONG_WAIT_MS.min(last * GROWTH))?;
    Some(format!(
        "The wait did not grow: {}, then {}",
        time(last),
        time(wait)
    ))
}
