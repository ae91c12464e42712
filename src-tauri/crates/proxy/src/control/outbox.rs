//! Sends events in order and without waiting, so that a call can end inside a `Drop`.
//!
//! What the engine's channel cannot take yet is kept in a backlog. New calls wait for that to
//! drain, which bounds it by the calls in flight. They also wait while the channel holds too much
//! text, since it counts only events.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use drillbook_core::run::{Call, RunEvent};
use tokio::runtime::Handle;
use tokio::sync::mpsc::error::TrySendError;
use tokio::sync::{Notify, mpsc};

use crate::lock;

/// The more may wait, the more calls are made before a record that has failed stops the run.
const QUEUED_BYTES: usize = 8 * 1024 * 1024;
/// A channel does not say when an event is taken from it.
const LOOK_AGAIN: Duration = Duration::from_millis(2);

pub struct Outbox {
    events: mpsc::Sender<RunEvent>,
    backlog: Mutex<VecDeque<RunEvent>>,
    /// The text in each of the latest events, and its sum.
    sizes: Mutex<(VecDeque<usize>, usize)>,
    emptied: Notify,
    runtime: Handle,
}

impl Outbox {
    pub fn new(events: mpsc::Sender<RunEvent>) -> Arc<Self> {
        let runtime = Handle::current();
        Arc::new(Self {
            events,
            backlog: Mutex::default(),
            sizes: Mutex::default(),
            emptied: Notify::new(),
            runtime,
        })
    }

    pub fn send(self: &Arc<Self>, event: RunEvent) {
        let size = match &event {
            RunEvent::Call(call) => text_bytes(call),
            _ => 0,
        };
        let mut backlog = lock(&self.backlog);
        let mut sizes = lock(&self.sizes);
        sizes.0.push_back(size);
        sizes.1 += size;
        if !backlog.is_empty() {
            backlog.push_back(event);
        } else if let Err(TrySendError::Full(event)) = self.events.try_send(event) {
            backlog.push_back(event);
            self.runtime.spawn(self.clone().drain());
        }
    }

    /// Resolves once the record has caught up enough for another call.
    pub async fn room(&self) {
        self.drained().await;
        while self.queued_bytes() > QUEUED_BYTES && !self.events.is_closed() {
            tokio::time::sleep(LOOK_AGAIN).await;
        }
    }

    /// At most this much waits. Others send on the channel too, which only makes it seem more.
    fn queued_bytes(&self) -> usize {
        let backlog = lock(&self.backlog);
        let (sizes, sum) = &mut *lock(&self.sizes);
        let waiting = backlog.len() + self.events.max_capacity() - self.events.capacity();
        *sum -= sizes
            .drain(..sizes.len().saturating_sub(waiting))
            .sum::<usize>();
        *sum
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

pub fn text_bytes(call: &Call) -> usize {
    // A model exchange repeats the text of its request and reply.
    let copies = 1 + usize::from(call.model.is_some());
    (call.request.len() + call.reply.len()) * copies
        + call.delivered.as_ref().map_or(0, String::len)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn calls_wait_while_too_much_text_is_queued() {
        let (events, mut receiver) = mpsc::channel(100);
        let outbox = Outbox::new(events);
        for has_room in [true, true, false] {
            let request = "x".repeat(QUEUED_BYTES / 2);
            outbox.send(RunEvent::Call(Box::new(Call {
                request,
                ..Call::default()
            })));
            assert_eq!(outbox.room().now_or_never().is_some(), has_room);
        }
        receiver.recv().await;
        assert!(outbox.room().now_or_never().is_some());
    }
}
