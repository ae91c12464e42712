//! Whether a function in the agent and a call on the wire are evidently one action.

use drillbook_core::drill::Arguments;
use drillbook_core::run::Call;
use heck::ToSnakeCase;
use serde_json::Value;

/// Words that nearly any two names could share.
const COMMON_WORDS: &[&str] = &[
    "get", "list", "create", "update", "set", "add", "post", "put", "new", "run", "call", "make",
    "fetch", "api", "tool", "mcp", "the", "for", "and", "all",
];
const MOST_VALUES: usize = 128;
/// A shorter value, such as `1`, turns up anywhere, and counts only under the same key.
const TELLING_LENGTH: usize = 3;

/// A call, as far as it can be compared with another.
pub struct Action {
    dependency: String,
    name: String,
    words: Vec<String>,
    /// Each plain value in its arguments, after its key, in lower case.
    values: Vec<(String, String)>,
}

/// The better match is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Likeness {
    /// How alike the names are, unless the arguments contradict each other.
    unopposed_name: Name,
    shared_values: usize,
    name: Name,
    /// Both have arguments, and no value in common.
    is_apart: std::cmp::Reverse<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Name {
    Unrelated,
    SharesWord,
    /// The tool's name, after some prefix.
    Prefixed,
    /// The tool's name, alone or after its server's.
    Same,
}

impl Action {
    pub fn of(call: &Call) -> Self {
        let name = call.tool.clone().unwrap_or_default();
        let route = call.route.as_deref().unwrap_or_default();
        let words = format!("{name} {route}").to_snake_case();
        let words = words
            .split('_')
            .filter(|word| word.len() > 2 && !COMMON_WORDS.contains(word));
        let (arguments, mut values) = (Arguments::of(call), Vec::new());
        gather("", &arguments.fields, &mut values);
        if arguments.unparsed {
            values.push((String::new(), call.request.to_lowercase()));
        }
        Self {
            dependency: call.dependency.clone(),
            words: words.map(str::to_owned).collect(),
            name,
            values,
        }
    }

    /// How like this function `wire` is. `route` may hold its values too.
    pub fn likeness(&self, wire: &Self, route: &str) -> Likeness {
        let route = route.to_lowercase();
        let is_shared = |(key, value): &&(String, String)| {
            route.split('/').any(|segment| segment == value)
                || wire
                    .values
                    .iter()
                    .any(|(wire_key, wire_value)| match value.len() {
                        TELLING_LENGTH.. => holds(wire_value, value),
                        _ => (wire_key, wire_value) == (key, value),
                    })
        };
        let shared_values = self.values.iter().filter(is_shared).count();
        let is_apart = shared_values == 0 && !self.values.is_empty() && !wire.values.is_empty();
        let name = self.name_beside(wire);
        Likeness {
            unopposed_name: if is_apart { Name::Unrelated } else { name },
            shared_values,
            name,
            is_apart: std::cmp::Reverse(is_apart),
        }
    }

    fn name_beside(&self, wire: &Self) -> Name {
        let is_akin = |word: &String| {
            let mut others = wire.words.iter();
            others.any(|other| other.starts_with(word) || word.starts_with(other))
        };
        match tails(&self.name).any(|tail| tail == wire.name && !tail.is_empty()) {
            true if self.name == wire.name || self.name.contains(&wire.dependency) => Name::Same,
            true => Name::Prefixed,
            false if self.words.iter().any(is_akin) => Name::SharesWord,
            false => Name::Unrelated,
        }
    }
}

impl Likeness {
    /// With no other function open, it is enough that nothing speaks against it.
    pub fn is_evident(self, is_alone: bool) -> bool {
        self.name > Name::Unrelated || self.shared_values > 0 || (is_alone && !self.is_apart.0)
    }

    /// The function is only the model's name for the tool.
    pub fn is_alias(self) -> bool {
        self.unopposed_name >= Name::Prefixed
    }
}

/// The name, and what is left of it after each prefix. Frameworks put a server's name before its
/// tools'.
pub fn tails(name: &str) -> impl Iterator<Item = &str> {
    let separators = name.match_indices(['_', '.', '-']);
    std::iter::once(name).chain(separators.map(|(at, _)| &name[at + 1..]))
}

/// Whether `text` has `value` in it, and not as part of a longer word or number.
fn holds(text: &str, value: &str) -> bool {
    text.match_indices(value).any(|(at, _)| {
        !text[..at].ends_with(char::is_alphanumeric)
            && !text[at + value.len()..].starts_with(char::is_alphanumeric)
    })
}

fn gather(key: &str, value: &Value, values: &mut Vec<(String, String)>) {
    match value {
        _ if values.len() >= MOST_VALUES => {}
        Value::Array(items) => items.iter().for_each(|item| gather(key, item, values)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, field)| gather(key, field, values)),
        Value::Null | Value::Bool(_) => {}
        plain if plain == "" => {}
        plain => values.push((
            key.to_snake_case(),
            crate::form::words(plain).to_lowercase(),
        )),
    }
}
