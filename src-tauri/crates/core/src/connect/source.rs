//! Guesses an agent's dependencies from the variables that its source code reads.

use std::sync::LazyLock;

use regex::Regex;

use super::{DependencyDraft, safe_name};
use crate::drill::{AZURE_VARIABLE, MODEL_PROVIDERS, Protocol};

static READ: LazyLock<Regex> = LazyLock::new(|| {
    let read = r#"(?:environ(?:\.get)?|[gG]etenv|env(?:\.get)?|ENV|env::var)(?:\.|[\[(]\s*["'])"#;
    let name = r"(?<variable>(?<name>[A-Z][A-Z0-9_]*?)_(?:MCP_)?(?:BASE_|API_|SERVER_)?(?<kind>URL|ENDPOINT|COMMAND|CMD))\b";
    let default = r#"(?:["']\s*,\s*|\s*(?:\|\||\?\?)\s*)["'](?<default>[^"'\n]+)["']"#;
    Regex::new(&format!("{read}{name}(?:{default})?")).expect("a fixed pattern")
});

/// `value_of` reads a variable as the agent would find it now.
pub fn links_in_source(
    source: &str,
    value_of: impl Fn(&str) -> Option<String>,
) -> Vec<DependencyDraft> {
    let lower = source.to_lowercase();
    let mut links: Vec<DependencyDraft> = vec![];
    for provider in MODEL_PROVIDERS {
        let named = provider
            .variables()
            .find(|variable| source.contains(variable));
        if named.is_none() && !provider.signs.iter().any(|sign| lower.contains(sign)) {
            continue;
        }
        let is_azure = provider.protocol == Protocol::Openai
            && ["azureopenai", "azurechatopenai"]
                .iter()
                .any(|sign| lower.contains(sign));
        let variable = named
            .or(is_azure.then_some(AZURE_VARIABLE))
            .or_else(|| {
                provider
                    .variables()
                    .find(|variable| value_of(variable).is_some())
            })
            .unwrap_or(provider.variable);
        let mut reads = READ
            .captures_iter(source)
            .filter(|found| &found["variable"] == variable);
        let default = reads.find_map(|found| Some(found.name("default")?.as_str().to_owned()));
        let address = match value_of(variable).or(default) {
            // Ollama takes a bare host.
            Some(host) if !host.contains("://") && host.contains(':') => format!("http://{host}"),
            Some(host) if !host.contains("://") && provider.protocol == Protocol::Ollama => {
                format!("http://{host}:11434")
            }
            Some(address) => address,
            // Each of these is at an address of the team's own.
            None if variable.starts_with("AZURE") || variable.contains("VERTEX") => String::new(),
            None => provider.address.into(),
        };
        links.push(DependencyDraft {
            name: match links.is_empty() {
                true => "model".into(),
                false => provider.protocol.to_string(),
            },
            protocol: provider.protocol,
            address,
            variable: variable.into(),
            ..DependencyDraft::default()
        });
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
