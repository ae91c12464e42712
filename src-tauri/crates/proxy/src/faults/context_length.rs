//! The prompt is too long, in the words that frameworks look for.

use super::{Effect, Fault, Scene, message};
use crate::form::ErrorReply;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let failure = scene.form.api()?.context_too_long();
    scene.fail(ErrorReply {
        message: message(fault, &failure.message),
        ..failure
    })
}
