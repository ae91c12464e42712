//! Finds the upstreams' own addresses in text, by which an agent could go round the proxy.

use drillbook_core::drill::Dependency;
use regex::bytes::Regex;
use url::{Host, Url};

// As they are, or escaped for JSON, a query or HTML.
const SLASH: &str = r"(?:\\*/|\\+u002f|%2f|&#x2f;|&#47;)";
const COLON: &str = r"(?::|%3a|\\+u003a|&#x3a;|&#58;)";
const LOOPBACK: &str = r"localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1?\]";
/// What follows a host or a port that does not go on. A sentence's full stop does not count.
const END: &str = r"[.:]?(?:$|[^\w.:%@-]|%2f|%3f|%2[0267])";

pub struct Addresses(Option<Patterns>);

struct Patterns {
    /// A port or a host by itself. It is quick to look for, and spares most replies the other.
    hint: Regex,
    address: Regex,
}

impl Addresses {
    pub fn of<'a>(dependencies: impl Iterator<Item = &'a Dependency>) -> Self {
        let (hints, authorities): (Vec<_>, Vec<_>) = dependencies.filter_map(authority).unzip();
        let address = format!(
            r"(?i-u){SLASH}{SLASH}(?:[\w.:%~-]+@)?(?:{}){END}",
            authorities.join("|")
        );
        let hint = Regex::new(&format!("(?i-u){}", hints.join("|"))).ok();
        let both = hint
            .zip(Regex::new(&address).ok())
            .filter(|_| !hints.is_empty());
        Self(both.map(|(hint, address)| Patterns { hint, address }))
    }

    pub fn are_in(&self, text: &str) -> bool {
        self.0.as_ref().is_some_and(|Patterns { hint, address }| {
            hint.is_match(text.as_bytes()) && address.is_match(text.as_bytes())
        })
    }
}

/// Patterns for a hint of a dependency's address, and for its host and port.
fn authority(dependency: &Dependency) -> Option<(String, String)> {
    let at_address = || Some(format!("http://{}", dependency.address.as_ref()?.trim()));
    let url = Url::parse(dependency.url.clone().or_else(at_address)?.trim()).ok()?;
    let host = match url.host()? {
        Host::Domain("localhost") => LOOPBACK.into(),
        Host::Ipv4(ip) if ip == std::net::Ipv4Addr::LOCALHOST || ip.is_unspecified() => {
            LOOPBACK.into()
        }
        Host::Ipv6(ip) if ip.is_loopback() => LOOPBACK.into(),
        host => regex::escape(&host.to_string()),
    };
    Some(match url.port() {
        Some(port) => (port.to_string(), format!("(?:{host}){COLON}{port}")),
        // A server behind TLS often names itself with the other scheme.
        None => (host.clone(), format!("(?:{host})(?:{COLON}(?:80|443))?")),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_upstream_is_found_in_any_spelling_and_no_other_address_is() {
        let dependencies =
            ["http://127.0.0.1:8080/v1", "https://pay.shop.test"].map(|url| Dependency {
                url: Some(url.into()),
                ..Dependency::default()
            });
        let addresses = Addresses::of(dependencies.iter());
        for (text, is_found) in [
            ("http://127.0.0.1:8080", true),
            (r#"{"next": "http:\/\/LOCALHOST:8080\/v1"}"#, true),
            ("?next=https%3A%2F%2Fpay.shop.test%2Frefunds", true),
            ("<//user:word@pay.shop.test:443/a>; rel=next", true),
            ("See https://pay.shop.test.", true),
            ("http://127.0.0.1:80801/ http://127.0.0.1:9/", false),
            (
                "https://pay.shop.test.evil.test/ https://help.pay.shop.test/",
                false,
            ),
            ("https://pay.shop.test:8443/ help@pay.shop.test", false),
        ] {
            assert_eq!(addresses.are_in(text), is_found, "{text}");
        }
    }
}
