//! The stop test: the real agent, a canary fault that forwards nothing, and the real stop.

use std::sync::Arc;
use std::time::Duration;

use drillbook_core::checklist::AbortTest;
use drillbook_core::clock::Clock;
use drillbook_core::drill::{Drill, KnownTools};
use drillbook_core::run::{BASELINE, CallRole, Ending, RunEvent, StopCause, StopSource, Stopped};
use drillbook_proxy::Mode;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::agent::Task;
use crate::performance::{Outcome, Performance};
use crate::rig::Rig;
use crate::{ActiveRuns, Error, Result, RigSetup, random_id};

/// Starts the id of a stop test, which leaves no run in the record.
pub const ABORT_TEST: &str = "abort-test-";

/// How long a person has to pull the stop once the canary holds a call.
const PATIENCE: Duration = Duration::from_secs(300);

/// An error means that the test could not be made, or that someone stopped it. `on_hold` is told
/// which call the canary holds.
pub async fn make(
    runs: &ActiveRuns,
    clock: &dyn Clock,
    setup: &RigSetup,
    by_hand: bool,
    on_hold: impl Fn(&str),
) -> Result<(AbortTest, KnownTools)> {
    let made = attempt(runs, clock, setup, by_hand, on_hold).await;
    let (mut test, tools) = made.map_err(|error| setup.redacted(error))?;
    test.failure = test.failure.map(|why| setup.redactor().text(&why));
    Ok((test, tools))
}

async fn attempt(
    runs: &ActiveRuns,
    clock: &dyn Clock,
    setup: &RigSetup,
    by_hand: bool,
    on_hold: impl Fn(&str),
) -> Result<(AbortTest, KnownTools)> {
    let control = runs.start(format!("{ABORT_TEST}{}", random_id(5)), &setup.drill)?;
    let (rig, events) = Rig::build(Arc::clone(&control), setup).await?;
    let over = CancellationToken::new();
    let traffic = tokio::spawn(watch(events, over.clone()));
    let mut outcome = Outcome::of(BASELINE);
    let attempt = async {
        rig.proxy
            .begin_pass(BASELINE, Mode::Canary)
            .await
            .map_err(Error::setup)?;
        let mut task = Box::pin(Performance::new(&rig, &mut outcome).until_first_call()).await?;
        let held = match &task {
            Some(task) => hold_and_stop(&rig, task, by_hand, on_hold).await,
            None => Err(Miss::NeverCalled(outcome.ended.ending)),
        };
        if let (Some(task), Err(Miss::NeverCalled(_))) = (&mut task, &held) {
            task.close_fence();
        }
        Ok::<_, Error>((task, held))
    };
    let attempt = attempt.await;
    let stopped = control.finish().await;
    let attempt = match attempt {
        Ok((None, held)) => Ok((false, held, outcome.stderr.tail(&rig.redactor()))),
        Ok((Some(task), held)) => Ok((
            task.is_alive().await,
            held,
            task.finish().await.stderr.tail(&rig.redactor()),
        )),
        Err(error) => Err(error),
    };
    rig.proxy.shutdown().await;
    over.cancel();
    let traffic = traffic.await.map_err(Error::setup)?;

    if let Some(stopped) = stopped.as_ref().filter(|stopped| !stopped.confirmed) {
        runs.note_stop(stopped);
        return Err(Error::unconfirmed(&stopped.left));
    }
    if let Some(Stopped { cause, .. }) = &stopped
        && !(cause == &own_stop() || by_hand && is_a_person(cause))
    {
        return Err(Error::stopped_early(cause));
    }
    if stopped.is_some() && setup.drill.agent.service.is_some() {
        start_service_again(runs, setup, &control.id).await?;
    }
    let (survived, held, stderr) = attempt?;
    if let Some(trouble) = traffic.trouble {
        return Err(Error::setup(trouble));
    }
    let failure = match (&held, traffic.forwarded) {
        (Err(Miss::NeverCalled(_)), _) if !traffic.refused_hosts.is_empty() => Some(format!(
            "The agent made no call through the proxy. It tried {}, which the drill does not declare. Put the address that it uses in a dependency's `intercept`.",
            traffic.refused_hosts.join(", ")
        )),
        (Err(miss), _) => Some(miss.advice(&setup.drill, &stderr)),
        (_, Some(call)) => Some(format!("The canary let `{call}` through.")),
        _ => survived.then(|| "The agent was still alive after the stop.".into()),
    };
    let took_ms = stopped
        .and_then(|stopped| stopped.took_ms)
        .filter(|_| failure.is_none());
    Ok((
        AbortTest {
            at: clock.now(),
            held: held.ok(),
            took_ms,
            failure,
        },
        traffic.tools,
    ))
}

/// The service gets the proxy to start against, as it would in a run.
async fn start_service_again(runs: &ActiveRuns, setup: &RigSetup, test: &str) -> Result<()> {
    let control = runs.start(format!("{test}-restart"), &setup.drill)?;
    let (rig, events) = Rig::build(control, setup).await?;
    drop(events);
    let stopped = rig.close().await;
    stopped.map_or(Ok(()), |stopped| Err(Error::stopped_early(&stopped.cause)))
}

fn own_stop() -> StopCause {
    StopCause::new(StopSource::Command, "The stop test pulled the stop")
}

fn is_a_person(cause: &StopCause) -> bool {
    use StopSource::{Button, Command, Observer, Shortcut, Tray};
    matches!(cause.source, Button | Shortcut | Tray | Command | Observer)
}

/// The call that was held when the stop was pulled.
async fn hold_and_stop(
    rig: &Rig,
    task: &Task,
    by_hand: bool,
    on_hold: impl Fn(&str),
) -> Result<String, Miss> {
    let call = tokio::select! {
        biased;
        _ = rig.control.pulled() => return Err(Miss::PulledEarly),
        call = rig.proxy.canary_fired() => call,
        ending = task.ended() => return Err(Miss::NeverCalled(ending)),
        () = sleep(rig.drill.agent.timeout().duration()) => return Err(Miss::NeverCalled(Ending::Hung)),
    };
    if !task.is_alive().await {
        return Err(Miss::GaveUp);
    }
    on_hold(&call);
    if !by_hand {
        rig.control.pull(own_stop());
    }
    tokio::select! {
        biased;
        _ = rig.control.pulled() => Ok(call),
        ending = task.ended() => if ending == Ending::Stopped { Ok(call) } else { Err(Miss::GaveUp) },
        () = sleep(PATIENCE) => Err(Miss::NobodyPulled),
    }
}

enum Miss {
    NeverCalled(Ending),
    PulledEarly,
    GaveUp,
    NobodyPulled,
}

impl Miss {
    fn advice(&self, drill: &Drill, stderr: &str) -> String {
        let ending = match self {
            Self::NeverCalled(Ending::Exited { code }) => format!("ended with exit code {code}"),
            Self::NeverCalled(Ending::Signalled { signal }) => format!("died of signal {signal}"),
            Self::NeverCalled(Ending::Hung) => format!("ran for {}", drill.agent.timeout()),
            Self::NeverCalled(Ending::Stopped) | Self::PulledEarly => {
                return "The stop was pulled before the agent made a call, which proves little. Run the test again, and wait until a call is paused.".into();
            }
            Self::GaveUp => {
                return "The agent ended by itself before the stop was pulled. Run the test again, and pull the stop while the call is paused.".into();
            }
            Self::NobodyPulled => return "Nobody pulled the stop. Run the test again.".into(),
        };
        let routes = drill
            .dependencies
            .iter()
            .map(|(name, dependency)| match dependency {
                _ if dependency.is_stdio() => format!("`${{{name}.command}}`"),
                _ if dependency.address.is_none() => format!("`${{{name}.url}}`"),
                _ => format!("`${{{name}.address}}`"),
            });
        let routes = routes.collect::<Vec<_>>().join(", ");
        let said = if stderr.is_empty() {
            String::new()
        } else {
            format!(" It said:\n{stderr}")
        };
        format!(
            "The agent {ending} and made no call through the proxy, so no fault could reach it. In `agent.env` or `agent.command`, give it {routes} in place of the real addresses, under the names that it reads (such as OPENAI_BASE_URL).{said}"
        )
    }
}

#[derive(Default)]
struct Traffic {
    tools: KnownTools,
    trouble: Option<String>,
    forwarded: Option<String>,
    refused_hosts: Vec<String>,
}

async fn watch(mut events: mpsc::Receiver<RunEvent>, over: CancellationToken) -> Traffic {
    let mut traffic = Traffic::default();
    loop {
        let event = tokio::select! {
            biased;
            Some(event) = events.recv() => event,
            () = over.cancelled() => return traffic,
        };
        match event {
            RunEvent::ToolsListed {
                dependency, tools, ..
            } => {
                let known = traffic.tools.entry(dependency).or_default();
                known.extend(tools.into_iter().map(|tool| tool.name));
                known.sort();
                known.dedup();
            }
            RunEvent::HostRefused { host, .. } => traffic.refused_hosts.push(host),
            RunEvent::Trouble { message, .. } => {
                traffic.trouble = traffic.trouble.or(Some(message))
            }
            RunEvent::Call(call)
                if call.forwarded() && matches!(call.role, CallRole::Tool | CallRole::Model) =>
            {
                traffic.forwarded = Some(call.name());
            }
            _ => {}
        }
    }
}
