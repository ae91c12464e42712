//! Keeps a run's events in the store.

use std::sync::{Arc, Mutex};

use drillbook_core::run::RunEvent;
use drillbook_core::sweep::Trace;
use drillbook_runner::EventSink;
use drillbook_store::RunWriter;

use crate::{Error, Result, lock};

pub(super) struct StoreSink {
    pub writer: RunWriter,
    /// A sweep's search reads each pass as it is recorded.
    pub trace: Option<Arc<Mutex<Trace>>>,
}

impl EventSink for StoreSink {
    type Error = Error;

    async fn append(&mut self, event: RunEvent) {
        if let Some(trace) = &self.trace {
            lock(trace).observe(&event);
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
