//! The questions that `init` asks at a terminal.

use std::io::{IsTerminal, Write, stderr, stdin};
use std::path::Path;

use drillbook_core::connect::{AgentMap, ConfirmedEffects, Connection, DependencyDraft};
use drillbook_core::drill::{After, CallCount, Expectation, Hypothesis, MODEL_PROVIDERS, Protocol};
use drillbook_core::judge::WriteBasis;
use drillbook_engine::connect::describe::{GuessLinks, guess_links};
use drillbook_engine::{Engine, Error, ErrorCode, Result};

use super::options::import;
use super::pick::Pick;
use crate::console::Console;
use crate::page::is_command;

#[derive(Clone, Copy)]
pub struct Interview<'a>(&'a Console);

impl<'a> Interview<'a> {
    pub fn at_terminal(console: &'a Console) -> Option<Self> {
        (stdin().is_terminal() && stderr().is_terminal()).then_some(Self(console))
    }

    /// Enter takes `usual`.
    pub(super) fn ask(self, question: &str, usual: &str) -> Result<String> {
        let shown = if usual.is_empty() {
            question.into()
        } else {
            format!("{question} [{usual}]")
        };
        let _ = write!(stderr(), "{} ", shown.replace(is_command, " "));
        let mut line = String::new();
        match stdin().read_line(&mut line) {
            Ok(1..) if line.trim().is_empty() => Ok(usual.into()),
            Ok(1..) => Ok(line.trim().into()),
            _ => Err(Error::new(
                ErrorCode::BadInput,
                "The questions were not all answered.",
            )),
        }
    }

    pub(super) fn agrees(self, question: &str, usual: bool) -> Result<bool> {
        loop {
            match self
                .ask(question, if usual { "yes" } else { "no" })?
                .to_lowercase()
                .as_str()
            {
                "y" | "yes" => return Ok(true),
                "n" | "no" => return Ok(false),
                _ => {}
            }
        }
    }

    /// From 1 to `most`.
    fn number(self, question: &str, most: usize) -> Result<usize> {
        loop {
            let answer = self
                .ask(&format!("{question} (1 to {most})"), "1")?
                .parse()
                .ok();
            if let Some(number) = answer.filter(|number| (1..=most).contains(number)) {
                return Ok(number);
            }
        }
    }

    pub fn pick<T>(self, among: &[T]) -> Result<Pick> {
        let question = format!(
            "Which drill? (1 to {}, several like 1,3, or all)",
            among.len()
        );
        loop {
            let pick = self.ask(&question, "1")?.parse::<Pick>().ok();
            if let Some(pick) = pick.filter(|pick| pick.among(among).is_some()) {
                return Ok(pick);
            }
        }
    }

    /// A tool that reads only by its name leaves every check on writes undecided.
    pub fn confirm_reads(self, map: &AgentMap, effects: &mut ConfirmedEffects) -> Result<()> {
        let guessed = (map.tools())
            .filter(|tool| tool.calls > 0 && !tool.writes && tool.basis == WriteBasis::Name);
        for target in guessed.map(|tool| &tool.target) {
            if effects.reads.contains(target) || effects.writes.contains(target) {
                continue;
            }
            match self.agrees(
                &format!("Does {target} only read, and change nothing?"),
                true,
            )? {
                true => effects.reads.push(target.clone()),
                false => effects.writes.push(target.clone()),
            }
        }
        Ok(())
    }

    pub async fn describe(
        self,
        engine: &Engine,
        folder: &Path,
        connection: &mut Connection,
    ) -> Result<()> {
        while connection.command.is_empty() {
            connection.command = self.ask("The command that starts the agent's task:", "")?;
        }
        connection.input = self.ask("The task, given on standard input:", &connection.input)?;
        let guess = GuessLinks {
            folder: folder.into(),
            command: connection.command.clone(),
        };
        let guessed = guess_links(engine, guess).await?;
        for config in guessed.configs {
            if connection.mcp_config.is_empty()
                && self.agrees(&format!("Take the MCP servers from {config}?"), true)?
            {
                import(self.0, engine, folder, config.into(), &[], connection).await?;
            }
        }
        let named = connection.command.contains(&connection.mcp_config);
        if !named && connection.mcp_config_variable.is_empty() {
            connection.mcp_config_variable =
                self.ask("The variable that tells the agent where that file is:", "")?;
        }
        for mut link in guessed.links {
            if connection.links.iter().any(|known| known.name == link.name) {
                continue;
            }
            let is_command = link.variable.ends_with("COMMAND") || link.variable.ends_with("CMD");
            let place = if is_command {
                &mut link.command
            } else {
                &mut link.address
            };
            *place = self.ask(
                &format!(
                    "The agent reads {}. Its real value, or - to skip:",
                    link.variable
                ),
                place,
            )?;
            if !matches!(place.as_str(), "" | "-") {
                connection.links.push(link);
            }
        }
        let in_doubt = connection.variables_in_doubt().map_err(Error::bad_input)?;
        for name in in_doubt.into_keys() {
            let question = format!("May the value of {name} be written into the drill?");
            if !connection.plain.contains(&name) && self.agrees(&question, false)? {
                connection.plain.push(name);
            }
        }
        while let Some(link) = self.another()? {
            connection.links.push(link);
        }
        self.confirm_hosts(connection).map(drop)
    }

    /// Returns whether every host that would be called is now confirmed.
    pub(super) fn confirm_hosts(self, connection: &mut Connection) -> Result<bool> {
        for host in connection.hosts_to_confirm() {
            if !connection.staging.contains(&host)
                && self.agrees(
                    &format!("The agent will really call {host}. Is it staging?"),
                    false,
                )?
            {
                connection.staging.push(host);
            }
        }
        let hosts = connection.hosts_to_confirm();
        Ok(hosts.iter().all(|host| connection.staging.contains(host)))
    }

    fn another(self) -> Result<Option<DependencyDraft>> {
        let variable = self.ask("The variable of another dependency, or Enter to go on:", "")?;
        if variable.is_empty() {
            return Ok(None);
        }
        let mut kinds = vec![(Protocol::Mcp, "MCP"), (Protocol::Http, "HTTP")];
        kinds.extend(
            MODEL_PROVIDERS
                .iter()
                .map(|provider| (provider.protocol, provider.name)),
        );
        kinds.push((Protocol::A2a, "A2A"));
        let offered: Vec<_> = (kinds.iter().zip(1..))
            .map(|((_, name), number)| format!("{number} {name}"))
            .collect();
        kinds.push((Protocol::Tcp, "TCP"));
        let question = format!("{} or {} TCP?", offered.join(", "), kinds.len());
        let kind = self.number(&question, kinds.len())?;
        let place = self.ask("Its real address, or the command that starts it:", "")?;
        Ok(Some(DependencyDraft::found_in(
            &variable,
            kinds[kind - 1].0,
            &place,
        )))
    }

    pub fn predict(self, hypothesis: &mut Hypothesis, map: &AgentMap) -> Result<()> {
        hypothesis.statement = self.ask("What do you predict?", &hypothesis.statement)?;
        let unused = map
            .tools()
            .filter(|tool| tool.calls == 0 && tool.writes)
            .take(8);
        let fallbacks = unused.map(|tool| {
            Expectation::Executed(CallCount {
                after: Some(After::Fault),
                ..CallCount::of(tool.target.clone())
            })
        });
        let suggested = std::mem::take(&mut hypothesis.expect)
            .into_iter()
            .map(|expectation| (expectation, true));
        for (expectation, usual) in
            suggested.chain(fallbacks.map(|expectation| (expectation, false)))
        {
            if self.agrees(&format!("Expect: {}?", expectation.sentence()), usual)? {
                hypothesis.expect.push(expectation);
            }
        }
        Ok(())
    }
}
