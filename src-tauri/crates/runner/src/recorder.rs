//! The one place where a run's events are put in order: judged, redacted, then stored.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::sync::{Arc, Weak};
use std::time::Duration;

use drillbook_core::judge::{Judgement, Transcript, WireJudge};
use drillbook_core::redact::Redactor;
use drillbook_core::run::{RunEvent, StopCause, StopSource};
use drillbook_core::sweep::Showing;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;

use crate::baselines::Sharing;
use crate::control::RunControl;
use crate::{Error, ErrorKind, Result, Rig};

/// How long events gather once all have been taken. Waking the recorder for each would slow its call.
const REST: Duration = Duration::from_millis(3);
const AT_ONCE: usize = 64;

/// Is put once the events sent so far have been taken.
pub(crate) type Question = Box<dyn FnOnce(&WireJudge, &mut Transcripts) + Send>;
/// By pass, until each is asked for.
type Transcripts = BTreeMap<u32, Transcript>;

/// Where a run's events go, once they hold no secret.
pub trait EventSink: Send + 'static {
    type Error: Display + From<Error> + Send;

    /// May wait for room. An event that cannot be kept shows in [`Self::failed`].
    fn append(&mut self, event: RunEvent) -> impl Future<Output = ()> + Send;

    /// Waits until every event so far is kept.
    fn flush(&mut self) -> impl Future<Output = Result<(), Self::Error>> + Send;

    /// Waits until an event could not be kept, and says why. It may be cancelled.
    fn failed(&mut self) -> impl Future<Output = String> + Send;

    fn finish(self) -> impl Future<Output = Result<(), Self::Error>> + Send;
}

pub struct Recorder<S: EventSink> {
    questions: mpsc::Sender<Question>,
    task: JoinHandle<Result<(), S::Error>>,
}

impl<S: EventSink> Recorder<S> {
    /// Commits `opening` ahead of everything else, so the seal precedes the first fault.
    pub async fn open(
        rig: &Rig,
        redactor: Redactor,
        sink: S,
        opening: Vec<RunEvent>,
        events: mpsc::Receiver<RunEvent>,
    ) -> Self {
        let control = Arc::downgrade(&rig.control);
        let (questions, asked) = mpsc::channel(1);
        let mut recording = Recording {
            control,
            judge: WireJudge::new(redactor),
            transcripts: Transcripts::new(),
            keeps_transcripts: rig.needs_evidence(),
            sharing: rig.sharing.clone(),
            sink,
        };
        for event in opening {
            recording.take(event).await;
        }
        if let Err(error) = recording.sink.flush().await {
            recording.stop_the_run(error.to_string());
        }
        let _ = rig.control.record.set(rig.events().downgrade());
        let _ = rig.control.questions.set(questions.downgrade());
        Self {
            questions,
            task: tokio::spawn(recording.work(events, asked)),
        }
    }

    async fn ask<T: Send + 'static>(
        &self,
        read: impl FnOnce(&WireJudge, &mut Transcripts) -> T + Send + 'static,
    ) -> Option<T> {
        let (answer, answered) = oneshot::channel();
        let question: Question =
            Box::new(move |judge, transcripts| drop(answer.send(read(judge, transcripts))));
        let _ = self.questions.send(question).await;
        answered.await.ok()
    }

    /// The verdict if the run ended now. It takes longer with each pass.
    pub async fn judgement(&self) -> Option<Judgement> {
        self.ask(|judge, _| judge.judgement()).await
    }

    pub async fn baseline_is_healthy(&self) -> bool {
        self.judgement()
            .await
            .and_then(|judgement| judgement.baseline)
            .is_some_and(|baseline| baseline.healthy)
    }

    /// What a sweep's pass showed.
    pub async fn showing(&self, pass: u32) -> Option<Showing> {
        self.ask(move |judge, _| judge.showing_in(pass))
            .await
            .flatten()
    }

    /// A pass as it is recorded, and so with no secrets. It is given once.
    pub(crate) async fn transcript(&self, pass: u32) -> Transcript {
        let transcript = self.ask(move |_, kept| kept.remove(&pass)).await;
        transcript.flatten().unwrap_or_default()
    }

    /// Stores the events sent so far, then the verdict on them.
    pub async fn close(self) -> Result<(), S::Error> {
        drop(self.questions);
        self.task
            .await
            .map_err(|panic| Error::new(ErrorKind::Record, panic))?
    }
}

impl RunControl {
    /// The verdict if the run ended now, while it is being recorded. It may be a moment ahead of
    /// the record.
    pub async fn judgement(&self) -> Option<Judgement> {
        let (answer, answered) = oneshot::channel();
        let question: Question = Box::new(|judge, _| drop(answer.send(judge.judgement())));
        self.questions.get()?.upgrade()?.send(question).await.ok()?;
        answered.await.ok()
    }
}

struct Recording<S> {
    control: Weak<RunControl>,
    judge: WireJudge,
    transcripts: Transcripts,
    keeps_transcripts: bool,
    sharing: Option<Arc<Sharing>>,
    sink: S,
}

impl<S: EventSink> Recording<S> {
    async fn work(
        mut self,
        mut events: mpsc::Receiver<RunEvent>,
        mut asked: mpsc::Receiver<Question>,
    ) -> Result<(), S::Error> {
        let (mut failed, mut is_resting, mut taken) = (false, false, Vec::new());
        loop {
            tokio::select! {
                biased;
                why = self.sink.failed(), if !failed => {
                    failed = true;
                    self.stop_the_run(why);
                }
                question = asked.recv() => match question {
                    Some(question) => {
                        for _ in 0..events.len() {
                            if let Some(event) = events.recv().await {
                                self.take(event).await;
                            }
                        }
                        question(&self.judge, &mut self.transcripts);
                    }
                    None => break,
                },
                1.. = events.recv_many(&mut taken, AT_ONCE), if !is_resting => {
                    for event in taken.drain(..) {
                        self.take(event).await;
                    }
                    is_resting = events.is_empty();
                }
                () = tokio::time::sleep(REST), if is_resting => is_resting = false,
            }
        }
        // A note that is sent from now on is refused here, and is added to the ended run instead.
        events.close();
        while let Ok(event) = events.try_recv() {
            self.take(event).await;
        }
        self.sink
            .append(RunEvent::Judged(Box::new(self.judge.judgement())))
            .await;
        self.sink.finish().await
    }

    fn stop_the_run(&self, why: String) {
        if let Some(control) = self.control.upgrade() {
            control.pull(StopCause::new(StopSource::RecordFailed, why));
        }
    }

    fn transcribe(&mut self, event: &RunEvent) {
        let Some(pass) = event.pass().filter(|_| self.keeps_transcripts) else {
            return;
        };
        if let RunEvent::PassStarted { .. } = event {
            self.transcripts.insert(pass, Transcript::default());
        } else if let Some(transcript) = self.transcripts.get_mut(&pass) {
            transcript.observe(event);
        }
    }

    async fn take(&mut self, event: RunEvent) {
        if let Some(sharing) = &self.sharing {
            sharing.observe(&event);
        }
        for event in self.judge.take(event) {
            self.transcribe(&event);
            self.sink.append(event).await;
        }
    }
}
