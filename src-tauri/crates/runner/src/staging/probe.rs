//! Puts a probe's question: for the staging check, a service's life and the health of a run.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Stdio;

use drillbook_core::drill::{Argv, Probe};
use drillbook_core::limits::OUTPUT_BYTES;
use drillbook_core::staging::Use;
use drillbook_guard::{Exit, Guard, Spawn};
use reqwest::Method;
use tokio::time::timeout;

use super::Reach;
use crate::http::{cause, causes};
use crate::output;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum ProbeResult {
    /// With the body or the output.
    Yes(String),
    /// With the reason, as a clause.
    No(String),
    /// No answer is not a no: a service that hangs has not stopped.
    Unknown(String),
}

impl ProbeResult {
    pub fn passed(self) -> Result<String, String> {
        match self {
            Self::Yes(output) => Ok(output),
            Self::No(why) | Self::Unknown(why) => Err(why),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Prober {
    pub reach: Reach,
    pub folder: PathBuf,
    pub env: BTreeMap<String, String>,
    /// `None` in a helper process, which the guard ends as a whole.
    pub guard: Option<Guard>,
}

impl Prober {
    pub async fn read(&self, probe: &Probe) -> ProbeResult {
        let reading = match (&probe.url, &probe.command) {
            (Some(url), _) => timeout(probe.timeout().duration(), self.fetch(url, probe))
                .await
                .ok(),
            (None, Some(command)) => self.run(command, probe).await,
            (None, None) => Some(ProbeResult::Unknown("it has no `url` or `command`".into())),
        };
        let fits =
            |pattern, output| regex::Regex::new(pattern).is_ok_and(|regex| regex.is_match(output));
        match (&reading, &probe.matches) {
            (Some(ProbeResult::Yes(output)), Some(pattern)) if !fits(pattern, output) => {
                ProbeResult::No(format!("its output does not match `{pattern}`"))
            }
            _ => reading.unwrap_or_else(|| {
                ProbeResult::Unknown(format!("it gave no answer within {}", probe.timeout()))
            }),
        }
    }

    async fn fetch(&self, url: &str, probe: &Probe) -> ProbeResult {
        let request = match self.reach.request(Method::GET, url, Use::Other).await {
            Ok(request) => probe
                .headers
                .iter()
                .fold(request, |request, (name, value)| {
                    request.header(name, value)
                }),
            Err(why) => return ProbeResult::Unknown(why.to_string()),
        };
        let mut reply = match request.send().await {
            Ok(reply) if reply.status().is_success() => reply,
            Ok(reply) => return ProbeResult::No(format!("it answered {}", reply.status())),
            Err(error) if is_cut_off(&error) => return ProbeResult::No(cause(error)),
            Err(error) => return ProbeResult::Unknown(cause(error)),
        };
        let mut body = Vec::new();
        while body.len() < OUTPUT_BYTES {
            match reply.chunk().await {
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Ok(None) => break,
                Err(error) => return ProbeResult::Unknown(cause(error)),
            }
        }
        ProbeResult::Yes(String::from_utf8_lossy(&body).into())
    }

    /// `None` if it took too long.
    async fn run(&self, command: &Argv, probe: &Probe) -> Option<ProbeResult> {
        let limit = probe.timeout().duration();
        let (exit, output) = if let Some(guard) = &self.guard {
            let spawn = Spawn {
                env: self.env.clone(),
                ..Spawn::on_host(command, self.folder.clone())
            };
            let child = match guard.spawn(spawn).await {
                Ok(child) => child,
                Err(error) => return Some(ProbeResult::Unknown(error.to_string())),
            };
            let ran = output::run_out(child, limit).await;
            (ran.exit?, ran.stdout.text)
        } else {
            let program = drillbook_guard::find_program(&command[0], &self.folder, &self.env);
            let mut direct = tokio::process::Command::new(program.unwrap_or((&command[0]).into()));
            drillbook_guard::hide_console(direct.as_std_mut());
            direct
                .args(&command[1..])
                .current_dir(&self.folder)
                .envs(&self.env);
            match timeout(
                limit,
                direct.stdin(Stdio::null()).kill_on_drop(true).output(),
            )
            .await
            .ok()?
            {
                Ok(output) => (
                    output.status.code().map_or(Exit::Stopped, Exit::Code),
                    String::from_utf8_lossy(&output.stdout).into(),
                ),
                Err(error) => {
                    return Some(ProbeResult::Unknown(format!("`{}`: {error}", command[0])));
                }
            }
        };
        Some(match exit {
            Exit::Code(0) => ProbeResult::Yes(output),
            Exit::Code(code) => {
                ProbeResult::No(format!("`{}` ended with exit code {code}", command[0]))
            }
            _ => ProbeResult::Unknown(format!("`{}` was killed", command[0])),
        })
    }
}

/// The host was reached, and nothing there takes requests. A network that is down says nothing.
fn is_cut_off(error: &reqwest::Error) -> bool {
    let mut io = causes(error).filter_map(|cause| cause.downcast_ref::<std::io::Error>());
    !error.is_connect() || io.any(|cause| cause.kind() == std::io::ErrorKind::ConnectionRefused)
}
