//! The JSON Schema that editors check drills against.

use serde_json::{Value, json};

use super::Drill;

pub fn schema() -> Value {
    let mut schema = schemars::schema_for!(Drill).to_value();
    widen(&mut schema);
    // The loader takes these forms before the types see the file.
    let environment = schema["properties"]["environment"].take();
    let path = json!({ "type": "string", "description": "The path of a shared environment file." });
    schema["properties"]["environment"] = json!({ "anyOf": [environment, path] });
    let stand_in = &mut schema["$defs"]["Dependency"]["properties"]["stand_in"];
    let path =
        json!({ "type": "string", "description": "The path of a file that holds the list." });
    *stand_in = json!({ "anyOf": [stand_in.take(), path] });
    let extends = "A file that gives every top-level key which this one lacks.";
    schema["properties"]["extends"] = json!({ "type": "string", "description": extends });
    let required = schema
        .as_object_mut()
        .and_then(|keys| keys.remove("required"));
    schema["anyOf"] = json!([{ "required": required }, { "required": ["extends"] }]);
    schema["patternProperties"] = json!({ "^(x-|\\.)": {} });
    schema
}

/// A number or a boolean is taken as text in a map of text, such as `env`.
fn widen(schema: &mut Value) {
    let Value::Object(fields) = schema else {
        return;
    };
    if let Some(values) = fields.get_mut("additionalProperties")
        && values.get("type") == Some(&json!("string"))
    {
        values["type"] = json!(["string", "number", "boolean"]);
    }
    fields.values_mut().for_each(widen);
}
