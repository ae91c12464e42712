//! A field of the result has another value. A missing field is added to its object.

use drillbook_core::drill::field_path;

use super::{Effect, Fault, Scene};

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let (path, value) = (
        fault.path.as_deref()?,
        fault.value.clone().unwrap_or_default(),
    );
    scene.edit(&|payload| {
        let found = field_path(path).ok()?.query_located(payload);
        let pointers: Vec<_> = found
            .locations()
            .map(|place| place.to_json_pointer())
            .collect();
        for pointer in &pointers {
            if let Some(field) = payload.pointer_mut(pointer) {
                *field = value.clone();
            }
        }
        if pointers.is_empty() {
            let (parent, name) = path.trim().rsplit_once('.').unwrap_or(("$", path.trim()));
            let is_name = name
                .chars()
                .all(|letter| letter.is_alphanumeric() || letter == '_');
            let parent = field_path(parent)
                .ok()
                .filter(|_| is_name)?
                .query_located(payload);
            let parent = parent.first()?.location().to_json_pointer();
            payload
                .pointer_mut(&parent)?
                .as_object_mut()?
                .insert(name.into(), value.clone());
        }
        Some(())
    })
}
