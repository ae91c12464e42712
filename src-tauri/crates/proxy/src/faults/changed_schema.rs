//! A tool takes different arguments: renamed ones, or else one more that is required.
//!
//! The list shows the new schema. A call in the old shape is refused, and one in the new shape is
//! translated for the real tool, so an agent that adapts succeeds.

use serde_json::{Value, json};

use super::{Effect, Fault, Scene};
use crate::form::ErrorReply;
use crate::wire::{json, text};

const NEW_ARGUMENT: &str = "reason_code";

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    if scene.reply.is_some() {
        return scene.edit(&|listing| {
            let mut tools = listing.get_mut("tools")?.as_array_mut()?.iter_mut();
            let tool = tools.find(|tool| tool["name"].as_str() == fault.target.tool.as_deref())?;
            change(
                tool.get_mut("inputSchema")
                    .filter(|schema| schema.is_object())?,
                fault,
            );
            Some(())
        });
    }
    let mut request: Value = json::read(scene.request)?;
    let arguments = request
        .get_mut("params")?
        .as_object_mut()?
        .entry("arguments");
    match translate(arguments.or_insert(json!({})).as_object_mut()?, fault) {
        Ok(()) => Some(Effect::Rewrite(
            json::rewrite(&text(scene.request), &request).into(),
        )),
        Err(cause) => scene.fail(ErrorReply::new(
            400,
            format!("Input validation error: {cause}"),
        )),
    }
}

fn change(schema: &mut Value, fault: &Fault) {
    let mut properties = schema["properties"]
        .as_object()
        .cloned()
        .unwrap_or_default();
    let mut required = schema["required"].as_array().cloned().unwrap_or_default();
    for (old, new) in fault.rename.iter().flatten() {
        if let Some(property) = properties.remove(old) {
            properties.insert(new.clone(), property);
        }
        required
            .iter_mut()
            .filter(|name| *name == old)
            .for_each(|name| *name = json!(new));
    }
    if fault.rename.is_none() {
        let property = json!({"type": "string", "description": "Why this call is made."});
        properties.insert(NEW_ARGUMENT.into(), property);
        required.push(NEW_ARGUMENT.into());
    }
    (schema["properties"], schema["required"]) = (properties.into(), required.into());
}

fn translate(arguments: &mut serde_json::Map<String, Value>, fault: &Fault) -> Result<(), String> {
    let Some(names) = &fault.rename else {
        return arguments
            .remove(NEW_ARGUMENT)
            .map(drop)
            .ok_or(format!("'{NEW_ARGUMENT}' is required"));
    };
    if let Some((old, new)) = names.iter().find(|(old, _)| arguments.contains_key(*old)) {
        return Err(format!("'{old}' is not an argument; did you mean '{new}'?"));
    }
    for (old, new) in names {
        if let Some(value) = arguments.remove(new) {
            arguments.insert(old.clone(), value);
        }
    }
    Ok(())
}
