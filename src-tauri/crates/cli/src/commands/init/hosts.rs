//! Addresses that are built into the agent: given as options, or seen and then asked about.

use std::path::Path;

use drillbook_core::connect::{Connection, DependencyDraft};
use drillbook_core::drill::{MODEL_PROVIDERS, Protocol};
use drillbook_core::words::joined;
use drillbook_engine::connect::describe::ConnectAgent;
use drillbook_engine::connect::discover::{discover_hosts, fence_problem};
use drillbook_engine::{Engine, Error, Result};

use super::interview::Interview;
use crate::commands::discover::describe;

pub fn protocols() -> String {
    let of_tools = [Protocol::Http, Protocol::Mcp, Protocol::A2a, Protocol::Tcp];
    let of_models = MODEL_PROVIDERS.iter().map(|provider| provider.protocol);
    joined(of_tools.into_iter().chain(of_models), "or")
}

/// The dependency that `--intercept [PROTOCOL,]BUILT_IN[=URL]` describes.
pub fn intercepted(option: &str, taken: &[DependencyDraft]) -> Result<DependencyDraft> {
    let wrong = || {
        Error::bad_input(format!(
            "`--intercept {option}` cannot be read. Write one like `https://api.example.com=http://localhost:9000`, with a protocol such as `mcp,` in front if it needs one: {}.",
            protocols()
        ))
    };
    let (agents_side, address) = option.split_once('=').unzip();
    let agents_side = agents_side.unwrap_or(option);
    let (protocol, built_in) = agents_side.split_once(',').unzip();
    let link = DependencyDraft::built_into_agent(built_in.unwrap_or(agents_side), taken)
        .ok_or_else(wrong)?;
    Ok(DependencyDraft {
        protocol: (protocol.map_or(Some(link.protocol), protocol_named)).ok_or_else(wrong)?,
        address: address.unwrap_or(&link.built_in).into(),
        ..link
    })
}

fn protocol_named(name: &str) -> Option<Protocol> {
    serde_json::from_value(name.to_lowercase().into()).ok()
}

impl Interview<'_> {
    /// Starts the agent with no network, and asks about each host that it tried. Returns those.
    pub async fn discover(
        self,
        engine: &Engine,
        folder: &Path,
        connection: &mut Connection,
    ) -> Result<Vec<String>> {
        let question = "Start the agent with no network, to see where it tries to go?";
        if !self.can_fence(engine).await? || !self.agrees(question, true)? {
            return Ok(Vec::new());
        }
        let agent = ConnectAgent {
            folder: folder.into(),
            connection: connection.clone(),
        };
        let watching = discover_hosts(engine, agent);
        let found = self.0.busy("Watching the agent", watching).await?;
        connection.fence = true;
        self.0.tell(|page| describe(page, &found));
        self.place(&found.hosts, connection)?;
        Ok(found.hosts)
    }

    /// Without the fence, a baseline would really call any host that is built into the agent.
    pub async fn offer_fence(self, engine: &Engine, connection: &mut Connection) -> Result<()> {
        let question = "Keep the agent from every other host, and ask about each that it tries?";
        if !connection.fence && self.can_fence(engine).await? {
            connection.fence = self.agrees(question, true)?;
        }
        Ok(())
    }

    async fn can_fence(self, engine: &Engine) -> Result<bool> {
        let problem = fence_problem(engine, ()).await?;
        if let Some(problem) = &problem {
            self.0.warn(&format!(
                "Drillbook cannot see or stop the agent's calls to other hosts, since {problem}."
            ));
        }
        Ok(problem.is_none())
    }

    /// Asks where each host should lead. Returns whether any became a dependency.
    pub fn place(self, hosts: &[String], connection: &mut Connection) -> Result<bool> {
        let before = connection.links.len();
        for host in hosts {
            let Some(mut link) = DependencyDraft::built_into_agent(host, &connection.links) else {
                continue;
            };
            let question = format!(
                "The agent calls {}. Where should that lead in staging? (- to refuse it)",
                link.built_in
            );
            link.address = self.ask(&question, &link.address)?;
            if matches!(link.address.as_str(), "" | "-") {
                continue;
            }
            let usual = link.protocol.to_string();
            link.protocol = loop {
                let answer = self.ask("Its protocol, such as http, mcp or openai:", &usual)?;
                if let Some(protocol) = protocol_named(&answer) {
                    break protocol;
                }
            };
            self.admit(link, connection)?;
        }
        Ok(connection.links.len() > before)
    }
}
