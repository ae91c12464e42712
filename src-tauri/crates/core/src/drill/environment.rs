use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    #[default]
    Staging,
    Production,
}

/// Where the drill may reach. In a drill this may be the path of a file that holds these keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
pub struct Environment {
    pub tier: Tier,
    /// Hosts that belong to this environment.
    #[serde(default)]
    pub hosts: Vec<String>,
    /// Hosts that also serve production. Allowed for model APIs only.
    #[serde(default)]
    pub shared: Vec<String>,
    /// Names (with `*`) and address ranges that are never contacted.
    #[serde(default)]
    pub never: Vec<String>,
}
