//! Keeps a run's events in the store.

use std::sync::{Arc, Mutex};

use drillbook_core::run::RunEvent;
use drillbook_runner::EventSink;
use drillbook_store::RunWriter;

use super::sweep::Traces;
use crate::{Error, Result, lock};

pub(super) struct StoreSink {
    pub writer: RunWriter,
    /// A sweep's search reads each pass as it is recorded.
    pub traces: Option<Arc<Mutex<Traces>>>,
}

impl EventSink for StoreSink {
    type Error = Error;

    async fn append(&mut self, event: RunEvent) {
        if let Some(traces) = &self.traces {
            lock(traces).observe(&event);
        }
        self.writer.append(event).await;
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(self.writer.flush().await?)
    }

    async fn failed(&mut self) -> String {
        self.writer.failed().await
    }

    async fn finish(self) -> Result<()> {
        Ok(self.writer.finish().await?)
    }
}
