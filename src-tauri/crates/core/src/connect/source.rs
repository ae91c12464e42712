//! Guesses an agent's dependencies from the variables that its source code reads.

use std::sync::LazyLock;

use regex::Regex;

use super::model_clients::{AddressSource, model_clients};
use super::{DependencyDraft, safe_name};
use crate::drill::{AZURE_VARIABLE, MODEL_PROVIDERS, Protocol};

/// What comes before a variable's name where code reads it.
pub(super) const READS: &str =
    r#"(?:environ(?:\.get)?|[gG]etenv|env(?:\.get)?|ENV|env::var)(?:\.|[\[(]\s*["'])"#;
const DEFAULT: &str =
    r#"(?:["']\s*,\s*|(?:["'][\])])?\s*(?:\|\||\?\?|or)\s*)["'](?<default>[^"'\n]+)["']"#;

static READ: LazyLock<Regex> = LazyLock::new(|| {
    let name = r"(?<variable>(?<name>[A-Z][A-Z0-9_]*?)_(?:MCP_)?(?:BASE_|API_|SERVER_)?(?<kind>URL|ENDPOINT|COMMAND|CMD))\b";
    Regex::new(&format!("{READS}{name}(?:{DEFAULT})?")).expect("a fixed pattern")
});

/// Each model API that the code uses, and where it looks for it.
fn models_in(source: &str, is_set: impl Fn(&str) -> bool) -> Vec<(Protocol, AddressSource)> {
    let lower = source.to_lowercase();
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let is_named =
        |name: &&str| (source.split(|letter| !is_in_name(letter))).any(|word| word == *name);
    let variable = |name: &str| AddressSource::Variable(name.into());
    let clients = model_clients(source).into_iter();
    // A client comes first, since OpenAI's speaks its own protocol at any address.
    let mut models =
        Vec::from_iter(clients.filter_map(|client| Some((client.protocol, client.address?))));
    for provider in MODEL_PROVIDERS {
        let mut names = Vec::from_iter(provider.variables().filter(is_named));
        let has_client = (models.iter()).any(|(protocol, _)| *protocol == provider.protocol);
        if names.is_empty() && !has_client && provider.signs.iter().any(|sign| lower.contains(sign))
        {
            let is_azure = provider.protocol == Protocol::Openai
                && (["azureopenai", "azurechatopenai"].iter()).any(|sign| lower.contains(sign));
            let set = provider.variables().find(|name| is_set(name));
            let azure = is_azure.then_some(AZURE_VARIABLE);
            names.push(azure.or(set).unwrap_or(provider.variable));
        }
        models.extend((names.into_iter()).map(|name| (provider.protocol, variable(name))));
    }
    let mut distinct: Vec<(Protocol, AddressSource)> = Vec::new();
    for model in models {
        if distinct.iter().all(|(_, address)| *address != model.1) {
            distinct.push(model);
        }
    }
    distinct
}

/// Where a model's variable leads now, as far as that can be told.
fn address_in(variable: &str, protocol: Protocol, value: Option<String>, source: &str) -> String {
    let default = || {
        let read = Regex::new(&format!(r"{READS}{variable}\b{DEFAULT}")).ok()?;
        Some(read.captures(source)?["default"].to_owned())
    };
    let is_teams_own = variable.starts_with("AZURE")
        || variable.contains("VERTEX")
        || Protocol::of_variable(variable) != Some(protocol);
    match value.or_else(default) {
        // Ollama takes a bare host.
        Some(host) if !host.contains("://") && host.contains(':') => format!("http://{host}"),
        Some(host) if !host.contains("://") && protocol == Protocol::Ollama => {
            format!("http://{host}:11434")
        }
        Some(address) => address,
        None if is_teams_own => String::new(),
        None => (protocol.provider()).map_or_else(String::new, |usual| usual.address.into()),
    }
}

/// `value_of` reads a variable as the agent would find it now.
pub fn links_in_source(
    source: &str,
    value_of: impl Fn(&str) -> Option<String>,
) -> Vec<DependencyDraft> {
    let lower = source.to_lowercase();
    let mut links: Vec<DependencyDraft> = vec![];
    for (protocol, place) in models_in(source, |name| value_of(name).is_some()) {
        let numbered = (2..).map(|number| format!("{protocol}-{number}"));
        let mut names = ["model".into(), protocol.to_string()]
            .into_iter()
            .chain(numbered);
        let name = names.find(|name| links.iter().all(|link| link.name != *name));
        let mut link = DependencyDraft {
            name: name.unwrap_or_default(),
            protocol,
            ..DependencyDraft::default()
        };
        match place {
            AddressSource::Variable(variable) => {
                link.address = address_in(&variable, protocol, value_of(&variable), source);
                link.variable = variable;
            }
            AddressSource::BuiltIn(address) => {
                (link.address, link.built_in) = (address.clone(), address);
            }
        }
        links.push(link);
    }
    for found in READ.captures_iter(source) {
        let (variable, name) = (&found["variable"], safe_name(&found["name"].to_lowercase()));
        if links
            .iter()
            .any(|link| link.variable == variable || link.name == name)
        {
            continue;
        }
        let default = found.name("default").map(|group| group.as_str().to_owned());
        let value = value_of(variable).or(default).unwrap_or_default();
        let mut link = DependencyDraft {
            name,
            variable: variable.into(),
            ..DependencyDraft::default()
        };
        if found["kind"].starts_with('C') {
            (link.protocol, link.command) = (Protocol::Mcp, value);
        } else if value.is_empty() || value.starts_with("http") {
            let speaks_mcp = variable.contains("MCP")
                || value.contains("mcp")
                || (value.is_empty() && lower.contains("mcp"));
            link.protocol = if let Some(protocol) = Protocol::of_variable(variable) {
                protocol
            } else if variable.contains("A2A") {
                Protocol::A2a
            } else if speaks_mcp {
                Protocol::Mcp
            } else {
                Protocol::Http
            };
            link.address = value;
        } else {
            continue;
        }
        links.push(link);
    }
    links
}
