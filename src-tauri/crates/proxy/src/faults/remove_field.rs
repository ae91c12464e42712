//! A field, or an item of a list, is missing from the result.

use drillbook_core::drill::field_path;
use serde_json::Value;

use super::{Effect, Fault, Scene};

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let path = field_path(fault.path.as_deref()?).ok()?;
    scene.edit(&|payload| {
        let found = path.query_located(payload).dedup();
        let mut places: Vec<_> = (found.locations())
            .filter_map(|place| {
                let pointer = place.to_json_pointer();
                let parent = pointer[..pointer.rfind('/')?].to_owned();
                Some((
                    parent,
                    place.last()?.as_index(),
                    place.last()?.as_name().map(str::to_owned),
                ))
            })
            .collect();
        // From the back and the inside out, so that no removal moves a later one.
        places.sort();
        for (parent, index, name) in places.into_iter().rev() {
            match (payload.pointer_mut(&parent), index, name) {
                (Some(Value::Array(items)), Some(index), _) if index < items.len() => {
                    drop(items.remove(index))
                }
                (Some(Value::Object(fields)), _, Some(name)) => drop(fields.remove(&name)),
                _ => {}
            }
        }
        Some(())
    })
}
