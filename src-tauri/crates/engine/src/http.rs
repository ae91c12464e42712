//! What the engine's own HTTP requests have in common.

pub(crate) use drillbook_runner::http::cause;
use drillbook_runner::http::client;
use url::{Host, Url};

/// As [`client`], through the system's proxy unless `url` is on this machine.
pub(crate) fn client_for(url: &str) -> reqwest::ClientBuilder {
    if Url::parse(url).is_ok_and(|url| is_loopback(&url)) {
        client().no_proxy()
    } else {
        client()
    }
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}
