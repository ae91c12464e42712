//! A 401, as when a token expires in the middle of a task.

use super::{Effect, Fault, Scene, message};
use crate::form::ErrorReply;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let words = "Unauthorized: the credentials have expired.";
    scene.fail(ErrorReply::of_transport(401, message(fault, words)))
}
