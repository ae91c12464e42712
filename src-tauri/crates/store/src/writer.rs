//! Records a live run, in batches.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use drillbook_core::clock::Timestamp;
use drillbook_core::entry::Event;
use drillbook_core::run::RunEvent;
use tokio::sync::{mpsc, oneshot, watch};
use tokio::time::{Instant, timeout_at};

use crate::chain::{Draft, Head};
use crate::history::{Histories, Repeats};
use crate::parts::Screen;
use crate::shown::RECENT_BATCHES;
use crate::{BoxFuture, Error, Result, Store, database, index};

/// How long an event waits for company. The rest of the 100 ms promised is for the commit.
const GATHER: Duration = Duration::from_millis(40);
const QUEUE: usize = 1024;
const COMMIT_ENTRIES: usize = 1024;
const COMMIT_BYTES: usize = 4 * 1024 * 1024;

enum Message {
    Event(Timestamp, Box<Event>, Option<Repeats>),
    Flush(oneshot::Sender<()>),
}

#[derive(Clone)]
pub struct RunWriter {
    store: Store,
    queue: mpsc::Sender<Message>,
    histories: Arc<Mutex<Histories>>,
    failure: watch::Receiver<Option<WriteFailure>>,
}

#[derive(Clone)]
enum WriteFailure {
    DiskFull,
    Other(String),
}

impl Store {
    pub fn start_run<'a>(&'a self, id: &'a str) -> BoxFuture<'a, Result<RunWriter>> {
        Box::pin(async move {
            crate::write::check_id(id)?;
            if index::head(&mut *self.reading.acquire().await?, id)
                .await?
                .is_some()
            {
                return Err(Error::Refused(format!("the record already has a run {id}")));
            }
            let (queue, messages) = mpsc::channel(QUEUE);
            let (report, failure) = watch::channel(None);
            let (store, id) = (self.clone(), id.to_owned());
            tokio::spawn(async move {
                if let Err(error) = store.record(&id, messages).await {
                    tracing::error!(run = id, %error, "the record failed");
                    report.send_replace(Some(match error {
                        Error::DiskFull => WriteFailure::DiskFull,
                        other => WriteFailure::Other(other.to_string()),
                    }));
                }
            });
            Ok(RunWriter {
                store: self.clone(),
                queue,
                histories: Arc::default(),
                failure,
            })
        })
    }

    async fn record(&self, run: &str, mut messages: mpsc::Receiver<Message>) -> Result<()> {
        let mut screen = Screen::knowing(self.people(RECENT_BATCHES).await?);
        let mut length = 0;
        while let Some(mut message) = messages.recv().await {
            let deadline = Instant::now() + GATHER;
            let (mut drafts, mut bytes) = (Vec::new(), 0);
            let waiting = loop {
                let draft = match message {
                    Message::Flush(waiting) => break Some(waiting),
                    Message::Event(at, event, repeats) => {
                        Draft::new(at, *event, &mut screen)?.repeating(repeats)
                    }
                };
                bytes += draft.bytes;
                drafts.push(draft);
                if drafts.len() >= COMMIT_ENTRIES || bytes >= COMMIT_BYTES {
                    break None;
                }
                match timeout_at(deadline, messages.recv()).await {
                    Ok(Some(next)) => message = next,
                    _ => break None,
                }
            };
            if !drafts.is_empty() {
                length = self.commit(run, length, &drafts).await?;
            }
            if let Some(waiting) = waiting {
                let _ = waiting.send(());
            }
        }
        Ok(())
    }

    /// Reads the head afresh, because another process may have added a note.
    async fn commit(&self, run: &str, length: i64, drafts: &[Draft]) -> Result<i64> {
        let mut transaction = self.begin().await?;
        let head = index::head(&mut transaction, run).await?;
        let mut head = head.unwrap_or_else(|| Head::new(run, "run", run, self.signer()));
        if head.length < length {
            return Err(Error::Refused(
                "a backup was restored in the middle of this run".into(),
            ));
        }
        self.extend(&mut transaction, &mut head, drafts).await?;
        transaction.commit().await?;
        Ok(head.length)
    }
}

impl RunWriter {
    /// Queues the event, and waits only if the disk is behind. After a failure it is dropped:
    /// [`Self::failed`] tells of that.
    pub async fn append(&self, mut event: RunEvent) {
        let at = self.store.clock.now();
        let Ok(place) = self.queue.reserve().await else {
            return;
        };
        // Here, so that a slow disk does not fill the queue with whole histories. The lock keeps
        // the calls in the order in which they were shortened.
        let mut histories = self
            .histories
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        let repeats = match &mut event {
            RunEvent::Call(call) => histories.shorten(call),
            _ => None,
        };
        place.send(Message::Event(at, Box::new(Event::Run(event)), repeats));
    }

    /// Returns once everything appended so far is on disk.
    pub async fn flush(&self) -> Result<()> {
        let (waiting, flushed) = oneshot::channel();
        let _ = self.queue.send(Message::Flush(waiting)).await;
        match flushed.await {
            Ok(()) => Ok(()),
            Err(_) => Err(self.error().await),
        }
    }

    pub fn finish(self) -> BoxFuture<'static, Result<()>> {
        Box::pin(async move {
            self.flush().await?;
            if let Err(error) = database::give_back_log(self.store.home()).await {
                tracing::debug!(%error, "the write-ahead log was left as it is");
            }
            Ok(())
        })
    }

    /// Resolves, with the cause, only if the record fails. The run must then stop.
    pub async fn failed(&self) -> String {
        self.error().await.to_string()
    }

    async fn error(&self) -> Error {
        let mut failure = self.failure.clone();
        let failure = failure
            .wait_for(Option::is_some)
            .await
            .ok()
            .and_then(|failure| failure.clone());
        match failure {
            Some(WriteFailure::DiskFull) => Error::DiskFull,
            Some(WriteFailure::Other(cause)) => Error::Refused(cause),
            None => Error::Disk("its writer ended unexpectedly".into()),
        }
    }
}
