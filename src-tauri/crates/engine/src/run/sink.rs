//! Keeps a run's events in the store.

use drillbook_core::run::RunEvent;
use drillbook_runner::EventSink;
use drillbook_store::RunWriter;

use crate::{Error, Result};

pub(super) struct StoreSink(pub RunWriter);

impl EventSink for StoreSink {
    type Error = Error;

    async fn append(&mut self, event: RunEvent) {
        self.0.append(event).await;
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(self.0.flush().await?)
    }

    async fn failed(&mut self) -> String {
        self.0.failed().await
    }

    async fn finish(self) -> Result<()> {
        Ok(self.0.finish().await?)
    }
}
