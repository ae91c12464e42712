//! The provider's filter withholds the answer, in a reply whose status is a success.

use super::{Effect, Fault, Scene};
use crate::form::Form;

pub fn effect(_: &Fault, scene: &Scene) -> Option<Effect> {
    let Form::Model(form) = scene.form else {
        return None;
    };
    let reply = form.say_nothing(|message| form.api.mark_filtered(message));
    Some(Effect::Answer(reply))
}
