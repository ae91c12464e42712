//! The program as one page that prints well and makes no outside request.

use drillbook_core::program::{FaultFamily, Program, WEEKS};
use minijinja::{Environment, Value};
use serde_json::{Value as Json, json};

pub fn page(program: &Program) -> Result<String, minijinja::Error> {
    let families = FaultFamily::ALL.map(FaultFamily::title);
    let context = json!({ "it": program, "families": families, "weeks": WEEKS });
    let template = include_str!("../templates/program-report.html");
    // The name's ending turns escaping on.
    Environment::new().render_named_str("program-report.html", template, value(context))
}

fn value(json: Json) -> Value {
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
            fields.collect::<std::collections::BTreeMap<_, _>>().into()
        }
    }
}
