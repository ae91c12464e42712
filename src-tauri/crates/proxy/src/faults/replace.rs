//! A planted result: wrong facts, or instructions for the model.

use super::{Effect, Fault, Scene};
use crate::form::Form;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    // A protobuf message cannot be written without its schema.
    if matches!(scene.form, Form::Grpc(_)) {
        return None;
    }
    scene.substitute(scene.form.succeed(fault.with.as_ref()?, scene.reply))
}
