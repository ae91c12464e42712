use std::path::PathBuf;

use clap::Args;
use drillbook_core::connect::{Connection, DependencyDraft};
use drillbook_core::run::Ending;
use drillbook_engine::Result;
use drillbook_engine::connect::describe::ConnectAgent;
use drillbook_engine::connect::discover::{Discovery, discover_hosts};

use crate::console::Console;
use crate::exit::Exit;
use crate::page::{Page, Tone};
use crate::signals::stop_on_signal;

const EXAMPLE: &str = "\
Example:
  drillbook discover --agent 'python agent.py' --input 'Please refund order 1042.'

The agent really runs, with your files but no network. It needs Linux.";

/// See which hosts an agent tries to reach, and let it reach none
#[derive(Args)]
#[command(after_help = EXAMPLE)]
pub struct Discover {
    /// The folder that the agent runs in
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// The command that starts the agent's task
    #[arg(long, value_name = "COMMAND")]
    agent: String,
    /// The task, given on standard input
    #[arg(long, value_name = "TEXT")]
    input: Option<String>,
    /// How long the agent may run [default: 60s]
    #[arg(long, value_name = "TIME")]
    timeout: Option<String>,
}

impl Discover {
    pub async fn run(self, console: &Console) -> Result<Exit> {
        let engine = console.engine().await?;
        stop_on_signal(&engine)?;
        let agent = ConnectAgent {
            folder: self.folder,
            connection: Connection {
                command: self.agent,
                input: self.input.unwrap_or_default(),
                timeout: self.timeout.unwrap_or_default(),
                ..Connection::default()
            },
        };
        let watching = discover_hosts(&engine, agent);
        let found = console.busy("Watching the agent", watching).await?;
        console.print(&found, |page| {
            describe(page, &found);
            if !found.hosts.is_empty() {
                page.line("").line(
                    "It may go further once these answer. `drillbook init` asks where each should lead, and goes on from there.",
                );
            }
        });
        Ok(Exit::Done)
    }
}

pub(super) fn describe(page: &mut Page, found: &Discovery) {
    let row = |host: &String| {
        let link = DependencyDraft::built_into_agent(host, &[]);
        let provider = link.and_then(|link| link.protocol.provider());
        let kind = provider.map(|provider| format!("{} model API", provider.name));
        vec![host.into(), Tone::Faint.of(kind.unwrap_or_default())]
    };
    let title = "The agent tried to reach these, and none was contacted";
    page.section(title, &[], found.hosts.iter().map(row));
    if found.hosts.is_empty() {
        let ending = match found.ending {
            Some(Ending::Exited { code }) => format!("ended with exit code {code}"),
            Some(Ending::Hung) => "ran to its time limit".into(),
            _ => "was ended".into(),
        };
        page.line(format!(
            "The agent {ending}, and was not seen to try any host."
        ));
        for line in found.errors.lines() {
            page.line(Tone::Faint.of(line));
        }
    }
}
