//! Tells a front end that the record is locked, while there is still time to do something.

use std::path::Path;
use std::pin::pin;
use std::sync::OnceLock;
use std::time::Duration;

use crate::database::{FILE, PATIENCE};

/// No commit of Drillbook's own takes this long.
const UNUSUAL: Duration = Duration::from_secs(3);

static LISTENER: OnceLock<fn(&str)> = OnceLock::new();

/// Has `listener` called with a sentence whenever this process waits long for a record's lock.
pub fn on_long_wait(listener: fn(&str)) {
    let _ = LISTENER.set(listener);
}

/// Awaits `step`, which is quick unless the record in `home` is locked.
pub async fn for_lock<T>(home: &Path, step: impl Future<Output = T>) -> T {
    let mut step = pin!(step);
    if let Ok(done) = tokio::time::timeout(UNUSUAL, &mut step).await {
        return done;
    }
    let sentence = format!(
        "Waiting for the database {}, which seems to be locked by another program. Close that program; Drillbook gives up after {} s.",
        home.join(FILE).display(),
        PATIENCE.as_secs()
    );
    tracing::warn!("{sentence}");
    if let Some(listener) = LISTENER.get() {
        listener(&sentence);
    }
    step.await
}
