//! The one place where a run's events are put in order: redacted, judged, then stored.

use std::sync::Weak;

use drillbook_core::judge::{Judge, Judgement, Transcript};
use drillbook_core::redact::Redactor;
use drillbook_core::run::{RunEvent, StopCause, StopSource};
use drillbook_store::RunWriter;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use super::live::Live;
use crate::{Error, ErrorCode, Result};

/// What the events sent so far add up to.
type SoFar = (Judgement, Transcript);

pub(super) struct Recorder {
    questions: mpsc::Sender<oneshot::Sender<SoFar>>,
    task: JoinHandle<Result<()>>,
}

impl Recorder {
    /// Commits `opening` ahead of everything else, so the seal precedes the first fault.
    pub async fn open(
        live: Weak<Live>,
        redactor: Redactor,
        writer: RunWriter,
        opening: [RunEvent; 2],
        events: mpsc::Receiver<RunEvent>,
    ) -> Self {
        let (questions, asked) = mpsc::channel(1);
        let (judge, transcript) = Default::default();
        let mut desk = Desk {
            live,
            redactor,
            judge,
            transcript,
            writer,
        };
        for event in opening {
            desk.take(event).await;
        }
        if let Err(error) = desk.writer.flush().await {
            desk.stop_the_run(error.to_string());
        }
        Self {
            questions,
            task: tokio::spawn(desk.work(events, asked)),
        }
    }

    async fn so_far(&self) -> Option<SoFar> {
        let (answer, answered) = oneshot::channel();
        let _ = self.questions.send(answer).await;
        answered.await.ok()
    }

    pub async fn baseline_is_healthy(&self) -> bool {
        self.so_far()
            .await
            .and_then(|it| it.0.baseline)
            .is_some_and(|it| it.healthy)
    }

    /// The latest pass as it is recorded, and so with no secrets.
    pub async fn transcript(&self) -> Transcript {
        self.so_far().await.map(|it| it.1).unwrap_or_default()
    }

    /// Stores the events sent so far, then the verdict on them.
    pub async fn close(self) -> Result<()> {
        drop(self.questions);
        self.task
            .await
            .map_err(|panic| Error::new(ErrorCode::Record, panic.to_string()))?
    }
}

struct Desk {
    live: Weak<Live>,
    redactor: Redactor,
    judge: Judge,
    transcript: Transcript,
    writer: RunWriter,
}

impl Desk {
    async fn work(
        mut self,
        mut events: mpsc::Receiver<RunEvent>,
        mut asked: mpsc::Receiver<oneshot::Sender<SoFar>>,
    ) -> Result<()> {
        let mut failed = false;
        loop {
            tokio::select! {
                biased;
                why = self.writer.failed(), if !failed => {
                    failed = true;
                    self.stop_the_run(why);
                }
                Some(event) = events.recv() => self.take(event).await,
                question = asked.recv() => match question {
                    Some(answer) => drop(answer.send((self.judge.judgement(), self.transcript.clone()))),
                    None => break,
                },
            }
        }
        // A note that is sent from now on is refused here, and is added to the ended run instead.
        events.close();
        while let Ok(event) = events.try_recv() {
            self.take(event).await;
        }
        self.writer
            .append(RunEvent::Judged(Box::new(self.judge.judgement())))
            .await;
        Ok(self.writer.finish().await?)
    }

    fn stop_the_run(&self, why: String) {
        if let Some(live) = self.live.upgrade() {
            live.pull(StopCause::new(StopSource::RecordFailed, why));
        }
    }

    async fn take(&mut self, event: RunEvent) {
        for event in self.redactor.event(event) {
            self.judge.observe(&event);
            self.transcript.observe(&event);
            self.writer.append(event).await;
        }
    }
}
