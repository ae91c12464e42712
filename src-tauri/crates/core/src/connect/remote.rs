//! The hosts that a dependency reaches: that of its address, and those that its command names.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::DependencyDraft;
use crate::drill::placeholder::{Placeholder, fill_text};
use crate::staging::Endpoint;

/// An address after one of these is where a program is fetched from, and not what it calls.
const PACKAGE_OPTIONS: [&str; 9] = [
    "--default-index",
    "--extra-index-url",
    "--find-links",
    "--from",
    "--index",
    "--index-url",
    "--package",
    "--registry",
    "--with",
];
const PACKAGE_ENDINGS: [&str; 7] = [".git", ".js", ".py", ".tar.gz", ".tgz", ".ts", ".whl"];
/// A variable after one of these holds the address of the server behind a bridge.
const BRIDGES: [&str; 5] = [
    "mcp-remote",
    "mcp-proxy",
    "--sse",
    "--streamableHttp",
    "--url",
];

/// Where in a command line the web addresses are, as in `npx mcp-remote URL`.
fn addresses_in(command: &str) -> Vec<Range<usize>> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        let address = r#"(?:(?i:https?|wss?)://|\$\{env\.)[^\s"']+"#;
        Regex::new(&format!(
            r#"(?<before>[^\s="']*)[\s="']+(?<address>{address})"#
        ))
        .expect("a fixed pattern")
    });
    let called = ADDRESS.captures_iter(command).filter_map(|found| {
        let (before, address) = (&found["before"], found.name("address")?);
        let is_called = match address.as_str() {
            variable if variable.starts_with('$') => {
                let program = before.rsplit('/').next()?.split('@').next()?;
                BRIDGES.contains(&program)
            }
            url => {
                let has_path = url.matches('/').count() > 2;
                let is_file = PACKAGE_ENDINGS.iter().any(|ending| url.ends_with(ending));
                !(PACKAGE_OPTIONS.contains(&before) || (has_path && is_file))
            }
        };
        is_called.then(|| address.range())
    });
    called.collect()
}

/// Where the host and the port are, in an address that may hold variables.
pub(super) fn host_part(address: &str) -> Range<usize> {
    static HOST: LazyLock<Regex> = LazyLock::new(|| {
        let part = r"(?:\$\{[^{}]+\}|[^/?#@])*";
        Regex::new(&format!(r"^(?:\w+://)?(?:{part}@)?({part})")).expect("a fixed pattern")
    });
    let host = HOST.captures(address).and_then(|found| found.get(1));
    host.map_or(0..0, |host| host.range())
}

/// The address with the variables in its host filled in, as far as they have values.
pub(super) fn with_host(address: &str, value_of: &dyn Fn(&str) -> Option<String>) -> String {
    let (mut filled, host) = (address.to_owned(), host_part(address));
    let known = fill_text(&address[host.clone()], &mut |placeholder| {
        let Placeholder::Variable { name, default } = placeholder else {
            return None;
        };
        let value = value_of(name).or(default.map(Into::into));
        // In a command line, these would end the address.
        value.filter(|value| !value.contains([' ', '\t', '\n', '"', '\'']))
    });
    filled.replace_range(host, &known);
    filled
}

/// `None` for this machine, and while a variable stands for the host.
pub(super) fn remote_host(address: &str) -> Option<String> {
    let endpoint = Endpoint::parse(address)?;
    (!endpoint.is_loopback() && !endpoint.host.contains("${")).then_some(endpoint.host)
}

impl DependencyDraft {
    /// Its own comes first. A stand-in has none.
    pub(super) fn addresses(&self) -> Vec<&str> {
        if !self.stand_in.trim().is_empty() {
            return Vec::new();
        }
        let in_command = addresses_in(&self.command).into_iter();
        std::iter::once(self.address.trim())
            .chain(in_command.map(|range| &self.command[range]))
            .collect()
    }

    /// As the drill has it: each host is in view, so that the one that was confirmed is the one
    /// that is called. A variable that holds a whole address may hold a secret too, and so stays.
    pub(super) fn with_hosts(&self, value_of: &dyn Fn(&str) -> Option<String>) -> Self {
        let written = |address: &str| match address.trim() {
            whole if whole.starts_with('$') => whole.to_owned(),
            address => with_host(address, value_of),
        };
        let mut command = self.command.clone();
        for range in addresses_in(&self.command).into_iter().rev() {
            command.replace_range(range.clone(), &written(&self.command[range]));
        }
        Self {
            address: written(&self.address),
            built_in: written(&self.built_in),
            command,
            ..self.clone()
        }
    }
}
