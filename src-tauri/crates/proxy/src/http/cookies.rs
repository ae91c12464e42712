//! Cookies that the agent would send back to the upstream, but not to the proxy's address.

use http::header::{Entry, SET_COOKIE};
use http::{HeaderMap, HeaderValue};
use url::Url;

/// Takes out the `Secure` and the `Domain` that `upstream` meets and `at_proxy` does not.
pub fn readdress(headers: &mut HeaderMap, upstream: &Url, at_proxy: impl FnOnce() -> String) {
    let Entry::Occupied(mut cookies) = headers.entry(SET_COOKIE) else {
        return;
    };
    let Ok(at_proxy) = Url::parse(&at_proxy()) else {
        return;
    };
    let stays = |attribute: &&str| meets(&at_proxy, attribute) || !meets(upstream, attribute);
    for cookie in cookies.iter_mut() {
        let Ok(text) = cookie.to_str() else { continue };
        let mut parts = text.split(';');
        let kept = Vec::from_iter(parts.next().into_iter().chain(parts.filter(stays)));
        if let Ok(changed) = HeaderValue::from_str(&kept.join(";")) {
            *cookie = changed;
        }
    }
}

fn meets(address: &Url, attribute: &str) -> bool {
    let attribute = attribute.to_lowercase();
    let (name, value) = attribute.split_once('=').unwrap_or((&attribute, ""));
    match name.trim() {
        "secure" => address.scheme() == "https",
        "domain" => format!(".{}", address.host_str().unwrap_or_default())
            .ends_with(&format!(".{}", value.trim().trim_start_matches('.'))),
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cookie_loses_only_what_would_keep_it_from_the_proxy() {
        let set = "secure=1; Path=/; SECURE; Domain=.shop.test";
        for (upstream, at_proxy, got) in [
            (
                "https://a.shop.test",
                "http://127.0.0.1:1",
                "secure=1; Path=/",
            ),
            (
                "https://a.shop.test",
                "https://pay.test",
                "secure=1; Path=/; SECURE",
            ),
            ("https://a.shop.test", "https://b.shop.test", set),
            ("http://other.test", "http://127.0.0.1:1", set),
        ] {
            let mut headers = HeaderMap::from_iter([(SET_COOKIE, HeaderValue::from_static(set))]);
            readdress(&mut headers, &upstream.parse().unwrap(), || at_proxy.into());
            assert_eq!(headers[SET_COOKIE], got, "{upstream} {at_proxy}");
        }
    }
}
