use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::placeholder::{Placeholder, fill_text, is_unread};
use super::probe::is_web_address;
use super::{Argv, Conditions, Flaw, Intercept, Protocol};

/// A tool server, model API or other service that the agent calls.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Dependency {
    pub protocol: Protocol,
    /// Where it listens. With `command`, `${port}` stands for a free port chosen for the run.
    pub url: Option<String>,
    /// `HOST:PORT`, for `tcp`.
    pub address: Option<String>,
    /// Starts it. Alone, this is an MCP server on stdio; with `url` or `address`, a server that
    /// listens there.
    pub command: Option<Argv>,
    /// Added to the environment of `command`.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// The folder that `command` runs in. The default is the drill file's.
    pub cwd: Option<String>,
    /// Let `command` reach nothing but the dependencies whose addresses it is given, and those that
    /// have `intercept` (Linux).
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    #[cfg_attr(feature = "typescript", ts(as = "Option<bool>", optional))]
    pub fence: bool,
    /// Names for an `http` dependency's routes: `refund: POST /v1/refunds`.
    #[serde(default)]
    pub tools: BTreeMap<String, String>,
    /// A PEM file of roots to trust for this upstream.
    pub ca: Option<String>,
    /// A PEM file with the certificate to show this upstream, and its key unless `client_key` has it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub client_certificate: Option<String>,
    /// A PEM file with the key of `client_certificate`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub client_key: Option<String>,
    /// The address that is built into the agent, or `true` if that is `url`. It leads to the proxy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional, type = "string | boolean"))]
    pub intercept: Option<Intercept>,
    /// With no fence, the agent's every call to `intercept` obeys the proxy variables, so that is no
    /// blind spot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub obeys_proxy: bool,
    /// A fixed `HOST:PORT` for the proxy, for an agent that Drillbook does not start.
    pub listen: Option<String>,
    /// The agent is not expected to contact it.
    #[serde(default)]
    pub unused: bool,
    /// The agent never follows an address in its replies, so such a link is no blind spot.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub links_unused: bool,
    /// Tools that change something, where their names or annotations mislead. `"*"` is all.
    #[serde(default)]
    pub writes: Vec<String>,
    /// Tools that change nothing, likewise.
    #[serde(default)]
    pub reads: Vec<String>,
    /// A reply that has these values is a failure, whatever its status: `{ $.ok: false }`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional, type = "Record<string, unknown>"))]
    pub failed_when: Option<BTreeMap<String, Value>>,
    /// Drillbook plays it from these answers, and contacts and starts nothing for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", ts(optional))]
    pub stand_in: Option<Vec<super::StandInEntry>>,
}

impl Dependency {
    pub fn is_stdio(&self) -> bool {
        let is_placeless = self.is_stand_in() && self.command.is_none();
        self.url.is_none() && self.address.is_none() && !is_placeless
    }

    /// The others that its `command` and `env` name, as in `${pay.url}`. `None` unless the drill
    /// starts it, and it may call the proxy.
    pub fn callees(&self) -> Option<BTreeSet<String>> {
        let command = self.command.as_ref().filter(|_| !self.is_stand_in())?;
        let mut names = BTreeSet::new();
        for text in command.iter().chain(self.env.values()) {
            fill_text(text, &mut |placeholder| {
                if let Placeholder::Route { dependency, .. } = placeholder {
                    names.insert(dependency.to_owned());
                }
                None
            });
        }
        (self.fence || !names.is_empty()).then_some(names)
    }

    /// What `check` refuses in this dependency.
    pub fn flaws(&self) -> Vec<Flaw> {
        let mut flaws: Vec<Flaw> = self.check_location().err().into_iter().collect();
        flaws.extend(self.stand_in_flaws());
        let is_https = self
            .url
            .as_deref()
            .is_some_and(|url| is_unread(url) || url.to_lowercase().starts_with("https:"));
        for (key, is_misplaced, reason) in [
            (
                "env",
                !self.env.is_empty() && self.command.is_none(),
                "a `command`",
            ),
            ("fence", self.fence && self.command.is_none(), "a `command`"),
            (
                "tools",
                !self.tools.is_empty() && self.protocol != Protocol::Http,
                "`protocol: http`",
            ),
            ("ca", self.ca.is_some() && !is_https, "an `https` url"),
            (
                "client_certificate",
                self.client_certificate.is_some() && !is_https,
                "an `https` url",
            ),
            (
                "client_key",
                self.client_key.is_some() && self.client_certificate.is_none(),
                "a `client_certificate`",
            ),
            (
                "listen",
                self.listen.is_some() && self.is_stdio(),
                "a `url` or an `address`",
            ),
        ] {
            if is_misplaced {
                flaws.push(Flaw::new(
                    key,
                    format!("`{key}` goes only with {reason}; remove it"),
                ));
            }
        }
        if let Some(values) = &self.failed_when {
            let problem = match Conditions::new(values) {
                _ if self.protocol == Protocol::Tcp => {
                    Some("raw TCP has no replies to read; remove it".into())
                }
                Ok(conditions) if conditions.headers().next().is_some() => {
                    Some("this reads the reply's body; name a field like `$.ok`".into())
                }
                parsed => parsed.err(),
            };
            flaws.extend(problem.map(|message| Flaw::new("failed_when", message)));
        }
        for (name, route) in self.tools.iter().filter(|(_, route)| !is_unread(route)) {
            let flaw = |message| Flaw::new(format!("tools.{name}"), message);
            flaws.extend(route.parse::<HttpRoute>().err().map(flaw));
        }
        if !self.listen.as_deref().is_some_and(is_unread) {
            flaws.extend(
                self.listen_address()
                    .err()
                    .map(|message| Flaw::new("listen", message)),
            );
        }
        flaws
    }

    /// Where the proxy listens for it. A bare port is on loopback.
    pub fn listen_address(&self) -> Result<SocketAddr, String> {
        let text = self.listen.as_deref().unwrap_or("0").trim();
        let port = text
            .strip_prefix("localhost:")
            .or(text.strip_prefix(':'))
            .unwrap_or(text);
        let on_loopback = port
            .parse()
            .map(|port| SocketAddr::from(([127, 0, 0, 1], port)));
        on_loopback.or(text.parse()).map_err(|_| {
            format!("`{text}` is not an address to listen on; write one like `127.0.0.1:8099`")
        })
    }

    fn check_location(&self) -> Result<(), Flaw> {
        let (key, given, stray, example) = match self.protocol {
            Protocol::Tcp => (
                "address",
                &self.address,
                ("url", &self.url),
                "localhost:5432",
            ),
            _ => (
                "url",
                &self.url,
                ("address", &self.address),
                "http://localhost:8000/v1",
            ),
        };
        if let (stray, Some(_)) = stray {
            let message = format!("this protocol takes no `{stray}`; write `{key}: {example}`");
            return Err(Flaw::new(stray, message));
        }
        let Some(given) = given else {
            let other = match (self.protocol, &self.command) {
                (Protocol::Mcp, Some(_)) => return Ok(()),
                (_, None) if self.is_stand_in() => return Ok(()),
                (Protocol::Mcp, None) => ", or a `command` for a server on stdio",
                _ => "",
            };
            let message = format!("nothing says where it is; add `{key}: {example}`{other}");
            return Err(Flaw::new("protocol", message));
        };
        if given.contains("${port}") && self.command.is_none() {
            let message = "`${port}` is for a server that the drill starts; add its `command`";
            return Err(Flaw::new(key, message));
        }
        let given = given.replace("${port}", "1");
        let is_sound = match self.protocol {
            _ if is_unread(&given) => true,
            Protocol::Tcp => url::Url::parse(&format!("tcp://{given}"))
                .is_ok_and(|url| url.has_host() && url.port().is_some() && url.path().is_empty()),
            _ => is_web_address(&given),
        };
        let message = format!("this is not a usable `{key}`; write one like `{example}`");
        if is_sound {
            Ok(())
        } else {
            Err(Flaw::new(key, message))
        }
    }
}

/// The route of an `http` dependency's tool: `POST /v1/orders/{id}/refunds`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HttpRoute {
    /// `None` stands for every method.
    pub method: Option<String>,
    pub path: String,
}

impl FromStr for HttpRoute {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let is_path = |path: &str| path.starts_with('/') && !path.contains('?');
        let is_method = |word: &str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
        match text.split_whitespace().collect::<Vec<_>>()[..] {
            [path] | ["*", path] if is_path(path) => Ok(Self {
                method: None,
                path: path.into(),
            }),
            [method, path] if is_method(method) && is_path(path) => Ok(Self {
                method: Some(method.to_uppercase()),
                path: path.into(),
            }),
            _ => Err(format!(
                "`{text}` is not a route; write a method and a path with no query, like `POST /v1/refunds`"
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn an_unusable_dependency_is_refused_at_its_key() {
        for (dependency, keys) in [
            (json!({"protocol": "mcp", "command": ["x"]}), vec![]),
            (
                json!({"protocol": "tcp", "address": "[::1]:5432", "listen": "6000"}),
                vec![],
            ),
            (
                json!({"protocol": "http", "url": "http://localhost:${port}", "command": "x"}),
                vec![],
            ),
            (
                json!({"protocol": "http", "url": "${env.A}", "ca": "a", "listen": "${env.B}"}),
                vec![],
            ),
            (
                json!({"protocol": "openai", "command": ["x"]}),
                vec!["protocol"],
            ),
            (
                json!({"protocol": "tcp", "url": "http://localhost"}),
                vec!["url"],
            ),
            (
                json!({"protocol": "http", "url": "http://a", "fence": true}),
                vec!["fence"],
            ),
            (
                json!({"protocol": "tcp", "address": "localhost"}),
                vec!["address"],
            ),
            (
                json!({"protocol": "http", "url": "localhost:80", "ca": "ca.pem"}),
                vec!["url", "ca"],
            ),
            (
                json!({"protocol": "http", "url": "http://a", "tools": {"t": "x"}}),
                vec!["tools.t"],
            ),
            (
                json!({"protocol": "http", "url": "http://a", "listen": "here"}),
                vec!["listen"],
            ),
        ] {
            let flaws = Dependency::deserialize(&dependency).unwrap().flaws();
            assert_eq!(
                flaws.iter().map(|flaw| &flaw.key).collect::<Vec<_>>(),
                keys,
                "{dependency}"
            );
        }
    }
}
