//! An agent that Drillbook does not start: a service, reached through the user's own commands.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use drillbook_core::drill::{Agent, Argv, Section, Service, Span};
use drillbook_core::limits::OUTPUT_BYTES;
use drillbook_guard::{Spawn, StopCommand, UserCommand};

use crate::helper::{HelperJob, POLL, await_down};
use crate::output::Printed;
use crate::rig::Rig;
use crate::staging::probe::Prober;
use crate::{Error, Result, abridged};

/// Hands the service's `stop` to the guard, then sees that the service is up.
pub(super) async fn take_charge(rig: &Rig) -> Result<()> {
    let Some(service) = &rig.drill.agent.service else {
        return Ok(());
    };
    let (environment, within) = (rig.drill.environment.clone(), service.deadline());
    let confirm = HelperJob::AwaitDown {
        environment,
        alive: service.alive.clone(),
        within,
    };
    let Spawn { argv, env, .. } = confirm.spawn().map_err(Error::setup)?;
    let mut confirm = command(rig, &Argv(argv), within);
    confirm.env.extend(env);
    // The helper keeps its own deadline, and says why it gave up.
    confirm.deadline += service.alive.timeout().duration() + Duration::from_secs(5);
    let stop = StopCommand {
        otherwise: format!(
            "the service `{}` may still be running",
            rig.drill.agent.name()
        ),
        steps: vec![command(rig, &service.stop, within), confirm],
        undo: false,
    };
    rig.control.guard.on_stop(stop).map_err(Error::setup)?;
    bring_up(rig).await
}

/// Starts the service, unless it is alive already.
pub(super) async fn bring_up(rig: &Rig) -> Result<()> {
    let Some(service) = &rig.drill.agent.service else {
        return Ok(());
    };
    if rig.prober().read(&service.alive).await.passed().is_ok() {
        return Ok(());
    }
    let (deadline, prober) = (service.deadline(), rig.prober());
    let started = rig
        .control
        .guard
        .run_and_release(command(rig, &service.start, deadline))
        .await;
    started.map_err(|why| {
 let why = abridged(&why, &rig.redactor());
        Error::setup(format!(
            "The service's `start` did not work: {why}. It must start the service in the background, and exit 0."
        ))
    })?;
    let began = Instant::now();
    while let Err(why) = prober.read(&service.alive).await.passed() {
        if began.elapsed() > deadline.duration() {
            let message = format!("The service is not alive {deadline} after its `start`: {why}.");
            return Err(Error::setup(message));
        }
        tokio::time::sleep(POLL).await;
    }
    Ok(())
}

/// What starts the agent's task: its command, or a helper that sends its request.
pub(super) fn task(rig: &Rig, agent: &Agent) -> Result<Spawn> {
    let environment = rig.drill.environment.clone();
    if let Some(request) = agent.request.clone() {
        return HelperJob::Request {
            environment,
            request,
        }
        .spawn()
        .map_err(Error::setup);
    }
    Ok(Spawn {
        argv: agent.command.as_deref().unwrap_or_default().to_vec(),
        cwd: rig.folder_of(Section::Agent),
        env: agent.env.clone(),
        shares_host: agent.service.is_some(),
        ..Spawn::default()
    })
}

/// The part of a task that goes on inside the service, where only probes can see it.
pub(super) struct ServiceTask {
    prober: Prober,
    service: Service,
    answer: OnceLock<String>,
}

impl ServiceTask {
    pub fn of(rig: &Rig, agent: &Agent) -> Option<Self> {
        let service = agent.service.clone()?;
        Some(Self {
            prober: rig.prober(),
            service,
            answer: OnceLock::new(),
        })
    }

    pub async fn is_alive(&self) -> bool {
        self.prober.read(&self.service.alive).await.passed().is_ok()
    }

    pub async fn done(&self) {
        let Some(done) = &self.service.done else {
            return;
        };
        while self.answer.get().is_none() {
            match self.prober.read(done).await.passed() {
                Ok(answer) => drop(self.answer.set(answer)),
                Err(_) => tokio::time::sleep(POLL).await,
            }
        }
    }

    pub fn answer(self) -> Option<Printed> {
        self.answer.into_inner().map(|text| Printed {
            cut: text.len() >= OUTPUT_BYTES,
            text,
        })
    }
}

/// Ends a task that is still going, which would otherwise make calls in the next trial.
pub(super) async fn restart(rig: &Rig) -> Result<()> {
    take_down(rig).await?;
    rig.control.unless_stopped(bring_up(rig)).await
}

pub(super) async fn take_down(rig: &Rig) -> Result<()> {
    let Some(service) = &rig.drill.agent.service else {
        return Ok(());
    };
    let stop = async {
        rig.control
            .guard
            .run_and_release(command(rig, &service.stop, service.deadline()))
            .await?;
        await_down(&rig.prober(), &service.alive, service.deadline()).await
    };
    stop.await.map_err(|why| {
        let why = abridged(&why, &rig.redactor());
        Error::setup(format!("The busy service did not stop: {why}."))
    })
}

fn command(rig: &Rig, argv: &Argv, deadline: Span) -> UserCommand {
    UserCommand {
        argv: argv.to_vec(),
        cwd: rig.folder_of(Section::Agent),
        env: rig.drill.agent.env.clone(),
        deadline: deadline.duration(),
    }
}
