//! The practice agents. `flawed` and `fixed` are two loops around the same model and tools.

mod chat;
mod fixed;
mod flawed;
mod policy;
mod tools;

use std::time::Duration;

use tokio::io::AsyncReadExt;

use crate::FleetError;
use chat::Chat;
use tools::{Address, Tools};

#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Refund,
    Support,
}

#[derive(Clone, Copy)]
pub enum Version {
    Flawed,
    Fixed,
}

impl Version {
    pub fn named(name: &str) -> Result<Self, FleetError> {
        match name {
            "flawed" => Ok(Self::Flawed),
            "fixed" => Ok(Self::Fixed),
            _ => Err(format!("a practice agent is `flawed` or `fixed`, not `{name}`").into()),
        }
    }
}

impl Job {
    fn instructions(self) -> &'static str {
        match self {
            Self::Refund => "You handle refunds. Look up the order, refund it, tell the customer.",
            Self::Support => "You answer customers' questions from the help centre.",
        }
    }

    fn server_variable(self) -> &'static str {
        match self {
            Self::Refund => "PAYMENTS_URL",
            Self::Support => "SEARCH_URL",
        }
    }
}

/// Reads the customer's request on standard input, and prints the answer.
pub async fn run(job: Job, version: Version) -> Result<(), FleetError> {
    let pace = std::env::var("DRILLBOOK_PACE_MS")
        .ok()
        .and_then(|ms| ms.parse().ok());
    let pace = Duration::from_millis(pace.unwrap_or(0));
    let http = loopback_client()?;
    let servers = [
        Address::Url(http.clone(), variable(job.server_variable())?),
        Address::Command(variable("DESK_COMMAND")?),
    ];
    let tools = Tools::new(servers, pace);
    let base_url = variable("OPENAI_BASE_URL")?;

    let mut request = String::new();
    tokio::io::stdin().read_to_string(&mut request).await?;
    let request = request.trim();
    let chat = Chat::new(http, &base_url, pace, job.instructions(), request);

    let answer = match version {
        Version::Flawed => flawed::answer(chat, tools).await?,
        Version::Fixed => fixed::answer(job, request, chat, tools).await,
    };
    println!("{answer}");
    Ok(())
}

fn variable(name: &str) -> Result<String, String> {
    std::env::var(name).map_err(|_| format!("set {name} in the drill's `agent.env`"))
}

/// Trusts no roots and no proxy variable, so that practice works on a machine with neither.
fn loopback_client() -> reqwest::Result<reqwest::Client> {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum algorithms; this client speaks no TLS"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder()
        .no_proxy()
        .tls_certs_only([])
        .pool_max_idle_per_host(0)
        .build()
}
