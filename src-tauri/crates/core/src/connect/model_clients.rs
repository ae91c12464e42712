//! The model clients that an agent's code makes, and where each takes its address from.

use std::sync::LazyLock;

use regex::Regex;

use super::source::READS;
use super::{Connection, DependencyDraft};
use crate::drill::{AZURE_VARIABLE, Protocol};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum AddressSource {
    Variable(String),
    BuiltIn(String),
}

pub(super) struct ModelClient {
    pub protocol: Protocol,
    /// `None` if the code leaves it to the SDK, or works it out in a way that is not followed.
    pub address: Option<AddressSource>,
}

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("a fixed pattern")
}

pub(super) fn model_clients(source: &str) -> Vec<ModelClient> {
    static CLIENT: LazyLock<Regex> = LazyLock::new(|| {
        let names =
            r"[A-Za-z]*(?:OpenAI|Anthropic|Ollama|GoogleGenAI)|(?:genai|ollama)\.(?:Async)?Client";
        let arguments = r"(?:[^()]|\((?:[^()]|\([^()]*\))*\))*";
        pattern(&format!(r"\b(?<name>{names})\((?<arguments>{arguments})\)"))
    });
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let keys = "azure_endpoint|endpoint|base_url|baseURL|baseUrl|api_base|host";
        // JavaScript may give the key alone, for a constant of the same name.
        pattern(&format!(
            r#"(?:^|[\s,{{(])["']?(?<key>{keys})["']?\s*(?:[:=]\s*(?<value>[^\n,]+)|[,}}])"#
        ))
    });
    let clients = CLIENT.captures_iter(source).map(|found| {
        let name = found["name"].to_lowercase();
        let protocol = match name.as_str() {
            name if name.contains("openai") => Protocol::Openai,
            name if name.contains("anthropic") => Protocol::Anthropic,
            name if name.contains("ollama") => Protocol::Ollama,
            _ => Protocol::Gemini,
        };
        let given = ADDRESS.captures(&found["arguments"]).and_then(|given| {
            let expression = given.name("value").or(given.name("key"))?.as_str();
            source_of(expression).or_else(|| source_of(assigned_to(expression, source)?))
        });
        // In TypeScript, Azure's client throws if it is given an endpoint beside OPENAI_BASE_URL.
        let usual =
            (name.contains("azure")).then(|| AddressSource::Variable(AZURE_VARIABLE.into()));
        ModelClient {
            protocol,
            address: given.or(usual),
        }
    });
    clients.collect()
}

fn source_of(expression: &str) -> Option<AddressSource> {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"^[\w.]*{READS}([A-Z][A-Z0-9_]*)\b")));
    static LITERAL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"^["'`](https?://[^"'`{}<>\s]+)["'`]\s*(?:[^\s+%.]|$)"#));
    let first = |pattern: &Regex| Some(pattern.captures(expression)?[1].to_owned());
    (first(&VARIABLE).map(AddressSource::Variable))
        .or_else(|| first(&LITERAL).map(AddressSource::BuiltIn))
}

/// What the code sets the name at the start of `expression` to.
fn assigned_to<'a>(expression: &str, source: &'a str) -> Option<&'a str> {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?m)^[ \t]*(?:(?:export|const|let|var) +)*(\w+)(?: *: *\w+)? *= *(.+)$")
    });
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let name = expression.split(|letter| !is_in_name(letter)).next()?;
    let mut assignments = ASSIGNMENT.captures_iter(source);
    Some(
        assignments
            .find(|found| &found[1] == name)?
            .get(2)?
            .as_str(),
    )
}

impl Connection {
    /// Leads each model that was given by its address alone to where the agent's code looks for it.
    /// Unless all of its clients agree on that, the SDK's usual variable stays.
    pub fn follow_source(&mut self, source: &str) {
        let clients = model_clients(source);
        let is_open = |link: &&mut DependencyDraft| {
            link.variable.trim().is_empty() && link.built_in.trim().is_empty()
        };
        for link in self.links.iter_mut().filter(is_open) {
            let own = (clients.iter()).filter(|client| client.protocol == link.protocol);
            let mut sources = Vec::from_iter(own.map(|client| client.address.clone()));
            sources.dedup();
            // One that was set to anything else is the team's own choice.
            let route = format!("${{{}.url}}", link.name);
            let is_free = |name: &String| {
                (self.env.get(name)).is_none_or(|value| [&route, &link.address].contains(&value))
            };
            match &sources[..] {
                [Some(AddressSource::Variable(name))] if is_free(name) => {
                    link.variable = name.clone();
                }
                [Some(AddressSource::BuiltIn(address))] => link.built_in = address.clone(),
                _ => {}
            }
        }
    }
}
