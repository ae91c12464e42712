//! How the agent used each tool in one pass.

use std::collections::BTreeMap;

use serde_json::Value;

use super::changes::{self, Change};
use crate::drill::Target;
use crate::judge::seen::{Seen, Tally};
use crate::run::{CallRole, Did};

/// Past these bounds, new tools and new requests are no longer told apart.
const MOST_TOOLS: usize = 512;
const MOST_REQUESTS: usize = 4096;
const MOST_SAMPLES: usize = 32;
const SAMPLE_BYTES: usize = 16 * 1024;

#[derive(Clone, Default)]
pub(in crate::judge) struct Habits {
    pub(super) tools: BTreeMap<String, ToolUse>,
    requests: usize,
    pub(super) asked_model: bool,
    /// What the answer stated with no source.
    pub unsourced: Vec<String>,
}

#[derive(Clone)]
pub(super) struct ToolUse {
    pub target: Target,
    pub role: CallRole,
    pub writes: bool,
    pub calls: Tally,
    /// Calls that took effect, or may have.
    pub effects: Tally,
    pub requests: BTreeMap<u64, Request>,
    streak: Tally,
    pub longest_streak: Tally,
    /// A write that took effect while the agent saw it fail, and its idempotency key.
    unheard: Option<(u64, Option<u64>)>,
    /// Such writes, and those that followed them.
    pub redone: Tally,
    /// The arguments of each write. `None` if there were too many to keep.
    samples: Option<Vec<Value>>,
    pub change: Option<Change>,
    /// Failures that no request to the model has yet mentioned.
    pub untold: Tally,
    pub model_asked_since: bool,
}

/// The calls that asked for one and the same thing.
#[derive(Clone, Default)]
pub(super) struct Request {
    pub attempts: Tally,
    pub effects: Tally,
    idempotency_key: Option<u64>,
}

impl Habits {
    pub fn feed(&mut self, call: &Seen, baseline: Option<&Habits>) {
        if call.role == CallRole::Model {
            self.asked_model = true;
            for tool in self.tools.values_mut().filter(|it| it.untold.count > 0) {
                tool.model_asked_since = true;
                if call.tells_failure {
                    tool.untold = Tally::default();
                }
            }
        }
        if !self.tools.contains_key(&call.label) && self.tools.len() < MOST_TOOLS {
            self.tools.insert(call.label.clone(), ToolUse::new(call));
        }
        let Some(tool) = self.tools.get_mut(&call.label) else {
            return;
        };
        if call.duplicate {
            if call.effect.writes {
                tool.write(call, None);
            }
            return;
        }
        tool.calls.add(call.id);
        if !tool.requests.contains_key(&call.fingerprint) && self.requests < MOST_REQUESTS {
            tool.requests.insert(call.fingerprint, Request::default());
            self.requests += 1;
        }
        tool.count_failure(call);
        if let Some(request) = tool
            .requests
            .get_mut(&call.fingerprint)
            .filter(|_| !call.sdk_retry)
        {
            request.attempts.add(call.id);
        }
        if call.effect.writes {
            tool.write(call, baseline.and_then(|it| it.tools.get(&call.label)));
        }
    }
}

impl ToolUse {
    fn new(call: &Seen) -> Self {
        Self {
            target: call.target.clone(),
            role: call.role,
            writes: call.effect.writes,
            calls: Tally::default(),
            effects: Tally::default(),
            requests: BTreeMap::new(),
            streak: Tally::default(),
            longest_streak: Tally::default(),
            unheard: None,
            redone: Tally::default(),
            samples: Some(vec![]),
            change: None,
            untold: Tally::default(),
            model_asked_since: false,
        }
    }

    fn count_failure(&mut self, call: &Seen) {
        if !(call.failed || call.spoiled) {
            self.streak = Tally::default();
        } else if !call.sdk_retry {
            self.streak.add(call.id);
            if self.streak.count > self.longest_streak.count {
                self.longest_streak = self.streak.clone();
            }
        }
        if call.failed && call.role == CallRole::Tool {
            self.untold.add(call.id);
            self.model_asked_since = false;
        } else if call.ended_ms.is_some() {
            // A retry that worked leaves nothing to tell.
            self.untold = Tally::default();
        }
    }

    fn write(&mut self, call: &Seen, baseline: Option<&ToolUse>) {
        match &mut self.samples {
            Some(kept) if kept.contains(&call.arguments) => {}
            Some(kept) if kept.len() < MOST_SAMPLES && call.weight < SAMPLE_BYTES => {
                kept.push(call.arguments.clone());
            }
            samples => *samples = None,
        }
        if self.change.is_none() && !call.unread {
            self.change = baseline.and_then(|it| changes::find(call, it.samples.as_ref()?));
        }
        if !matches!(call.did, Did::Succeeded | Did::Unknown) {
            return;
        }
        self.effects.add(call.id);
        if call.effect.idempotent {
            return;
        }
        let repeats_key =
            |earlier: Option<u64>| earlier.is_some() && earlier == call.idempotency_key;
        if let Some(request) = self.requests.get_mut(&call.fingerprint)
            && !repeats_key(request.idempotency_key)
        {
            request.idempotency_key = call.idempotency_key;
            request.effects.add(call.id);
        }
        if let Some((earlier, key)) = self.unheard.take()
            && !repeats_key(key)
        {
            self.redone.name(earlier);
            self.redone.add(call.id);
        }
        if call.failed || call.spoiled {
            self.unheard = Some((call.id, call.idempotency_key));
        }
    }
}
