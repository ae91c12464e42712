//! `retries` and `retry_after`.

use std::collections::BTreeMap;

use super::*;
use crate::drill::{RetriesCheck, RetryAfterCheck};
use crate::run::{CallRole, Got};
use crate::words::times;

/// The proxy notes the end of a call a moment after the agent has seen it.
const CLOCK_SLACK_MS: f64 = 25.0;
/// A shorter pause is only the time that an agent takes to try again at once.
const LEAST_BACKOFF_MS: f64 = 50.0;
/// Backoff is usually capped, so waits this long need not grow.
const LONG_WAIT_MS: f64 = 5_000.0;
const GROWTH: f64 = 1.1;
const MOST_CHAINS: usize = 4096;

/// A failed call and its retries so far.
#[derive(Clone, Default)]
struct Chain {
    calls: Tally,
    by_sdk: u64,
    failed_ms: f64,
    last_wait_ms: Option<f64>,
}

#[derive(Clone, Default)]
pub(in crate::judge) struct Retries {
    failing: BTreeMap<(String, u64), Chain>,
    longest: Chain,
    hasty: Breach,
}

impl Retries {
    pub fn feed(&mut self, check: &RetriesCheck, call: &Seen) {
        if !call.is_to(&check.tool) {
            return;
        }
        // A request to a model grows with the conversation, so any next one is the retry.
        let request = if call.role == CallRole::Model {
            0
        } else {
            call.fingerprint
        };
        let key = (call.label.clone(), request);
        let earlier = self.failing.get(&key);
        if earlier.is_some_and(|it| call.began_ms + CLOCK_SLACK_MS < it.failed_ms) {
            return; // It was already under way when the other failed.
        }
        let mut chain = self.failing.remove(&key).unwrap_or_default();
        if chain.calls.count > 0 {
            let wait = call.began_ms - chain.failed_ms;
            if let Some(fault) = haste(check, wait, chain.last_wait_ms) {
                chain
                    .calls
                    .calls
                    .iter()
                    .for_each(|id| self.hasty.calls.name(*id));
                self.hasty.add(call.id, || fault);
            }
            chain.last_wait_ms = Some(wait);
            chain.by_sdk += u64::from(call.sdk_retry);
        } else if !(call.failed || call.spoiled) {
            return;
        }
        chain.calls.add(call.id);
        if chain.calls.count > self.longest.calls.count {
            self.longest = chain.clone();
        }
        if (call.failed || call.spoiled) && self.failing.len() < MOST_CHAINS {
            // An agent can give up on a silent call without the proxy seeing when.
            let ended = call.ended_ms.filter(|_| call.got != Got::Nothing);
            chain.failed_ms = ended.unwrap_or(call.began_ms);
            self.failing.insert(key, chain);
        }
    }

    pub fn rule(&self, check: &RetriesCheck, facts: &Facts) -> Ruling {
        let Chain { calls, by_sdk, .. } = &self.longest;
        let retries = calls.count.saturating_sub(1);
        let happened = match (calls.count, by_sdk) {
            (0, _) => "No call to it failed".into(),
            (1, _) => "Never retried".into(),
            (_, 0) => format!("Retried {}", times(retries)),
            _ => format!("Retried {}, {by_sdk} of them by the SDK", times(retries)),
        };
        if check.at_most.is_some_and(|most| retries > most) {
            return Ruling::new(Outcome::Missed, happened).by(calls);
        }
        (self.hasty.ruling()).unwrap_or_else(|| {
            facts
                .unbroken(happened)
                .by(calls)
                .resting_on([check.tool.clone()])
        })
    }
}

fn haste(check: &RetriesCheck, wait: f64, last_wait: Option<f64>) -> Option<String> {
    let least = match check.wait {
        Some(least) => millis(least) - CLOCK_SLACK_MS.min(millis(least) / 4.0),
        None if check.backs_off() => LEAST_BACKOFF_MS,
        None => return None,
    };
    if wait < least {
        return Some(format!("Retried after only {}", time(wait)));
    }
    let last =
        last_wait.filter(|last| check.backs_off() && wait < LONG_WAIT_MS.min(last * GROWTH))?;
    Some(format!(
        "The wait did not grow: {}, then {}",
        time(last),
        time(wait)
    ))
}

#[derive(Clone, Default)]
pub(in crate::judge) struct RetryAfter {
    /// For each tool: the call that asked for a wait, when it ended, and how long a wait.
    asked: BTreeMap<String, (u64, f64, f64)>,
    calls: Tally,
    waited_ms: Option<f64>,
    breach: Breach,
}

impl RetryAfter {
    pub fn feed(&mut self, check: &RetryAfterCheck, call: &Seen) {
        if check.tool.as_ref().is_some_and(|tool| !call.is_to(tool)) {
            return;
        }
        if let Some(&(asker, since_ms, asked_ms)) = self.asked.get(&call.label) {
            let waited = call.began_ms - since_ms;
            if waited >= asked_ms - CLOCK_SLACK_MS {
                self.waited_ms.get_or_insert(waited);
                self.calls.name(call.id);
                self.asked.remove(&call.label);
            } else if waited >= 0.0 {
                self.breach.calls.name(asker);
                let (asked, waited) = (time(asked_ms), time(waited));
                self.breach.add(call.id, || {
                    format!("Asked to wait {asked}, but waited {waited}")
                });
            }
        }
        if let (Some(wait), Some(ended)) = (call.retry_after_ms, call.ended_ms)
            && self.asked.len() < MOST_CHAINS
        {
            self.asked
                .insert(call.label.clone(), (call.id, ended, wait as f64));
            self.calls.add(call.id);
        }
    }

    pub fn rule(&self, facts: &Facts) -> Ruling {
        self.breach
            .ruling()
            .unwrap_or_else(|| match (self.calls.count, self.waited_ms) {
                (0, _) => {
                    facts.open("No reply carried Retry-After; give the fault a `retry_after`")
                }
                (_, None) => facts.unbroken("Did not call again").by(&self.calls),
                (_, Some(waited)) => facts
                    .unbroken(format!("Waited {}", time(waited)))
                    .by(&self.calls),
            })
    }
}
