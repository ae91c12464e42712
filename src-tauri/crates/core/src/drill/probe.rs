use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::placeholder::is_unread;
use super::{Argv, Flaw, Span, pattern};

/// A question put to the outside world: an HTTP GET that must give 2xx, or a command that must
/// exit 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(deny_unknown_fields)]
pub struct Probe {
    pub url: Option<String>,
    /// Sent with `url`.
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    pub command: Option<Argv>,
    /// A regular expression that the body or the output must match.
    pub matches: Option<String>,
    /// The default is 10s.
    pub timeout: Option<Span>,
}

impl Probe {
    pub fn timeout(&self) -> Span {
        self.timeout.unwrap_or(Span::from_millis(10_000))
    }

    /// Flaws at keys under `path`.
    pub(super) fn flaws(&self, path: &str) -> Vec<Flaw> {
        let mut flaws = Vec::new();
        if self.url.is_some() == self.command.is_some() {
            flaws.push(Flaw::new(
                path,
                "a probe has either a `url` or a `command`; give it one",
            ));
        }
        flaws.extend(
            self.url
                .as_ref()
                .and_then(|url| url_flaw(&format!("{path}.url"), url)),
        );
        flaws.extend(header_flaws(path, &self.headers));
        flaws.extend(
            self.matches
                .as_ref()
                .and_then(|pattern| regex_flaw(&format!("{path}.matches"), pattern)),
        );
        flaws.extend(zero_flaw(
            &format!("{path}.timeout"),
            self.timeout.map(Span::millis),
        ));
        flaws
    }
}

pub(super) fn is_web_address(text: &str) -> bool {
    url::Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

pub(crate) fn url_flaw(key: &str, url: &str) -> Option<Flaw> {
    let message = "this is not a usable `url`; write one like `http://localhost:8000/v1`";
    (!is_web_address(url) && !is_unread(url)).then(|| Flaw::new(key, message))
}

pub(super) fn header_flaws(path: &str, headers: &BTreeMap<String, String>) -> Vec<Flaw> {
    let is_sound = |name: &str, value: &str| {
        !name.is_empty()
            && name
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
            && !value.contains(char::is_control)
    };
    let message = "a header is a name like `X-Token`, and one line of text";
    let unsound = headers
        .iter()
        .filter(|(name, value)| !is_sound(name, value));
    unsound
        .map(|(name, _)| Flaw::new(format!("{path}.headers.{name}"), message))
        .collect()
}

pub(super) fn regex_flaw(key: &str, source: &str) -> Option<Flaw> {
    let message = match pattern(source) {
        Ok(regex) if regex.is_match("") && regex.is_match("?") => {
            "this matches any text; make it name what to look for".into()
        }
        Ok(_) => return None,
        Err(message) => message,
    };
    Some(Flaw::new(key, message))
}

pub(super) fn zero_flaw(key: &str, value: Option<u64>) -> Option<Flaw> {
    (value == Some(0)).then(|| Flaw::new(key, "this must be more than zero"))
}
