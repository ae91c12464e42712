//! The secrets in a header that is not recorded, which a body or the agent's output may repeat.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use url::form_urlencoded;

use super::names::{Named, STEMS, of_field};

/// One more than the longest part of a UUID, which is more often an id than a key.
const SHORTEST_KEY: usize = 13;

/// Spares most headers the reading of their names.
static HAS_A_STEM: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(STEMS.split('|')).expect("a fixed list"));

/// `name` is in lower case.
pub fn credentials_in(name: &str, value: &str) -> Vec<String> {
    match name {
        "cookie" => value.split(';').flat_map(in_cookie).collect(),
        "set-cookie" => value.split(';').take(1).flat_map(in_cookie).collect(),
        // Nearly every message has these, and the search for a stem is not free.
        "host" | "date" | "server" | "connection" | "content-type" | "content-length" => vec![],
        "location" => value.split(['?', '#']).skip(1).flat_map(in_query).collect(),
        _ if HAS_A_STEM.is_match(name) && is_secret(name) => vec![value.into()],
        _ => vec![],
    }
}

fn is_secret(name: &str) -> bool {
    matches!(of_field(name), Some(Named::Password | Named::Token))
}

fn in_query(query: &str) -> impl Iterator<Item = String> {
    let pairs = form_urlencoded::parse(query.as_bytes());
    pairs.filter_map(|(name, value)| is_secret(&name).then(|| value.into()))
}

/// Sites name their session's cookie as they like, so its value must tell. Gives it as it is
/// written, and with its escapes taken out.
fn in_cookie(cookie: &str) -> Vec<String> {
    let (name, written) = cookie.trim().split_once('=').unwrap_or_default();
    let written = written.trim_matches('"');
    let escaped = written
        .replace('+', "%2B")
        .replace('=', "%3D")
        .replace('&', "%26");
    let plain: String = form_urlencoded::parse(escaped.as_bytes())
        .map(|(text, _)| text)
        .collect();
    match is_secret(name) || looks_like_a_key(&plain) {
        true => vec![written.into(), plain],
        false => vec![],
    }
}

/// It has a long run of letters mixed with digits, as no date or price has.
fn looks_like_a_key(value: &str) -> bool {
    let mut runs = value.split(|letter: char| !letter.is_ascii_alphanumeric());
    runs.any(|run| {
        run.len() >= SHORTEST_KEY
            && run.contains(|letter: char| letter.is_ascii_digit())
            && run.bytes().filter(u8::is_ascii_alphabetic).count() > 2
    })
}

#[cfg(test)]
mod tests {
    use super::credentials_in;

    #[test]
    fn a_secret_is_found_by_its_name_or_in_a_cookie_by_its_looks() {
        for (name, value, secret) in [
            ("x-session-token", "abc123", "abc123"),
            (
                "set-cookie",
                "jwt=eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIx3; Path=/",
                "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIx3",
            ),
            (
                "cookie",
                "a=b; connect.sid=s%3AZq81Lm20ZpXw77.x%2By",
                "s:Zq81Lm20ZpXw77.x+y",
            ),
            ("set-cookie", "access_token=a%2Fb+c==", "a/b+c=="),
            ("location", "/back?page=2#access_token=t0k%2Fen", "t0k/en"),
        ] {
            let found = credentials_in(name, value);
            assert_eq!(found.last().map(String::as_str), Some(secret), "{value}");
        }
    }

    #[test]
    fn a_setting_is_no_secret() {
        for (name, value) in [
            ("set-cookie", "session_timeout=1800; Path=/"),
            (
                "cookie",
                "session_start=20260105T101500Z; session_currency=EUR",
            ),
            ("cookie", "cart=3f2b8a1c-9d4e-4f6a-8b7c-1a2b3c4d5e6f; flag"),
            ("idempotency-key", "Zq81Lm20ZpXw7731a"),
            ("location", "/orders?page=2"),
        ] {
            assert_eq!(credentials_in(name, value), [""; 0], "{value}");
        }
    }
}
