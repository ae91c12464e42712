//! Replies that the provider makes in the background. The request and its polls are one call,
//! which stays open until a poll brings the finished reply.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use crate::exchange::Exchange;
use crate::lock;

/// By the reply's id: the call that waits for it, or `None` once it has been recorded.
#[derive(Default)]
pub struct Background(Mutex<HashMap<String, Option<Arc<Exchange>>>>);

impl Background {
    pub fn wait_for(&self, id: &str, call: Arc<Exchange>) {
        let replaced = lock(&self.0).insert(id.into(), Some(call));
        drop(replaced);
    }

    /// Notes the reply as finished. Returns what was known of it until now.
    pub fn finish(&self, id: &str) -> Option<Option<Arc<Exchange>>> {
        lock(&self.0).insert(id.into(), None)
    }

    pub fn forget(&self) {
        let waiting = std::mem::take(&mut *lock(&self.0));
        drop(waiting);
    }
}
