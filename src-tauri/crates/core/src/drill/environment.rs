use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use url::Url;

use super::placeholder::is_unread;
use super::probe::regex_flaw;
use super::{Drill, Flaw, Probe};
use crate::staging::HostPattern;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Tier {
    #[default]
    Staging,
    Production,
}

/// Where the drill may reach. In a drill this may be the path of a file that holds these keys.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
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
    /// Probes whose output must say staging. One named after a dependency verifies it, and its
    /// `url` may be a path on that dependency.
    #[serde(default)]
    pub probes: BTreeMap<String, Probe>,
    /// Regular expressions for the team's own live credentials.
    #[serde(default)]
    pub live_credentials: Vec<String>,
}

impl Environment {
    pub fn flaws(&self, drill: &Drill) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        for (key, list) in [
            ("hosts", &self.hosts),
            ("shared", &self.shared),
            ("never", &self.never),
        ] {
            for (index, text) in list.iter().enumerate().filter(|(_, text)| !is_unread(text)) {
                let error = text.parse::<HostPattern>().err();
                flaws.extend(error.map(|message| Flaw::new(format!("{key}.{index}"), message)));
            }
        }
        for (index, pattern) in self.live_credentials.iter().enumerate() {
            flaws.extend(regex_flaw(&format!("live_credentials.{index}"), pattern));
        }
        for (name, probe) in drill.staging_probes() {
            let path = format!("probes.{name}");
            if probe.url.as_ref().is_some_and(|url| url.starts_with('/')) {
                let message = format!(
                    "a path needs `{name}` to have a `url` and to be running before the drill; write the whole address, or a `command`"
                );
                flaws.push(Flaw::new(format!("{path}.url"), message));
            } else {
                flaws.extend(probe.flaws(&path));
            }
        }
        flaws
    }
}

impl Drill {
    /// The environment's probes, with each path put on its dependency's server. An environment file
    /// serves several drills, so a path for a dependency that this one lacks is left out.
    pub fn staging_probes(&self) -> Vec<(&str, Probe)> {
        let place = |name: &str, probe: &Probe| {
            // It would ask the real thing, which this drill leaves alone.
            if (self.dependencies.get(name)).is_some_and(|dependency| dependency.is_stand_in()) {
                return None;
            }
            let Some(path) = probe.url.as_ref().filter(|url| url.starts_with('/')) else {
                return Some(probe.clone());
            };
            let dependency = self.dependencies.get(name)?;
            let whole = match dependency
                .url
                .as_ref()
                .filter(|_| dependency.command.is_none())
            {
                Some(base) if is_unread(base) => Some(base.clone()),
                Some(base) => Url::parse(base)
                    .and_then(|base| base.join(path))
                    .ok()
                    .map(String::from),
                None => None,
            };
            Some(Probe {
                url: whole.or(probe.url.clone()),
                ..probe.clone()
            })
        };
        let probes = self.environment.probes.iter();
        probes
            .filter_map(|(name, probe)| Some((name.as_str(), place(name, probe)?)))
            .collect()
    }
}
