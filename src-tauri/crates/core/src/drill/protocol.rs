//! What a dependency speaks, and the table of model providers. How a provider's traffic is read is
//! in the proxy's `providers`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Protocol {
    Mcp,
    Openai,
    Anthropic,
    #[default]
    Http,
    Tcp,
    Gemini,
    Bedrock,
    Ollama,
    A2a,
}

/// The maker of a model API, as the window and `init` offer it.
#[derive(Clone, Copy, Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct ModelProvider {
    pub protocol: Protocol,
    pub name: &'static str,
    /// Where its SDKs look for another address.
    pub variable: &'static str,
    /// Where they go without one.
    pub address: &'static str,
    /// Where other SDKs and frameworks look.
    #[serde(skip)]
    pub other_variables: &'static [&'static str],
    /// Words in lower case, any of which in an agent's code shows that it uses this API.
    #[serde(skip)]
    pub signs: &'static [&'static str],
}

pub(crate) const AZURE_VARIABLE: &str = "AZURE_OPENAI_ENDPOINT";

pub const MODEL_PROVIDERS: &[ModelProvider] = &[
    ModelProvider {
        protocol: Protocol::Openai,
        name: "OpenAI",
        variable: "OPENAI_BASE_URL",
        address: "https://api.openai.com/v1",
        other_variables: &["OPENAI_API_BASE", AZURE_VARIABLE, "AZURE_API_BASE"],
        signs: &["openai"],
    },
    ModelProvider {
        protocol: Protocol::Anthropic,
        name: "Anthropic",
        variable: "ANTHROPIC_BASE_URL",
        address: "https://api.anthropic.com",
        other_variables: &["ANTHROPIC_API_URL", "ANTHROPIC_VERTEX_BASE_URL"],
        signs: &["anthropic"],
    },
    ModelProvider {
        protocol: Protocol::Gemini,
        name: "Gemini",
        variable: "GOOGLE_GEMINI_BASE_URL",
        address: "https://generativelanguage.googleapis.com",
        other_variables: &["GOOGLE_VERTEX_BASE_URL", "GEMINI_API_BASE"],
        signs: &[
            "import genai",
            "google.genai",
            "google/genai",
            "google_genai",
            "generativeai",
            "ai-sdk/google",
        ],
    },
    ModelProvider {
        protocol: Protocol::Bedrock,
        name: "Bedrock",
        variable: "AWS_ENDPOINT_URL_BEDROCK_RUNTIME",
        address: "https://bedrock-runtime.us-east-1.amazonaws.com",
        other_variables: &["ANTHROPIC_BEDROCK_BASE_URL"],
        signs: &["bedrock"],
    },
    ModelProvider {
        protocol: Protocol::Ollama,
        name: "Ollama",
        variable: "OLLAMA_HOST",
        address: "http://127.0.0.1:11434",
        other_variables: &["OLLAMA_ENDPOINT", "OLLAMA_BASE_URL", "OLLAMA_API_BASE"],
        signs: &["ollama"],
    },
];

impl ModelProvider {
    /// The usual one first.
    pub fn variables(&self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.variable).chain(self.other_variables.iter().copied())
    }

    /// The variable in which its SDK takes this address.
    pub fn variable_for(&self, address: &str) -> &'static str {
        let is_azure = address.trim_end_matches('/').ends_with(".azure.com");
        match self.protocol {
            Protocol::Openai if is_azure => AZURE_VARIABLE,
            _ => self.variable,
        }
    }
}

impl Protocol {
    /// The model API whose address this variable is known to hold.
    pub fn of_variable(variable: &str) -> Option<Self> {
        let mut providers = MODEL_PROVIDERS.iter();
        let provider =
            providers.find(|provider| provider.variables().any(|known| known == variable));
        provider.map(|provider| provider.protocol)
    }

    pub fn provider(self) -> Option<&'static ModelProvider> {
        MODEL_PROVIDERS
            .iter()
            .find(|provider| provider.protocol == self)
    }

    pub fn is_model(self) -> bool {
        self.provider().is_some()
    }
}

impl fmt::Display for Protocol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
