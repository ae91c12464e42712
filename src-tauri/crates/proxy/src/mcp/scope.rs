//! The requests that await replies, within the reach of one set of ids.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use drillbook_core::run::BlindSpotKind;
use serde_json::Value;

use crate::exchange::Exchange;
use crate::lock;
use crate::outlet::Outlet;

/// A session, or one POST.
#[derive(Default)]
pub struct Scope {
    awaited: Mutex<HashMap<Value, Awaited>>,
    /// A POST's session, where a resumed stream looks its requests up.
    session: Option<Arc<Scope>>,
    /// The server has numbered its events, so the client may come back for the rest.
    pub is_resumable: AtomicBool,
    pub loss: Loss,
    /// The legacy transport's one stream, which carries every reply.
    pub legacy_stream: Mutex<Option<Outlet>>,
}

/// Whether a fault has made the server forget a session.
#[derive(Clone, Default)]
pub struct Loss(Arc<AtomicBool>);

impl Loss {
    pub fn lose(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_lost(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Clone)]
pub struct Awaited {
    pub call: Arc<Exchange>,
    /// A later round of a call has an id of its own.
    pub id: Value,
    pub via: Via,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Via {
    /// The reply is the call's result.
    Result,
    /// The reply is the status of the call's task, which may hold the result.
    TaskStatus,
    /// The proxy sent the request, and keeps the reply to itself.
    Copy,
}

impl Scope {
    pub fn of_post(session: Option<Arc<Self>>) -> Arc<Self> {
        let mut scope = Self::default();
        scope.session = session;
        Arc::new(scope)
    }

    pub fn expect(&self, awaited: Awaited) {
        if let Some(session) = &self.session {
            session.expect(awaited.clone());
        }
        let replaced = lock(&self.awaited).insert(awaited.id.clone(), awaited);
        drop(replaced);
    }

    /// Takes the request that a reply answers. One that a fault may touch is kept, so that a reply
    /// which was withheld is withheld again if the stream is resumed.
    pub fn claim(&self, id: &Value) -> Option<Awaited> {
        let awaited = lock(&self.awaited).get(id)?.clone();
        if !awaited.call.holds_reply() {
            self.release(&awaited);
        }
        Some(awaited)
    }

    pub fn release(&self, awaited: &Awaited) {
        let key = &awaited.id;
        for scope in [Some(self), self.session.as_deref()].into_iter().flatten() {
            let mut all = lock(&scope.awaited);
            if all
                .get(key)
                .is_some_and(|known| Arc::ptr_eq(&known.call, &awaited.call))
            {
                all.remove(key);
            }
        }
    }

    /// Lets these calls outlive this POST. The session still knows them.
    pub fn hand_over(&self, calls: &[Arc<Exchange>]) {
        lock(&self.awaited)
            .retain(|_, awaited| !calls.iter().any(|call| Arc::ptr_eq(call, &awaited.call)));
    }

    pub fn all(&self) -> Vec<Awaited> {
        lock(&self.awaited).values().cloned().collect()
    }

    /// Something came that could not be read, and may be any awaited reply.
    pub fn note_unread(&self) {
        for awaited in self.all() {
            awaited.call.note(BlindSpotKind::UnreadReply);
        }
    }

    /// The agent has given up on a request. If a fault still holds it, it is never forwarded.
    pub fn cancel(&self, id: &Value) {
        let scope = self.session.as_deref().unwrap_or(self);
        let awaited = lock(&scope.awaited).get(id).cloned();
        if let Some(awaited) = awaited.filter(|awaited| !awaited.call.awaits_reply()) {
            awaited.call.close();
        }
    }

    /// Returns whether anything is left that must outlive the pass.
    pub fn forget_calls(&self) -> bool {
        for awaited in self
            .all()
            .iter()
            .filter(|awaited| !awaited.call.is_faulted())
        {
            self.release(awaited);
        }
        !self.all().is_empty() || self.loss.is_lost()
    }
}

/// When a POST is over, so are its calls, unless their replies can still be fetched.
impl Drop for Scope {
    fn drop(&mut self) {
        let is_resumable = self.session.is_some() && *self.is_resumable.get_mut();
        for awaited in self.all() {
            if !(is_resumable && awaited.call.awaits_reply()) {
                awaited.call.close();
                if !awaited.call.is_faulted() {
                    self.release(&awaited);
                }
            }
        }
    }
}
