//! From the hosts that an agent tried to reach, to dependencies that a person can confirm.

use serde::Deserialize;
use serde_json::json;
use wildmatch::WildMatch;

use super::{Connection, DependencyDraft, read_variables, safe_name};
use crate::drill::{Agent, Argv, Drill, Environment, MODEL_PROVIDERS, Protocol, VERSION};
use crate::staging::Endpoint;

/// Hosts of model APIs, besides each provider's usual one.
const MODEL_HOSTS: &[(&str, Protocol)] = &[
    ("*.openai.azure.com", Protocol::Openai),
    ("*.api.openai.com", Protocol::Openai),
    ("*.cognitiveservices.azure.com", Protocol::Openai),
    ("*.services.ai.azure.com", Protocol::Openai),
    ("*.bedrock-runtime.*.vpce.amazonaws.com", Protocol::Bedrock),
    ("*aiplatform.googleapis.com", Protocol::Gemini),
    ("bedrock-runtime*.amazonaws.com", Protocol::Bedrock),
    ("api.deepseek.com", Protocol::Openai),
    ("api.groq.com", Protocol::Openai),
    ("api.mistral.ai", Protocol::Openai),
    ("api.together.xyz", Protocol::Openai),
    ("api.x.ai", Protocol::Openai),
    ("openrouter.ai", Protocol::Openai),
];
/// MySQL, PostgreSQL, AMQP, Redis, Kafka and MongoDB.
const TCP_PORTS: [u16; 6] = [3306, 5432, 5672, 6379, 9092, 27017];
/// Labels of a host that do not say whose it is.
const FILLERS: [&str; 3] = ["api", "www", "mcp"];

/// What a host most likely speaks, by its name and port alone.
fn protocol_of(endpoint: &Endpoint) -> Protocol {
    let is_same = |usual: Endpoint| {
        usual == *endpoint
            || (usual.is_loopback() && endpoint.is_loopback() && usual.port == endpoint.port)
    };
    let usual = MODEL_PROVIDERS
        .iter()
        .find(|provider| Endpoint::parse(provider.address).is_some_and(is_same));
    let other = MODEL_HOSTS
        .iter()
        .find(|(pattern, _)| WildMatch::new(pattern).matches(&endpoint.host));
    match (usual, other) {
        (Some(provider), _) => provider.protocol,
        (_, Some((_, protocol))) => *protocol,
        _ if TCP_PORTS.contains(&endpoint.port) => Protocol::Tcp,
        _ if endpoint.host.starts_with("mcp.") => Protocol::Mcp,
        _ => Protocol::Http,
    }
}

impl DependencyDraft {
    /// The dependency that an agent reaches at `built_in`, a URL or `HOST:PORT`. Its name is none of
    /// `taken`. Only a model API or a local server is given an `address`: nothing shows that any
    /// other host is staging.
    pub fn built_into_agent(built_in: &str, taken: &[DependencyDraft]) -> Option<Self> {
        let endpoint = Endpoint::parse(built_in)?;
        let protocol = protocol_of(&endpoint);
        let built_in = match endpoint.port {
            _ if built_in.contains("://") || protocol == Protocol::Tcp => built_in.into(),
            80 => format!("http://{}", endpoint.host),
            443 => format!("https://{}", endpoint.host),
            8443 => format!("https://{built_in}"),
            _ => format!("http://{built_in}"),
        };
        let mut labels = endpoint.host.split('.');
        let stem = match labels.find(|label| !FILLERS.contains(label)) {
            _ if protocol.is_model() => "model".into(),
            Some(label) if endpoint.fixed_addresses().is_none() => safe_name(label),
            _ => format!("port-{}", endpoint.port),
        };
        let numbered = (2..).map(|number| format!("{stem}-{number}"));
        let name = std::iter::once(stem.clone())
            .chain(numbered)
            .find(|name| taken.iter().all(|link| link.name != *name))?;
        let may_be_called = protocol.is_model() || endpoint.is_loopback();
        Some(Self {
            name,
            protocol,
            address: if may_be_called {
                built_in.clone()
            } else {
                String::new()
            },
            built_in,
            ..Self::default()
        })
    }
}

impl Connection {
    /// The agent in a fence with no dependency, so that it can reach nothing. It is never written
    /// to a file, and so holds its secrets as they were given.
    pub fn alone(&self) -> Result<Drill, String> {
        let command: Argv = (self.command.trim().parse())
            .map_err(|why| format!("The command of the agent: {why}."))?;
        let mut env = read_variables(&self.variables)?;
        env.extend(self.env.clone());
        let timeout = Some(self.timeout.trim()).filter(|timeout| !timeout.is_empty());
        let timeout = timeout.map(str::parse).transpose();
        let agent = Agent {
            command: Some(command),
            env,
            timeout: timeout.map_err(|why| format!("The time limit: {why}."))?,
            fence: true,
            ..self.task()
        };
        let drill = json!({
            "version": VERSION,
            "id": "discovery",
            "environment": Environment::default(),
            "agent": agent,
            "dependencies": {},
        });
        let drill = Drill::deserialize(&drill).map_err(|error| error.to_string())?;
        let flaws = drill.agent.flaws(&drill);
        match (flaws.iter()).find(|flaw| !["command", "timeout"].contains(&flaw.key.as_str())) {
            Some(flaw) => Err(format!("In `agent.{}`: {}.", flaw.key, flaw.message)),
            None => Ok(drill),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_is_named_and_recognised_and_only_a_model_or_a_local_one_gets_an_address() {
        let mut links = Vec::new();
        for (host, expected) in [
            (
                "api.anthropic.com:443",
                "model anthropic https://api.anthropic.com true",
            ),
            (
                "shop.openai.azure.com:443",
                "model-2 openai https://shop.openai.azure.com true",
            ),
            (
                "api.openai.com.pay.test:443",
                "openai http https://api.openai.com.pay.test false",
            ),
            (
                "bedrock-runtime.eu-west-1.amazonaws.com:443",
                "model-3 bedrock https://bedrock-runtime.eu-west-1.amazonaws.com true",
            ),
            (
                "127.0.0.1:11434",
                "model-4 ollama http://127.0.0.1:11434 true",
            ),
            ("api.pay.test:80", "pay http http://api.pay.test false"),
            ("db.shop.test:5432", "db tcp db.shop.test:5432 false"),
            (
                "127.0.0.1:9000",
                "port-9000 http http://127.0.0.1:9000 true",
            ),
        ] {
            let link = DependencyDraft::built_into_agent(host, &links).unwrap();
            let has_address = !link.address.is_empty();
            let (name, protocol, built_in) = (&link.name, link.protocol, &link.built_in);
            assert_eq!(
                format!("{name} {protocol} {built_in} {has_address}"),
                expected
            );
            links.push(link);
        }
    }
}
