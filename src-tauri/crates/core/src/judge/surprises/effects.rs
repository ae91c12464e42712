//! What one tool's writes came to in one pass.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::changes::{self, Change};
use crate::judge::reply::{Receipt, Repetition};
use crate::judge::seen::Join;
use crate::judge::{Blind, Request, Seen, Tally};
use crate::run::{BlindSpotKind, CallRole, Got};

/// Requests whose arguments are kept, and how large each may be.
const MOST_SAMPLES: usize = 32;
const SAMPLE_BYTES: usize = 64 * 1024;
const MOST_KEYS: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct Effects {
    /// By the request's fingerprint.
    pub writes: BTreeMap<u64, Write>,
    /// Calls that reached the tool and did not fail there, less those that repeat a key.
    pub made: u64,
    /// The idempotency keys of those calls, each with its reply's figures.
    keys: BTreeMap<u64, Receipt>,
    /// A write that took effect while the agent saw it fail.
    unheard: Option<(u64, Arc<Request>)>,
    /// Such writes, and those that followed them.
    pub redone: Tally,
    /// Why one of those may ask for the same thing as the write before it.
    pub may_be_redone: Option<Blind>,
    /// Why a write may have been made twice although none was seen to be.
    pub doubt: Option<Blind>,
    /// A key was repeated, and nothing shows whether the tool honoured it.
    pub trusts_key: bool,
    samples: Vec<Arc<Request>>,
    /// Why a write's arguments are not among the samples.
    unsampled: Option<Blind>,
    pub change: Option<Result<Change, Blind>>,
}

/// The calls that asked for one and the same write.
#[derive(Clone, Default)]
pub(super) struct Write {
    /// `None` if there was no room for it.
    pub request: Option<Arc<Request>>,
    pub attempts: Tally,
    pub made: Tally,
    /// How many more may have been made.
    pub unclear: u64,
    /// Whether the agent's task could rely on it. `None` until a call says more than no.
    pub worked: Option<Result<(), Blind>>,
    /// A fault told the model that it failed, although it had worked.
    pub is_disowned: bool,
}

impl Effects {
    pub fn add(&mut self, call: &Seen, usual: Option<&Self>, has_room: bool) {
        let sample = self.sample(call);
        if let Some(usual) = usual.filter(|_| !matches!(self.change, Some(Ok(_)))) {
            self.change = usual.departure(call).transpose().or(self.change.take());
        }
        let worked = call.worked();
        // With no reply from a tool on the wire, it still ran. A refusal may mean that it did not.
        let ran = match &worked {
            Err(blind) if blind.kind == BlindSpotKind::NoReply => {
                call.executions().map(|count| count > 0)
            }
            worked => worked
                .clone()
                .map(|worked| worked && call.executions() != Ok(0)),
        };
        let is_new = ran != Ok(false) && !call.effect.idempotent && !self.repeats_key(call);
        if is_new && ran.is_ok() {
            self.made += 1;
            self.follow_unheard(call);
        }
        if !has_room {
            return;
        }
        let write = self.writes.entry(call.request.fingerprint).or_default();
        write.request = write.request.take().or(sample);
        write.attempts.add(call.id);
        match ran {
            Ok(_) if is_new => write.made.add(call.id),
            Err(_) if is_new => write.unclear += 1,
            _ => {}
        }
        if let Err(blind) = &worked
            && write.unclear > 0
            && write.made.count + write.unclear > 1
        {
            self.doubt.get_or_insert_with(|| blind.clone());
        } else if write.unclear > 0 && write.made.count > 0 {
            self.doubt = self
                .doubt
                .take()
                .or(write.worked.clone().and_then(Result::err));
        }
        let is_disowned = matches!(
            call.join,
            Join::Within {
                is_disowned: true,
                ..
            }
        ) || (call.role == CallRole::InProcess && call.got == Got::Error);
        match worked {
            _ if is_disowned => write.is_disowned = true,
            Ok(true) => write.worked = Some(Ok(())),
            Err(blind) if write.worked.is_none() => write.worked = Some(Err(blind)),
            _ => {}
        }
    }

    /// How many different writes are known to have worked.
    pub fn worked(&self) -> usize {
        self.writes
            .values()
            .filter(|write| write.worked == Some(Ok(())))
            .count()
    }

    /// A repeated key is taken to be honoured, unless the replies show otherwise.
    fn repeats_key(&mut self, call: &Seen) -> bool {
        let Some((key, receipt)) = &call.idempotency_key else {
            return false;
        };
        let Some(earlier) = self.keys.get(key) else {
            if self.keys.len() < MOST_KEYS {
                self.keys.insert(*key, receipt.clone());
            }
            return false;
        };
        let repetition = earlier.repeated_as(receipt);
        if repetition == Repetition::Differs {
            self.doubt
                .get_or_insert_with(|| call.blind(BlindSpotKind::UnclearReplay));
        }
        self.trusts_key |= call.executions() != Ok(0);
        repetition != Repetition::NewId
    }

    fn follow_unheard(&mut self, call: &Seen) {
        if let Some((earlier, request)) = self.unheard.take() {
            self.redone.name(earlier);
            self.redone.add(call.id);
            if !call.is_in_baseline && request.may_be_repeated_by(&call.request).is_some() {
                let unclear = || {
                    call.arguments()
                        .err()
                        .unwrap_or(call.blind(BlindSpotKind::UnclearRetry))
                };
                self.may_be_redone.get_or_insert_with(unclear);
            }
        }
        if call.failed || call.spoiled {
            self.unheard = Some((call.id, call.request.clone()));
        }
    }

    fn sample(&mut self, call: &Seen) -> Option<Arc<Request>> {
        if !self
            .samples
            .iter()
            .any(|kept| kept.fingerprint == call.request.fingerprint)
        {
            if self.samples.len() >= MOST_SAMPLES || call.weight >= SAMPLE_BYTES {
                self.unsampled.get_or_insert_with(|| call.one_too_many());
                return None;
            }
            self.samples.push(call.request.clone());
        }
        self.unsampled = self.unsampled.take().or(call.arguments().err());
        Some(call.request.clone())
    }

    /// How a trial's call differs from all of these, which are the baseline's.
    fn departure(&self, call: &Seen) -> Result<Option<Change>, Blind> {
        if call.is_in_baseline || call.duplicate {
            return Ok(None);
        }
        call.arguments()?;
        match (changes::find(call, &self.samples), &self.unsampled) {
            (None, _) if !self.samples.is_empty() => Ok(None),
            (_, Some(blind)) => Err(blind.clone()),
            (change, None) => Ok(change),
        }
    }
}
