//! The templates of pages and of the feed, which escape every value put into them.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, UndefinedBehavior, Value};
use serde_json::Value as Json;

use crate::document::html::{STYLE, escape};

/// A name that ends in `.html` or `.xml` turns escaping on.
const TEMPLATES: [(&str, &str); 4] = [
    ("page.html", include_str!("../templates/page.html")),
    ("timeline.html", include_str!("../templates/timeline.html")),
    ("feed.xml", include_str!("../templates/feed.xml")),
    ("style.css", STYLE),
];

static ENVIRONMENT: LazyLock<Environment<'static>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true);
    environment.set_syntax(syntax.build().expect("the usual delimiters"));
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    // The engine's own escaping lets through characters that XML forbids or that reorder text.
    environment.set_formatter(|output, state, value| match value.as_str() {
        Some(text) if !value.is_safe() => Ok(output.write_str(&escape(text))?),
        _ => minijinja::escape_formatter(output, state, value),
    });
    for (name, source) in TEMPLATES {
        let added = environment.add_template(name, source);
        added.expect("a fixed template");
    }
    environment
});

pub fn render(name: &str, context: Json) -> String {
    let rendered =
        |name| -> Result<_, Error> { ENVIRONMENT.get_template(name)?.render(value(context)) };
    rendered(name).expect("a fixed template, given what it names")
}

pub fn value(json: Json) -> Value {
    match json {
        Json::Null => Value::from(()),
        Json::Bool(truth) => truth.into(),
        Json::Number(number) => number
            .as_i64()
            .map_or_else(|| number.as_f64().into(), Value::from),
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(value).collect::<Vec<_>>().into(),
        Json::Object(fields) => {
            let fields = fields.into_iter().map(|(name, field)| (name, value(field)));
            fields.collect::<BTreeMap<_, _>>().into()
        }
    }
}
