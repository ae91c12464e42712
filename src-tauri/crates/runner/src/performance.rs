//! The agent's part in one pass: each turn of its conversation, and its second life after a crash.

use std::time::Duration;

use drillbook_core::answer::{self, Answer, Source};
use drillbook_core::drill::{Agent, TurnValues};
use drillbook_core::run::{
    BASELINE, BlindSpotKind, Ending, PassEnded, RunEvent, StopCause, StopSource,
};
use drillbook_guard::Tree;
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use crate::agent::Task;
use crate::chat::Chat;
use crate::output::Printed;
use crate::{Error, Result, Rig, lock, service, settle};

const WELL: Ending = Ending::Exited { code: 0 };

/// What a pass has come to so far.
pub(crate) struct Outcome {
    pub ended: PassEnded,
    pub unseen: Vec<(BlindSpotKind, String)>,
    /// A service may still be at its task, and would make calls in the next pass.
    pub is_service_busy: bool,
    /// Of the last task that ended.
    pub stderr: Printed,
}

impl Outcome {
    pub fn of(pass: u32) -> Self {
        Self {
            ended: PassEnded {
                pass,
                ending: Ending::Stopped,
                at_ms: 0.0,
                answer: "".into(),
                answer_cut: false,
            },
            unseen: Vec::new(),
            is_service_busy: false,
            stderr: Printed::default(),
        }
    }
}

pub(crate) struct Performance<'a> {
    rig: &'a Rig,
    outcome: &'a mut Outcome,
    values: TurnValues,
    /// The task that is still running, between turns or at the canary.
    task: Option<Task>,
    /// When the first task started.
    began: Option<Instant>,
    /// Time that Drillbook took between turns and lives, which is not the agent's.
    paused: Duration,
    has_crashed: bool,
    /// The stop test takes over at the first call.
    stops_at_canary: bool,
}

/// How a turn came to its end.
enum TurnEnd {
    Answered { is_partial: bool },
    AtCanary,
}

impl<'a> Performance<'a> {
    pub fn new(rig: &'a Rig, outcome: &'a mut Outcome) -> Self {
        let values = TurnValues {
            pass_id: lock(&rig.pass_id).clone(),
            history: rig
                .scratch
                .path()
                .join("drillbook-history.json")
                .display()
                .to_string(),
            ..TurnValues::default()
        };
        Self {
            rig,
            outcome,
            values,
            task: None,
            began: None,
            paused: Duration::ZERO,
            has_crashed: false,
            stops_at_canary: false,
        }
    }

    pub async fn give(mut self) -> Result<()> {
        let given = self.perform().await;
        if let Some(task) = self.task.take() {
            task.finish().await;
        }
        if given.is_err() {
            let ended = &mut self.outcome.ended;
            (ended.ending, ended.at_ms) = (Ending::Stopped, self.rig.proxy.elapsed_ms());
        }
        given
    }

    /// The task that makes the first call, or may yet. `None` if a conversation ended with no call.
    pub async fn until_first_call(mut self) -> Result<Option<Task>> {
        let agent = &self.rig.drill.agent;
        if agent.conversation.is_none() {
            self.values.say(agent.input.as_deref());
            let filled = self.agent(false)?;
            return self.start(&filled).await.map(Some);
        }
        self.stops_at_canary = true;
        self.perform().await?;
        Ok(self.task)
    }

    async fn perform(&mut self) -> Result<()> {
        let (rig, pass) = (self.rig, self.outcome.ended.pass);
        let (agent, turns) = (&rig.drill.agent, rig.drill.agent.turns());
        if turns.is_empty() {
            self.values.say(agent.input.as_deref());
            return self.take_turn(true).await.map(drop);
        }
        let (mut history, mut first_failure) = (Vec::new(), None);
        for (user, turn) in turns.iter().zip(1u32..) {
            if !user.follows(&self.outcome.ended.answer) {
                continue;
            }
            let file = std::path::Path::new(&self.values.history);
            std::fs::write(file, json!(history).to_string())
                .map_err(|error| Error::io("write", file, error))?;
            self.values.turn = Some(turn);
            self.values.say(Some(&user.say));
            let said = self.values.input.clone().unwrap_or_default();
            let waiting = Instant::now();
            rig.proxy.begin_turn(turn, said.clone()).await;
            self.paused += waiting.elapsed();
            self.outcome.ended.answer.clear();
            let may_be_last = turns[turn as usize..]
                .iter()
                .all(|later| later.condition.is_some());
            let TurnEnd::Answered { is_partial } = self.take_turn(may_be_last).await? else {
                return Ok(());
            };
            let PassEnded {
                ending,
                at_ms,
                answer,
                ..
            } = self.outcome.ended.clone();
            history.push(json!({"role": "user", "content": said}));
            history.push(json!({"role": "assistant", "content": answer.trim_end()}));
            rig.proxy.record(RunEvent::TurnEnded {
                pass,
                turn,
                at_ms,
                answer,
                is_partial,
            });
            if matches!(ending, Ending::Hung | Ending::Stopped) {
                return Ok(());
            }
            // A user whose turn failed speaks again, but the pass has not ended well.
            first_failure = first_failure.or((ending != WELL).then_some(ending));
            self.outcome.ended.ending = first_failure.unwrap_or(ending);
            if agent.prompt.is_some() && self.task.is_none() {
                return Ok(());
            }
        }
        self.leave_chat().await
    }

    /// Gives the agent its input, and again if it is crashed on the way.
    async fn take_turn(&mut self, may_be_last: bool) -> Result<TurnEnd> {
        let mut is_resumed = false;
        loop {
            let agent = self.agent(is_resumed)?;
            let mut task = match self.task.take() {
                Some(task) => task,
                None => self.start(&agent).await?,
            };
            let mut chat = task.chat.take();
            let lived = tokio::select! {
                biased;
                () = interruption(self.rig, self.stops_at_canary, self.has_crashed) => None,
                lived = self.live(&task, chat.as_mut(), may_be_last) => Some(lived),
            };
            match lived {
                Some(Ok(has_ended)) => return Ok(self.hear(task, chat, &agent, has_ended).await),
                None if !self.stops_at_canary => self.crash(task).await?,
                held_or_failed => {
                    task.chat = chat;
                    self.task = Some(task);
                    return held_or_failed.transpose().map(|_| TurnEnd::AtCanary);
                }
            }
            is_resumed = true;
        }
    }

    fn agent(&self, is_resumed: bool) -> Result<Agent> {
        let written = &self.rig.drill.agent;
        let filled = match written.resume.clone().filter(|_| is_resumed) {
            Some(resume) => self.values.agent(&Agent {
                command: Some(resume),
                request: None,
                ..written.clone()
            }),
            None => self.values.agent(written),
        };
        filled.map_err(Error::setup)
    }

    async fn start(&mut self, agent: &Agent) -> Result<Task> {
        let task = Task::start(self.rig, agent, self.outcome.ended.pass).await?;
        self.began.get_or_insert_with(Instant::now);
        Ok(task)
    }

    /// Waits for the turn's end. Returns false if a chat program is back at its prompt.
    async fn live(
        &mut self,
        task: &Task,
        mut chat: Option<&mut Chat>,
        may_be_last: bool,
    ) -> Result<bool> {
        let rig = self.rig;
        let (began, limit) = (
            self.began.unwrap_or_else(Instant::now),
            rig.drill.stop_when.time(),
        );
        let line = self.values.input.clone().unwrap_or_default();
        let prompted = async {
            match &mut chat {
                Some(chat) => chat.say(&line).await,
                None => std::future::pending().await,
            }
        };
        let ending = tokio::select! {
            biased;
            _ = rig.control.pulled() => Some(Ending::Stopped),
            prompted = prompted => prompted.map(|()| None)?,
            ending = task.ended() => Some(ending),
            () = sleep_until(began + self.paused + rig.drill.agent.timeout().duration()) => {
                // Time that passed while the engine was frozen is not the agent's.
                Some(if rig.control.guard.still_on().await { Ending::Hung } else { Ending::Stopped })
            }
            () = sleep_until(began + limit.duration()) => {
                let detail = format!("The pass ran longer than {limit} (`stop_when.time`)");
                rig.control.pull(StopCause::new(StopSource::Condition, detail));
                Some(Ending::Stopped)
            }
        };
        let ended = &mut self.outcome.ended;
        (ended.ending, ended.at_ms) = (ending.unwrap_or(WELL), rig.proxy.elapsed_ms());
        let Some(ending) = ending else {
            return Ok(false);
        };
        if ending == Ending::Hung {
            // Its processes have had their time. What they asked of the tools may still be going.
            task.tree.kill_tree().await;
            self.outcome.is_service_busy = rig.drill.agent.service.is_some();
            if ended.pass == BASELINE && chat.is_some_and(|chat| !chat.has_prompted()) {
                return Err(Error::setup(
                    "The agent's standard output never ended with its `agent.prompt`, so nothing was typed. Correct the pattern, and see that the program prints and flushes its prompt when it is not on a terminal.",
                ));
            }
        }
        if ending != Ending::Stopped && !self.outcome.is_service_busy {
            self.await_work(&task.tree, may_be_last).await;
        }
        Ok(true)
    }

    async fn await_work(&mut self, tree: &Tree, may_be_last: bool) {
        let (rig, waiting) = (self.rig, Instant::now());
        if let Some(unfinished) = settle::await_work(rig, tree, may_be_last).await {
            self.outcome
                .unseen
                .push((BlindSpotKind::WorkCutShort, unfinished.sentence(rig)));
            self.outcome.is_service_busy = rig.drill.agent.service.is_some();
        }
        self.paused += waiting.elapsed();
    }

    /// Reads the turn's answer, and what the next turn keeps of it.
    async fn hear(
        &mut self,
        mut task: Task,
        chat: Option<Chat>,
        agent: &Agent,
        has_ended: bool,
    ) -> TurnEnd {
        let ending = self.outcome.ended.ending;
        let typed_at = |chat: &Chat| answer::read(agent, Source::Stdout(&chat.answer()));
        let (answer, is_cut): (Answer, bool) = if has_ended {
            let said = task.finish().await;
            for (name, path) in agent
                .request
                .iter()
                .flat_map(|request| request.keep.iter().flatten())
            {
                let value = answer::value_at(path, &said.stdout.text);
                self.values
                    .kept
                    .extend(value.map(|value| (name.clone(), value)));
            }
            let read = match &chat {
                Some(chat) => (typed_at(chat), said.stdout.cut),
                None => said.answer(agent, ending),
            };
            self.outcome.stderr = said.stderr;
            read
        } else {
            let answer = chat.as_ref().map(typed_at).unwrap_or_default();
            task.chat = chat;
            self.task = Some(task);
            (answer, false)
        };
        let is_partial = is_cut
            || answer
                .unseen
                .iter()
                .any(|(kind, _)| *kind != BlindSpotKind::AnswerAmongLogs);
        self.outcome.ended.answer = answer.text;
        self.outcome.ended.answer_cut |= is_cut;
        if ending != Ending::Stopped {
            self.outcome.unseen.extend(answer.unseen);
        }
        TurnEnd::Answered { is_partial }
    }

    /// Ends a chat program's input. It has answered every turn, so how it exits says nothing.
    async fn leave_chat(&mut self) -> Result<()> {
        while let Some(mut task) = self.task.take() {
            task.chat = None;
            let is_interrupted = tokio::select! {
                biased;
                () = interruption(self.rig, self.stops_at_canary, self.has_crashed) => true,
                () = self.await_work(&task.tree, true) => false,
            };
            if !is_interrupted {
                self.outcome.stderr = task.finish().await.stderr;
            } else if self.stops_at_canary {
                self.task = Some(task);
                break;
            } else {
                self.crash(task).await?;
                let agent = self.agent(true)?;
                self.task = Some(self.start(&agent).await?);
            }
        }
        Ok(())
    }

    /// The call that the fault holds is let go only once the agent cannot see it end.
    async fn crash(&mut self, task: Task) -> Result<()> {
        let (rig, waiting) = (self.rig, Instant::now());
        self.has_crashed = true;
        let is_dead = task.tree.kill_tree().await;
        task.finish().await;
        if !is_dead {
            return Err(Error::setup(
                "The agent's processes did not all end when `crash-agent` killed them, so it was not started again.",
            ));
        }
        service::take_down(rig).await?;
        rig.proxy.crash_done();
        rig.control.unless_stopped(service::bring_up(rig)).await?;
        self.paused += waiting.elapsed();
        Ok(())
    }
}

/// Resolves when the proxy holds a call for the canary, or for a crash that is still to be made.
async fn interruption(rig: &Rig, stops_at_canary: bool, has_crashed: bool) {
    if stops_at_canary {
        rig.proxy.canary_fired().await;
    } else if has_crashed {
        std::future::pending::<()>().await;
    } else {
        rig.proxy.crash_due().await;
    }
}
