//! The address that is built into an agent, and that leads to the proxy for the length of a run.

use std::fmt;
use std::net::Ipv6Addr;

use schemars::JsonSchema;
use serde::de::{self, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use super::placeholder::is_unread;
use super::{Dependency, Drill, Flaw, Protocol};
use crate::staging::Endpoint;

/// Whether this system can fence an agent.
pub const HAS_FENCE: bool = cfg!(target_os = "linux");

#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Intercept {
    /// `true` if the agent has the dependency's own address built in.
    Same(bool),
    Address(String),
}

impl<'de> Deserialize<'de> for Intercept {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Spellings;

        impl Visitor<'_> for Spellings {
            type Value = Intercept;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("the address that is built into the agent, or `true`")
            }

            fn visit_bool<E: de::Error>(self, is_same: bool) -> Result<Intercept, E> {
                Ok(Intercept::Same(is_same))
            }

            fn visit_str<E: de::Error>(self, address: &str) -> Result<Intercept, E> {
                Ok(Intercept::Address(address.into()))
            }
        }

        deserializer.deserialize_any(Spellings)
    }
}

/// A built-in address, read.
#[derive(Clone, Debug, PartialEq)]
pub struct BuiltIn {
    /// Its scheme is `tcp` for a bare `HOST:PORT`.
    pub url: Url,
    pub endpoint: Endpoint,
}

impl BuiltIn {
    /// The start of each path that it covers, with no final slash.
    pub fn path(&self) -> &str {
        self.url.path().trim_end_matches('/')
    }
}

impl Dependency {
    pub fn is_intercepted(&self) -> bool {
        !matches!(self.intercept, None | Some(Intercept::Same(false)))
    }

    fn built_in_text(&self) -> Option<&str> {
        match self.intercept.as_ref()? {
            Intercept::Same(false) => None,
            Intercept::Same(true) => self.url.as_deref().or(self.address.as_deref()),
            Intercept::Address(address) => Some(address),
        }
    }

    /// `None` if it has none that can be read.
    pub fn built_in(&self) -> Option<BuiltIn> {
        let text = self.built_in_text()?.trim();
        let url = match self.protocol {
            Protocol::Tcp => Url::parse(&format!("tcp://{text}"))
                .ok()
                .filter(|url| url.path().is_empty()),
            _ => Url::parse(text)
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https")),
        }?;
        let endpoint = Endpoint::new(url.host_str()?, url.port_or_known_default()?)?;
        let is_usable = endpoint.port != 0 && !endpoint.host.contains('*');
        is_usable.then_some(BuiltIn { url, endpoint })
    }
}

impl Drill {
    pub fn intercepts(&self) -> bool {
        self.dependencies.values().any(Dependency::is_intercepted)
    }

    /// What `agent.fence` is if the file does not say.
    pub fn is_fenced_by_default(&self) -> bool {
        HAS_FENCE && self.intercepts() && self.agent.service.is_none()
    }

    pub(super) fn intercept_flaws(&self) -> Vec<Flaw> {
        let flaws = self.dependencies.iter().filter_map(|(name, dependency)| {
            let (key, message) = match dependency.is_intercepted() {
                true => ("intercept", self.intercept_problem(name, dependency)?),
                false if dependency.obeys_proxy => (
                    "obeys_proxy",
                    "`obeys_proxy` goes only with `intercept`; remove it".into(),
                ),
                false => return None,
            };
            Some(Flaw::new(format!("dependencies.{name}.{key}"), message))
        });
        flaws.collect()
    }

    fn intercept_problem(&self, name: &str, dependency: &Dependency) -> Option<String> {
        if self.agent.service.is_some() {
            return Some("only an agent that Drillbook starts can be intercepted; point the service at this dependency's `listen` address".into());
        }
        if dependency.is_stdio() {
            return Some("a server on stdio has no address to intercept; remove it".into());
        }
        if dependency.built_in_text().is_some_and(is_unread) {
            return None;
        }
        let Some(built_in) = dependency.built_in() else {
            let example = match dependency.protocol {
                Protocol::Tcp => "db.example.com:5432",
                _ => "https://api.example.com",
            };
            return Some(format!(
                "write the address that is built into the agent, like `{example}`"
            ));
        };
        if built_in.endpoint.host.parse::<Ipv6Addr>().is_ok() {
            return Some("an IPv6 address cannot be intercepted; use a name".into());
        }
        let is_in_the_way = |other: BuiltIn| {
            other.endpoint == built_in.endpoint
                && (other.path() == built_in.path() || other.url.scheme() != built_in.url.scheme())
        };
        let others = self.dependencies.iter();
        let mut earlier = others.take_while(|(other, _)| *other != name);
        let (rival, _) = earlier.find(|(_, other)| other.built_in().is_some_and(is_in_the_way))?;
        Some(format!(
            "`{rival}` intercepts this address too; give both the same scheme, and each its own path"
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::drill::edit::to_yaml;

    fn load(agent: &str, dependencies: &str) -> Result<Drill, String> {
        let text = format!(
            "version: 1\nid: a\nenvironment: {{ tier: staging }}\nagent: {{ command: [x], {agent} }}\ndependencies: {{ {dependencies} }}"
        );
        Drill::from_yaml(&text).map_err(|problems| format!("{problems:?}"))
    }

    fn pay(intercept: &str) -> String {
        format!("pay: {{ protocol: http, url: 'https://pay.test', intercept: {intercept} }}")
    }

    #[test]
    fn a_drill_that_intercepts_is_fenced_unless_it_says_not_and_is_written_so() {
        for (agent, intercept, is_fenced) in [
            ("", "true", HAS_FENCE),
            ("", "'https://live.test'", HAS_FENCE),
            ("fence: false", "true", false),
            ("", "false", false),
        ] {
            let drill = load(agent, &pay(intercept)).unwrap();
            assert_eq!(drill.agent.fence, is_fenced, "{agent} {intercept}");
            assert_eq!(Drill::from_yaml(&to_yaml(&drill).unwrap()).unwrap(), drill);
        }
    }

    #[test]
    fn an_address_that_cannot_be_intercepted_is_refused() {
        let twice = |second: &str| {
            let second = pay(second).replace("pay:", "tax:");
            format!("{}, {second}", pay("true"))
        };
        for (dependencies, says) in [
            (pay("live.test"), "like `https://api.example.com`"),
            (pay("'https://*.live.test'"), "built into the agent"),
            (pay("'https://[::1]'"), "IPv6"),
            (twice("'https://PAY.test:443/'"), "`pay` intercepts this"),
            (twice("'http://pay.test:443/tax'"), "`pay` intercepts this"),
            (
                "a: { protocol: mcp, command: [x], intercept: true }".into(),
                "stdio",
            ),
        ] {
            let problems = load("", &dependencies).unwrap_err();
            assert!(problems.contains(says), "{dependencies}: {problems}");
        }
        load("", &twice("'https://pay.test/tax'")).unwrap();
    }
}
