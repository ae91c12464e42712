//! One execution of the agent's task.

use std::path::PathBuf;
use std::time::Duration;

use drillbook_core::answer::{self, Answer, Source};
use drillbook_core::drill::{Agent, Section};
use drillbook_core::run::{Ending, OutputStream, RunEvent};
use drillbook_guard::{Exit, Tree};
use tokio::io::{AsyncRead, AsyncWriteExt};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::chat::Chat;
use crate::fence::Fence;
use crate::helper::REQUEST_FAILED;
use crate::output::{self, Printed};
use crate::rig::Rig;
use crate::service::{self, ServiceTask};
use crate::{Error, Result};

/// How long the pipes of an ended tree may stay open. Only a survivor holds them longer.
const LAST_WORDS: Duration = Duration::from_secs(5);

pub(crate) struct Task {
    pub tree: Tree,
    /// For a program that stays up between turns.
    pub chat: Option<Chat>,
    stdout: JoinHandle<Printed>,
    stderr: JoinHandle<Printed>,
    answer_file: Option<PathBuf>,
    service: Option<ServiceTask>,
    fence: Fence,
}

pub(crate) struct Said {
    pub stdout: Printed,
    pub stderr: Printed,
    /// The `answer_file`, if it was written.
    file: Option<Printed>,
    /// The output of a service's `done` probe, if that passed.
    done: Option<Printed>,
}

impl Said {
    /// The answer as its reader would read it, and whether there was more than the limit.
    pub fn answer(&self, agent: &Agent, ending: Ending) -> (Answer, bool) {
        let printed = self
            .file
            .as_ref()
            .or(self.done.as_ref())
            .unwrap_or(&self.stdout);
        let body = printed.text.as_str();
        let source = if agent.answer_file.is_some() {
            Source::File(self.file.as_ref().map(|_| body))
        } else if self.done.is_some() {
            Source::Reply {
                body,
                broke_off: false,
            }
        } else if agent.request.is_some() {
            // With none of it there, nothing was cut: the service did not answer.
            let has_failed = ending == Ending::Hung || self.stderr.text.starts_with(REQUEST_FAILED);
            Source::Reply {
                body,
                broke_off: has_failed && !body.is_empty(),
            }
        } else {
            Source::Stdout(body)
        };
        (answer::read(agent, source), printed.cut)
    }
}

impl Task {
    /// `agent` has nothing left to fill in.
    pub async fn start(rig: &Rig, agent: &Agent, pass: u32) -> Result<Self> {
        let answer_file = agent
            .answer_file
            .as_ref()
            .map(|file| rig.folder_of(Section::Agent).join(file));
        if let Some(stale) = &answer_file {
            // An earlier pass's answer must not stand in for this one's.
            let _ = std::fs::remove_file(stale);
        }
        let mut spawn = service::task(rig, agent)?;
        let fence = Fence::around(rig, &mut spawn)?;
        let child = rig.control.guard.spawn(spawn).await;
        let child =
            child.map_err(|error| Error::setup(format!("The agent cannot start: {error}")))?;
        let fence = fence.open(rig, child.listeners, child.taps)?;
        let (mut chat, mut listener) = (None, None);
        if let Some(prompt) = agent.prompt_at_end() {
            let (sender, printed) = watch::channel(String::new());
            chat = Some(Chat::new(
                prompt.map_err(Error::setup)?,
                child.stdin,
                printed,
            ));
            listener = Some(sender);
        } else if let (Some(mut stdin), Some(input)) = (child.stdin, agent.input.clone()) {
            // An agent need not read its input.
            tokio::spawn(async move { stdin.write_all(input.as_bytes()).await });
        }
        Ok(Self {
            tree: child.tree,
            chat,
            stdout: record(rig, pass, OutputStream::Stdout, child.stdout, listener),
            stderr: record(rig, pass, OutputStream::Stderr, child.stderr, None),
            answer_file,
            service: ServiceTask::of(rig, agent),
            fence,
        })
    }

    /// Records the last that its fence saw, which a stop would discard.
    pub fn close_fence(&mut self) {
        drop(std::mem::take(&mut self.fence));
    }

    pub async fn is_alive(&self) -> bool {
        match &self.service {
            Some(service) => service.is_alive().await,
            None => self.tree.is_alive(),
        }
    }

    /// Waits for the task to end.
    pub async fn ended(&self) -> Ending {
        let exit = self.tree.wait().await;
        if let (Exit::Code(0), Some(service)) = (exit, &self.service) {
            service.done().await;
        }
        match exit {
            Exit::Code(code) => Ending::Exited { code },
            Exit::Signal(signal) => Ending::Signalled { signal },
            Exit::Stopped => Ending::Stopped,
        }
    }

    /// Ends whatever is left of the task, and collects what it said.
    pub async fn finish(self) -> Said {
        self.tree.kill_tree().await;
        let (stdout, stderr) = tokio::join!(last_words(self.stdout), last_words(self.stderr));
        let mut file = None;
        if let Some(path) = self.answer_file
            && let Ok(written) = tokio::fs::File::open(path).await
        {
            file = Some(output::collect(Some(written)).await);
        }
        Said {
            stdout,
            stderr,
            file,
            done: self.service.and_then(ServiceTask::answer),
        }
    }
}

fn record(
    rig: &Rig,
    pass: u32,
    stream: OutputStream,
    pipe: Option<impl AsyncRead + Send + Unpin + 'static>,
    listener: Option<watch::Sender<String>>,
) -> JoinHandle<Printed> {
    let (events, proxy) = (rig.events(), rig.proxy.clone());
    tokio::spawn(output::read(pipe, move |text: String| {
        if let Some(listener) = &listener {
            listener.send_modify(|printed| printed.push_str(&text));
        }
        let (events, at_ms) = (events.clone(), proxy.elapsed_ms());
        async move {
            drop(
                events
                    .send(RunEvent::Output {
                        pass,
                        stream,
                        at_ms,
                        text,
                    })
                    .await,
            )
        }
    }))
}

async fn last_words(mut reader: JoinHandle<Printed>) -> Printed {
    let printed = tokio::time::timeout(LAST_WORDS, &mut reader).await;
    reader.abort();
    printed.ok().and_then(Result::ok).unwrap_or(Printed {
        cut: true,
        ..Printed::default()
    })
}
