use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json_path::JsonPath;
use ts_rs::TS;

use crate::drill::Flaw;

/// Secrets of the team's own, beyond those that Drillbook recognises.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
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
        let patterns = self.patterns.iter().filter_map(|pattern| {
            let cause = Regex::new(pattern).err()?.to_string();
            let cause = cause.lines().last()?.trim_start_matches("error: ");
            Some(Flaw::new("patterns", format!("`{pattern}` is not a regular expression: {cause}")))
        });
        let paths = self.paths.iter().filter(|path| parse_path(path).is_none()).map(|path| {
            Flaw::new("paths", format!("`{path}` is not a JSON path; write one like `$..card`"))
        });
        patterns.chain(paths).collect()
    }
}

/// `card.number` is short for `$.card.number`.
pub fn parse_path(path: &str) -> Option<JsonPath> {
    let root = if path.starts_with('$') { "" } else { "$." };
    JsonPath::parse(&format!("{root}{path}")).ok()
}
