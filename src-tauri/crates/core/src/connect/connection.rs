//! An agent and its dependencies as a person describes them, and the drill that this makes.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::remote::{remote_host, with_host};
use super::{Secrets, read_variables, safe_name};
use crate::drill::{
    Agent, Argv, Dependency, Drill, Environment, Intercept, MCP_CONFIG, Protocol, UserTurn, VERSION,
};
use crate::redact::Redact;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct Connection {
    /// The default comes from the command.
    pub name: String,
    /// As typed in a terminal.
    pub command: String,
    pub input: String,
    /// Written as they are, unless they look secret.
    pub env: BTreeMap<String, String>,
    /// More of them, as pasted: `NAME=value`, one to a line.
    pub variables: String,
    /// The names whose values may be written into the drill. Any other value in `variables` or in a
    /// dependency's `env` is secret.
    pub plain: Vec<String>,
    pub links: Vec<DependencyDraft>,
    /// The MCP configuration file that the agent reads, from the drill's folder.
    pub mcp_config: String,
    /// The variable from which the agent takes that file's path, unless its command names it.
    pub mcp_config_variable: String,
    /// The hosts that the team says are staging.
    pub staging: Vec<String>,
    pub reset: String,
    pub timeout: String,
    /// Let the agent reach nothing but its dependencies.
    #[cfg_attr(feature = "typescript", ts(as = "Option<bool>", optional))]
    pub fence: bool,
    /// What the user says after `input`, which makes the task a conversation.
    #[cfg_attr(feature = "typescript", ts(as = "Option<Vec<String>>", optional))]
    pub later_turns: Vec<String>,
    /// What a chat program that stays up prints when it waits for a turn, as a regular expression.
    #[cfg_attr(feature = "typescript", ts(as = "Option<String>", optional))]
    pub prompt: String,
    /// Values for the variables that the dependencies read. The agent is not given them.
    #[cfg_attr(
        feature = "typescript",
        ts(as = "Option<BTreeMap<String, String>>", optional)
    )]
    pub values: BTreeMap<String, String>,
}

/// One dependency, and how the agent finds it. What does not apply is empty.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default)]
pub struct DependencyDraft {
    pub name: String,
    pub protocol: Protocol,
    /// Its URL, or `HOST:PORT` for TCP.
    pub address: String,
    /// Starts it, as typed in a terminal.
    pub command: String,
    /// For its command. With none, the variables that the agent needs for its headers.
    pub env: BTreeMap<String, String>,
    pub cwd: String,
    /// The entries of a stand-in, as YAML, if it has no staging.
    #[cfg_attr(feature = "typescript", ts(as = "Option<String>", optional))]
    pub stand_in: String,
    /// The variable from which the agent takes its address or command.
    pub variable: String,
    /// The address that the agent has built in, if it takes none from a variable.
    #[cfg_attr(feature = "typescript", ts(as = "Option<String>", optional))]
    pub built_in: String,
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

fn argv(line: &str, owner: &str, secrets: &mut Secrets) -> Result<Option<Argv>, String> {
    let Some(line) = given(line) else {
        return Ok(None);
    };
    let words: Argv = line
        .parse()
        .map_err(|why| format!("The command of {owner}: {why}."))?;
    Ok(Some(Argv(secrets.command(owner, &words))))
}

impl DependencyDraft {
    /// The dependency whose address or command, `place`, the agent takes from `variable`.
    pub fn found_in(variable: &str, protocol: Protocol, place: &str) -> Self {
        let model = Protocol::of_variable(variable).filter(|_| protocol == Protocol::Http);
        let (protocol, lower) = (model.unwrap_or(protocol), variable.to_lowercase());
        let fillers = [
            "url", "base", "mcp", "command", "cmd", "endpoint", "address", "addr",
        ];
        let words: Vec<_> = lower
            .split('_')
            .filter(|word| !fillers.contains(word))
            .collect();
        let (name, variable) = (safe_name(&words.join("_")), variable.into());
        let is_command = protocol == Protocol::Mcp && !place.starts_with("http");
        let link = Self {
            name,
            protocol,
            variable,
            ..Self::default()
        };
        match is_command {
            true => Self {
                command: place.into(),
                ..link
            },
            false => Self {
                address: place.into(),
                ..link
            },
        }
    }

    fn dependency(&self, name: &str, secrets: &mut Secrets) -> Result<Dependency, String> {
        let address = given(&self.address).map(|address| secrets.url(name, &address));
        let command = argv(&self.command, name, secrets)?;
        let stand_in = given(&self.stand_in).map(|text| crate::stand_in::read(&text));
        let stand_in =
            (stand_in.transpose()).map_err(|why| format!("The stand-in of `{name}`: {why}."))?;
        if address.is_none()
            && stand_in.is_none()
            && (command.is_none() || self.protocol != Protocol::Mcp)
        {
            let or = if self.protocol == Protocol::Mcp {
                ", or the command that starts it"
            } else {
                ""
            };
            return Err(format!("Say where `{name}` is: give its address{or}."));
        }
        let is_tcp = self.protocol == Protocol::Tcp;
        Ok(Dependency {
            protocol: self.protocol,
            url: address.clone().filter(|_| !is_tcp),
            address: address.filter(|_| is_tcp),
            stand_in,
            env: (command.as_ref()).map_or_else(BTreeMap::new, |_| secrets.variables(&self.env)),
            command,
            cwd: given(&self.cwd),
            intercept: given(&self.built_in).map(|built_in| {
                match built_in == self.address.trim() {
                    true => Intercept::Same(true),
                    false => {
                        Intercept::Address(secrets.url(&format!("{name}_built_in"), &built_in))
                    }
                }
            }),
            ..Dependency::default()
        })
    }
}

impl Connection {
    /// The hosts that someone must vouch for. A model API may serve production too, so needs nobody.
    pub fn hosts_to_confirm(&self) -> BTreeSet<String> {
        self.remote_hosts(|protocol| !protocol.is_model())
    }

    fn remote_hosts(&self, is_wanted: impl Fn(Protocol) -> bool) -> BTreeSet<String> {
        (self.links.iter())
            .filter(|link| is_wanted(link.protocol))
            .flat_map(DependencyDraft::addresses)
            .filter_map(|address| remote_host(&with_host(address, &|name| self.value_of(name))))
            .collect()
    }

    /// Whether the agent is told where the copy of its MCP configuration is.
    pub fn hands_over_config(&self) -> bool {
        (self.agent(&mut Secrets::default())).is_ok_and(|agent| agent.mcp_config.is_some())
    }

    /// Whether nothing would lead the agent to the proxy for this dependency.
    pub fn is_unwired(&self, link: &DependencyDraft) -> bool {
        let (name, secrets) = (safe_name(&link.name), &mut Secrets::default());
        match (self.agent(secrets), link.dependency(&name, secrets)) {
            (Ok(mut agent), Ok(dependency)) => {
                !dependency.is_intercepted() && wire(&mut agent, link, &name, &dependency).is_err()
            }
            _ => false,
        }
    }

    /// Why no drill could have this dependency, whatever the agent.
    pub fn problem_with(&self, link: &DependencyDraft) -> Option<String> {
        let written = link.with_hosts(&|name| self.value_of(name));
        let dependency = (self.insist_hosts_are_known(link))
            .and_then(|()| written.dependency(&link.name, &mut Secrets::default()));
        match dependency {
            Ok(dependency) => (dependency.flaws().first())
                .map(|flaw| format!("In `{}`: {}.", link.name, flaw.message)),
            Err(problem) => Some(problem),
        }
    }

    /// An agent with nothing but its task: one input, or a conversation.
    pub(super) fn task(&self) -> Agent {
        let later = Vec::from_iter(self.later_turns.iter().filter_map(|turn| given(turn)));
        let prompt = given(&self.prompt).map(|_| self.prompt.clone());
        if later.is_empty() && prompt.is_none() {
            return Agent {
                input: given(&self.input),
                ..Agent::default()
            };
        }
        let turns = (given(&self.input).into_iter().chain(later)).map(|say| UserTurn {
            say,
            condition: None,
        });
        Agent {
            conversation: Some(turns.collect()),
            prompt,
            ..Agent::default()
        }
    }

    /// The variables that are secret unless they are marked plain.
    pub fn variables_in_doubt(&self) -> Result<BTreeMap<String, String>, String> {
        let mut variables = read_variables(&self.variables)?;
        variables.extend(self.links.iter().flat_map(|link| link.env.clone()));
        variables.retain(|name, value| Secrets::is_in_doubt(name, value));
        Ok(variables)
    }

    /// Hides what was pasted or imported. It comes after the wiring, which looks for addresses.
    fn hide_variables(&self, drill: &mut Drill, secrets: &mut Secrets) {
        let of_agent = drill.agent.env.iter_mut();
        let pasted = of_agent.filter(|(name, _)| !self.env.contains_key(*name));
        let dependencies = drill.dependencies.values_mut();
        let imported = dependencies.flat_map(|dependency| &mut dependency.env);
        let mut variables = BTreeSet::new();
        for (name, value) in pasted.chain(imported) {
            *value = secrets.variable(name, value, &self.plain);
            variables.extend(secrets.needs_redact_rule(name, value).then(|| name.clone()));
        }
        drill.redact = (!variables.is_empty()).then(|| Redact {
            variables: variables.into_iter().collect(),
            ..Redact::default()
        });
    }

    /// A drill with no fault yet, and with its secrets moved into `secrets`.
    pub fn drill(&self, secrets: &mut Secrets) -> Result<Drill, String> {
        let mut agent = self.agent(secrets)?;
        if self.links.is_empty() {
            return Err("Add a dependency: the agent's model, or one of its tool servers.".into());
        }
        let mut dependencies = BTreeMap::new();
        for link in &self.links {
            let name = safe_name(&given(&link.name).ok_or("Give each dependency a name.")?);
            self.insist_hosts_are_known(link)?;
            let link = &link.with_hosts(&|name| self.value_of(name));
            let dependency = link.dependency(&name, secrets)?;
            if dependency.command.is_none() && agent.mcp_config.is_some() {
                for (variable, value) in secrets.variables(&link.env) {
                    agent.env.entry(variable).or_insert(value);
                }
            }
            if !dependency.is_intercepted() || given(&link.variable).is_some() {
                wire(&mut agent, link, &name, &dependency)?;
            }
            if dependencies.insert(name.clone(), dependency).is_some() {
                return Err(format!("Two dependencies are named `{name}`. Rename one."));
            }
        }
        let hosts = self.hosts_to_confirm();
        let confirmed = |host: &&String| {
            self.staging
                .iter()
                .any(|staging| staging.trim().eq_ignore_ascii_case(host))
        };
        if let Some(host) = hosts.iter().find(|host| !confirmed(host)) {
            return Err(format!(
                "The agent will really call {host}. Confirm that it is staging, or leave that dependency out."
            ));
        }
        let models = self.remote_hosts(Protocol::is_model);
        let environment = Environment {
            shared: models.difference(&hosts).cloned().collect(),
            hosts: hosts.into_iter().collect(),
            ..Environment::default()
        };
        let drill = json!({
            "version": VERSION,
            "id": agent.name(),
            "environment": environment,
            "agent": agent,
            "dependencies": dependencies,
            "reset": argv(&self.reset, "reset", secrets)?,
        });
        let mut drill = Drill::deserialize(&drill).map_err(|error| error.to_string())?;
        drill.agent.fence |= drill.is_fenced_by_default();
        self.hide_variables(&mut drill, secrets);
        match drill.flaws().first() {
            Some(flaw) => Err(format!("In `{}`: {}.", flaw.key, flaw.message)),
            None => Ok(drill),
        }
    }

    fn agent(&self, secrets: &mut Secrets) -> Result<Agent, String> {
        let command = argv(&self.command, "the agent", secrets)?;
        let mut command = command.ok_or("Give the command that starts the agent's task.")?;
        let mut env = secrets.variables(&read_variables(&self.variables)?);
        env.extend(secrets.variables(&self.env));
        let mut mcp_config = given(&self.mcp_config);
        if let Some(path) = &mcp_config {
            command.0.iter_mut().for_each(|word| hand_over(word, path));
            env.values_mut().for_each(|value| hand_over(value, path));
            env.extend(given(&self.mcp_config_variable).map(|name| (name, MCP_CONFIG.into())));
        }
        // An agent that is never told where the copy is does not read the file.
        mcp_config.take_if(|_| {
            !command
                .iter()
                .chain(env.values())
                .any(|text| text.contains(MCP_CONFIG))
        });
        let timeout = given(&self.timeout)
            .map(|timeout| timeout.parse())
            .transpose();
        Ok(Agent {
            name: Some(safe_name(
                &given(&self.name).unwrap_or_else(|| name_from(&command)),
            )),
            command: Some(command),
            env,
            timeout: timeout.map_err(|why| format!("The time limit: {why}."))?,
            mcp_config,
            fence: self.fence,
            ..self.task()
        })
    }
}

/// Swaps the path of the team's own file for that of the rewritten copy.
fn hand_over(word: &mut String, path: &str) {
    let at = if word.starts_with('-') {
        word.find('=').map_or(0, |equals| equals + 1)
    } else {
        0
    };
    if word[at..].trim_start_matches("./") == path.trim_start_matches("./") {
        word.replace_range(at.., MCP_CONFIG);
    }
}

/// `refund-agent`, from `python src/refund_agent.py --fast`.
fn name_from(command: &Argv) -> String {
    let file = |word: &'_ String| word.rsplit(['/', '\\']).next().map(str::to_owned);
    let mut files = command
        .iter()
        .take_while(|word| !word.contains("${"))
        .filter_map(file);
    let is_script = |name: &String| {
        [".py", ".js", ".mjs", ".ts", ".sh", ".rb"]
            .iter()
            .any(|extension| name.ends_with(extension))
    };
    let script = files.find(is_script).unwrap_or("agent".into());
    script
        .split('.')
        .next()
        .unwrap_or_default()
        .replace('_', "-")
}

/// Makes the agent reach the dependency through the proxy.
fn wire(
    agent: &mut Agent,
    link: &DependencyDraft,
    name: &str,
    dependency: &Dependency,
) -> Result<(), String> {
    let (part, original) = match dependency.protocol {
        _ if dependency.is_stdio() => ("command", link.command.trim()),
        Protocol::Tcp => ("address", link.address.trim()),
        _ => ("url", link.address.trim()),
    };
    let route = format!("${{{name}.{part}}}");
    let usual = link
        .protocol
        .provider()
        .map(|provider| provider.variable_for(original).into());
    if let Some(variable) = given(&link.variable).or(usual)
        && agent
            .env
            .insert(variable.clone(), route.clone())
            .is_some_and(|earlier| earlier.contains(".url}") && earlier != route)
    {
        return Err(format!(
            "Two dependencies are given in {variable}. Each needs its own variable."
        ));
    }
    let arguments = agent
        .command
        .iter_mut()
        .flat_map(|argv| argv.0.iter_mut().skip(1));
    let mut wired = agent.mcp_config.is_some() && link.protocol == Protocol::Mcp;
    for word in arguments.chain(agent.env.values_mut()) {
        if !original.is_empty() && (word == original || word.ends_with(&format!("={original}"))) {
            word.replace_range(word.len() - original.len().., &route);
        }
        wired |= word.contains(&format!("${{{name}."));
    }
    wired.then_some(()).ok_or_else(|| {
        format!(
            "Say how the agent finds `{name}`: name the variable that it reads, or put `{route}` in its command."
        )
    })
}
