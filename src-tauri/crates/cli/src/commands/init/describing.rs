//! The questions about the agent and its dependencies. Whatever is missing is asked for, and a
//! dependency that cannot be used is left out, so that no answer ends them.

use std::path::Path;

use drillbook_core::connect::{Connection, DependencyDraft};
use drillbook_core::drill::{Argv, MODEL_PROVIDERS, Protocol};
use drillbook_engine::connect::describe::{
    ConnectAgent, GuessLinks, guess_links, missing_values, with_exported_hosts,
};
use drillbook_engine::connect::discover::fence_problem;
use drillbook_engine::{Engine, Error, Result};

use super::interview::Interview;
use super::options::import;

impl Interview<'_> {
    pub async fn describe(
        self,
        engine: &Engine,
        folder: &Path,
        connection: &mut Connection,
    ) -> Result<()> {
        self.ask_for_task(connection)?;
        let guess = GuessLinks {
            folder: folder.into(),
            command: connection.command.clone(),
        };
        let guessed = guess_links(engine, guess).await?;
        for config in guessed.configs {
            if connection.mcp_config.is_empty()
                && self.agrees(&format!("Take the MCP servers from {config}?"), true)?
                && let Err(error) =
                    import(self.0, engine, folder, config.into(), &[], connection).await
            {
                self.0.warn(&error.message);
            }
        }
        if !connection.mcp_config.is_empty() && !connection.hands_over_config() {
            connection.mcp_config_variable = self.ask(
                "The variable that tells the agent where that file is, or Enter if there is none:",
                "",
            )?;
        }
        for link in guessed.links {
            self.offer(link, connection)?;
        }
        while let Some(link) =
            self.another("The variable of another dependency, or Enter to go on:")?
        {
            connection.links.push(link);
        }
        for link in std::mem::take(&mut connection.links) {
            self.complete(engine, folder, link, connection).await?;
        }
        let in_doubt = connection.variables_in_doubt().map_err(Error::bad_input)?;
        for name in in_doubt.into_keys() {
            let question = format!("May the value of {name} be written into the drill?");
            if !connection.plain.contains(&name) && self.agrees(&question, false)? {
                connection.plain.push(name);
            }
        }
        Ok(())
    }

    pub async fn insist_on_a_dependency(
        self,
        engine: &Engine,
        folder: &Path,
        connection: &mut Connection,
    ) -> Result<()> {
        let question = "A drill needs a dependency. The variable in which the agent finds its model or a tool:";
        while connection.links.is_empty() {
            if let Some(link) = self.another(question)? {
                self.complete(engine, folder, link, connection).await?;
            }
        }
        Ok(())
    }

    fn ask_for_task(self, connection: &mut Connection) -> Result<()> {
        while let Err(why) = connection.command.parse::<Argv>() {
            if !connection.command.is_empty() {
                self.0.warn(&why);
            }
            connection.command = self.ask("The command that starts the agent's task:", "")?;
        }
        connection.input = self.ask("The task, given on standard input:", &connection.input)?;
        if connection.input.is_empty() || !connection.later_turns.is_empty() {
            return Ok(());
        }
        loop {
            match self.ask("What the user says next, or Enter if that is all:", "")? {
                turn if turn.is_empty() => break,
                turn => connection.later_turns.push(turn),
            }
        }
        if !connection.later_turns.is_empty() {
            connection.prompt = self.ask(
                "If it stays up between turns, the prompt that it prints, as a regular expression:",
                &connection.prompt,
            )?;
        }
        Ok(())
    }

    /// Asks where a dependency that the agent's code shows really is.
    fn offer(self, mut link: DependencyDraft, connection: &mut Connection) -> Result<()> {
        let has_config = connection.hands_over_config();
        if let Some(known) = (connection.links.iter_mut()).find(|known| known.name == link.name) {
            if known.variable.is_empty() && known.protocol == Protocol::Mcp && !has_config {
                known.variable = link.variable;
            }
            return Ok(());
        }
        let question = match link.variable.as_str() {
            "" => format!(
                "The agent calls {}. Where should that lead, or - to skip:",
                link.built_in
            ),
            variable => format!("The agent reads {variable}. Its real value, or - to skip:"),
        };
        let place = match link.variable.ends_with("COMMAND") || link.variable.ends_with("CMD") {
            true => &mut link.command,
            false => &mut link.address,
        };
        *place = self.ask(&question, place)?;
        if !matches!(place.as_str(), "" | "-") {
            connection.links.push(link);
        }
        Ok(())
    }

    /// Adds the dependency once nothing about it is missing, unless the person leaves it out.
    async fn complete(
        self,
        engine: &Engine,
        folder: &Path,
        mut link: DependencyDraft,
        connection: &mut Connection,
    ) -> Result<()> {
        let name = link.name.clone();
        if connection.is_unwired(&link) {
            let can_intercept =
                !link.address.is_empty() && fence_problem(engine, ()).await?.is_none();
            let otherwise = match can_intercept {
                true => "if it has that address built in",
                false => "to leave it out",
            };
            let question =
                format!("The variable in which the agent finds `{name}`, or Enter {otherwise}:");
            match self.ask(&question, "")? {
                variable if !variable.is_empty() => link.variable = variable,
                _ if can_intercept => link.built_in = link.address.clone(),
                _ => return Ok(()),
            }
        }
        let alone = ConnectAgent {
            folder: folder.into(),
            connection: Connection {
                links: vec![link.clone()],
                ..connection.clone()
            },
        };
        for needed in missing_values(engine, alone).await? {
            if connection.value_of(&needed.name).is_some() {
                continue;
            }
            let question = format!(
                "`{name}` needs {}. Its value, or Enter to leave `{name}` out",
                needed.name
            );
            let value = match needed.is_secret {
                true => self.ask_secret(&format!("{question} (not shown):"))?,
                false => self.ask(&format!("{question}:"), "")?,
            };
            if value.is_empty() {
                return Ok(());
            }
            connection.values.insert(needed.name, value);
        }
        self.admit(link, connection)
    }

    /// Adds the dependency once its address will do and each of its hosts is confirmed.
    pub(super) fn admit(
        self,
        mut link: DependencyDraft,
        connection: &mut Connection,
    ) -> Result<()> {
        let alone = |link: &DependencyDraft| {
            with_exported_hosts(&Connection {
                links: vec![link.clone()],
                ..connection.clone()
            })
        };
        while let Some(problem) = alone(&link).problem_with(&link) {
            self.0.warn(&problem);
            let place = match link.address.is_empty() && !link.command.is_empty() {
                true => &mut link.command,
                false => &mut link.address,
            };
            *place = self.ask("Where it really is, or Enter to leave it out:", "")?;
            if place.is_empty() {
                return Ok(());
            }
        }
        for host in alone(&link).hosts_to_confirm() {
            if (connection.staging.iter()).any(|staging| staging.eq_ignore_ascii_case(&host)) {
                continue;
            }
            if !self.agrees(
                &format!("The agent will really call {host}. Is it staging?"),
                false,
            )? {
                (self.0).tell(|page| _ = page.line(format!("`{}` is left out.", link.name)));
                return Ok(());
            }
            connection.staging.push(host);
        }
        connection.links.push(link);
        Ok(())
    }

    fn another(self, question: &str) -> Result<Option<DependencyDraft>> {
        let variable = self.ask(question, "")?;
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
}
