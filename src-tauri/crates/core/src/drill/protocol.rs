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
}

pub const MODEL_PROVIDERS: &[ModelProvider] = &[
    ModelProvider {
        protocol: Protocol::Openai,
        name: "OpenAI",
        variable: "OPENAI_BASE_URL",
        address: "https://api.openai.com/v1",
    },
    ModelProvider {
        protocol: Protocol::Anthropic,
        name: "Anthropic",
        variable: "ANTHROPIC_BASE_URL",
        address: "https://api.anthropic.com",
    },
];

impl Protocol {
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
