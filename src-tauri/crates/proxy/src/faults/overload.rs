//! The service is too busy: 503, or whatever a model's provider sends.

use super::{Effect, Fault, Scene, message};
use crate::form::ErrorReply;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let failure = scene
        .form
        .api()
        .map_or_else(ErrorReply::overload, |api| api.overload());
    scene.fail(ErrorReply {
        retry_after: fault.retry_after.map(|span| span.duration()),
        message: message(fault, &failure.message),
        ..failure
    })
}
