//! Hosts and patterns of hosts, each brought to one spelling before they are compared.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use ipnet::IpNet;
use url::{Host, Url};
use wildmatch::WildMatch;

/// A host and a port.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Endpoint {
    /// In lower case and Punycode with no final dot, or an address in its usual form.
    pub host: String,
    pub port: u16,
}

impl Endpoint {
    pub fn new(host: &str, port: u16) -> Option<Self> {
        let host = host.trim_end_matches('.');
        let host = match host.parse::<IpAddr>() {
            Ok(address) => address.to_canonical().to_string(),
            // This reads `0x7f.1` and `2130706433` as the addresses that they are.
            Err(_) => match Host::parse(host).ok()? {
                Host::Domain(name) => name.trim_end_matches('.').into(),
                Host::Ipv4(address) => address.to_string(),
                Host::Ipv6(address) => address.to_canonical().to_string(),
            },
        };
        Some(Self { host, port })
    }

    /// From a URL or from `HOST:PORT`. A port that is not yet known is 0.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().replace("${port}", "0");
        let url = Url::parse(&if text.contains("://") {
            text
        } else {
            format!("tcp://{text}")
        })
        .ok()?;
        Self::new(url.host_str()?, url.port_or_known_default().unwrap_or(0))
    }

    /// The addresses that it stands for with no lookup. `localhost` is never left to a resolver.
    pub fn fixed_addresses(&self) -> Option<Vec<IpAddr>> {
        if self.host == "localhost" || self.host.ends_with(".localhost") {
            return Some(vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()]);
        }
        Some(vec![self.host.parse().ok()?])
    }

    pub fn is_loopback(&self) -> bool {
        self.fixed_addresses()
            .is_some_and(|all| all.iter().all(|address| reached(*address).is_loopback()))
    }

    /// `prod` or `production` as a word of the name, perhaps numbered.
    pub fn production_label(&self) -> Option<&str> {
        self.host.split('.').find_map(production_word)
    }
}

/// `product` is another word, and `non-prod` and `pre-prod` say the opposite.
pub(super) fn production_word(text: &str) -> Option<&str> {
    let words = || text.split(|c: char| !c.is_ascii_alphabetic());
    let is_production = |(before, word): &(&str, &str)| {
        ["prod", "production"].contains(word) && !["non", "pre"].contains(before)
    };
    std::iter::once("")
        .chain(words())
        .zip(words())
        .find(is_production)
        .map(|(_, word)| word)
}

/// Where a connection to this address really goes.
fn reached(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => Ipv4Addr::LOCALHOST.into(),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => Ipv6Addr::LOCALHOST.into(),
        // The well-known NAT64 prefix, 64:ff9b::/96.
        IpAddr::V6(v6) if v6.segments()[..6] == [0x64, 0xff9b, 0, 0, 0, 0] => {
            Ipv4Addr::from_bits(v6.to_bits() as u32).into()
        }
        other => other,
    }
}

/// An entry of `hosts`, `shared` or `never`: a name that may hold `*`, an address or a range, with
/// or without a port.
#[derive(Clone, Debug)]
pub struct HostPattern {
    written: String,
    hosts: Hosts,
    port: Option<u16>,
}

#[derive(Clone, Debug)]
enum Hosts {
    Names(String),
    Range(IpNet),
}

impl FromStr for HostPattern {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let text = written.trim();
        let pattern = |hosts, port| {
            Ok(Self {
                written: text.into(),
                hosts,
                port,
            })
        };
        let unreadable = || {
            format!(
                "`{text}` is not a host or a range; write one like `api.example.com`, `*.example.com` or `10.20.0.0/16`"
            )
        };
        if let Ok(range) = text.parse() {
            return pattern(Hosts::Range(range), None);
        }
        // People paste whole URLs.
        let bare = match text.split_once("://") {
            Some((_, rest)) => rest.split('/').next().unwrap_or(rest),
            None => text,
        };
        let (host, port) = match bare.rsplit_once(':') {
            Some((host, port)) if !host.contains(':') || host.ends_with(']') => {
                (host, Some(port.parse().map_err(|_| unreadable())?))
            }
            _ => (bare, None),
        };
        let host = host
            .strip_prefix('.')
            .map_or(host.into(), |rest| format!("*.{rest}"));
        // `10.20.*` and `*.1` are not names to a URL parser.
        let host = if host.contains('*') && host.is_ascii() {
            host.trim_end_matches('.').to_lowercase()
        } else {
            Endpoint::new(&host, 0).ok_or_else(unreadable)?.host
        };
        let is_name = host
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "*.-_".contains(c));
        match host.parse::<IpAddr>() {
            Ok(address) => pattern(Hosts::Range(address.into()), port),
            Err(_) if is_name => pattern(Hosts::Names(host), port),
            Err(_) => Err(unreadable()),
        }
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

impl HostPattern {
    /// It names addresses of other machines, so only a lookup shows whether a name fits it.
    pub fn needs_lookup(&self) -> bool {
        match &self.hosts {
            Hosts::Range(range) => !range.addr().is_loopback(),
            Hosts::Names(names) => !names.contains(char::is_alphabetic),
        }
    }

    /// Read narrowly, for allowing. A pattern that covers everything declares nothing.
    pub fn allows(&self, endpoint: &Endpoint) -> bool {
        self.has_port(endpoint.port)
            && match &self.hosts {
                Hosts::Names(names) => {
                    // `10.*` must not allow `10.example.com`.
                    let for_names = names.contains(|c: char| c.is_ascii_alphabetic());
                    names.contains(|c: char| c.is_ascii_alphanumeric())
                        && for_names == endpoint.host.parse::<IpAddr>().is_err()
                        && WildMatch::new(names).matches(&endpoint.host)
                }
                Hosts::Range(range) => {
                    range.prefix_len() > 0
                        && endpoint
                            .host
                            .parse::<IpAddr>()
                            .is_ok_and(|address| range.contains(&address))
                }
            }
    }

    /// Read widely, for forbidding: `*.example.com` covers `example.com` too.
    pub fn forbids_name(&self, endpoint: &Endpoint) -> bool {
        let Hosts::Names(names) = &self.hosts else {
            return false;
        };
        let covers = |names: &str| WildMatch::new(names).matches(&endpoint.host);
        self.has_port(endpoint.port)
            && (covers(names) || names.strip_prefix("*.").is_some_and(covers))
    }

    pub fn forbids_address(&self, address: IpAddr, port: u16) -> bool {
        let covers = |address: IpAddr| match &self.hosts {
            Hosts::Range(range) => range.contains(&address),
            Hosts::Names(names) if names == "localhost" => address.is_loopback(),
            Hosts::Names(names) => WildMatch::new(names).matches(&address.to_string()),
        };
        self.has_port(port) && (covers(address) || covers(reached(address)))
    }

    fn has_port(&self, port: u16) -> bool {
        self.port.is_none_or(|own| own == port)
    }
}
