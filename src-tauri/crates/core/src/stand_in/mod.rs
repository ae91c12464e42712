//! Making a stand-in's entries: from real traffic, from a description, or from an unanswered call.

mod draft;
mod file;
mod recording;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

pub use draft::draft;
pub use file::{read, to_yaml, with_remedy};
pub use recording::{Recorded, Tape, Taped, conversation_digest};

use crate::drill::{Arguments, Dependency, FILL_IN, StandInEntry};
use crate::judge::is_volatile;
use crate::redact::REDACTED;
use crate::run::{Call, Remedy};

/// A longer value is prose, which a model words anew each time.
const LONGEST_VALUE: usize = 80;
const MOST_CONDITIONS: usize = 8;

/// The request's idempotency key, by the names that the judge knows.
pub fn idempotency_key(arguments: &Arguments) -> Option<u64> {
    crate::judge::Request::new(None, arguments.clone(), None).idempotency_key()
}

/// What adds an entry for a call that the stand-in had no answer for.
pub(crate) fn remedy_for(call: &Call, dependency: &Dependency) -> Option<Remedy> {
    // What a model would have said is for a recording to find out.
    if call.model.is_some() {
        return None;
    }
    let entry = StandInEntry {
        reply: Some(FILL_IN.into()),
        ..entry_for(call, dependency)
    };
    let name = entry.tool.as_ref().or(entry.route.as_ref())?;
    Some(Remedy::new(
        format!("The stand-in has an entry for {name}, to fill in"),
        &["dependencies", &call.dependency, "stand_in"],
        serde_json::to_value([&entry]).ok()?,
    ))
}

/// An entry that fits calls like this one, with no answer yet.
fn entry_for(call: &Call, dependency: &Dependency) -> StandInEntry {
    let tool = call
        .tool
        .clone()
        .filter(|_| !dependency.protocol.is_model());
    let pattern = tool.as_ref().and_then(|tool| dependency.tools.get(tool));
    let says_all = pattern.is_some_and(|pattern| !pattern.contains(['{', ':', '*']));
    let route = call.route.as_deref().filter(|_| !says_all);
    StandInEntry {
        route: route.map(|route| without_base(route, dependency)),
        when: Some(conditions(&Arguments::of(call).fields)).filter(|when| !when.is_empty()),
        tool,
        ..StandInEntry::default()
    }
}

/// The route less the path of the dependency's `url`, so that it fits with or without that url.
fn without_base(route: &str, dependency: &Dependency) -> String {
    let shortened = || {
        let (_, address) = dependency.url.as_ref()?.split_once("://")?;
        let base = address[address.find('/')?..].trim_end_matches('/');
        let (method, path) = route.split_once(' ')?;
        let rest = path.strip_prefix(base)?;
        rest.starts_with('/').then(|| format!("{method} {rest}"))
    };
    shortened().unwrap_or_else(|| route.into())
}

/// The arguments that say what is asked for, and would be the same in another pass.
fn conditions(arguments: &Value) -> BTreeMap<String, Value> {
    static MADE_ANEW: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)[0-9a-f]{8}-[0-9a-f]{4}-|[0-9a-f]{16}|\d{4}-\d\d-\d\d[T ]\d\d:|\b1\d{9,12}\b|\$\{")
            .expect("a fixed pattern")
    });
    fn gather(path: &str, value: &Value, found: &mut BTreeMap<String, Value>) {
        match value {
            Value::Object(fields) => {
                for (name, field) in fields.iter().filter(|(name, _)| !is_volatile(name)) {
                    let is_word = name.starts_with(|letter: char| letter.is_ascii_alphabetic())
                        && (name.chars())
                            .all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
                    match is_word {
                        true => gather(&format!("{path}.{name}"), field, found),
                        false => gather(&format!("{path}[{}]", Value::from(&**name)), field, found),
                    }
                }
            }
            Value::Null | Value::Array(_) => {}
            scalar => {
                let text = crate::drill::plain(scalar);
                let is_steady = text.len() <= LONGEST_VALUE
                    && !text.contains(REDACTED)
                    && !MADE_ANEW.is_match(&text);
                if is_steady
                    && found.len() < MOST_CONDITIONS
                    && crate::drill::field_path(path).is_ok()
                {
                    found.insert(path.into(), scalar.clone());
                }
            }
        }
    }
    let mut found = BTreeMap::new();
    if arguments.is_object() {
        gather("$", arguments, &mut found);
    }
    found
}
