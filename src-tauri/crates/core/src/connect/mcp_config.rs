//! The MCP configuration files of common clients: reading one, and pointing a copy at the proxy.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Map, Value};

use super::config_text::{self, Format};
use super::{DependencyDraft, Secrets, safe_name, variable_name};
use crate::drill::{Argv, Protocol, plain};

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
    /// The JSON pointer of its servers.
    place: String,
    format: Format,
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
        let (mut document, format) = config_text::read(text)?;
        let place = PLACES.into_iter().find_map(|place| servers_at(&document, place)).ok_or(
"names no MCP server; it should have `mcpServers`, `servers` or `mcp_servers`, each with a `command` or a `url`",
)?;
        if let Some(Value::Object(servers)) = document.pointer_mut(&place) {
            servers
                .values_mut()
                .filter_map(Value::as_object_mut)
                .try_for_each(respell)?;
        }
        Ok(Self {
            document,
            place,
            format,
        })
    }

    fn servers(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.document
            .pointer(&self.place)
            .and_then(Value::as_object)
            .into_iter()
            .flatten()
    }

    /// `workspace` is what `${workspaceFolder}` stands for.
    pub fn import(&self, workspace: &str, secrets: &mut Secrets) -> Imported {
        let mut imported = Imported::default();
        for (written, server) in self.servers() {
            let name = safe_name(written);
            let taken = imported.links.iter().any(|link| link.name == name);
            let link = link(&name, server, workspace, secrets);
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
            if ["headers", "http_headers", "bearer_token_env_var"]
                .iter()
                .any(|key| server.get(key).is_some())
            {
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
        if let Some(Value::Object(servers)) = self.document.pointer_mut(&self.place) {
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
    workspace: &str,
    secrets: &mut Secrets,
) -> Result<DependencyDraft, &'static str> {
    if server["disabled"] == true || server["enabled"] == false {
        return Err("is disabled");
    }
    let text = |value: &Value| translate(&plain(value), workspace);
    let mut link = DependencyDraft {
        name: name.into(),
        protocol: Protocol::Mcp,
        ..DependencyDraft::default()
    };
    if let Some(url) = url(server) {
        if url.starts_with("ws") {
            return Err("speaks WebSocket, which the proxy does not");
        }
        link.address = secrets.url(name, &translate(url.trim(), workspace));
        return Ok(link);
    }
    // Zed nests the command's parts one level down.
    let (server, command) = match &server["command"] {
        nested @ Value::Object(_) => (nested, &nested["path"]),
        command => (server, command),
    };
    let mut words: Vec<String> = match command {
        Value::Array(words) => words.iter().map(text).collect(),
        // Cursor takes a whole command line here.
        Value::String(line)
            if server["args"].is_null() && !line.contains('\\') && !line.starts_with('/') =>
        {
            shlex::split(&text(command)).unwrap_or_default()
        }
        Value::String(_) => vec![text(command).trim().into()],
        _ => vec![],
    };
    if words
        .first()
        .is_none_or(|program| program.trim().is_empty())
    {
        return Err("has no `command` or `url`");
    }
    match &server["args"] {
        Value::Array(arguments) => words.extend(arguments.iter().map(text)),
        Value::Null => {}
        _ => return Err("has `args` that are not a list"),
    }
    let variables = ENV_KEYS
        .iter()
        .filter_map(|key| server[key].as_object())
        .flatten();
    let variables: BTreeMap<_, _> = variables
        .filter(|variable| !variable.1.is_null())
        .map(|(name, value)| (name.clone(), text(value)))
        .collect();
    link.command = Argv(secrets.command(name, &words)).to_string();
    link.env = secrets.variables(&variables);
    link.cwd = server
        .get("cwd")
        .filter(|cwd| cwd.is_string())
        .map(text)
        .unwrap_or_default();
    Ok(link)
}

/// Each client's way of writing a variable, as a drill writes it.
fn translate(text: &str, workspace: &str) -> String {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{([^{}]+)\}|\{(env:\w+)\}|^\$([A-Z_][A-Z0-9_]*)$").expect("a fixed pattern")
    });
    let replace = |found: &Captures| {
        let inside = found
            .iter()
            .skip(1)
            .flatten()
            .next()
            .map_or("", |group| group.as_str());
        match inside.split_once(':') {
            Some(("env", name)) => format!("${{env.{name}}}"),
            Some(("input", id)) => format!("${{env.{}}}", variable_name(id)),
            _ if ["workspaceFolder", "workspaceRoot", "cwd"].contains(&inside) => workspace.into(),
            _ if ["pathSeparator", "/"].contains(&inside) => "/".into(),
            _ if inside == "userHome" => "${env.HOME}".into(),
            _ => format!("${{env.{}}}", inside.trim_start_matches("env.")),
        }
    };
    VARIABLE.replace_all(text, replace).into_owned()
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
