//! Delivers to the webhook from a process of its own, so that no run, stop or exit waits for it.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use drillbook_core::clock::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::files;
use crate::http::{self, cause};

const SUBCOMMAND: &str = "__notify";
/// Not an argument, which other users could read: the address is a secret.
const VARIABLE: &str = "DRILLBOOK_PARCEL";
const TIMEOUT: Duration = Duration::from_secs(30);
const PAUSES: [Duration; 2] = [Duration::from_secs(1), Duration::from_secs(3)];
/// A webhook that asks for a longer wait than this gets no more tries.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const RECEIPT: &str = "webhook-delivery.json";

#[derive(Serialize, Deserialize)]
pub(crate) struct Outgoing {
    pub home: PathBuf,
    pub url: String,
    pub at: Timestamp,
    pub messages: Vec<String>,
}

/// How the latest message fared.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Delivery {
    pub at: Timestamp,
    pub failure: Option<String>,
}

pub(crate) fn last_delivery(home: &Path) -> Option<Delivery> {
    serde_json::from_slice(&std::fs::read(home.join(RECEIPT)).ok()?).ok()
}

impl Outgoing {
    /// Returns at once.
    pub fn dispatch(&self) -> std::io::Result<()> {
        let mut command = Command::new(std::env::current_exe()?);
        command
            .arg(SUBCOMMAND)
            .env(VARIABLE, serde_json::to_string(self)?);
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        // Ctrl-C stops a run, and must not also stop the message that says so.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        drillbook_guard::hide_console(&mut command);
        let mut sender = command.spawn()?;
        std::thread::Builder::new()
            .spawn(move || sender.wait())
            .map(drop)
    }

    /// The error never quotes the address.
    pub async fn deliver(&self) -> Result<(), String> {
        let delivered = self.post_all().await;
        let receipt = Delivery {
            at: self.at,
            failure: delivered.clone().err(),
        };
        let _ = files::replace(&self.home.join(RECEIPT), json!(receipt).to_string());
        delivered
    }

    async fn post_all(&self) -> Result<(), String> {
        let client = http::client_for(&self.url)
            .timeout(TIMEOUT)
            .build()
            .map_err(cause)?;
        for message in &self.messages {
            self.post(&client, message).await?;
        }
        Ok(())
    }

    async fn post(&self, client: &reqwest::Client, message: &str) -> Result<(), String> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let mut asked = None;
            let (failure, may_pass) = match client.post(&self.url).json(&body(message)).send().await
            {
                Ok(reply) if reply.status().is_success() => return Ok(()),
                Ok(reply) => {
                    let status = reply.status();
                    let header = reply.headers().get(reqwest::header::RETRY_AFTER);
                    asked = header
                        .and_then(|header| wait_asked(header.to_str().ok()?, chrono::Utc::now()));
                    (
                        format!("it answered {status}"),
                        status.is_server_error() || status == 429,
                    )
                }
                // One that timed out may have arrived, and would be posted twice.
                Err(error) => {
                    let may_pass = error.is_connect();
                    (cause(error), may_pass)
                }
            };
            if let Some(wait) = asked.filter(|wait| *wait > LONGEST_WAIT) {
                return Err(format!(
                    "{failure}, and asked for a wait of {} s",
                    wait.as_secs()
                ));
            }
            match pauses.next().filter(|_| may_pass) {
                Some(pause) => tokio::time::sleep(pause.max(asked.unwrap_or_default())).await,
                None => return Err(failure),
            }
        }
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn wait_asked(header: &str, now: Timestamp) -> Option<Duration> {
    let until = || chrono::DateTime::parse_from_rfc2822(header).ok();
    let seconds = header.trim().parse().ok().map(Duration::from_secs);
    seconds.or_else(|| (until()?.to_utc() - now).to_std().ok())
}

/// Slack reads `<…>` as a link or a mention, so a drill's title must not be able to write one.
fn body(message: &str) -> serde_json::Value {
    let text = message
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;");
    json!({ "text": text, "mrkdwn": false })
}

pub(crate) fn hidden_main() -> Option<ExitCode> {
    if std::env::args_os().nth(1)? != SUBCOMMAND {
        return None;
    }
    let deliver = || {
        let outgoing: Outgoing = serde_json::from_str(&std::env::var(VARIABLE).ok()?).ok()?;
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .ok()?;
        runtime.block_on(outgoing.deliver()).ok()
    };
    Some(deliver().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS))
}
