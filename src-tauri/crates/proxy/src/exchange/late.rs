//! A request that reaches the tool after the agent was told that it had timed out.
//!
//! It is recorded as two calls. The agent's attempt never reaches the tool. The arrival is a copy
//! that begins when it is sent, so the record has the execution where it really was.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use drillbook_core::run::Call;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use super::{Exchange, Fate};
use crate::control::Pass;
use crate::form::Form;
use crate::link::Link;
use crate::lock;

/// The requests of one pass that have not yet arrived and been answered.
#[derive(Default)]
pub struct LateRequests {
    /// By the id of the agent's call.
    all: Mutex<BTreeMap<u64, Waiting>>,
    one_is_over: Notify,
}

struct Waiting {
    dependency: String,
    name: String,
    /// It waits for its `by` to run out, and for nothing else.
    is_timed: bool,
    due: CancellationToken,
}

impl LateRequests {
    /// Lets go those to `dependency`, or to any, that the agent made before the call `before`.
    pub fn release(&self, dependency: Option<&str>, before: u64) {
        for (_, waiting) in lock(&self.all).range(..before) {
            if !waiting.is_timed && dependency.is_none_or(|name| name == waiting.dependency) {
                waiting.due.cancel();
            }
        }
    }

    /// Lets go those to `dependency`, and waits until they have been answered.
    pub async fn see_through(&self, dependency: &str) {
        loop {
            let one_is_over = self.one_is_over.notified();
            self.release(Some(dependency), u64::MAX);
            if lock(&self.all)
                .values()
                .all(|waiting| waiting.dependency != dependency)
            {
                return;
            }
            one_is_over.await;
        }
    }

    pub fn names(&self) -> BTreeSet<String> {
        lock(&self.all)
            .values()
            .map(|waiting| waiting.name.clone())
            .collect()
    }

    /// One of them has yet to be sent, and will be when its time comes.
    pub fn has_timed(&self) -> bool {
        (lock(&self.all).values()).any(|waiting| waiting.is_timed && !waiting.due.is_cancelled())
    }
}

/// Its pass waits for it until it is dropped.
pub struct LateRequest {
    call: Call,
    form: Form,
    link: Arc<Link>,
    pass: Arc<Pass>,
    by: Option<Duration>,
    due: CancellationToken,
}

impl Exchange {
    pub(super) fn hold_back(&self, by: Option<Duration>) {
        let mut state = self.state();
        state.call.late = true;
        let due = CancellationToken::new();
        let waiting = Waiting {
            dependency: self.link.name.clone(),
            name: state.call.name(),
            is_timed: by.is_some(),
            due: due.clone(),
        };
        lock(&self.pass.late.all).insert(self.id, waiting);
        state.late = Some(Box::new(LateRequest {
            call: state.call.clone(),
            form: self.form.clone(),
            link: self.link.clone(),
            pass: self.pass.clone(),
            by,
            due,
        }));
    }

    /// The request that a `late-commit` fault has held back, for the transport to send, once.
    pub fn take_late(&self) -> Option<Box<LateRequest>> {
        self.state().late.take()
    }
}

impl LateRequest {
    /// Waits until it is due, and gives the call to send it as. `None` if it is discarded.
    pub async fn arrive(&self) -> Option<Arc<Exchange>> {
        let due = async {
            match self.by {
                Some(by) => tokio::time::sleep(by).await,
                None => self.due.cancelled().await,
            }
        };
        self.pass.over.run_until_cancelled(due).await?;
        self.due.cancel();
        if !self.link.run.gate.still_on().await {
            return None;
        }
        let copy = Exchange::copy_of(self.call.clone(), &self.pass, &self.link, self.form.clone());
        matches!(copy.meet_outage().await, Fate::Pass).then_some(copy)
    }
}

impl Drop for LateRequest {
    fn drop(&mut self) {
        lock(&self.pass.late.all).remove(&self.call.id);
        self.pass.late.one_is_over.notify_waiters();
    }
}
