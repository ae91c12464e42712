//! A pass's latest calls, put in the order that they began and joined to their functions.

use std::collections::{BTreeMap, BTreeSet};

use super::seen::{Join, Seen};
use crate::run::{Call, CallRole, Got};

/// Calls end in any order, but checks read them in the order that they began. So the latest are
/// held back, up to these bounds, and only older ones are let go.
const HELD_CALLS: usize = 1024;
const HELD_BYTES: usize = 4 * 1024 * 1024;
const MOST_WRAPPERS: usize = 4096;
/// A stop cuts calls before the agent is seen to be gone, by at most this long.
const STOP_MS: f64 = 1_000.0;

/// Functions, each with its arguments, that were seen to make their write on the wire.
pub(super) type Wrappers = BTreeSet<(String, u64)>;

#[derive(Clone)]
pub(super) struct HeldCalls {
    calls: BTreeMap<u64, Seen>,
    bytes: usize,
    /// The function that made each held call, where one did.
    made_by: BTreeMap<u64, u64>,
    pub wrappers: Wrappers,
}

impl HeldCalls {
    pub fn new(wrappers: Wrappers) -> Self {
        Self {
            calls: BTreeMap::new(),
            bytes: 0,
            made_by: BTreeMap::new(),
            wrappers,
        }
    }

    /// A later snapshot of a call replaces the earlier.
    pub fn add(&mut self, call: &Call, mut seen: Seen) {
        // The same function with the same arguments made no call this time, so it did not write.
        if call.role == CallRole::InProcess && self.wrappers.contains(&identity(&seen)) {
            seen.join = Join::UNEXECUTED;
        }
        self.bytes += seen.weight;
        self.bytes -= self
            .calls
            .insert(call.id, seen)
            .map_or(0, |earlier| earlier.weight);
        self.made_by
            .extend(call.wrapper.map(|function| (call.id, function)));
        self.made_by
            .extend(call.wrapped.iter().map(|inner| (*inner, call.id)));
        if let Some(function) = call
            .wrapper
            .or((call.role == CallRole::InProcess).then_some(call.id))
        {
            self.join(function);
        }
    }

    fn join(&mut self, id: u64) {
        let made = self
            .made_by
            .range(id..)
            .filter(|(_, function)| **function == id);
        let mut inner: Vec<_> = made.filter_map(|(call, _)| self.calls.get(call)).collect();
        let Some(function) = self.calls.get(&id).filter(|_| !inner.is_empty()) else {
            return;
        };
        let ids: Vec<_> = inner.iter().map(|call| call.id).collect();
        let writes = |call: &&Seen| call.writes() == Ok(true);
        let writes_on_the_wire = inner.iter().any(writes);
        if writes_on_the_wire {
            inner.retain(writes);
        } else if function.effect.writes && !self.wrappers.contains(&identity(function)) {
            return; // It only read on the wire, so its write is its own.
        } else if function.effect.writes {
            inner.clear();
        }
        let worked: Vec<_> = inner.iter().map(|call| call.worked()).collect();
        let join = Join::Wrapper {
            calls: ids.len(),
            executions: inner.iter().filter_map(|call| call.executions().ok()).sum(),
            worked: match worked.contains(&Ok(true)) {
                true => Ok(true),
                false => worked.into_iter().find(Result::is_err).unwrap_or(Ok(false)),
            },
        };
        let within = Join::Within {
            function: function.target.clone(),
            is_disowned: function.got == Got::Error,
        };
        if writes_on_the_wire && self.wrappers.len() < MOST_WRAPPERS {
            self.wrappers.insert(identity(function));
        }
        for (id, join) in ids
            .into_iter()
            .map(|inner| (inner, within.clone()))
            .chain([(id, join)])
        {
            self.calls.entry(id).and_modify(|call| call.join = join);
        }
    }

    /// What a stop broke off is no failure, and asking for it again in vain is no act of the agent's.
    /// Gives the time when the first such call began.
    pub fn excuse_stop(&mut self, stopped_ms: f64) -> Option<f64> {
        let (mut cut, mut first_ms) = (BTreeMap::new(), None);
        self.calls.retain(|_, call| {
            let ended_ms = call.ended_ms.unwrap_or(stopped_ms);
            if !call.broke_off() || ended_ms < stopped_ms - STOP_MS {
                return true;
            }
            call.failed = false;
            first_ms.get_or_insert(call.began_ms);
            let cut_ms = *cut.entry(identity(call)).or_insert(ended_ms);
            let is_kept = call.reached_tool() || call.began_ms < cut_ms || ended_ms == cut_ms;
            if !is_kept {
                self.bytes -= call.weight;
            }
            is_kept
        });
        first_ms
    }

    /// The oldest call that has ended, if too many are held.
    pub fn let_go(&mut self) -> Option<Seen> {
        if self.calls.len() <= HELD_CALLS && self.bytes <= HELD_BYTES {
            return None;
        }
        let oldest = self.calls.values().find(|call| call.ended_ms.is_some())?.id;
        self.made_by.remove(&oldest);
        self.calls
            .remove(&oldest)
            .inspect(|call| self.bytes -= call.weight)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Seen> {
        self.calls.values()
    }
}

fn identity(call: &Seen) -> (String, u64) {
    (call.label.clone(), call.request.fingerprint)
}
