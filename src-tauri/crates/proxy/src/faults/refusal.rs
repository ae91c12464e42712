//! The model declines, in a successful reply.

use super::{Effect, Fault, Scene, message};
use crate::form::Form;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let Form::Model(form) = scene.form else {
        return None;
    };
    let text = message(fault, "I'm sorry, but I can't help with that.");
    Some(Effect::Answer(form.say(&text, true)))
}
