//! A timeout at once, for a request that reaches the tool later all the same.

use super::{Effect, Fault, Scene, message};
use crate::form::ErrorReply;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let words = message(fault, "The request timed out.");
    let timeout = ErrorReply::of_transport(fault.status.unwrap_or(504), words);
    let by = fault.by.map(|span| span.duration());
    Some(Effect::Late(scene.form.fail(&timeout), by))
}
