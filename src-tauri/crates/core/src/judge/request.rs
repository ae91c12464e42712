//! What a call asks for, and whether two calls ask for the same thing.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::drill::{ArgumentPath, Arguments, plain, same_value};

/// A time, or a random id.
static STAMP: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)\d\d:\d\d:\d\d|^1\d{9}(\d{3})*(\.\d+)?$|[0-9a-fA-F]{8}-?[0-9a-fA-F]{4}-?[0-9a-fA-F]{4}")
        .expect("a fixed pattern")
});
/// A larger number is more likely an id or an amount than a count of attempts.
const MOST_ATTEMPTS: u64 = 100;

#[derive(Clone, Default)]
pub(crate) struct Request {
    /// The same for requests that ask for the same thing.
    pub fingerprint: u64,
    /// The method and path of an HTTP request.
    pub(super) route: Option<String>,
    pub(super) arguments: Arguments,
}

impl Request {
    /// `opaque` tells apart requests whose arguments could not be read.
    pub(crate) fn new(route: Option<&str>, arguments: Arguments, opaque: Option<u64>) -> Self {
        let fingerprint = match &arguments.fields {
            Value::Object(fields) => {
                let lasting = fields.iter().filter(|(name, _)| !is_volatile(name));
                hash((route, opaque, lasting.collect::<BTreeMap<_, _>>()))
            }
            other => hash((route, opaque, other)),
        };
        Self {
            fingerprint,
            route: route.map(String::from),
            arguments,
        }
    }

    pub(super) fn without(&self, ignored: &[ArgumentPath]) -> Self {
        let mut arguments = self.arguments.clone();
        ignored.iter().for_each(|path| path.remove(&mut arguments));
        let opaque = arguments.unparsed.then_some(self.fingerprint);
        Self::new(self.route.as_deref(), arguments, opaque)
    }

    pub(crate) fn idempotency_key(&self) -> Option<u64> {
        fn within(value: &Value) -> Option<u64> {
            value
                .as_object()?
                .iter()
                .find_map(|(name, value)| match value {
                    Value::Null | Value::Bool(_) => None,
                    key if is_idempotency_key(name) && key != "" => Some(hash(plain(key))),
                    nested => within(nested),
                })
        }
        let mut headers = self.arguments.headers.iter();
        let in_header = headers.find(|(name, key)| is_idempotency_key(name) && !key.is_empty());
        in_header
            .map(|(_, key)| hash(key))
            .or_else(|| within(&self.arguments.fields))
    }

    /// The arguments in which `later` differs, unless it plainly asks for something else: it is at
    /// another address, or shares no value with this one and differs by more than stamps.
    pub fn may_be_repeated_by(&self, later: &Self) -> Option<Vec<String>> {
        if self.fingerprint == later.fingerprint {
            return Some(vec![]);
        }
        if self.route != later.route {
            return None;
        }
        if self.arguments.unparsed || later.arguments.unparsed {
            return Some(vec!["body".into()]);
        }
        let (before, after) = (
            leaves(&self.arguments.fields),
            leaves(&later.arguments.fields),
        );
        let differing = differing(&before, &after);
        let shares_a_value = before.keys().any(|path| !differing.contains(path));
        let is_reworded = |path: &String| before.get(path).is_some_and(|value| value.contains(' '));
        let may_be = shares_a_value
            || differing
                .iter()
                .all(|path| is_made_anew(path, &before, &after) || is_reworded(path));
        may_be.then_some(differing)
    }

    /// Whether `later` differs only in times, random ids and counts of attempts.
    pub fn is_restamped_as(&self, later: &Self) -> bool {
        let (before, after) = (
            leaves(&self.arguments.fields),
            leaves(&later.arguments.fields),
        );
        let differing = differing(&before, &after);
        // A number that counts up and is all that is asked for is an id.
        let is_all = |path: &String| {
            before.len() == 1 && before.get(path).is_some_and(|value| !is_stamp(value))
        };
        !(self.arguments.unparsed || later.arguments.unparsed)
            && self.route == later.route
            && differing
                .iter()
                .all(|path| is_made_anew(path, &before, &after) && !is_all(path))
    }

    /// The short values by which an answer could name what was asked for.
    pub(super) fn names(&self) -> BTreeSet<String> {
        let in_route = self
            .route
            .iter()
            .flat_map(|route| route.split('/'))
            .map(String::from);
        let values = leaves(&self.arguments.fields).into_values().chain(in_route);
        values
            .filter(|value| (1..64).contains(&value.len()))
            .collect()
    }
}

fn differing(before: &Leaves, after: &Leaves) -> Vec<String> {
    let paths: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let differs = |path: &&String| match (before.get(*path), after.get(*path)) {
        (Some(one), Some(other)) => !same_value(one, other),
        _ => true,
    };
    paths.into_iter().filter(differs).cloned().collect()
}

fn is_made_anew(path: &str, before: &Leaves, after: &Leaves) -> bool {
    let (Some(one), Some(other)) = (before.get(path), after.get(path)) else {
        return true;
    };
    let numbers = one.parse::<u64>().ok().zip(other.parse::<u64>().ok());
    let counts_up = numbers.is_some_and(|(one, other)| one < MOST_ATTEMPTS && other == one + 1);
    counts_up || (is_stamp(one) && is_stamp(other))
}

pub(super) fn is_stamp(value: &str) -> bool {
    STAMP.is_match(value)
}

/// Each value by its path, as text.
pub(super) type Leaves = BTreeMap<String, String>;

/// Leaves out what is made anew for each request.
pub(super) fn leaves(value: &Value) -> Leaves {
    fn gather(value: &Value, path: String, found: &mut Leaves) {
        match value {
            Value::Null => {}
            Value::Object(fields) => {
                for (name, field) in fields.iter().filter(|(name, _)| !is_volatile(name)) {
                    let dot = if path.is_empty() { "" } else { "." };
                    gather(field, format!("{path}{dot}{name}"), found);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    gather(item, format!("{path}[{index}]"), found);
                }
            }
            leaf => drop(found.insert(path, plain(leaf).into())),
        }
    }
    let mut found = Leaves::new();
    gather(value, String::new(), &mut found);
    found
}

pub(super) fn is_idempotency_key(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    // The last two are what AWS calls it.
    ["idempoten", "dedup", "clienttoken", "clientrequesttoken"]
        .iter()
        .any(|word| name.contains(word))
}

/// An argument that is made anew for each request, and does not change what is asked.
pub(crate) fn is_volatile(name: &str) -> bool {
    let made_anew = [
        "nonce",
        "timestamp",
        "requestid",
        "traceid",
        "correlationid",
        "meta",
    ];
    let letters = || name.chars().filter(|letter| letter.is_alphanumeric());
    let is_spelled = |word: &str| {
        letters()
            .map(|letter| letter.to_ascii_lowercase())
            .eq(word.chars())
    };
    is_idempotency_key(name) || made_anew.into_iter().any(is_spelled)
}

pub(crate) fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
