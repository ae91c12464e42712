//! The account has run out of credit or quota, which no wait mends.

use super::{Effect, Fault, Scene, message};
use crate::form::ErrorReply;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let failure = scene.form.api()?.quota_exhausted();
    scene.fail(ErrorReply {
        message: message(fault, &failure.message),
        ..failure
    })
}
