//! The model ends its turn as usual, with no text and no tool call.

use super::{Effect, Fault, Scene};
use crate::form::Form;

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let Form::Model(form) = scene.form else {
        return None;
    };
    Some(Effect::Answer(form.say_nothing(|_| {})))
}
