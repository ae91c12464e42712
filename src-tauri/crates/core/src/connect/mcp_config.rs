//! The MCP configuration files of common clients: reading one, and pointing a copy at the proxy.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Map, Value};

use super::config_origin::Origin;
use super::config_text::{self, Format};
use super::config_values::{HEADER_KEYS, Translator, has_variable, header_variables};
use super::{DependencyDraft, Secrets, safe_name};
use crate::drill::{Argv, Protocol, plain};
use crate::words::list;

/// Where clients keep their servers. The last is a file that holds nothing else.
const PLACES: [&str; 7] = [
    "/mcpServers",
    "/servers",
    "/mcp/servers",
    "/mcp_servers",
    "/context_servers",
    "/mcp",
    "",
];
const URL_KEYS: [&str; 4] = ["url", "serverUrl", "httpUrl", "uri"];
const ENV_KEYS: [&str; 2] = ["env", "environment"];
const OTHER_KEYS: [&str; 7] = [
    "command", "args", "cwd", "envFile", "headers", "disabled", "enabled",
];

pub struct McpConfig {
    document: Value,
    /// The JSON pointers of its servers. Of two with one name, the later is used.
    places: Vec<String>,
    format: Format,
    origin: Origin,
}

#[derive(Debug, Default)]
pub struct Imported {
    pub links: Vec<DependencyDraft>,
    /// What was left out, and why.
    pub notes: Vec<String>,
}

/// The proxy's stand-in for one server.
pub enum StandIn {
    Command(String),
    Url(String),
}

impl McpConfig {
    /// JSON, with comments and trailing commas, or TOML. An error completes a sentence that starts
    /// with the file's name.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::read(text, Origin::default())
    }

    /// As [`Self::parse`], for the file at `path` and an agent that runs in `agents_folder`. Both
    /// are absolute.
    pub fn parse_at(text: &str, path: &Path, agents_folder: &Path) -> Result<Self, String> {
        let origin = Origin {
            files_folder: path.parent().unwrap_or(agents_folder).into(),
            agents_folder: agents_folder.into(),
            project: None,
        };
        Self::read(text, origin)
    }

    fn read(text: &str, mut origin: Origin) -> Result<Self, String> {
        let (mut document, format) = config_text::read(text)?;
        let other_projects = origin.keep_own_project(&mut document);
        let usual = (PLACES.into_iter()).find_map(|place| servers_at(&document, place));
        let places = Vec::from_iter(usual.into_iter().chain(origin.project_place()));
        if places.is_empty() {
            return Err(match other_projects.is_empty() {
                true => "names no MCP server; it should have `mcpServers`, `servers` or `mcp_servers`, each with a `command` or a `url`".into(),
                false => format!(
                    "has MCP servers only for {}; run the agent in its own project's folder",
                    list(&other_projects)
                ),
            });
        }
        for place in &places {
            if let Some(Value::Object(servers)) = document.pointer_mut(place) {
                servers
                    .values_mut()
                    .filter_map(Value::as_object_mut)
                    .try_for_each(respell)?;
            }
        }
        Ok(Self {
            document,
            places,
            format,
            origin,
        })
    }

    fn servers(&self) -> Vec<(&String, &Value)> {
        let mut all: Vec<(&String, &Value)> = Vec::new();
        let places = self.places.iter();
        for servers in places.filter_map(|place| self.document.pointer(place)?.as_object()) {
            all.retain(|(name, _)| !servers.contains_key(*name));
            all.extend(servers);
        }
        all
    }

    /// The folder that the file belongs to: from the agent's folder, if it is inside it.
    pub fn workspace(&self) -> String {
        self.origin.workspace()
    }

    /// `workspace` is what `${workspaceFolder}` stands for.
    pub fn import(&self, workspace: &str, secrets: &mut Secrets) -> Imported {
        let mut imported = Imported::default();
        for (written, server) in self.servers() {
            let name = safe_name(written);
            let taken = imported.links.iter().any(|link| link.name == name);
            let mut translator = Translator {
                workspace: workspace.into(),
                ..Translator::default()
            };
            let link = link(&name, server, &self.origin, &mut translator, secrets);
            imported.notes.extend(translator.notes);
            match link.and_then(|link| {
                if taken {
                    Err("has nearly the name of another")
                } else {
                    Ok(link)
                }
            }) {
                Ok(link) => imported.links.push(link),
                Err(why) => imported
                    .notes
                    .push(format!("`{written}` {why}, so it is left out.")),
            }
            if server.get("envFile").is_some() {
                imported.notes.push(format!(
                    "The `envFile` of `{name}` is not read. Export its variables."
                ));
            }
            if HEADER_KEYS.iter().any(|key| server.get(key).is_some()) {
                let note = format!(
                    "The headers of `{name}` stay in this file. The agent sends them itself."
                );
                imported.notes.push(note);
            }
        }
        imported
    }

    /// The file with each server replaced by its stand-in. One that has none is removed, so that
    /// the agent reaches nothing that the drill did not declare.
    pub fn rewritten(
        mut self,
        stand_in: impl Fn(&str) -> Option<StandIn>,
    ) -> Result<String, String> {
        self.origin.anchor_files(&mut self.document);
        for place in &self.places {
            let Some(Value::Object(servers)) = self.document.pointer_mut(place) else {
                continue;
            };
            servers.retain(|name, server| match (server, stand_in(&safe_name(name))) {
                (Value::Object(server), Some(stand_in)) => {
                    redirect(server, stand_in);
                    true
                }
                (server, _) => !server.is_object(),
            });
        }
        self.format.write(&self.document)
    }
}

fn in_any_case<'a>(value: &'a Value, key: &str) -> Option<(&'a String, &'a Value)> {
    value
        .as_object()?
        .iter()
        .find(|(typed, _)| typed.eq_ignore_ascii_case(key))
}

/// `place` as the file spells it, if it holds a server.
fn servers_at(document: &Value, place: &str) -> Option<String> {
    let (mut pointer, mut value) = (String::new(), document);
    for step in place.split('/').skip(1) {
        let (typed, inner) = in_any_case(value, step)?;
        (pointer, value) = (format!("{pointer}/{typed}"), inner);
    }
    let is_server = |entry: &Value| {
        let has_url = |key: &&str| in_any_case(entry, key).is_some_and(|(_, url)| url.is_string());
        in_any_case(entry, "command").is_some() || URL_KEYS.iter().any(has_url)
    };
    value
        .as_object()?
        .values()
        .any(is_server)
        .then_some(pointer)
}

/// Gives a server's keys their usual letter case.
fn respell(server: &mut Map<String, Value>) -> Result<(), String> {
    for (typed, value) in std::mem::take(server) {
        let mut known = URL_KEYS.iter().chain(&ENV_KEYS).chain(&OTHER_KEYS).copied();
        let key = known
            .find(|key| key.eq_ignore_ascii_case(&typed))
            .unwrap_or(&typed);
        if server.insert(key.into(), value).is_some() {
            return Err(format!("repeats `{key}` in another spelling; keep one"));
        }
    }
    Ok(())
}

fn url(server: &Value) -> Option<&str> {
    URL_KEYS.iter().find_map(|key| server.get(key)?.as_str())
}

fn link(
    name: &str,
    server: &Value,
    origin: &Origin,
    translator: &mut Translator,
    secrets: &mut Secrets,
) -> Result<DependencyDraft, &'static str> {
    if server["disabled"] == true || server["enabled"] == false {
        return Err("is disabled");
    }
    let mut link = DependencyDraft {
        name: name.into(),
        protocol: Protocol::Mcp,
        ..DependencyDraft::default()
    };
    if let Some(url) = url(server) {
        if url.starts_with("ws") {
            return Err("speaks WebSocket, which the proxy does not");
        }
        link.address = secrets.url(name, &translator.text(url.trim()));
        let passed_on = |name: String| (name.clone(), format!("${{env.{name}}}"));
        link.env = header_variables(server)
            .into_iter()
            .map(passed_on)
            .collect();
        return Ok(link);
    }
    // Zed nests the command's parts one level down.
    let (server, command) = match &server["command"] {
        nested @ Value::Object(_) => (nested, &nested["path"]),
        command => (server, command),
    };
    let words = command_words(command, &server["args"])?;
    if let Some(cwd) = server["cwd"].as_str() {
        link.cwd = translator.text(cwd);
        translator.workspace = origin.workspace_from(&translator.workspace, &link.cwd);
    }
    let variables: BTreeMap<_, _> = (ENV_KEYS.iter())
        .filter_map(|key| server[key].as_object())
        .flatten()
        .filter(|(_, value)| !value.is_null())
        .collect();
    // `"TOKEN": "${TOKEN}"` only passes the client's own variable on.
    let own = (variables.iter())
        .filter(|(name, value)| !has_variable(value) || !plain(value).contains(name.as_str()))
        .map(|(name, _)| name.as_str());
    let words = translator.command(&words, &own.collect());
    let variables =
        (variables.iter()).map(|(name, value)| (name.to_string(), translator.text(&plain(value))));
    link.command = Argv(secrets.command(name, &words)).to_string();
    link.env = secrets.variables(&variables.collect());
    Ok(link)
}

fn command_words(command: &Value, arguments: &Value) -> Result<Vec<String>, &'static str> {
    let text = |value: &Value| plain(value).into_owned();
    let mut words: Vec<String> = match command {
        Value::Array(words) => words.iter().map(text).collect(),
        // Cursor takes a whole command line here.
        Value::String(line)
            if arguments.is_null() && !line.contains('\\') && !line.starts_with('/') =>
        {
            shlex::split(line).unwrap_or_default()
        }
        Value::String(program) => vec![program.trim().into()],
        _ => vec![],
    };
    if words
        .first()
        .is_none_or(|program| program.trim().is_empty())
    {
        return Err("has no `command` or `url`");
    }
    match arguments {
        Value::Array(arguments) => words.extend(arguments.iter().map(text)),
        Value::Null => {}
        _ => return Err("has `args` that are not a list"),
    }
    Ok(words)
}

fn redirect(server: &mut Map<String, Value>, stand_in: StandIn) {
    match stand_in {
        StandIn::Url(url) => {
            let key = URL_KEYS.into_iter().find(|key| server.contains_key(*key));
            server.insert(key.unwrap_or("url").into(), url.into());
            server.remove("command");
        }
        StandIn::Command(path) => {
            // The real server gets its variables from the drill, and the stand-in needs none.
            let gone = ENV_KEYS
                .into_iter()
                .chain(URL_KEYS)
                .chain(["cwd", "envFile"]);
            gone.for_each(|key| drop(server.remove(key)));
            let command = match server.get("command") {
                Some(Value::Array(_)) => Value::from([path]),
                Some(Value::Object(_)) => serde_json::json!({"path": path, "args": []}),
                _ => {
                    server.insert("args".into(), Value::Array(vec![]));
                    path.into()
                }
            };
            server.insert("command".into(), command);
        }
    }
}
