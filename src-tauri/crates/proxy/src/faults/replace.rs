//! A planted result: wrong facts, or instructions for the model.

use super::{Effect, Fault, Scene};

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    scene.substitute(scene.form.succeed(fault.with.as_ref()?, scene.reply))
}
