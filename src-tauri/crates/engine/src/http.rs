//! What the engine's own HTTP requests have in common.

use std::error::Error;

use url::{Host, Url};

/// A client that follows no redirect, and so reaches only the host that was checked.
pub(crate) fn client() -> reqwest::ClientBuilder {
    // It fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring is the one provider that builds with no CMake"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}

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

pub(crate) fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |it| (*it).source())
}

/// Without the URL, which may hold a secret.
pub(crate) fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    causes(&error)
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
