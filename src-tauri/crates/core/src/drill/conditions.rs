//! The values that `with`, `equal`, `when` and `failed_when` ask for.

use std::collections::BTreeMap;
use std::fmt;

use regex::Regex;
use serde_json::Value;

use super::{ArgumentPath, ArgumentValues, Arguments, field_path, pattern, plain, same_value};

/// A value, `{ $not: VALUE }` or `{ $matches: PATTERN }`.
#[derive(Clone, Debug)]
pub enum Wanted {
    Same(String),
    Not(Box<Wanted>),
    Matches(Regex),
}

impl Wanted {
    pub fn new(value: &Value) -> Result<Self, String> {
        let only_key = value
            .as_object()
            .filter(|fields| fields.len() == 1)
            .into_iter()
            .flatten()
            .next();
        match only_key.map(|(key, inner)| (key.as_str(), inner)) {
            Some(("$not", inner)) => Ok(Self::Not(Self::new(inner)?.into())),
            Some(("$matches", inner)) => pattern(&plain(inner)).map(Self::Matches),
            _ => Ok(Self::Same(plain(value).into())),
        }
    }

    /// From a value of [`ArgumentValues`], which keeps each as text.
    pub fn parse(text: &str) -> Result<Self, String> {
        let value = serde_json::from_str(text).ok().filter(Value::is_object);
        Self::new(&value.unwrap_or_else(|| text.into()))
    }

    pub fn fits(&self, value: &str) -> bool {
        match self {
            Self::Same(wanted) => same_value(value, wanted),
            // A null says no more than a field that is left out.
            Self::Not(wanted) => value != "null" && !wanted.fits(value),
            Self::Matches(pattern) => value != "null" && pattern.is_match(value),
        }
    }
}

/// What follows the argument's name in a sentence.
impl fmt::Display for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Same(value) => write!(f, "= {value}"),
            Self::Matches(pattern) => write!(f, "matching /{pattern}/"),
            Self::Not(wanted) => match &**wanted {
                Self::Same(value) => write!(f, "other than {value}"),
                wanted => write!(f, "not {wanted}"),
            },
        }
    }
}

/// Arguments, each with the value that it must have. One that is absent fits nothing.
#[derive(Clone, Debug, Default)]
pub struct Conditions(pub Vec<(ArgumentPath, Wanted)>);

impl Conditions {
    /// A fault's `when`, or a dependency's `failed_when`.
    pub fn new(values: &BTreeMap<String, Value>) -> Result<Self, String> {
        let one = |(path, value): (&String, _)| {
            Ok((
                ArgumentPath::parse_with(path, field_path)?,
                Wanted::new(value)?,
            ))
        };
        values.iter().map(one).collect::<Result<_, _>>().map(Self)
    }

    /// A check's `with` or `equal`.
    pub fn of_check(values: &Option<ArgumentValues>) -> Result<Self, String> {
        let one = |(path, value): (&String, &String)| {
            Ok((ArgumentPath::parse(path)?, Wanted::parse(value)?))
        };
        ArgumentValues::each(values)
            .map(one)
            .collect::<Result<_, _>>()
            .map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The headers that they name, in lower case.
    pub fn headers(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(path, _)| path.header())
    }

    /// Where a path names several values, one that fits is enough.
    pub fn fit(&self, arguments: &Arguments) -> bool {
        let fits = |(path, wanted): &(ArgumentPath, Wanted)| {
            path.values(arguments)
                .iter()
                .any(|value| wanted.fits(value))
        };
        self.0.iter().all(fits)
    }

    /// `order = 7`, for each.
    pub fn phrases(&self) -> impl Iterator<Item = String> {
        self.0
            .iter()
            .map(|(path, wanted)| format!("{} {wanted}", path.written))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_compared_negated_or_matched() {
        let reply = Arguments::from(
            json!({"code": 7, "error": null, "items": [{"sku": "a"}, {"sku": "b"}]}),
        );
        for (values, fits) in [
            (json!({"$.code": "7"}), true),
            (json!({"code": {"$not": 0}}), true),
            (json!({"code": {"$not": 7}}), false),
            (json!({"absent": {"$not": 0}}), false),
            (json!({"error": {"$not": ""}}), false),
            (json!({"error": null}), true),
            (json!({"code": {"$not": null}}), true),
            (json!({"$.items[*].sku": {"$matches": "^b"}}), true),
            (json!({"code": {"$not": {"$matches": "^7$"}}}), false),
        ] {
            let conditions = Conditions::new(&serde_json::from_value(values.clone()).unwrap());
            assert_eq!(conditions.unwrap().fit(&reply), fits, "{values}");
        }
        assert!(Wanted::new(&json!({"$matches": "("})).is_err());
    }
}
