//! The agent and its dependencies, as options.

use std::path::{Path, PathBuf};

use clap::Args;
use drillbook_core::connect::{Connection, DependencyDraft, NeededValue};
use drillbook_core::drill::Protocol;
use drillbook_core::suggest::did_you_mean;
use drillbook_engine::connect::describe::{
    ImportMcpConfig, import_mcp_config, with_exported_hosts,
};
use drillbook_engine::{Engine, Error, Result};

use super::hosts::{intercepted, protocols};
use super::interview::Interview;
use super::models::ModelOptions;
use crate::console::Console;

#[derive(Args)]
pub struct Described {
    /// The command that starts the agent's task
    #[arg(long, value_name = "COMMAND")]
    agent: Option<String>,
    /// The agent's name [default: from its script]
    #[arg(long)]
    name: Option<String>,
    /// The task, given on standard input
    #[arg(long, value_name = "TEXT")]
    input: Option<String>,
    /// What the user says next; each of these is one more turn of a conversation
    #[arg(long, value_name = "TEXT", requires = "input")]
    then: Vec<String>,
    /// What a chat program that stays up prints when it waits for a turn
    #[arg(long, value_name = "PATTERN", requires = "input")]
    prompt: Option<String>,
    /// Take the MCP servers from this configuration file, which is not changed
    #[arg(long, value_name = "FILE")]
    import: Option<PathBuf>,
    /// Take only these of its servers
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "import")]
    only: Vec<String>,
    /// The variable that tells the agent where that file is, unless its command does
    #[arg(long, value_name = "VARIABLE", requires = "import")]
    config_variable: Option<String>,
    #[command(flatten)]
    models: ModelOptions,
    /// An MCP server, and the variable that the agent finds it in
    #[arg(long, value_name = "VARIABLE=URL|COMMAND", value_parser = assignment)]
    mcp: Vec<(String, String)>,
    /// An HTTP API, likewise
    #[arg(long, value_name = "VARIABLE=URL", value_parser = assignment)]
    http: Vec<(String, String)>,
    /// Another agent that speaks A2A, likewise
    #[arg(long, value_name = "VARIABLE=URL", value_parser = assignment)]
    a2a: Vec<(String, String)>,
    /// A TCP service, likewise
    #[arg(long, value_name = "VARIABLE=HOST:PORT", value_parser = assignment)]
    tcp: Vec<(String, String)>,
    #[arg(long, value_name = "[PROTOCOL,]BUILT_IN[=URL]", help = format!(
        "An address that is built into the agent, and where it should lead [default: to itself]. PROTOCOL is {}", protocols()
    ))]
    intercept: Vec<String>,
    /// Play the dependency with this variable, name or host; FILE is a stand-in, an OpenAPI
    /// document or a list of MCP tools
    #[arg(long, value_name = "DEPENDENCY=FILE")]
    stand_in: Vec<String>,
    /// Another variable for the agent; a secret is written as ${env.NAME}
    #[arg(long, value_name = "VARIABLE=VALUE", value_parser = assignment)]
    env: Vec<(String, String)>,
    /// An imported variable whose value is no secret, and may be written into the drill
    #[arg(long, value_name = "VARIABLE", value_delimiter = ',')]
    plain: Vec<String>,
    /// Confirms that this host is staging
    #[arg(long, value_name = "HOST", value_delimiter = ',')]
    staging: Vec<String>,
    /// A command that puts the tools back as they were, before the baseline and each trial
    #[arg(long, value_name = "COMMAND")]
    reset: Option<String>,
    /// How long the task may take [default: 60s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
    /// Let the agent reach nothing but these dependencies (Linux)
    #[arg(long)]
    fence: bool,
}

fn assignment(text: &str) -> Result<(String, String), String> {
    let is_name = |name: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let parts = text.split_once('=').filter(|(name, _)| is_name(name));
    let hint = "write the variable first, like PAYMENTS_URL=http://localhost:8080/mcp";
    parts
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or(hint.into())
}

impl Described {
    pub fn is_left_to_questions(&self) -> bool {
        self.agent.is_none()
    }

    /// With no `--agent`, a person at a terminal is asked.
    pub async fn connection(
        &self,
        console: &Console,
        engine: &Engine,
        folder: &Path,
        interview: Option<Interview<'_>>,
    ) -> Result<Connection> {
        let text = |value: &Option<String>| value.clone().unwrap_or_default();
        let mut links = self.models.links();
        for (protocol, given) in [
            (Protocol::Mcp, &self.mcp),
            (Protocol::Http, &self.http),
            (Protocol::A2a, &self.a2a),
            (Protocol::Tcp, &self.tcp),
        ] {
            links.extend(
                given
                    .iter()
                    .map(|(variable, place)| DependencyDraft::found_in(variable, protocol, place)),
            );
        }
        for option in &self.intercept {
            links.push(intercepted(option, &links)?);
        }
        let mut connection = Connection {
            name: text(&self.name),
            command: text(&self.agent),
            input: text(&self.input),
            env: self.env.iter().cloned().collect(),
            plain: self.plain.clone(),
            links,
            mcp_config: String::new(),
            mcp_config_variable: text(&self.config_variable),
            staging: self.staging.clone(),
            reset: text(&self.reset),
            timeout: text(&self.timeout),
            fence: self.fence,
            later_turns: self.then.clone(),
            prompt: text(&self.prompt),
            ..Connection::default()
        };
        if let Some(path) = &self.import {
            let path = std::path::absolute(path).map_err(|error| Error::io("find", path, error))?;
            import(console, engine, folder, path, &self.only, &mut connection).await?;
        }
        for option in &self.stand_in {
            super::stand_in::give(engine, option, &mut connection.links).await?;
        }
        match interview {
            _ if self.agent.is_some() => {}
            Some(interview) => interview.describe(engine, folder, &mut connection).await?,
            None => {
                return Err(Error::bad_input(
                    "With no terminal to ask at, give the agent's command with `--agent`. See `drillbook init --help`.",
                ));
            }
        }
        let known = with_exported_hosts(&connection);
        let mut needed = known.needed_values().into_iter();
        if let Some(NeededValue {
            name, dependency, ..
        }) = needed.find(|needed| needed.names_host && known.value_of(&needed.name).is_none())
        {
            return Err(Error::bad_input(format!(
                "The host of `{dependency}` depends on {name}. Give it with `--env {name}=VALUE`, or leave that dependency out."
            )));
        }
        let hosts = known.hosts_to_confirm();
        match hosts.iter().find(|host| {
            !connection
                .staging
                .iter()
                .any(|staging| staging.eq_ignore_ascii_case(host))
        }) {
            Some(host) => Err(Error::bad_input(format!(
                "The agent would really call {host}. If it is staging, say so with `--staging {host}`; otherwise play it with `--stand-in {host}=FILE`, or leave that dependency out."
            ))),
            None => Ok(connection),
        }
    }
}

pub(super) async fn import(
    console: &Console,
    engine: &Engine,
    folder: &Path,
    path: PathBuf,
    only: &[String],
    connection: &mut Connection,
) -> Result<()> {
    let mut imported = import_mcp_config(
        engine,
        ImportMcpConfig {
            folder: folder.into(),
            path,
        },
    )
    .await?;
    let names = || imported.links.iter().map(|link| &link.name);
    if let Some(unknown) = only
        .iter()
        .find(|wanted| !names().any(|name| name == *wanted))
    {
        let hint = did_you_mean(unknown, names());
        return Err(Error::bad_input(format!(
            "The file has no server `{unknown}`; {hint}"
        )));
    }
    imported
        .links
        .retain(|link| only.is_empty() || only.contains(&link.name));
    console.tell(|page| imported.notes.iter().for_each(|note| _ = page.line(note)));
    connection.links.extend(imported.links);
    connection.mcp_config = imported.path.display().to_string();
    Ok(())
}
