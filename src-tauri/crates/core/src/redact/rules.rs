use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::drill::{Flaw, field_path, pattern};

/// Secrets of the team's own, beyond those that Drillbook recognises.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(default, deny_unknown_fields)]
pub struct Redact {
    /// Regular expressions. If one has a group named `secret`, only that group is removed.
    pub patterns: Vec<String>,
    /// JSON paths into requests, replies and lines of output, such as `$..card_number`.
    pub paths: Vec<String>,
    /// Variables whose values are secret although their names do not look it.
    pub variables: Vec<String>,
}

impl Redact {
    /// A rule that cannot be read would let its secret through, so the drill is refused.
    pub fn flaws(&self) -> Vec<Flaw> {
        let patterns = self
            .patterns
            .iter()
            .filter_map(|text| Some(("patterns", pattern(text).err()?)));
        let paths = self
            .paths
            .iter()
            .filter_map(|path| Some(("paths", field_path(path).err()?)));
        patterns
            .chain(paths)
            .map(|(key, message)| Flaw::new(key, message))
            .collect()
    }
}
