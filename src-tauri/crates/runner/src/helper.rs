//! Small jobs that run as a process of their own, so that the guard can start and end them
//! without the engine.

use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use drillbook_core::drill::{Environment, Probe, Span, TaskRequest};
use drillbook_core::staging::Use;
use drillbook_guard::Spawn;
use serde::{Deserialize, Serialize};

use crate::http::cause;
use crate::staging::Reach;
use crate::staging::probe::{ProbeResult, Prober};

/// Stop commands on disk hold this word, and the variable's name.
const SUBCOMMAND: &str = "__errand";
/// Not an argument, which other users could read: a request's headers hold secrets.
const VARIABLE: &str = "DRILLBOOK_ERRAND";
/// Starts what a request prints on standard error when its connection fails.
pub(crate) const REQUEST_FAILED: &str = "The request to the service failed";
pub(crate) const POLL: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub(crate) enum HelperJob {
    /// Stands in for an agent: it runs until its input ends.
    Wait,
    /// Gives a service its task: standard input is the body, and the reply is standard output.
    Request {
        environment: Environment,
        request: TaskRequest,
    },
    /// Confirms a service's stop.
    AwaitDown {
        environment: Environment,
        alive: Probe,
        within: Span,
    },
}

impl HelperJob {
    pub fn spawn(&self) -> Result<Spawn, String> {
        let executable = std::env::current_exe().map_err(|error| error.to_string())?;
        let job = serde_json::to_string(self).map_err(|error| error.to_string())?;
        Ok(Spawn {
            argv: vec![executable.display().to_string(), SUBCOMMAND.into()],
            cwd: PathBuf::from("."),
            env: BTreeMap::from([(VARIABLE.into(), job)]),
            ..Spawn::default()
        })
    }

    async fn run(self) -> Result<(), String> {
        match self {
            Self::Wait => std::io::stdin()
                .read(&mut [0])
                .map(drop)
                .map_err(|error| error.to_string()),
            Self::Request {
                environment,
                request,
            } => send(&environment, &request).await,
            Self::AwaitDown {
                environment,
                alive,
                within,
            } => {
                let reach = Reach::new(&environment);
                let prober = Prober {
                    reach,
                    folder: ".".into(),
                    env: BTreeMap::new(),
                    guard: None,
                };
                await_down(&prober, &alive, within).await
            }
        }
    }
}

/// A process that does nothing until its input ends, to try the guard on.
pub fn idle_process() -> Result<Spawn, String> {
    HelperJob::Wait.spawn()
}

/// Does a helper's job, if that is what this process was started for.
pub fn hidden_main() -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != SUBCOMMAND {
        return None;
    }
    let run = || -> Result<(), Box<dyn std::error::Error>> {
        let job: HelperJob = serde_json::from_str(&std::env::var(VARIABLE)?)?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?;
        Ok(runtime.block_on(job.run())?)
    };
    let done = run().inspect_err(|why| eprintln!("{why}"));
    Some(if done.is_ok() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}

async fn send(environment: &Environment, task: &TaskRequest) -> Result<(), String> {
    let mut body = Vec::new();
    std::io::stdin()
        .read_to_end(&mut body)
        .map_err(|error| error.to_string())?;
    let method = task.method.as_deref().unwrap_or("POST").to_uppercase();
    let method = method
        .parse()
        .map_err(|_| format!("`{method}` is not a method"))?;
    let request = Reach::new(environment)
        .request(method, &task.url, Use::Other)
        .await;
    let mut request = request.map_err(|why| why.to_string())?;
    if !body.is_empty()
        && !task
            .headers
            .keys()
            .any(|name| name.eq_ignore_ascii_case("content-type"))
    {
        let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(&body).is_ok();
        let kind = if is_json {
            "application/json"
        } else {
            "text/plain; charset=utf-8"
        };
        request = request.header("content-type", kind);
    }
    let request = task.headers.iter().fold(request, |request, (name, value)| {
        request.header(name, value)
    });
    let failed = |error| format!("{REQUEST_FAILED}: {}", cause(error));
    let mut reply = request.body(body).send().await.map_err(failed)?;
    while let Some(chunk) = reply.chunk().await.map_err(failed)? {
        let mut answer = std::io::stdout();
        answer
            .write_all(&chunk)
            .and_then(|()| answer.flush())
            .map_err(|error| error.to_string())?;
    }
    let status = reply.status();
    if status.is_success() {
        Ok(())
    } else {
        Err(format!("The service answered {status}"))
    }
}

pub(crate) async fn await_down(prober: &Prober, alive: &Probe, within: Span) -> Result<(), String> {
    let began = Instant::now();
    loop {
        let why = match prober.read(alive).await {
            ProbeResult::No(_) => return Ok(()),
            ProbeResult::Yes(_) => format!("its `alive` probe still passes {within} after `stop`"),
            ProbeResult::Unknown(why) => format!("its `alive` probe cannot tell, as {why}"),
        };
        if began.elapsed() > within.duration() {
            return Err(why);
        }
        tokio::time::sleep(POLL).await;
    }
}
