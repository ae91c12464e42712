//! The prompt is too long, in the words that frameworks look for.

use super::{Effect, Fault, Scene, message};
use crate::form::Failure;

pub fn effect(fault: &Fault, scene: &Scene) -> Option<Effect> {
    let words = match scene.is_anthropic() {
        true => "prompt is too long: 208310 tokens > 200000 maximum",
        false => {
            "This model's maximum context length is 128000 tokens. However, your messages \
             resulted in 131072 tokens. Please reduce the length of the messages."
        }
    };
    let provider_code = Some("context_length_exceeded");
    scene.fail(Failure {
        provider_code,
        ..Failure::new(400, message(fault, words))
    })
}
