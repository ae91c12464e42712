//! The tool's previous real reply again, as from a cache. The first call has none, and passes.

use super::{Effect, Fault, Scene};
use crate::form::Form;

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let earlier = scene.earlier.as_ref()?;
    Some(Effect::Answer(match scene.form {
        Form::Mcp(form) => form.readdress(earlier),
        Form::Model(form) => form.say(&scene.form.read(earlier).said?),
        _ => earlier.clone(),
    }))
}
