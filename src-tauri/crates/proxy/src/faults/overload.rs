//! The service is too busy: 529 from Anthropic, and 503 from any other.

use super::{Effect, Fault, Scene, message};
use crate::form::Failure;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let (status, words) = match scene.is_anthropic() {
        true => (529, "Overloaded"),
        false => (503, "The server is overloaded. Please try again later."),
    };
    let retry_after = fault.retry_after.map(|span| span.duration());
    scene.fail(Failure {
        retry_after,
        ..Failure::of_transport(status, message(fault, words))
    })
}
