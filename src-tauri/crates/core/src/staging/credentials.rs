//! Credentials whose very form says that they are live.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use regex::bytes::Regex;

use crate::drill::{Environment, Tier};

/// How each begins, and what it is. Keys that look alike in test and in production cannot be listed.
const WELL_KNOWN: &[(&str, &str)] = &[
    ("sk_live_", "a live secret key (Stripe and others)"),
    ("rk_live_", "a live restricted key (Stripe)"),
    ("rzp_live_", "a live key (Razorpay)"),
    ("shippo_live_", "a live token (Shippo)"),
    ("pdl_live_apikey_", "a live key (Paddle)"),
    ("access_token$production$", "a production token (Braintree)"),
    ("access-production-", "a production token (Plaid)"),
];

static KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    let starts: Vec<_> = WELL_KNOWN
        .iter()
        .map(|(start, _)| regex::escape(start))
        .collect();
    Regex::new(&format!("(?-u)(?:{})[[:alnum:]]", starts.join("|"))).expect("a valid pattern")
});

/// Stripe's own examples send the key this way.
static BASIC: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)basic +([a-z0-9+/]{8,4096})").expect("a valid pattern"));

/// A part of all that those two match. Nearly no text has any, so one search does for both.
static HINT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?-u)_live_|production|(?i:sic )").expect("a valid pattern"));

#[derive(Clone, Debug)]
pub struct LiveCredentials {
    /// `None` in production, where live credentials belong.
    own: Option<Vec<Regex>>,
}

impl LiveCredentials {
    pub fn new(environment: &Environment) -> Self {
        let own = environment
            .live_credentials
            .iter()
            .filter_map(|pattern| Regex::new(pattern).ok());
        Self {
            own: (environment.tier != Tier::Production).then(|| own.collect()),
        }
    }

    pub fn is_looking(&self) -> bool {
        self.own.is_some()
    }

    /// What kind of credential the text holds. Never its value, nor the pattern, which may be one.
    pub fn find(&self, text: &[u8]) -> Option<String> {
        let own = self.own.as_ref()?;
        let by_pattern = |text: &[u8]| {
            let number = own.iter().position(|pattern| pattern.is_match(text))? + 1;
            Some(format!(
                "a live credential (pattern {number} of `environment.live_credentials`)"
            ))
        };
        if !HINT.is_match(text) {
            return by_pattern(text);
        }
        let find = |text: &[u8]| {
            well_known(text)
                .map(String::from)
                .or_else(|| by_pattern(text))
        };
        let mut encoded = BASIC.captures_iter(text);
        find(text)
            .or_else(|| encoded.find_map(|found| find(&STANDARD_NO_PAD.decode(&found[1]).ok()?)))
    }
}

fn well_known(text: &[u8]) -> Option<&'static str> {
    // `task_live_feed` is no key, but one may follow an escape such as `\n` or `%3D`.
    let starts_a_word = |before: &[u8]| match before {
        [.., b'\\', _] | [.., b'%', _, _] | [] => true,
        [.., last] => !last.is_ascii_alphabetic(),
    };
    let found = KNOWN
        .find_iter(text)
        .find(|found| starts_a_word(&text[..found.start()]))?
        .as_bytes();
    WELL_KNOWN
        .iter()
        .find(|(start, _)| found.starts_with(start.as_bytes()))
        .map(|(_, kind)| *kind)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_well_known_credential_is_found() {
        let credentials = LiveCredentials { own: Some(vec![]) };
        for (start, kind) in WELL_KNOWN {
            let key = format!("{start}4eC39HqL");
            let encoded = format!("BASIC {}", STANDARD_NO_PAD.encode(&key));
            for text in [key, encoded] {
                assert_eq!(credentials.find(text.as_bytes()).as_deref(), Some(*kind));
            }
        }
    }
}
