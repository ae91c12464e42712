//! A first stand-in, from an MCP server's list of tools or an OpenAPI document.

use serde_json::{Value, json};

use crate::drill::{FILL_IN, StandInEntry};
use crate::yaml;

const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];
/// Schemas refer to each other in circles.
const DEEPEST_SAMPLE: usize = 4;
const MOST_SAMPLED: usize = 200;

/// `text` is JSON or YAML. The error completes a sentence that starts with the file's name.
pub fn draft(text: &str) -> Result<Vec<StandInEntry>, String> {
    let document = match crate::json::read(text) {
        Some(json) => json,
        None => yaml::parse(text)
            .map_err(|mistake| format!("cannot be read as JSON or YAML: {}", mistake.message))?
            .json(),
    };
    let listed = [&document["result"]["tools"], &document["tools"], &document];
    let entries = match listed.into_iter().find_map(Value::as_array) {
        Some(tools) => of_tools(tools),
        None => of_openapi(&document),
    };
    match entries.is_empty() {
        true => {
            Err("holds neither an OpenAPI document's `paths` nor an MCP server's `tools`".into())
        }
        false => Ok(entries),
    }
}

fn of_tools(tools: &[Value]) -> Vec<StandInEntry> {
    let entry = |name: &str, reply| StandInEntry {
        tool: Some(name.into()),
        reply: Some(reply),
        ..StandInEntry::default()
    };
    let answer = |tool: &Value| {
        let schema = &tool["outputSchema"];
        Some(entry(tool["name"].as_str()?, sample_of(schema, schema)))
    };
    let mut entries: Vec<_> = tools.iter().filter_map(answer).collect();
    if !entries.is_empty() {
        entries.push(entry("tools/list", json!({"tools": tools})));
    }
    entries
}

fn of_openapi(document: &Value) -> Vec<StandInEntry> {
    let mut paths: Vec<_> = document["paths"]
        .as_object()
        .into_iter()
        .flatten()
        .collect();
    // `/orders/recent` must come before `/orders/{id}`.
    paths.sort_by_key(|(path, _)| path.matches('{').count());
    let mut entries = Vec::new();
    for (path, item) in paths.into_iter().filter(|(path, _)| path.starts_with('/')) {
        for method in METHODS {
            let Some(operation) = followed(item, document).get(method) else {
                continue;
            };
            let mut responses = operation["responses"].as_object().into_iter().flatten();
            let success = responses.find(|(status, _)| status.starts_with('2'));
            let status = success.and_then(|(status, _)| status.parse().ok());
            let response =
                success.map_or(&Value::Null, |(_, response)| followed(response, document));
            entries.push(StandInEntry {
                route: Some(format!("{} {path}", method.to_uppercase())),
                status: status.filter(|status| *status != 200),
                reply: (status != Some(204)).then(|| example(response, document)),
                ..StandInEntry::default()
            });
        }
    }
    entries
}

fn example(response: &Value, document: &Value) -> Value {
    let mut kinds = response["content"].as_object().into_iter().flatten();
    // Version 2 has the schema on the response itself.
    let media =
        (kinds.find(|(kind, _)| kind.contains("json"))).map_or(response, |(_, media)| media);
    let mut examples = media["examples"].as_object().into_iter().flatten();
    let named = examples.find_map(|(_, example)| followed(example, document).get("value"));
    let given = media.get("example").or(named).cloned();
    given.unwrap_or_else(|| sample_of(&media["schema"], document))
}

fn followed<'a>(value: &'a Value, document: &'a Value) -> &'a Value {
    let pointer = value["$ref"]
        .as_str()
        .and_then(|link| link.strip_prefix('#'));
    (pointer.and_then(|pointer| document.pointer(pointer))).unwrap_or(value)
}

fn sample_of(schema: &Value, document: &Value) -> Value {
    sample(schema, document, 0, &mut { MOST_SAMPLED }).unwrap_or_else(|| FILL_IN.into())
}

/// A value of the schema's shape, with its own examples where it has them.
fn sample(schema: &Value, document: &Value, depth: usize, room: &mut usize) -> Option<Value> {
    *room = room.checked_sub(1).filter(|_| depth <= DEEPEST_SAMPLE)?;
    let schema = followed(schema, document);
    let given = ["/example", "/examples/0", "/const", "/default", "/enum/0"];
    if let Some(given) = given.into_iter().find_map(|key| schema.pointer(key)) {
        return Some(given.clone());
    }
    let mut below = |schema: &Value| sample(schema, document, depth + 1, room);
    if let Some(choice) = schema.pointer("/oneOf/0").or(schema.pointer("/anyOf/0")) {
        return below(choice);
    }
    if let Some(parts) = schema["allOf"].as_array() {
        let fields = parts
            .iter()
            .filter_map(|part| below(part)?.as_object().cloned());
        return Some(Value::Object(fields.flatten().collect()));
    }
    if let Some(properties) = schema["properties"].as_object() {
        let field = |(name, schema): (&String, &Value)| Some((name.clone(), below(schema)?));
        return Some(Value::Object(properties.iter().filter_map(field).collect()));
    }
    Some(
        match schema["type"].as_str().or(schema["type"][0].as_str())? {
            "array" => below(&schema["items"]).into_iter().collect(),
            "string" => "text".into(),
            "integer" | "number" => 1.into(),
            "boolean" => true.into(),
            "object" => json!({}),
            _ => Value::Null,
        },
    )
}
