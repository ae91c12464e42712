//! Naming an argument of a call, and comparing its value.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use serde_json_path::JsonPath;

use super::query::named_path;
use crate::json;
use crate::run::Call;

/// Arguments by path, each with a value: `{ order_id: 1042, customer.tier: gold }`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(from = "BTreeMap<String, Value>")]
#[schemars(with = "BTreeMap<String, Value>")]
#[cfg_attr(feature = "typescript", ts(type = "Record<string, string>"))]
pub struct ArgumentValues(pub BTreeMap<String, String>);

impl From<BTreeMap<String, Value>> for ArgumentValues {
    fn from(values: BTreeMap<String, Value>) -> Self {
        Self(
            values
                .into_iter()
                .map(|(path, value)| (path, plain(&value).into_owned()))
                .collect(),
        )
    }
}

impl ArgumentValues {
    pub fn each(values: &Option<Self>) -> impl Iterator<Item = (&String, &String)> {
        values.iter().flat_map(|values| &values.0)
    }

    pub fn paths(values: &Option<Self>) -> impl Iterator<Item = &String> {
        Self::each(values).map(|(path, _)| path)
    }
}

/// All that a call asks for: its body, its query and the headers that were kept.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Arguments {
    /// The body as JSON, with a form's or a query's fields as an object.
    pub fields: Value,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    /// There is a body, and it is neither JSON nor a form.
    pub unparsed: bool,
}

impl Arguments {
    pub fn read(body: &str, query: Option<&str>, headers: &BTreeMap<String, String>) -> Self {
        let is_form = body.contains('=') && !body.trim_end().contains([' ', '\n', '{', '<', '\0']);
        let parsed = match body.trim() {
            "" => Some(Value::Null),
            body if body.starts_with("--") => multipart(body),
            body => json::read(body).or_else(|| is_form.then(|| form(body).into())),
        };
        let unparsed = parsed.is_none();
        let mut arguments = Self {
            fields: parsed.unwrap_or_default(),
            headers: headers.clone(),
            unparsed,
        };
        query
            .into_iter()
            .flat_map(form)
            .for_each(|(name, value)| arguments.add(name, value));
        arguments
    }

    /// Adds `room`, for the route `POST /cancel/{room}` and the request `POST /cancel/214`.
    pub fn add_path(&mut self, route: &str, request: &str) {
        // From the end, since a route may leave out the path of its dependency's address.
        fn steps(path: &str) -> impl Iterator<Item = &str> {
            path.rsplit('/').filter(|step| !step.is_empty())
        }
        for (step, value) in steps(route)
            .zip(steps(request))
            .filter(|_| !route.contains("**"))
        {
            let name = step
                .strip_prefix('{')
                .and_then(|name| name.strip_suffix('}'));
            if let Some(name) = name.or(step.strip_prefix(':')) {
                let decoded = form(&format!(
                    "v={}",
                    value.replace('+', "%2B").replace('&', "%26")
                ));
                self.add(name.into(), decoded["v"].clone());
            }
        }
    }

    /// A name that is also in the body keeps both values, since the tool may read either.
    fn add(&mut self, name: String, value: Value) {
        if self.fields.is_object() || self.fields.is_null() {
            let name = self
                .fields
                .get(&name)
                .map_or(name.clone(), |_| format!("?{name}"));
            self.fields[name] = value;
        }
    }

    pub fn of(call: &Call) -> Self {
        let in_route = || Some(call.route.as_deref()?.split_once('?')?.1);
        Self::read(
            &call.request,
            call.query.as_deref().or_else(in_route),
            &call.headers,
        )
    }
}

impl From<Value> for Arguments {
    fn from(fields: Value) -> Self {
        Self {
            fields,
            ..Self::default()
        }
    }
}

fn form(text: &str) -> Map<String, Value> {
    fields(url::form_urlencoded::parse(text.as_bytes()).into_owned())
}

/// Its first line is the boundary. `None` unless it is whole, and every part has a name.
fn multipart(body: &str) -> Option<Value> {
    let (boundary, rest) = body.split_once("\r\n")?;
    let parts = rest.strip_suffix(&format!("\r\n{boundary}--"))?;
    let field = |part: &str| {
        let (head, value) = part.split_once("\r\n\r\n")?;
        let (_, name) = head.split_once("; name=")?;
        let name = name.split([';', '\r']).next()?.trim_matches('"');
        Some((name.to_owned(), value.to_owned()))
    };
    let named: Option<Vec<_>> = parts
        .split(&format!("\r\n{boundary}\r\n"))
        .map(field)
        .collect();
    Some(fields(named?).into())
}

/// A name that is repeated gives a list.
fn fields(pairs: impl IntoIterator<Item = (String, String)>) -> Map<String, Value> {
    let mut values = BTreeMap::<String, Vec<Value>>::new();
    for (name, value) in pairs {
        values.entry(name).or_default().push(value.into());
    }
    let one_or_all = |mut all: Vec<Value>| {
        if all.len() == 1 {
            all.remove(0)
        } else {
            all.into()
        }
    };
    values
        .into_iter()
        .map(|(name, all)| (name, one_or_all(all)))
        .collect()
}

/// `order_id`, `customer.tier`, `items[0].sku`, a JSONPath that begins with `$`, or `header:NAME`.
#[derive(Clone, Debug)]
pub struct ArgumentPath {
    pub written: String,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    Field(JsonPath),
    Header(String),
}

impl ArgumentPath {
    pub fn parse(written: &str) -> Result<Self, String> {
        Self::parse_with(written, named_path)
    }

    pub(super) fn parse_with(
        written: &str,
        field: fn(&str) -> Result<JsonPath, String>,
    ) -> Result<Self, String> {
        let written = written.trim();
        let is_token = |letter: char| letter.is_ascii_alphanumeric() || "-_.".contains(letter);
        let place = match written.split_once(':') {
            Some((word, name)) if word.eq_ignore_ascii_case("header") => match name.trim() {
                name if !name.is_empty() && name.chars().all(is_token) => {
                    Place::Header(name.to_ascii_lowercase())
                }
                _ => {
                    let written = excerpt(written, 80);
                    return Err(format!(
                        "`{written}` names no header; write one like `header:Idempotency-Key`"
                    ));
                }
            },
            _ => Place::Field(field(written)?),
        };
        Ok(Self {
            written: written.into(),
            place,
        })
    }

    /// The header that it names, in lower case.
    pub fn header(&self) -> Option<&str> {
        match &self.place {
            Place::Header(name) => Some(name),
            Place::Field(_) => None,
        }
    }

    /// The first value in a JSON document, as text. `None` if it is absent or null.
    pub fn read<'a>(&self, document: &'a Value) -> Option<Cow<'a, str>> {
        self.among(document)
            .into_iter()
            .find(|value| !value.is_null())
            .map(plain)
    }

    /// Every value that it names, as text. A null is `null`.
    pub fn values<'a>(&self, arguments: &'a Arguments) -> Vec<Cow<'a, str>> {
        match &self.place {
            Place::Header(name) => arguments
                .headers
                .get(name)
                .map(Cow::from)
                .into_iter()
                .collect(),
            Place::Field(_) => self
                .among(&arguments.fields)
                .into_iter()
                .map(plain)
                .collect(),
        }
    }

    /// Takes out every value that it names.
    pub fn remove(&self, arguments: &mut Arguments) {
        let Place::Field(query) = &self.place else {
            return;
        };
        let found = query.query_located(&arguments.fields);
        let pointers: Vec<_> = found
            .locations()
            .map(|place| place.to_json_pointer())
            .collect();
        for pointer in pointers {
            arguments.fields.pointer_mut(&pointer).map(Value::take);
        }
        if let Value::Object(fields) = &mut arguments.fields {
            // An argument that only a retry has must leave no trace either.
            fields.retain(|name, value| !value.is_null() && *name != self.written);
        }
    }

    fn among<'a>(&self, document: &'a Value) -> Vec<&'a Value> {
        let Place::Field(query) = &self.place else {
            return vec![];
        };
        let mut found = query.query(document).all();
        let name = self.written.trim_start_matches("$.");
        if found.is_empty() {
            // A form spells `metadata.order` as `metadata[order]`.
            let in_form = || {
                let (first, rest) = name.split_once('.')?;
                document.get(format!("{first}[{}]", rest.replace('.', "][")))
            };
            found.extend(document.get(name).or_else(in_form));
        }
        found.extend(document.get(format!("?{name}")));
        found
    }
}

/// A value without the quotes of JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// Whether two values are the same text, or the same number: `40` and `40.0`.
pub fn same_value(one: &str, other: &str) -> bool {
    fn decimal(text: &str) -> &str {
        let is_decimal = text.contains('.') && text.parse::<f64>().is_ok() && !text.contains('e');
        if is_decimal {
            text.trim_end_matches('0').trim_end_matches('.')
        } else {
            text
        }
    }
    decimal(one) == decimal(other)
}

/// The start of `text`, on one line.
pub fn excerpt(text: &str, length: usize) -> String {
    let mut letters = text
        .trim()
        .chars()
        .map(|letter| if letter.is_control() { ' ' } else { letter });
    let mut start: String = letters.by_ref().take(length).collect();
    start.extend(letters.next().map(|_| '…'));
    start
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn every_spelling_of_a_path_finds_its_value() {
        let arguments = json!({"idem-key": "k", "a": {"b": [{"c": 7}]}, "x.y": true, "no": null});
        let read = |path| {
            ArgumentPath::parse(path)
                .unwrap()
                .read(&arguments)
                .map(String::from)
        };
        assert_eq!(read("idem-key").as_deref(), Some("k"));
        assert_eq!(read("a.b[0].c").as_deref(), Some("7"));
        assert_eq!(read("$.a.b[0].c").as_deref(), Some("7"));
        assert_eq!(read("x.y").as_deref(), Some("true"));
        assert_eq!(read("no"), None);
        assert!(ArgumentPath::parse("$[").is_err());
    }

    #[test]
    fn arguments_are_found_in_a_form_a_query_and_a_header() {
        let headers = [("idempotency-key".into(), "k".into())].into();
        let form = Arguments::read("metadata[order]=7&n=1", Some("n=2&page=3"), &headers);
        let values = |path| ArgumentPath::parse(path).unwrap().values(&form);
        assert_eq!(values("metadata.order"), ["7"]);
        assert_eq!(values("n"), ["1", "2"]);
        assert_eq!(values("$.page"), ["3"]);
        assert_eq!(values("Header: Idempotency-Key"), ["k"]);
        assert!(!form.unparsed);
        assert!(Arguments::read("<order id=\"7\"/>", None, &headers).unparsed);
        assert!(ArgumentPath::parse("header:").is_err());
    }

    #[test]
    fn arguments_are_found_in_a_path_and_in_the_parts_of_a_form() {
        let body = "--b\r\nContent-Disposition: form-data; name=\"guest\"\r\n\r\nA B\r\n--b--\r\n";
        let mut arguments = Arguments::read(body, None, &BTreeMap::new());
        arguments.add_path("POST /rooms/{room}/cancel", "POST /v1/rooms/2%2014/cancel");
        assert_eq!(arguments.fields, json!({"guest": "A B", "room": "2 14"}));
        assert!(Arguments::read(&body[..60], None, &BTreeMap::new()).unparsed);
    }

    #[test]
    fn long_ids_are_not_compared_as_floats() {
        assert!(same_value("40", "40.00"));
        assert!(!same_value("40", "400"));
        assert!(!same_value("9007199254740993", "9007199254740992"));
    }
}
