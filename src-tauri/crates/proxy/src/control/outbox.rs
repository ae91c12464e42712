//! Sends events in order and without waiting, so that a call can end inside a `Drop`.
//!
//! What the engine's channel cannot take yet is kept in a backlog. New calls wait for that to
//! drain, which bounds it by the calls in flight.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use drillbook_core::run::RunEvent;
use tokio::runtime::Handle;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{Notify, mpsc};

use crate::lock;

pub struct Outbox {
    events: mpsc::Sender<RunEvent>,
    backlog: Mutex<VecDeque<RunEvent>>,
    emptied: Notify,
    runtime: Handle,
}

impl Outbox {
    pub fn new(events: mpsc::Sender<RunEvent>) -> Arc<Self> {
        let runtime = Handle::current();
        Arc::new(Self {
            events,
            backlog: Mutex::default(),
            emptied: Notify::new(),
            runtime,
        })
    }

    pub fn send(self: &Arc<Self>, event: RunEvent) {
        let mut backlog = lock(&self.backlog);
        if !backlog.is_empty() {
            backlog.push_back(event);
        } else if let Err(TrySendError::Full(event)) = self.events.try_send(event) {
            backlog.push_back(event);
            self.runtime.spawn(self.clone().drain());
        }
    }

    /// Resolves once everything sent so far is in the engine's channel.
    pub async fn drained(&self) {
        let emptied = self.emptied.notified();
        if !lock(&self.backlog).is_empty() {
            emptied.await;
        }
    }

    async fn drain(self: Arc<Self>) {
        loop {
            let permit = self.events.reserve().await;
            let mut backlog = lock(&self.backlog);
            if let (Ok(permit), Some(event)) = (permit, backlog.pop_front()) {
                permit.send(event);
            }
            if backlog.is_empty() {
                return self.emptied.notify_waiters();
            }
        }
    }
}
