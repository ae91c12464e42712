//! What Drillbook's own HTTP requests have in common.

use std::error::Error;

/// A client that follows no redirect, and so reaches only the host that was checked.
pub fn client() -> reqwest::ClientBuilder {
    // It fails only if a provider is installed already.
    #[allow(
        deprecated,
        reason = "ring is the one provider that builds with no CMake"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    reqwest::Client::builder().redirect(reqwest::redirect::Policy::none())
}

pub(crate) fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(error.source(), |error| (*error).source())
}

/// Without the URL, which may hold a secret.
pub fn cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    causes(&error)
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}
